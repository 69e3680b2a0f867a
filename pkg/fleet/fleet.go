// Package fleet looks at an installation of the injector from outside. It does what the commands
// status, diff and rollout do: it compares a cluster's pods with what the injector would give them
// now, and brings those that differ up to date. It acts with the caller's own credentials, so that
// the webhook needs no rights over pods.
//
// Start with [Find], and call [Installation.Load] on what it returns.
package fleet

import (
	"errors"

	"k8s.io/client-go/kubernetes"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
)

// Fleet is a cluster and the injector in it.
type Fleet struct {
	Client kubernetes.Interface
	*Installation
	// Surveying, if set, is called as a call reads the cluster, with the numbers of controllers and pods so far.
	Surveying func(controllers, pods int)
}

type (
	// Scope is the workloads that a call is about: those of a Namespace, or of all, that match a label Selector.
	Scope = cluster.Scope
	// ID names a workload by its Namespace, Kind and Name.
	ID = drift.ID
	// Report is the status of one workload. It has the fields that injector status -o json prints.
	Report = drift.Report
	// State is how a workload's pods compare with what they would get now.
	State = drift.State
)

// The states. A workload has the last of these that any of its pods has.
const (
	Skipped  = drift.Skipped
	Current  = drift.Current
	Outdated = drift.Outdated
	Missing  = drift.Missing
	Failing  = drift.Failing
)

var (
	errNoClient       = errors.New("the Fleet has no Client")
	errNoInstallation = errors.New("the Fleet has no Installation; call Find")
	errNotLoaded      = errors.New("the Installation's templates are not loaded; call Load")
)

// connect returns what a call works with. Each call reads service accounts and team templates afresh, since a Fleet may be kept for long.
func (f Fleet) connect() (cluster.Client, drift.Chain, error) {
	if f.Client == nil {
		return cluster.Client{}, drift.Chain{}, errNoClient
	}
	if f.Installation == nil {
		return cluster.Client{}, drift.Chain{}, errNoInstallation
	}
	// Without its templates, every injected pod would pass for outdated.
	if len(f.ConfigMaps) > 0 && f.Chain.Policy.Injector.Templates == nil && f.Broken == nil {
		return cluster.Client{}, drift.Chain{}, errNotLoaded
	}
	client := cluster.Client{Interface: f.Client}
	chain := f.Chain
	chain.Accounts = (&cluster.Accounts{Client: client}).Get
	chain.Teams = f.teams(client)
	return client, chain, nil
}
