package fleet

import (
	"context"
	"time"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/restart"
	"github.com/injector/injector/internal/workload"
)

// Plan is what a rollout would do.
type Plan struct {
	// Restart starts with the workloads whose earlier restart has not finished.
	Restart []*Workload `json:"restart"`
	// Later are those beyond the limit.
	Later     []*Workload `json:"later"`
	CannotFix []*Workload `json:"cannotFix"`
}

// NewPlan chooses the workloads that are stale in one of the templates, or in any if none is named. A limit of 0 is none.
func NewPlan(all []*Workload, templates []string, limit int) Plan {
	reports := convert(all, (*Workload).report)
	given := map[*drift.Report]*Workload{}
	for i, report := range reports {
		given[report] = all[i]
	}
	back := func(report *drift.Report) *Workload { return given[report] }
	plan := restart.NewPlan(reports, templates, limit)
	return Plan{Restart: convert(plan.Restart, back), Later: convert(plan.Later, back), CannotFix: convert(plan.CannotFix, back)}
}

// Rollout restarts workloads as kubectl rollout restart does. It keeps no state
// of its own, so it can be stopped at any time.
type Rollout struct {
	Fleet
	// Parallel is 2 unless it is set.
	Parallel int
	// Timeout is for each workload, and 10 minutes unless it is set.
	Timeout time.Duration
	// Progress, if set, is called with each step of a workload, one call at a time.
	Progress func(w *Workload, step string)
}

// Outcome is how far a rollout came.
type Outcome struct {
	Done       []ID      `json:"done"`
	Failed     []Failure `json:"failed"`
	NotStarted []ID      `json:"notStarted"`
}

// Failure is a workload that did not come up to date.
type Failure struct {
	ID
	Reason string `json:"reason"`
}

// ErrNotRegistered means that a restarted pod would not be injected.
var ErrNotRegistered = restart.ErrNotRegistered

// Run tries each workload's next pod as a dry run, and restarts it if that passes.
// It starts no more after a restart has failed, and waits for those that it has started.
func (r Rollout) Run(ctx context.Context, workloads []*Workload) (Outcome, error) {
	if err := r.check(); err != nil {
		return Outcome{}, err
	}
	rollout := restart.Rollout{Client: r.cluster(), Chain: r.chain(), Parallel: r.Parallel, Timeout: r.Timeout}
	if r.Progress != nil {
		byID := map[ID]*Workload{}
		for _, w := range workloads {
			byID[w.ID] = w
		}
		rollout.Progress = func(id workload.ID, step string) { r.Progress(byID[ID(id)], step) }
	}
	outcome, err := rollout.Run(ctx, convert(workloads, (*Workload).report))
	failureOf := func(f restart.Failure) Failure { return Failure{ID: ID(f.ID), Reason: f.Reason} }
	return Outcome{Done: convert(outcome.Done, idOf), Failed: convert(outcome.Failed, failureOf), NotStarted: convert(outcome.NotStarted, idOf)}, err
}
