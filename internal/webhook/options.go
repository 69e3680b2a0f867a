package webhook

import (
	"context"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/injector/injector/pkg/policy"
)

// Options configure a Handler.
type Options struct {
	// Policy is used with the templates of Source.
	Policy policy.Policy
	Source Source
	// Without Revisions, every request gets the templates of Source.
	Revisions Revisions
	Lookup    Lookup
	// Namespace, if set, is the one that holds the platform's ConfigMaps. Those of any other are a team's.
	Namespace string
	// Teams is nil while team templates are off.
	Teams Teams
	// MayWriteTemplates, if set, asks the API server whether a user may write the templates.
	MayWriteTemplates func(ctx context.Context, user authenticationv1.UserInfo) (bool, error)
	// Lint, if set, returns the warnings for whoever applies a template ConfigMap that loads.
	Lint func(ctx context.Context, proposed *corev1.ConfigMap) []string
	// Release, if set, names this build. A ConfigMap whose annotation PREFIX/release
	// names another may use what this one does not know, so its errors are only warnings.
	Release string
	// Stale, if set, returns why the templates or caches may be out of date, or nil.
	// Dry runs and template ConfigMaps get that as a warning.
	Stale func() error
	// MaxInflightBytes bounds the total size of the reviews and patches being worked on.
	MaxInflightBytes int64
	Log              *slog.Logger
	Metrics          prometheus.Registerer
	// Events is nil where there is no cluster. It must not block.
	Events record.EventRecorder
}
