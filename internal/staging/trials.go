package staging

import "time"

// A dry run counts if it was made for the workload as it is now, and after the
// replicas had time to hear of the threshold.

const (
	// Settling is how long the replicas get to hear of a new threshold.
	Settling = 5 * time.Second
	// A dry run that a restart relies on is at most this old.
	trialLife = 30 * time.Second
	// An obstacle that can pass by itself is tried again this often.
	trialInterval = 5 * time.Second
)

func (r *round) settled() time.Time { return r.change.Switched.Add(Settling) }

// anyTrial returns a dry run from after a moment, or asks for one and returns nil.
func (r *round) anyTrial(w *Workload, after time.Time) *Trial {
	trial := w.Trial
	if trial == nil || trial.Generation != w.Generation || trial.At.Before(after) {
		r.askTrial(w)
		return nil
	}
	return trial
}

// trial is anyTrial for a caller that waits until obstacles have passed.
func (r *round) trial(w *Workload, after time.Time) *Trial {
	trial := r.anyTrial(w, after)
	if trial != nil && trial.Result != Passed && trial.Result != Refused && r.now.Sub(trial.At) >= trialInterval {
		r.askTrial(w)
	}
	return trial
}

// freshTrial is for a workload that is about to be restarted, or is restarting.
func (r *round) freshTrial(w *Workload) *Trial {
	return r.trial(w, latest(r.settled(), r.now.Add(-trialLife)))
}

func (r *round) askTrial(w *Workload) {
	if !r.now.Before(r.settled()) {
		r.decision.Trials = append(r.decision.Trials, w.ID)
	}
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
