package restart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/injector/injector/internal/admission"
	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/workload"
)

// The defaults of a Rollout.
const (
	DefaultParallel = 2
	DefaultTimeout  = 10 * time.Minute
)

// ErrNotRegistered means that a restarted pod would not be injected.
var ErrNotRegistered = errors.New("the injector has no MutatingWebhookConfiguration, so a restart would leave pods uninjected")

// Rollout restarts workloads as kubectl rollout restart does. It keeps no state
// of its own, so it can be stopped at any time.
type Rollout struct {
	Client   cluster.Client
	Chain    admission.Chain
	Parallel int
	// Timeout is for each workload.
	Timeout time.Duration
	// Progress, if set, is called with each step of a workload, one call at a time.
	Progress func(id workload.ID, step string)
}

// Outcome is how far a rollout came.
type Outcome struct {
	Done       []workload.ID `json:"done"`
	Failed     []Failure     `json:"failed"`
	NotStarted []workload.ID `json:"notStarted"`
}

// Failure is a workload that did not come up to date.
type Failure struct {
	workload.ID
	Reason string `json:"reason"`
}

// Run sees the unfinished restarts to their end, and only then begins others.
// After a failure it begins no more, and waits for those that it has begun. A
// workload whose next pod is refused is left as it is, and does not stop the rest.
func (r Rollout) Run(ctx context.Context, reports []*drift.Report) (Outcome, error) {
	run := &run{Rollout: r, outcome: Outcome{Done: []workload.ID{}, Failed: []Failure{}, NotStarted: []workload.ID{}}}
	if r.Parallel < 0 || r.Timeout < 0 {
		return run.outcome, fmt.Errorf("a rollout's Parallel (%d) and Timeout (%s) must not be negative", r.Parallel, r.Timeout)
	}
	if len(r.Chain.Mutating) == 0 {
		return run.outcome, ErrNotRegistered
	}
	run.Parallel = cmp.Or(r.Parallel, DefaultParallel)
	run.Timeout = cmp.Or(r.Timeout, DefaultTimeout)

	var unfinished, fresh []*drift.Report
	for _, report := range reports {
		if report.Unfinished {
			unfinished = append(unfinished, report)
		} else {
			fresh = append(fresh, report)
		}
	}
	run.all(ctx, unfinished)
	run.all(ctx, fresh)
	return run.outcome, nil
}

// A run is one call of Run.
type run struct {
	Rollout

	mu      sync.Mutex
	outcome Outcome
	stopped bool
}

func (r *run) all(ctx context.Context, reports []*drift.Report) {
	var group errgroup.Group
	group.SetLimit(r.Parallel)
	for _, report := range reports {
		group.Go(func() error {
			if r.begins(ctx, report.ID) {
				r.end(report, r.replace(ctx, report.ID))
			}
			return nil
		})
	}
	_ = group.Wait() // The errors are in the outcome.
}

func (r *run) begins(ctx context.Context, id workload.ID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped || ctx.Err() != nil {
		r.outcome.NotStarted = append(r.outcome.NotStarted, id)
		return false
	}
	return true
}

func (r *run) end(report *drift.Report, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.outcome.Done = append(r.outcome.Done, report.ID)
		r.tell(report.ID, "done")
		return
	}
	_, isHarmless := errors.AsType[leftAlone](err)
	r.stopped = r.stopped || !isHarmless || report.Unfinished
	r.outcome.Failed = append(r.outcome.Failed, Failure{ID: report.ID, Reason: err.Error()})
	r.tell(report.ID, "stopped: "+err.Error())
}

func (r *run) step(id workload.ID, step string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tell(id, step)
}

// tell needs the lock.
func (r *run) tell(id workload.ID, step string) {
	if r.Progress != nil {
		r.Progress(id, step)
	}
}
