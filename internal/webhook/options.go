package webhook

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

const defaultInflightBytes = 16 << 20

// Options configure a Handler. Each has a default, but a Handler with no
// templates answers every pod with HTTP 503.
type Options struct {
	// Policy is used with the templates of Source. Its prefix and label default to inject's.
	Policy policy.Policy
	// Source defaults to the templates of Policy, which then never change.
	Source Source
	// Without Revisions, every request gets the templates of Source.
	Revisions Revisions
	// Without Namespaces and ServiceAccounts, templates see only their names.
	Namespaces      Namespaces
	ServiceAccounts ServiceAccounts
	// TemplatesLabel is "true" on the ConfigMaps that hold templates. It defaults to PREFIX/templates.
	TemplatesLabel string
	// Lint, if set, returns the warnings for whoever applies a template ConfigMap that loads.
	Lint func(ctx context.Context, proposed *corev1.ConfigMap) []string
	// Release, if set, names this build. A ConfigMap whose annotation PREFIX/release
	// names another may use what this one does not know, so its errors are only warnings.
	Release string
	// Stale, if set, returns why the templates or caches may be out of date, or nil.
	// Dry runs and template ConfigMaps get that as a warning.
	Stale func() error
	// MaxInflightBytes bounds the total size of the reviews and patches being worked on. It defaults to 16 MiB.
	MaxInflightBytes int64
	// Without Log nothing is logged, and without Metrics nothing is registered.
	Log     *slog.Logger
	Metrics prometheus.Registerer
	// Events is nil where there is no cluster. It must not block.
	Events record.EventRecorder
}

func (o Options) withDefaults() Options {
	injector := &o.Policy.Injector
	injector.Prefix = cmp.Or(injector.Prefix, inject.DefaultPrefix)
	injector.Label = cmp.Or(injector.Label, inject.DefaultLabel)
	o.TemplatesLabel = cmp.Or(o.TemplatesLabel, injector.Prefix+"/templates")
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	if o.Source == nil {
		o.Source = constantSource{injector.Templates}
	}
	if o.Namespaces == nil {
		o.Namespaces = FixedNamespaces{}
	}
	if o.MaxInflightBytes <= 0 {
		o.MaxInflightBytes = defaultInflightBytes
	}
	return o
}

// A constantSource has one set for good, so no ConfigMap concerns it.
type constantSource struct{ set *templates.Set }

func (s constantSource) Templates() *templates.Set        { return s.set }
func (constantSource) Check(_, _ *corev1.ConfigMap) error { return nil }
