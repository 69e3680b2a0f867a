package controller

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/injector/injector/internal/drift"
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
	for _, id := range slices.Compact(ids) {
		if time.Since(start) > trialBudget {
			break
		}
		member := l.observer.members[id]
		running.Go(func() error {
			// It shows the record of this scene, however long it has waited for its turn.
			trial := &staging.Trial{At: s.now, Generation: member.Controller.Generation}
			var err error
			trial.Result, trial.Message, err = l.tryOne(ctx, s, member)
			if err != nil {
				trial.Result, trial.Message = staging.Blocked, err.Error()
			}
			mu.Lock()
			defer mu.Unlock()
			l.observer.trials[id] = trial
			return nil
		})
	}
	_ = running.Wait() // Each failure is in its trial.
}

func (l *leader) tryOne(ctx context.Context, s scene, member cachedWorkload) (staging.TrialResult, string, error) {
	w, err := member.Workload()
	if err != nil {
		return "", "", err
	}
	// With onError: skip the pod is admitted, but a candidate that strips a fleet of its sidecar is no good one.
	next, err := drift.NextOf(ctx, s.chain, w)
	if err != nil {
		return "", "", err
	}
	template, _ := s.record.Active()
	if slices.Contains(next.FailedTemplates(), template) {
		return staging.Refused, "its next pod would start without the template, which fails on it", nil
	}

	trial, err := l.client.Try(ctx, s.chain, w)
	if err != nil {
		return "", "", err
	}
	switch trial.Result {
	case drift.TrialPassed:
		return staging.Passed, "", nil
	case drift.TrialRefused:
		return staging.Refused, trial.Message, nil
	case drift.TrialLagging:
		return staging.Lagging, trial.Message, nil
	case drift.TrialQuotaFull:
		pods, err := member.Objects()
		if trial.FitsAfter(w, pods) {
			return staging.Passed, "", err
		}
		return staging.QuotaFull, trial.Message, err
	default:
		return staging.Blocked, trial.Message, nil
	}
}
