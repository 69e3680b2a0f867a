package fleet

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/settings"
)

func TestTheSettingsOfAServerThatPublishesNone(t *testing.T) {
	got, configFile := settingsOf(corev1.Container{
		Args: []string{
			"serve", "--unknown=1", "--allowed-images=a.example.com,b.example.com", "--also-unknown", "--allowed-images", "c.example.com",
			"--exclude-namespaces=one", "--exclude-namespaces=two", "--prefix", "example.com", "--cert-dir=/tls", "--config=/etc/injector.yaml",
		},
		Env: []corev1.EnvVar{{Name: "INJECTOR_PREFIX", Value: "outvoted"}, {Name: "INJECTOR_LABEL", Value: "inject"}, {Name: "TEMPLATES", Value: "not-ours"}},
	})
	want := settings.Settings{
		Prefix: "example.com", Label: "inject", ExcludeNamespaces: []string{"one", "two"},
		AllowedImages: []string{"a.example.com", "b.example.com", "c.example.com"}, AllowedImagesMode: "deny",
	}
	if diff := cmp.Diff(want, got); diff != "" || configFile != "/etc/injector.yaml" {
		t.Errorf("file %q\n%s", configFile, diff)
	}
}
