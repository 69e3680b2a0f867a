package fleet

// A rollout in place goes through three rounds, so that a bad image reaches as few pods as it can:
//
//  1. It sees to their end the patches that an interrupted run has left.
//  2. For each new image, it patches one running pod, alone, and watches it for a while.
//  3. It patches the rest: several workloads side by side, and one pod of each at a time.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/injector/injector/internal/drift"
)

// A container that has no readiness probe is ready from the moment that it starts, even if it is about to crash.
// So the first pod with a new image, and the first of each workload, must also stay ready for a while.
const (
	imageProofTime    = 10 * time.Second
	workloadProofTime = 3 * time.Second
)

// errStopped means that a pod was not begun, because another has failed or the run was interrupted.
var errStopped = errors.New("the rollout has stopped")

// RunInPlace replaces the images of sidecars in running pods, and restarts no other container. A pod whose
// new containers are not ready within Timeout gets its old images back, and then no other pod is begun.
func (r Rollout) RunInPlace(ctx context.Context, workloads []*WorkloadPatch) (Summary, error) {
	started, err := r.start()
	if err != nil {
		return started.summary, err
	}
	run := &patchRun{rolloutRun: started, inUse: budgetsInUse{used: map[types.UID]bool{}}}
	var queues []*podQueue
	for _, w := range workloads {
		queues = append(queues, &podQueue{ID: w.ID, waiting: slices.Clone(w.Pods)})
	}
	run.resume(ctx, queues)
	run.tryImages(ctx, queues)
	run.patchTheRest(ctx, queues)
	return run.summary, nil
}

// A patchRun is one call of RunInPlace.
type patchRun struct {
	*rolloutRun
	inUse budgetsInUse
}

// A podQueue is a workload's way through the run.
type podQueue struct {
	ID
	waiting []drift.PodPatch
	patched int
	// proved means that one of its pods has stayed ready with the new images.
	proved bool
	// failed means that it is in the summary already.
	failed bool
}

// resume takes all the workloads at once. Their pods have the new images already, and each may need them taken back.
func (r *patchRun) resume(ctx context.Context, queues []*podQueue) {
	var running sync.WaitGroup
	for _, q := range queues {
		running.Go(func() {
			for _, patch := range slices.Clone(q.waiting) {
				if patch.Begun {
					r.patch(ctx, q, patch, imageProofTime)
				}
			}
		})
	}
	running.Wait()
}

func (r *patchRun) tryImages(ctx context.Context, queues []*podQueue) {
	proved := map[string]bool{}
	isNew := func(c drift.ImageChange) bool { return !proved[c.To] }
	for _, q := range queues {
		for _, patch := range slices.Clone(q.waiting) {
			if q.failed || r.isStopped(ctx) || patch.Unstarted || !slices.ContainsFunc(patch.Images, isNew) {
				continue
			}
			hasRun := r.patch(ctx, q, patch, imageProofTime)
			for _, change := range patch.Images {
				proved[change.To] = proved[change.To] || hasRun
			}
		}
	}
}

func (r *patchRun) patchTheRest(ctx context.Context, queues []*podQueue) {
	var group errgroup.Group
	group.SetLimit(r.Parallel)
	for _, q := range queues {
		group.Go(func() error {
			for len(q.waiting) > 0 && !q.failed && !r.isStopped(ctx) {
				proofTime := workloadProofTime
				if q.proved {
					proofTime = 0
				}
				r.patch(ctx, q, q.waiting[0], proofTime)
			}
			r.conclude(q)
			return nil
		})
	}
	_ = group.Wait() // The errors are in the summary.
}

// patch takes one pod through its patch, and reports whether the new images were seen to run.
func (r *patchRun) patch(ctx context.Context, q *podQueue, patch drift.PodPatch, proofTime time.Duration) bool {
	hasRun, err := r.patchPod(ctx, q.ID, patch, proofTime)
	switch {
	case err == nil:
		q.waiting = slices.DeleteFunc(q.waiting, func(other drift.PodPatch) bool { return other.Pod == patch.Pod })
		q.patched++
		r.podStep(q.ID, patch, fmt.Sprintf("done, %d of %d", q.patched, q.patched+len(q.waiting)))
		q.proved = q.proved || hasRun
	case errors.Is(err, errStopped):
	case q.failed:
		r.step(q.ID, fmt.Sprintf("pod %s: %v", patch.Pod, err))
	default:
		q.failed = true
		r.end(q.ID, fmt.Errorf("pod %s: %w", patch.Pod, err), isHarmful(err))
	}
	return hasRun
}

func (r *patchRun) conclude(q *podQueue) {
	switch {
	case q.failed:
	case len(q.waiting) == 0:
		r.end(q.ID, nil, false)
	case q.patched == 0:
		r.skip(q.ID)
	default:
		r.end(q.ID, fmt.Errorf("%d of its %d pods were not begun", len(q.waiting), len(q.waiting)+q.patched), false)
	}
}
