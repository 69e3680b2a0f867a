package fleet

import (
	"context"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/diff"
	"github.com/injector/injector/pkg/templates"
)

// Preview is what other templates would do to the next pod of every workload.
type Preview struct {
	Changes   []*Change `json:"changes"`
	Denied    []Denied  `json:"denied"`
	Unchanged int       `json:"unchanged"`
	// Warnings are what else to know before the change, such as what could not be checked.
	Warnings []string `json:"warnings,omitempty"`
}

// Change is one difference, and the workloads that would have it.
type Change struct {
	Diff      []string `json:"diff"`
	Count     int      `json:"count"`
	Workloads []ID     `json:"workloads"`
}

// Denied is a workload that could make no pod.
type Denied struct {
	ID
	// By is "injector" or "server".
	By     string `json:"by"`
	Reason string `json:"reason"`
	// Already means that the injector denies it with the installed templates too.
	Already bool `json:"already,omitempty"`
}

// Diff changes nothing. With dryRun it also asks the API server about each pod that would change.
func (f Fleet) Diff(ctx context.Context, scope Scope, proposed *templates.Set, dryRun bool) (*Preview, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	p, err := diff.Run(ctx, f.cluster(), f.chain(), diff.Options{Scope: cluster.Scope(scope), Proposed: proposed, ServerDryRun: dryRun})
	if err != nil {
		return nil, err
	}
	return &Preview{Changes: convert(p.Changes, changeOf), Denied: convert(p.Denied, deniedOf), Unchanged: p.Unchanged, Warnings: p.Warnings}, nil
}

func changeOf(c *diff.Change) *Change {
	return &Change{Diff: c.Diff, Count: c.Count, Workloads: convert(c.Workloads, idOf)}
}

func deniedOf(d diff.Denied) Denied {
	return Denied{ID: ID(d.ID), By: d.By, Reason: d.Reason, Already: d.Already}
}
