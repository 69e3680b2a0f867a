package controller

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/staging"
)

const (
	parallelTrials = 4
	// trialBudget is how long a round goes on starting dry runs, so that a large step does not delay a rollback.
	trialBudget = 2 * time.Second
)

// try makes dry runs for the next round. It will ask again for those that there was no time for.
func (l *leader) try(ctx context.Context, s scene, ids []string) {
	var (
		running errgroup.Group
		mu      sync.Mutex
	)
	running.SetLimit(parallelTrials)
	start := time.Now()
	for _, id := range ids {
		if time.Since(start) > trialBudget {
			break
		}
		w := l.observer.workloads[id]
		if w.owner == nil {
			continue
		}
		running.Go(func() error {
			var trial *staging.Trial
			err := guard(func() (err error) {
				trial, err = l.tryOne(ctx, s, w)
				return err
			})
			if err != nil {
				trial = &staging.Trial{Result: drift.TrialBlocked, IsOutage: isOutage(err), Message: err.Error()}
			}
			// It shows the record of this scene, however long it has waited for its turn.
			trial.At, trial.Generation = s.now, w.owner.Generation
			mu.Lock()
			defer mu.Unlock()
			l.observer.trials[id] = trial
			return nil
		})
	}
	_ = running.Wait() // Each failure is in its trial.
}

// isOutage reports whether a request failed for a reason that is not in the object. The API server says 400 of one that it cannot read.
func isOutage(err error) bool { return !errors.Is(err, errPanic) && !apierrors.IsBadRequest(err) }

func (l *leader) tryOne(ctx context.Context, s scene, cached cachedWorkload) (*staging.Trial, error) {
	w, err := cached.unpack()
	if err != nil {
		return nil, err
	}
	// With onError: skip the pod is admitted, but a candidate that strips a fleet of its sidecar is no good one.
	next, err := drift.NextOf(ctx, s.chain, w)
	if err != nil {
		return nil, err
	}
	for _, name := range next.FailedTemplates() {
		if slices.Contains(s.record.Active().Templates, name) {
			return &staging.Trial{Result: drift.TrialRefused, Message: "its next pod would start without the template " + name + ", which fails on it"}, nil
		}
	}

	tried, err := l.client.Try(ctx, s.chain, w)
	if err != nil {
		return nil, err
	}
	trial := &staging.Trial{Result: tried.Result, Message: tried.Message}
	switch tried.Result {
	case drift.TrialPassed, drift.TrialRefused:
	case drift.TrialNotAllowed:
		trial.IsOutage = true
	case drift.TrialBlocked:
		isNamed := func(ours drift.Webhook) bool { return strings.Contains(tried.Message, strconv.Quote(ours.Name)) }
		trial.IsOutage = slices.ContainsFunc(slices.Concat(s.chain.Mutating, s.chain.Validating), isNamed)
	case drift.TrialLagging:
		// If our webhook gave it the right revision, another one has changed it afterwards.
		key := s.chain.Policy.Injector.StatusKey()
		trial.IsOutage = !maps.Equal(hashesOf(tried.Pod, key), hashesOf(next.Pod, key))
	case drift.TrialQuotaFull:
		pods, err := cached.liveObjects()
		if err == nil && tried.FitsAfter(w, pods) {
			trial = &staging.Trial{Result: drift.TrialPassed}
		}
		return trial, err
	}
	return trial, nil
}

// hashesOf returns the hash of each template that a pod's status annotation lists.
func hashesOf(pod *jsontree.Node, statusKey string) map[string]string {
	hashes := map[string]string{}
	status, _ := annotation.Read(pod, statusKey)
	for _, entry := range status.All() {
		hashes[entry.Name] = entry.Hash
	}
	return hashes
}
