package staging

import (
	"slices"
	"time"

	"github.com/injector/injector/internal/drift"
)

// A dry run counts if it was made for the workload as it is now, and after the
// replicas had time to hear which revision the workload gets.

const (
	// A dry run that a restart relies on is at most this old.
	trialLife = 30 * time.Second
	// An obstacle that can pass by itself is tried again this often.
	trialInterval = 5 * time.Second
)

// knownTrial returns a workload's dry run if that counts, or nil.
func (r *round) knownTrial(w *Workload) *Trial {
	if w.Trial == nil || w.Trial.Generation != w.Generation || w.Trial.At.Before(r.heard(w)) {
		return nil
	}
	return w.Trial
}

// trial returns a dry run that is at most of some age, or asks for one and returns nil.
// One that met an obstacle is returned, and asked for again.
func (r *round) trial(w *Workload, age time.Duration) *Trial {
	trial := r.knownTrial(w)
	if trial == nil || r.now.Sub(trial.At) > age {
		r.askTrial(w)
		return nil
	}
	if trial.isObstacle() && r.now.Sub(trial.At) >= trialInterval {
		r.askTrial(w)
	}
	return trial
}

func (r *round) askTrial(w *Workload) {
	if !r.now.Before(r.heard(w)) {
		r.decision.Trials = append(r.decision.Trials, w.ID)
	}
}

// orderTrials puts those first that have waited longest. A round has time for only
// some, and the workloads behind a webhook that hangs must not take all of it.
func (r *round) orderTrials() {
	triedAt := func(id string) time.Time {
		if trial := r.byID[id].Trial; trial != nil {
			return trial.At
		}
		return time.Time{}
	}
	slices.Sort(r.decision.Trials)
	r.decision.Trials = slices.Compact(r.decision.Trials)
	slices.SortStableFunc(r.decision.Trials, func(a, b string) int { return triedAt(a).Compare(triedAt(b)) })
}

func (t *Trial) is(result drift.TrialResult) bool { return t != nil && t.Result == result }

func (t *Trial) isOutage() bool { return t != nil && t.IsOutage }

// isObstacle reports whether the pod cannot be made for a reason that has nothing to do with what is in it.
func (t *Trial) isObstacle() bool {
	return t != nil && t.Result != drift.TrialPassed && t.Result != drift.TrialRefused
}

// await gives a workload up once something has stood in its way for a timeout.
func (r *round) await(w *Workload, obstacle string) {
	since, wasBlocked := r.run.Blocked[w.ID]
	switch {
	case !wasBlocked:
		put(&r.run.Blocked, w.ID, r.now)
	case r.isPast(since.Add(r.timeout())):
		r.giveUp(w, "it has waited for "+r.timeout().String()+": "+obstacle)
	}
}

// awaitObstacle is await for a dry run's obstacle. An outage is waited out: it holds
// for every workload, and to give them all up would test nothing.
func (r *round) awaitObstacle(w *Workload, trial *Trial) {
	if trial.IsOutage {
		delete(r.run.Blocked, w.ID)
	} else {
		r.await(w, trial.Message)
	}
}
