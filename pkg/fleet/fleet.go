// Package fleet does from Go what the commands status, diff, rollout and doctor
// do: it compares a cluster's pods with what its injector would give them now,
// and restarts the workloads that differ. It acts with the caller's own
// credentials, so that the webhook needs no rights over pods.
//
// Start with Find, and call Load on what it returns.
package fleet

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/workload"
	"github.com/injector/injector/pkg/templates"
)

// Fleet is a cluster and the injector in it.
type Fleet struct {
	Client kubernetes.Interface
	*Installation
}

var (
	errNoClient       = errors.New("the Fleet has no Client")
	errNoInstallation = errors.New("the Fleet has no Installation; call Find")
)

func (f Fleet) check() error {
	if f.Client == nil {
		return errNoClient
	}
	if f.Installation == nil {
		return errNoInstallation
	}
	return nil
}

func (f Fleet) cluster() cluster.Client { return cluster.Client{Interface: f.Client} }

// ID names a workload.
type ID struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
}

func (id ID) String() string { return workload.ID(id).String() }

func idOf(id workload.ID) ID { return ID(id) }

// Scope is the workloads that a call is about.
type Scope struct {
	Namespace string // "" for all
	// Selector matches a workload's own labels or those of its pod template. Nil selects all.
	Selector labels.Selector
}

// GetNamespace reads a namespace's labels and annotations.
//
// Deprecated: Use the client.
func (f Fleet) GetNamespace(ctx context.Context, name string) (templates.Namespace, error) {
	if f.Client == nil {
		return templates.Namespace{}, errNoClient
	}
	return f.cluster().Namespace(ctx, name)
}

// convert never returns nil, so that an empty list is encoded as one.
func convert[From, To any](list []From, one func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = one(item)
	}
	return converted
}
