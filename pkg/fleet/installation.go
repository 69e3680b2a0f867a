package fleet

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/injector/injector/internal/admission"
	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/installation"
	"github.com/injector/injector/pkg/policy"
)

// Installation is an injector as the cluster has it.
type Installation struct {
	Namespace string
	// Policy has the server's settings. It has no templates until Load is called, or the caller sets some.
	Policy     policy.Policy
	ConfigMaps []*corev1.ConfigMap
	// Notes say what could not be read, and what is assumed instead.
	Notes []string

	found installation.Installation
}

// Hints are what the caller knows of an installation. The rest is found out.
type Hints struct {
	Namespace, Prefix, Label string
}

// Find reads an installation from its webhook configurations, its settings and its ConfigMaps.
func Find(ctx context.Context, client kubernetes.Interface, hints Hints) (*Installation, error) {
	if client == nil {
		return nil, errNoClient
	}
	found, err := installation.Find(ctx, cluster.Client{Interface: client}, installation.Hints(hints))
	if err != nil {
		return nil, err
	}
	return &Installation{Namespace: found.Namespace, Policy: found.Chain.Policy, ConfigMaps: found.ConfigMaps, Notes: found.Notes, found: *found}, nil
}

// Load gives the policy the templates in ConfigMaps. Its error has their faults, and the others are loaded all the same.
// While an edit is staged, the policy has the stable revision, and a Fleet holds each workload against the one that it is due.
func (in *Installation) Load() error {
	current := in.current()
	current.Load()
	in.Policy, in.found = current.Chain.Policy, *current
	return current.Broken
}

// current returns what was found, with the exported fields as the caller has set them since.
func (in *Installation) current() *installation.Installation {
	current := in.found
	current.Namespace, current.Chain.Policy, current.ConfigMaps = in.Namespace, in.Policy, in.ConfigMaps
	// Templates that the caller has set are for every workload, whatever is staged.
	if set := in.Policy.Injector.Templates; set != in.found.Chain.Policy.Injector.Templates {
		current.Chain = current.Chain.With(set)
	}
	return &current
}

// chain reads service accounts afresh for each call, since an Installation may be kept for long.
func (f Fleet) chain() admission.Chain {
	chain := f.current().Chain
	chain.Accounts = (&cluster.Accounts{Client: f.cluster()}).Get
	return chain
}
