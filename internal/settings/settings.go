// Package settings is what a running server says about itself, for the commands
// that must decide as it does.
//
// The server writes the values that it ended up with, so a reader need not know
// whether they came from flags, variables or a file. They are a stored format:
// a new field is added under the same format number, and readers pass over the
// fields that they do not know.
package settings

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/policy"
)

const (
	// Key holds the settings in their ConfigMap.
	Key = "settings.json"
	// Format is the version of the stored form.
	Format = 1
)

// Settings are those of the replica that published last.
type Settings struct {
	Format int `json:"format"`
	// Version is the server's.
	Version string `json:"version"`

	Prefix string `json:"prefix"`
	Label  string `json:"label"`
	// ExcludeNamespaces has the server's own namespace too.
	ExcludeNamespaces []string `json:"excludeNamespaces"`
	AllowedImages     []string `json:"allowedImages,omitempty"`
	// AllowedImagesMode is "deny" or "warn".
	AllowedImagesMode string `json:"allowedImagesMode"`
	// ImageRegistries are those whose images the server reads, as its flag spells them.
	ImageRegistries []string `json:"imageRegistries,omitempty"`
	// Controller means that templates with a rollout are served from the controller's record.
	Controller bool `json:"controller"`
	// TeamTemplates means that a labelled ConfigMap in another namespace holds templates for that namespace.
	TeamTemplates bool `json:"teamTemplates,omitempty"`

	// TemplatesPath is set if the templates come from files, and ConfigMaps are ignored.
	TemplatesPath string `json:"templatesPath,omitempty"`
	Service       string `json:"service"`
	// CASecret is empty if the certificate comes from a folder.
	CASecret string `json:"caSecret,omitempty"`
}

// ConfigMapName names the ConfigMap, in the server's namespace, that goes with a webhook configuration.
func ConfigMapName(configuration string) string { return configuration + "-settings" }

// Policy returns what a server with these settings enforces, without its templates. It reads no images, and denies no pod for that.
func (s Settings) Policy() (policy.Policy, error) {
	images, err := policy.ParseAllowList(s.AllowedImages)
	return policy.Policy{
		Injector: inject.Injector{Prefix: s.Prefix, Label: s.Label, ExcludeNamespaces: s.ExcludeNamespaces, Images: podspec.UnreadImages(), IsMirror: images.IsMirror},
		Images:   images, WarnOnly: s.AllowedImagesMode == "warn",
	}, err
}

// Text returns the stored form.
func (s Settings) Text() (string, error) {
	s.Format = Format
	text, err := json.MarshalIndent(s, "", "  ")
	return string(text) + "\n", err
}

// Read returns the settings in a ConfigMap, or nil if no replica has written them yet.
func Read(configMap *corev1.ConfigMap) (*Settings, error) {
	text, published := configMap.Data[Key]
	if !published {
		return nil, nil
	}
	where := fmt.Sprintf("%s in ConfigMap %s/%s", Key, configMap.Namespace, configMap.Name)
	var read Settings
	if err := json.Unmarshal([]byte(text), &read); err != nil {
		return nil, fmt.Errorf("%s is damaged, until a running server writes it again: %w", where, err)
	}
	if read.Format != Format {
		return nil, fmt.Errorf("%s has format %d, and this injector reads format %d; use the server's version", where, read.Format, Format)
	}
	return &read, nil
}
