package main

import (
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/server"
	"github.com/injector/injector/pkg/inject"
)

// serveOptions are the flags of serve.
type serveOptions struct {
	server.Config
	maxInflight resource.QuantityValue
	logging     logOptions
}

func (o *serveOptions) bind(cmd *cobra.Command) {
	o.Config = server.Config{
		Label: inject.DefaultLabel, AllowedImagesMode: "deny",
		Service: "injector", Configuration: "injector", CASecret: "injector-ca",
	}
	o.maxInflight.Quantity = resource.MustParse("16Mi")

	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.Listen, "listen", ":9443", "`address` of /mutate and /validate (HTTPS)")
	flags.StringVar(&o.HealthListen, "health-listen", ":8081", "`address` of /healthz and /readyz")
	flags.StringVar(&o.MetricsListen, "metrics-listen", ":8080", "`address` of /metrics")

	flags.StringVar(&o.Kubeconfig, "kubeconfig", "", "kubeconfig `file` (default: as kubectl, else the pod's service account)")
	flags.Var(checkedString{&o.Namespace, validation.IsDNS1123Label}, "injector-namespace", "`namespace` of the template ConfigMaps, Service and Secret (default: the pod's or kubeconfig's)")
	flags.BoolVar(&o.NoCluster, "no-cluster", false, "run without an API server; needs --templates")
	flags.StringVar(&o.Templates, "templates", "", "`path` to watch in place of ConfigMaps: a folder, ConfigMap manifest or Helm values file")
	flags.StringVar(&o.NamespaceFile, "namespace-file", "", "`file` of Namespace and ServiceAccount objects, for --no-cluster")
	flags.BoolVar(&o.Controller, "controller", false, "serve templates that have rollout from the record of injector controller")
	flags.BoolVar(&o.TeamTemplates, "team-templates", false, "let a labelled ConfigMap in any namespace hold templates for that namespace")
	flags.StringVar(&o.Release, "release", "", "`name` of this build; the errors of a ConfigMap that is annotated with another are only warnings")

	bindPrefix(cmd, &o.Prefix)
	flags.Var(checkedString{&o.Label, validation.IsQualifiedName}, "label", "label that switches injection on or off")
	flags.StringSliceVar(&o.ExcludeNamespaces, "exclude-namespaces", podspec.SystemNamespaces(), "`namespaces` to leave alone, beside our own")
	flags.StringSliceVar(&o.AllowedImages, "allowed-images", nil, "registries or repository `prefixes` that images must come from (default: any)")
	bindChoice(cmd, &o.AllowedImagesMode, "allowed-images-mode", "", "what to do about other images", "deny", "warn")
	bindImageRegistries(cmd, &o.ImageRegistries, "none")

	flags.StringVar(&o.CertDir, "cert-dir", "", "`folder` of tls.crt and tls.key (default: manage a CA)")
	flags.Var(checkedString{&o.Service, validation.IsDNS1123Label}, "service", "`name` of the Service that the API server calls")
	flags.Var(checkedString{&o.Configuration, validation.IsDNS1123Subdomain}, "webhook-configuration", "`name` of the mutating and the validating webhook configuration")
	flags.Var(checkedString{&o.CASecret, validation.IsDNS1123Subdomain}, "ca-secret", "`name` of the Secret for the managed CA")
	flags.DurationVar(&o.CALifetime, "ca-lifetime", 365*24*time.Hour, "validity of a new CA; it is rotated with a third left")
	flags.DurationVar(&o.CAOverlap, "ca-overlap", time.Hour, "how long a CA is trusted before and after it signs")

	flags.DurationVar(&o.ShutdownDelay, "shutdown-delay", 5*time.Second, "how long to keep serving after SIGTERM")
	flags.Var(&o.maxInflight, "max-inflight-bytes", "total size of the reviews and patches worked on at once; others wait")
	o.logging.bind(cmd)
}
