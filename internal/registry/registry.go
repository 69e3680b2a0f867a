// Package registry reads the configuration of images: their variables and their entrypoint.
//
// A pod's author chooses the images, so a Reader asks only the registries that it was given, and
// what it costs in time, memory and connections is bounded whatever they answer.
package registry

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/podspec"
)

// Registry is one whose images may be read.
type Registry struct {
	// Host is as images spell it, such as docker.io or registry.example.com:5000.
	Host string
	// Endpoint is asked in the place of Host, such as https://mirror.example.com.
	Endpoint string
	// PullSecret names a Secret in the server's namespace.
	PullSecret string
	// Via has globs of the other hosts to which the registry sends its clients, for a token or a download.
	Via []string
}

// Syntax is the form of a registry in a flag.
const Syntax = "HOST[;endpoint=URL][;pullSecret=NAME][;via=GLOB]"

// Parse reads registries in the form of Syntax.
func Parse(texts []string) ([]Registry, error) {
	var registries []Registry
	for _, text := range texts {
		r, err := parse(text)
		if err != nil {
			host, _, _ := strings.Cut(text, ";") // The rest may have a password, in an endpoint.
			return nil, fmt.Errorf("%q: %w", host, err)
		}
		if find(registries, r.Host) != nil {
			return nil, fmt.Errorf("%s is listed twice", r.Host)
		}
		registries = append(registries, r)
	}
	return registries, nil
}

func parse(text string) (Registry, error) {
	parts := strings.Split(text, ";")
	host, isHost := canonicalHost(strings.TrimSpace(parts[0]))
	if !isHost {
		return Registry{}, errors.New("expected a registry's host as images spell it, such as docker.io or registry.example.com:5000, with no scheme or path")
	}
	r := Registry{Host: host}
	for _, part := range parts[1:] {
		key, value, _ := strings.Cut(strings.TrimSpace(part), "=")
		if err := r.set(key, value); err != nil {
			return Registry{}, err
		}
	}
	return r, nil
}

func (r *Registry) set(key, value string) error {
	switch key {
	case "endpoint":
		r.Endpoint = strings.ToLower(strings.TrimSuffix(value, "/"))
		u, err := url.Parse(r.Endpoint)
		if err != nil || u.Hostname() == "" || (r.Endpoint != "https://"+u.Host && r.Endpoint != "http://"+u.Host) {
			return errors.New("endpoint: expected https://HOST or http://HOST, with no user or path")
		}
	case "pullSecret":
		r.PullSecret = value
		if len(validation.IsDNS1123Subdomain(value)) > 0 {
			return fmt.Errorf("pullSecret: %q is not the name of a Secret", value)
		}
	case "via":
		r.Via = append(r.Via, strings.ToLower(value))
		if _, err := path.Match(value, ""); err != nil || value == "" || strings.Contains(value, "/") {
			return fmt.Errorf("via: expected a host or a glob such as *.example.com, not %q", value)
		}
	default:
		return fmt.Errorf("unknown key %q%s", key, message.DidYouMean(key, []string{"endpoint", "pullSecret", "via"}))
	}
	return nil
}

// canonicalHost spells a host as hostOf does. It reports false for a text that an image's name would not have as its host.
func canonicalHost(text string) (string, bool) {
	text = strings.ToLower(text)
	named, err := reference.ParseNormalizedNamed(text + "/folder/image")
	if err != nil || reference.Path(named) != "folder/image" {
		return "", false
	}
	return hostOf(named), true
}

func hostOf(image reference.Named) string {
	return strings.TrimSuffix(strings.ToLower(reference.Domain(image)), ":443")
}

func find(registries []Registry, host string) *Registry {
	at := slices.IndexFunc(registries, func(r Registry) bool { return r.Host == host })
	if at < 0 {
		return nil
	}
	return &registries[at]
}

// Unread answers for a server that has these registries, without asking them.
func Unread(registries []Registry) podspec.Images {
	return podspec.ImagesFunc(func(image string) podspec.ImageConfig {
		if _, _, why := locate(Options{Registries: registries}, image); why != "" {
			return podspec.ImageConfig{State: podspec.ImageUnlisted, Why: why}
		}
		return podspec.ImageConfig{State: podspec.ImageUnread}
	})
}

// maxName is far more than a repository, a tag and a digest take together.
const maxName = 1024

// locate finds the registry of an image, or says why it is not to be read.
func locate(options Options, image string) (named reference.Named, from *Registry, whyNot string) {
	const notAName = "that is not the name of an image"
	if len(image) > maxName {
		return nil, nil, notAName
	}
	named, err := reference.ParseDockerRef(image)
	if err != nil {
		return nil, nil, notAName
	}
	host := hostOf(named)
	switch from = find(options.Registries, host); {
	case from != nil:
		return named, from, ""
	case options.AnyHost:
		return named, &Registry{Host: host}, ""
	}
	return nil, nil, host + " is not listed in imageConfig.registries"
}
