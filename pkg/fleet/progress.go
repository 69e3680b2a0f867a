package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/injector/injector/internal/jsontree"
)

const pollInterval = time.Second

// await returns a workload once all of its pods are new and available.
func (r Rollout) await(ctx context.Context, w *Workload, report func(step string)) (*jsontree.Node, error) {
	deadline, last := time.NewTimer(r.Timeout), "no status yet"
	defer deadline.Stop()
	for {
		object, err := r.get(ctx, resourceOf(w.Kind), w.Namespace, w.Name)
		var step string
		switch {
		case apierrors.IsForbidden(err) || apierrors.IsNotFound(err):
			return nil, err
		case err != nil:
			step = err.Error() // An API server that restarts is no reason to give up.
		default:
			var done bool
			if step, done, err = progressOf(w.Kind, object); done || err != nil {
				return object, err
			}
		}
		if step != "" && step != last && ctx.Err() == nil {
			last = step
			report(step)
		}
		select {
		case <-ctx.Done():
			return nil, errors.New("interrupted; its restart goes on in the cluster")
		case <-deadline.C:
			return nil, fmt.Errorf("not ready within %s: %s", r.Timeout, last)
		case <-time.After(pollInterval):
		}
	}
}

// progressOf judges a rollout by the fields that kubectl rollout status reads.
func progressOf(kind string, object *jsontree.Node) (step string, done bool, err error) {
	number := func(path ...string) int64 {
		n, _ := object.Get(path...).Int()
		return n
	}
	if number("status", "observedGeneration") < number("metadata", "generation") {
		return "", false, nil
	}
	wanted, updated, available := number("spec", "replicas"), number("status", "updatedReplicas"), number("status", "availableReplicas")
	old := number("status", "replicas") - updated
	if kind == "DaemonSet" {
		wanted, updated, available = number("status", "desiredNumberScheduled"), number("status", "updatedNumberScheduled"), number("status", "numberAvailable")
		old = number("status", "currentNumberScheduled") - updated
	}
	step = fmt.Sprintf("%d of %d new, %d old, %d available", updated, wanted, old, available)
	for _, condition := range object.Get("status", "conditions").Items() {
		if condition.Get("reason").Str() == "ProgressDeadlineExceeded" {
			err = errors.New("it passed its progress deadline")
		} else if condition.Get("type").Str() == "ReplicaFailure" && condition.Get("status").Str() == "True" {
			step += "; " + condition.Get("message").Str()
		}
	}
	if object.Get("spec", "paused").Bool() {
		err = errors.New("it was paused")
	}
	if done = updated >= wanted && old <= 0 && available >= wanted; err != nil && !done {
		return step, false, fmt.Errorf("%w: %s", err, step)
	}
	return step, done, nil
}
