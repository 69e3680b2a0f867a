package controller

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/staging"
)

const (
	// While a change is under way there is a round this often. Otherwise only an edit starts one.
	busyInterval = time.Second
	// handoverInterval is how often it looks whether the replicas of the last release have gone.
	handoverInterval = 10 * time.Second
	// followUp is the pause after a round that has changed what the next one sees.
	followUp = 100 * time.Millisecond
	// roundTimeout outlasts the longest that a webhook may take over a dry run.
	roundTimeout = 2 * time.Minute
)

var errBehind = errors.New("a watch is failing or catching up, so what is known of the cluster may be out of date")

// A leader is the controller while it holds the lease. All that it keeps between rounds can be worked out again.
type leader struct {
	*process
	source    *installationSource
	workloads *inventory
	watches   *watchHealth
	composer  staging.Composer
	observer  observer
	census    *census
	// watched is since when the API server has answered.
	watched time.Time
}

func newLeader(p *process, source *installationSource, workloads *inventory, watches *watchHealth) *leader {
	return &leader{process: p, source: source, workloads: workloads, watches: watches, observer: observer{log: p.log}, census: newCensus(p, workloads), watched: time.Now()}
}

func (l *leader) lead(ctx context.Context) {
	l.log.Info("leading")
	var counting sync.WaitGroup
	counting.Go(func() { l.census.run(ctx) })
	defer l.metrics.setWorking(false)
	defer counting.Wait()

	lastError := ""
	for {
		pause, err := l.round(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case apierrors.IsConflict(err):
			pause = followUp // Someone has steered.
		case err != nil:
			if err.Error() != lastError {
				l.log.Warn("cannot go on for now", "error", err)
			}
			lastError, pause, l.watched = err.Error(), busyInterval, time.Now()
			l.metrics.setWorking(false)
		default:
			lastError = ""
			l.metrics.setWorking(true)
		}
		var due <-chan time.Time
		if pause > 0 {
			due = time.After(pause)
		}
		select {
		case <-ctx.Done():
			return
		case <-due:
		case <-l.source.changed:
		}
	}
}

// round decides, writes the record, and then acts. It returns when the next is due, or 0 for never.
func (l *leader) round(ctx context.Context) (time.Duration, error) {
	if !l.watches.AreCurrent(time.Now()) {
		return 0, errBehind
	}
	installed, err := l.source.read(ctx)
	if err != nil {
		return 0, err
	}
	reading, stop := context.WithTimeout(ctx, roundTimeout)
	defer stop()
	before, err := l.record.read(reading)
	if err != nil {
		return 0, err
	}
	record := staging.Follow(before.record, installed.texts)
	served, err := l.composer.Compose(installed.written, record)
	if err != nil {
		// Its files are whole, so it was written by a release that loads what this one does not.
		return 0, err
	}
	s := newScene(installed, record, served, l.workloads)
	observed, err := l.observer.observe(ctx, s)
	if err != nil {
		return 0, err
	}
	observed.Watched, observed.IsUpgraded = l.watched, l.isUpgraded(s)
	decision := staging.Decide(record, observed, staging.Settings{Parallel: l.Parallel, Stamp: drift.RestartStamp}, s.now)

	acting, stop := context.WithTimeout(ctx, roundTimeout)
	defer stop()
	written, err := l.record.write(acting, before, decision.Record)
	if err != nil {
		return 0, err
	}
	l.act(acting, decision)
	l.report(acting, before.configMap, decision)
	l.census.follow(s)
	l.try(acting, s, decision.Trials)

	switch {
	case written || len(decision.Trials) > 0:
		return followUp, nil
	case decision.Record.Active() != nil:
		return busyInterval, nil
	case decision.Record.Handover:
		return handoverInterval, nil
	}
	return 0, nil
}

// isUpgraded reports whether the webhook's Deployment has replaced all of its pods.
func (l *leader) isUpgraded(s scene) bool {
	id := drift.ID{Namespace: l.Namespace, Kind: drift.KindDeployment.Name, Name: l.Configuration}
	return slices.ContainsFunc(s.workloads, func(w cachedWorkload) bool { return w.id == id && w.owner.progress.Done() })
}
