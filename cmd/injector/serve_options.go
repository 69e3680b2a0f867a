package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/injector/injector/internal/core/apitype"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/policy"
)

// serveOptions are the flags of serve.
type serveOptions struct {
	listen, healthListen, metricsListen string

	kubeconfig, namespace    string
	noCluster                bool
	templates, namespaceFile string

	allowedImages []string
	imagesMode    string

	certDir, service, caSecret, configuration string
	caLifetime, caOverlap                     time.Duration

	shutdownDelay           time.Duration
	maxInflight             resource.QuantityValue
	logLevelName, logFormat string

	// These are complete after check.
	policy   policy.Policy
	host     string
	port     int
	logLevel slog.Level
}

func (o *serveOptions) bind(cmd *cobra.Command) {
	o.policy.Injector.Label, o.imagesMode, o.logLevelName, o.logFormat = inject.DefaultLabel, "deny", "info", "json"
	o.service, o.configuration, o.caSecret = "injector", "injector", "injector-ca"
	o.maxInflight.Quantity = resource.MustParse("16Mi")

	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.listen, "listen", ":9443", "`address` of /mutate and /validate (HTTPS)")
	flags.StringVar(&o.healthListen, "health-listen", ":8081", "`address` of /healthz and /readyz")
	flags.StringVar(&o.metricsListen, "metrics-listen", ":8080", "`address` of /metrics")

	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default: as kubectl, else the pod's service account)")
	flags.Var(checkedString{&o.namespace, validation.IsDNS1123Label}, "injector-namespace", "`namespace` of the template ConfigMaps, Service and Secret (default: the pod's or kubeconfig's)")
	flags.BoolVar(&o.noCluster, "no-cluster", false, "run without an API server; needs --templates")
	flags.StringVar(&o.templates, "templates", "", "`path` to watch in place of ConfigMaps: a folder, ConfigMap manifest or Helm values file")
	flags.StringVar(&o.namespaceFile, "namespace-file", "", "`file` of Namespace objects, for --no-cluster")

	bindPrefix(cmd, &o.policy.Injector.Prefix)
	flags.Var(checkedString{&o.policy.Injector.Label, validation.IsQualifiedName}, "label", "label that switches injection on or off")
	flags.StringSliceVar(&o.policy.Injector.ExcludeNamespaces, "exclude-namespaces", apitype.SystemNamespaces(), "`namespaces` to leave alone, beside our own")
	flags.StringSliceVar(&o.allowedImages, "allowed-images", nil, "registries or repository `prefixes` that images must come from (default: any)")
	bindChoice(cmd, &o.imagesMode, "allowed-images-mode", "", "what to do about other images", "deny", "warn")

	flags.StringVar(&o.certDir, "cert-dir", "", "`folder` of tls.crt and tls.key (default: manage a CA)")
	flags.Var(checkedString{&o.service, validation.IsDNS1123Label}, "service", "`name` of the Service that the API server calls")
	flags.Var(checkedString{&o.configuration, validation.IsDNS1123Subdomain}, "webhook-configuration", "`name` of the mutating and the validating webhook configuration")
	flags.Var(checkedString{&o.caSecret, validation.IsDNS1123Subdomain}, "ca-secret", "`name` of the Secret for the managed CA")
	flags.DurationVar(&o.caLifetime, "ca-lifetime", 365*24*time.Hour, "validity of a new CA; it is rotated with a third left")
	flags.DurationVar(&o.caOverlap, "ca-overlap", time.Hour, "how long a CA is trusted before and after it signs")

	flags.DurationVar(&o.shutdownDelay, "shutdown-delay", 5*time.Second, "how long to keep serving after SIGTERM")
	flags.Var(&o.maxInflight, "max-inflight-bytes", "total size of the reviews worked on at once; others wait")
	bindChoice(cmd, &o.logLevelName, "log-level", "", "least level to log", "debug", "info", "warn", "error")
	bindChoice(cmd, &o.logFormat, "log-format", "", "format of log lines", "json", "text")
}

// check finds wrong usage, and works out the values that the flags stand for.
func (o *serveOptions) check() (err error) {
	switch {
	case o.noCluster && o.templates == "":
		return errors.New("--no-cluster needs --templates")
	case !o.noCluster && o.namespaceFile != "":
		return errors.New("--namespace-file needs --no-cluster")
	case o.caOverlap < time.Second || o.caLifetime/4 < o.caOverlap:
		return errors.New("--ca-overlap must be at least 1s, and at most a quarter of --ca-lifetime")
	case o.shutdownDelay < 0:
		return errors.New("--shutdown-delay must not be negative")
	case o.maxInflight.CmpInt64(1<<20) < 0 || o.maxInflight.CmpInt64(1<<40) > 0:
		return errors.New("--max-inflight-bytes must be between 1Mi and 1Ti")
	}
	if o.host, o.port, err = splitAddress(o.listen); err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	o.policy.WarnOnly = o.imagesMode == "warn"
	if o.policy.Images, err = policy.ParseAllowList(o.allowedImages); err != nil {
		return fmt.Errorf("--allowed-images: %w", err)
	}
	return o.logLevel.UnmarshalText([]byte(o.logLevelName))
}

func (o *serveOptions) templatesLabel() string { return o.policy.Injector.Prefix + "/templates" }

func splitAddress(address string) (string, int, error) {
	host, digits, err := net.SplitHostPort(address)
	port, portErr := strconv.ParseUint(digits, 10, 16)
	if err != nil || portErr != nil || port == 0 {
		return "", 0, fmt.Errorf("expected HOST:PORT or :PORT with a port from 1 to 65535, not %q", address)
	}
	return host, int(port), nil
}
