package fleet

import (
	"context"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/status"
	"github.com/injector/injector/internal/workload"
)

// State is how a workload's pods compare with what they would get now.
type State string

// The states. A workload has the last of these that any of its pods has.
const (
	Skipped  = State(drift.Skipped)
	Current  = State(drift.Current)
	Outdated = State(drift.Outdated)
	Missing  = State(drift.Missing)
	Failing  = State(drift.Failing)
)

// IsFinding reports whether a state calls for action.
func (s State) IsFinding() bool { return drift.State(s).IsFinding() }

// Workload is the status of a controller with its pods, or of a bare pod.
type Workload struct {
	ID
	State  State  `json:"state"`
	Reason string `json:"reason,omitempty"`
	Pods   int    `json:"pods"`
	// StalePods are those that are outdated or missing something, and StaleTemplates are the cause.
	StalePods      int      `json:"stalePods"`
	StaleTemplates []string `json:"staleTemplates,omitempty"`
	// Templates are those that its pods have, or that its next pod would get.
	Templates []string `json:"templates"`
	// Obstacle says why a restart cannot bring it up to date.
	Obstacle string `json:"obstacle,omitempty"`

	judged drift.Report
}

// Status returns the scope's workloads, in order.
func (f Fleet) Status(ctx context.Context, scope Scope) ([]*Workload, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	reports, err := status.Of(ctx, f.cluster(), f.chain(), cluster.Scope(scope))
	if err != nil {
		return nil, err
	}
	return convert(reports, workloadOf), nil
}

// IsRestarting reports whether a restart is under way that will replace all of a workload's stale pods.
func (w *Workload) IsRestarting() bool { return w.report().IsRestarting() }

func workloadOf(r *drift.Report) *Workload {
	return &Workload{
		ID: ID(r.ID), State: State(r.State), Reason: r.Reason, Pods: r.Pods, StalePods: r.StalePods,
		StaleTemplates: r.StaleTemplates, Templates: r.Templates, Obstacle: r.Obstacle, judged: *r,
	}
}

// report returns the judge's, with the fields that a plan goes by as the caller has set them since.
func (w *Workload) report() *drift.Report {
	r := w.judged
	r.ID, r.State, r.Obstacle = workload.ID(w.ID), drift.State(w.State), w.Obstacle
	r.StalePods, r.StaleTemplates = w.StalePods, w.StaleTemplates
	return &r
}
