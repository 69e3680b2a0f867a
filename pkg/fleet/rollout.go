package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
)

// The defaults of a Rollout.
const (
	DefaultParallel = 2
	DefaultTimeout  = 10 * time.Minute
)

// ErrNotRegistered means that a restarted pod would not be injected.
var ErrNotRegistered = errors.New("the injector has no MutatingWebhookConfiguration, so a restart would leave pods uninjected")

// Rollout brings workloads up to date: Run restarts them as kubectl rollout restart does, and RunInPlace
// replaces images in their running pods. All state is in the cluster, so it can be stopped at any time.
type Rollout struct {
	Fleet
	// Parallel is how many workloads are worked on at a time.
	Parallel int
	// Timeout is for each workload that restarts, or each pod that is patched.
	Timeout time.Duration
	// Progress, if set, is called with each step of a workload, one call at a time.
	Progress func(id ID, step string)
}

// Summary is how far a rollout came.
type Summary struct {
	Done       []ID      `json:"done"`
	Failed     []Failure `json:"failed"`
	NotStarted []ID      `json:"notStarted"`
}

// Failure is a workload that did not come up to date.
type Failure struct {
	ID
	Reason string `json:"reason"`
}

// Run sees the unfinished restarts to their end, and only then begins others.
// After a failure it begins no more, and waits for those that it has begun. A
// workload whose next pod is refused is left as it is, and does not stop the rest.
func (r Rollout) Run(ctx context.Context, reports []*Report) (Summary, error) {
	run, err := r.start()
	if err != nil {
		return run.summary, err
	}
	if len(run.chain.Mutating) == 0 {
		return run.summary, ErrNotRegistered
	}
	var unfinished, fresh []*Report
	for _, report := range reports {
		if report.Unfinished {
			unfinished = append(unfinished, report)
		} else {
			fresh = append(fresh, report)
		}
	}
	run.all(ctx, unfinished)
	run.all(ctx, fresh)
	return run.summary, nil
}

func (r Rollout) start() (*rolloutRun, error) {
	run := &rolloutRun{Rollout: r, summary: Summary{Done: []ID{}, Failed: []Failure{}, NotStarted: []ID{}}}
	if r.Parallel < 0 || r.Timeout < 0 {
		return run, fmt.Errorf("a rollout's Parallel (%d) and Timeout (%s) must not be negative", r.Parallel, r.Timeout)
	}
	run.Parallel = cmp.Or(r.Parallel, DefaultParallel)
	run.Timeout = cmp.Or(r.Timeout, DefaultTimeout)
	var err error
	run.client, run.chain, err = r.connect()
	return run, err
}

// A rolloutRun is one call of Run or RunInPlace.
type rolloutRun struct {
	Rollout
	client cluster.Client
	chain  drift.Chain

	mu      sync.Mutex
	summary Summary
	stopped bool
}

func (r *rolloutRun) all(ctx context.Context, reports []*Report) {
	var group errgroup.Group
	group.SetLimit(r.Parallel)
	for _, report := range reports {
		group.Go(func() error {
			if r.isStopped(ctx) {
				r.skip(report.ID)
				return nil
			}
			err := r.replace(ctx, report.ID)
			r.end(report.ID, err, report.Unfinished || isHarmful(err))
			return nil
		})
	}
	_ = group.Wait() // The errors are in the summary.
}

// leftAlone is a failure that has done no harm, and says nothing about other workloads.
type leftAlone struct{ error }

func isHarmful(err error) bool {
	_, isHarmless := errors.AsType[leftAlone](err)
	return !isHarmless
}

func (r *rolloutRun) isStopped(ctx context.Context) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stopped || ctx.Err() != nil
}

func (r *rolloutRun) skip(id ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.summary.NotStarted = append(r.summary.NotStarted, id)
}

// end enters a workload in the summary. stopsAll says whether an error, if there is one, keeps all others from being begun.
func (r *rolloutRun) end(id ID, err error, stopsAll bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.summary.Done = append(r.summary.Done, id)
		r.tell(id, "done")
		return
	}
	r.stopped = r.stopped || stopsAll
	r.summary.Failed = append(r.summary.Failed, Failure{ID: id, Reason: err.Error()})
	r.tell(id, "stopped: "+err.Error())
}

func (r *rolloutRun) step(id ID, step string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tell(id, step)
}

// tell needs the lock.
func (r *rolloutRun) tell(id ID, step string) {
	if r.Progress != nil {
		r.Progress(id, step)
	}
}
