package server

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/injector/injector/internal/settings"
	"github.com/injector/injector/pkg/policy"
)

// Config has a field for each flag of `injector serve`, whose names the errors use.
type Config struct {
	// Version is that of the binary.
	Version string

	Listen, HealthListen, MetricsListen string

	Kubeconfig, Namespace     string
	NoCluster                 bool
	Templates, NamespaceFile  string
	Controller, TeamTemplates bool
	Release                   string

	Prefix, Label     string
	ExcludeNamespaces []string
	AllowedImages     []string
	AllowedImagesMode string
	ImageRegistries   []string

	CertDir, Service, CASecret, Configuration string
	CALifetime, CAOverlap                     time.Duration

	ShutdownDelay    time.Duration
	MaxInflightBytes int64
}

// Check finds wrong usage, before anything is read or started.
func (c Config) Check() error {
	switch {
	case c.NoCluster && c.Templates == "":
		return errors.New("--no-cluster needs --templates")
	case !c.NoCluster && c.NamespaceFile != "":
		return errors.New("--namespace-file needs --no-cluster")
	case c.Controller && c.Templates != "":
		return errors.New("--controller cannot go with --templates, since the controller reads ConfigMaps")
	case c.TeamTemplates && c.Templates != "":
		return errors.New("--team-templates cannot go with --templates, since teams keep theirs in ConfigMaps")
	case c.CAOverlap < time.Second || c.CALifetime/4 < c.CAOverlap:
		return errors.New("--ca-overlap must be at least 1s, and at most a quarter of --ca-lifetime")
	case c.ShutdownDelay < 0:
		return errors.New("--shutdown-delay must not be negative")
	case c.MaxInflightBytes < 1<<20 || c.MaxInflightBytes > 1<<40:
		return errors.New("--max-inflight-bytes must be between 1Mi and 1Ti")
	case !hasPort(c.Listen):
		return fmt.Errorf("--listen: expected HOST:PORT or :PORT with a port from 1 to 65535, not %q", c.Listen)
	}
	if _, err := c.imageRegistries(); err != nil {
		return err
	}
	_, err := c.policy()
	return err
}

// policy returns what the server enforces, without its templates. The fleet
// commands and the controller make theirs from the published settings in the same way.
func (c Config) policy() (policy.Policy, error) {
	enforced, err := c.settings().Policy()
	if err != nil {
		return policy.Policy{}, fmt.Errorf("--allowed-images: %w", err)
	}
	return enforced, nil
}

// settings returns what the server publishes.
func (c Config) settings() settings.Settings {
	published := settings.Settings{
		Version: c.Version, Prefix: c.Prefix, Label: c.Label, ExcludeNamespaces: c.ExcludeNamespaces,
		AllowedImages: c.AllowedImages, AllowedImagesMode: c.AllowedImagesMode, ImageRegistries: c.ImageRegistries,
		Controller: c.Controller, TeamTemplates: c.TeamTemplates, TemplatesPath: c.Templates, Service: c.Service,
	}
	if c.CertDir == "" {
		published.CASecret = c.CASecret
	}
	return published
}

// releaseConfigMap names the ConfigMap of templates that the chart makes.
func (c Config) releaseConfigMap() string { return c.Configuration + "-templates" }

// hasPort is false for port 0, which no Service could point at.
func hasPort(address string) bool {
	_, digits, err := net.SplitHostPort(address)
	port, portErr := strconv.ParseUint(digits, 10, 16)
	return err == nil && portErr == nil && port != 0
}
