package e2e

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"
)

// traffic creates pods without pause until it is stopped.
type traffic struct {
	stop func()

	mu       sync.Mutex
	admitted int
	// streak counts the pods admitted since the last failure.
	streak   int
	failures []error
	// image is the sidecar's in the pod that was admitted last.
	image string
}

func startTraffic(t *testing.T, r *release) *traffic {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	tr := &traffic{stop: func() { cancel(); workers.Wait() }}
	t.Cleanup(tr.stop)
	// With several requests in flight, the API server holds connections to several replicas.
	for range 4 {
		workers.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
				tr.createPod(context.WithoutCancel(ctx), r)
			}
		})
	}
	return tr
}

func (tr *traffic) createPod(ctx context.Context, r *release) {
	pod := plainPod(r.apps)
	err := r.api.Create(ctx, pod)
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if err != nil {
		tr.failures, tr.streak = append(tr.failures, err), 0
		return
	}
	tr.admitted++
	tr.streak++
	tr.image = pod.Spec.Containers[len(pod.Spec.Containers)-1].Image
}

// await waits until a condition on the counts holds.
func (tr *traffic) await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	eventually(t, what, func() error {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		if holds() {
			return nil
		}
		return fmt.Errorf("%d admitted, the last with %s; %d failed, last %v", tr.admitted, tr.image, len(tr.failures), tr.failures[max(0, len(tr.failures)-1):])
	})
}

// awaitFlow waits for count more pods in a row to be admitted.
func (tr *traffic) awaitFlow(t *testing.T, count int) {
	t.Helper()
	tr.mu.Lock()
	tr.streak = 0
	tr.mu.Unlock()
	tr.await(t, "pods to be admitted", func() bool { return tr.streak >= count })
}

// counts returns how many pods were admitted, and why the others were not.
func (tr *traffic) counts() (admitted int, failures []error) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.admitted, slices.Clone(tr.failures)
}
