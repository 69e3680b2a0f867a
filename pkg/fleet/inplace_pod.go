package fleet

// One pod's way through a rollout in place: wait for its disruption budgets, patch it, watch
// the new containers, and put the old images back if those do not become ready.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
)

// podPollInterval is short, since a workload's pods are patched one after another.
const podPollInterval = 250 * time.Millisecond

var (
	errPodGone     = errors.New("the pod has ended or been deleted")
	errPodFailed   = errors.New("it has failed since it was patched, perhaps because its application cannot do without the sidecar")
	errInterrupted = errors.New("interrupted; it has the new images, and the next run waits for it first")
)

// notReady means that a pod's new containers did not become ready in time.
type notReady struct{ error }

// patchPod reports whether the new images were seen to run. They are not in a pod that has gone, or has yet to start.
func (r *patchRun) patchPod(ctx context.Context, id ID, patch drift.PodPatch, proofTime time.Duration) (hasRun bool, err error) {
	defer func() {
		if errors.Is(err, errPodGone) {
			r.podStep(id, patch, "it has ended or been deleted")
			err = nil
		}
	}()
	if patch.Begun {
		r.podStep(id, patch, "an earlier run has patched it")
	} else {
		var taken []budget
		patch, taken, err = r.beginPatch(ctx, id, patch)
		defer r.inUse.giveBack(taken)
		if err != nil {
			return false, err
		}
	}

	hasRun, err = r.awaitContainers(ctx, id, patch, proofTime)
	_, isLate := errors.AsType[notReady](err)
	switch {
	case isLate:
		return false, fmt.Errorf("%w; %s", err, r.takeBack(ctx, id, patch))
	case errors.Is(err, errInterrupted):
		return false, fmt.Errorf("%w. To put the old ones back now, run: %s", err, takeBackCommand(id, patch))
	case errors.Is(err, drift.ErrPodChanged):
		return false, errors.Join(err, r.update(ctx, id, patch, patch.Finish))
	case err != nil:
		return false, err
	}
	if err := r.update(ctx, id, patch, patch.Finish); err != nil {
		return false, err
	}
	return hasRun, nil
}

// beginPatch gives a pod its new images. It returns the patch as it then stands, and the disruption budgets that it has taken.
func (r *patchRun) beginPatch(ctx context.Context, id ID, planned drift.PodPatch) (begun drift.PodPatch, taken []budget, err error) {
	pod, err := r.read(ctx, id, planned)
	if err != nil {
		return planned, nil, err
	}
	taken, err = r.awaitBudgets(ctx, id, pod)
	if err != nil {
		return planned, nil, err
	}
	begun = planned
	err = r.update(ctx, id, planned, func(pod *jsontree.Node) (request []byte, err error) {
		request, begun, err = planned.Begin(pod)
		return request, err
	})
	if errors.Is(err, drift.ErrPodChanged) || (cluster.IsRefusal(err, "patch") && !cluster.IsServerTrouble(err)) {
		return planned, taken, leftAlone{fmt.Errorf("not patched: %w", err)}
	}
	if err == nil {
		for _, change := range begun.Images {
			r.podStep(id, begun, change.String())
		}
	}
	return begun, taken, err
}

// awaitContainers returns once a patch's containers are new and ready, and have stayed so for proofTime.
func (r *patchRun) awaitContainers(ctx context.Context, id ID, patch drift.PodPatch, proofTime time.Duration) (hasRun bool, err error) {
	deadline := time.Now().Add(r.Timeout)
	var (
		// The containers with these IDs have been ready since then.
		ids   []string
		since time.Time
		told  string
	)
	for ; ctx.Err() == nil; pause(ctx, podPollInterval) {
		pod, err := r.read(ctx, id, patch)
		_, lacking := cluster.Lacks(err)
		switch {
		case patch.IsFor(pod) && drift.HasFailed(pod):
			return false, errPodFailed
		case lacking || errors.Is(err, errPodGone):
			return false, err
		case err == nil && patch.IsOverruled(pod):
			return false, drift.ErrPodChanged
		}
		waiting := patch.Waiting(pod)
		if err != nil {
			waiting = err.Error() // An API server that restarts is no reason to give up.
		}
		isUnbroken := waiting == "" && !since.IsZero() && slices.Equal(ids, patch.ContainerIDs(pod))
		switch {
		case ctx.Err() != nil:
		case waiting == "" && len(patch.ContainerIDs(pod)) < len(patch.Images):
			return false, nil
		case waiting == "" && proofTime == 0, isUnbroken && time.Since(since) >= proofTime:
			return true, nil
		case isUnbroken:
		case time.Now().After(deadline) && (waiting != "" || ids != nil):
			return false, notReady{fmt.Errorf("not ready within %s: %s", r.Timeout, cmp.Or(waiting, "a container keeps restarting"))}
		case waiting == "":
			ids, since = patch.ContainerIDs(pod), time.Now()
		default:
			since = time.Time{}
			if waiting != told {
				r.podStep(id, patch, waiting)
				told = waiting
			}
		}
	}
	return false, errInterrupted
}

// takeBack puts a pod's old images back, and says how that went.
func (r *patchRun) takeBack(ctx context.Context, id ID, patch drift.PodPatch) string {
	if patch.ByHand {
		return "an earlier run's patch of a required container is not taken back unasked, as anyone can write its note. If these were its images, run: " + takeBackCommand(id, patch)
	}
	var back drift.PodPatch
	err := r.update(ctx, id, patch, func(pod *jsontree.Node) (request []byte, err error) {
		request, back, err = patch.TakeBack(pod)
		return request, err
	})
	if err != nil {
		return fmt.Sprintf("the old image could not be put back (%v); run: %s", err, takeBackCommand(id, patch))
	}
	r.podStep(id, patch, "putting the old image back")
	if _, err := r.awaitContainers(ctx, id, back, 0); err != nil {
		return "the old image was put back, but was not seen to run"
	}
	return "the old image was put back, and runs"
}

// takeBackCommand quotes the images, since they may be from an annotation.
func takeBackCommand(id ID, patch drift.PodPatch) string {
	words := []string{"kubectl -n", id.Namespace, "set image pod/" + patch.Pod}
	for _, change := range patch.Images {
		words = append(words, change.Container+"='"+strings.ReplaceAll(change.From, "'", "")+"'")
	}
	return strings.Join(words, " ")
}

// read returns the pod that has a patch's name, if there is one. The error is errPodGone unless that is the patch's own pod, and live.
func (r *patchRun) read(ctx context.Context, id ID, patch drift.PodPatch) (*jsontree.Node, error) {
	pod, err := r.client.Pod(ctx, id.Namespace, patch.Pod)
	if apierrors.IsNotFound(err) || (err == nil && (!patch.IsFor(pod) || !drift.IsLive(pod))) {
		return pod, errPodGone
	}
	return pod, err
}

// update sends the JSON patch that build makes of the pod as it is now, unless that is nil.
// The kubelet writes the pod's status all the time, so a conflict is tried again.
func (r *patchRun) update(ctx context.Context, id ID, patch drift.PodPatch, build func(pod *jsontree.Node) ([]byte, error)) error {
	return retry.RetryOnConflict(wait.Backoff{Steps: 10, Duration: podPollInterval}, func() error {
		pod, err := r.read(ctx, id, patch)
		if err != nil {
			return err
		}
		request, err := build(pod)
		if err != nil || request == nil {
			return err
		}
		return r.client.PatchPod(ctx, id.Namespace, patch.Pod, request)
	})
}

func (r *patchRun) podStep(id ID, patch drift.PodPatch, step string) {
	r.step(id, "pod "+patch.Pod+": "+step)
}

// pause returns after a while, or sooner if the context ends.
func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
