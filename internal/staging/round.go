package staging

import (
	"fmt"
	"slices"
	"time"
)

// A round is one decision about the active change.
type round struct {
	decision *Decision
	record   *Record
	change   *Change
	run      *Run
	fleet    Fleet
	byID     map[string]*Workload
	settings Settings
	now      time.Time
	// isUnconfirmed and isReturn are what the record says of the change.
	isUnconfirmed, isReturn bool
}

func newRound(decision *Decision, change *Change, fleet Fleet, settings Settings, now time.Time) *round {
	byID := make(map[string]*Workload, len(fleet.Workloads))
	for _, w := range fleet.Workloads {
		byID[w.ID] = w
	}
	record := decision.Record
	return &round{
		decision: decision, record: record, change: change, run: change.Run, fleet: fleet, byID: byID, settings: settings, now: now.UTC(),
		isUnconfirmed: record.IsUnconfirmed(change), isReturn: record.isReturn(change),
	}
}

func (r *round) decide() {
	if r.run.Switched.IsZero() && !r.run.Opened.IsZero() {
		r.run.Switched = r.now
	}
	switch {
	case r.isHarmless():
		// To take it is to withdraw the candidate that it replaced.
		r.record.accept(r.change)
		r.change.close(UndoAll)
	case r.run.Undo != "":
		r.undo()
	case r.overtaker() != nil:
		r.change.close(UndoBroken)
	default:
		r.advance()
	}
	r.orderTrials()
}

// isHarmless reports whether a candidate that has not begun gives the same pods as the stable revision.
func (r *round) isHarmless() bool {
	hasEdits := len(r.record.edited(r.change)) > 0
	return hasEdits && r.change.Phase == Progressing && len(r.run.Steps) == 0 && !r.isUnconfirmed && !r.fleet.Affecting[r.change.Name()]
}

// overtaker returns a waiting change that someone has promoted, to which this one gives way.
func (r *round) overtaker() *Change {
	if r.change.Promoted && r.change.Phase != Paused {
		return nil
	}
	return r.record.findChange(func(other *Change) bool {
		return other != r.change && other.Promoted && other.Phase == Waiting && r.record.needsTurn(other, r.fleet)
	})
}

// getsCandidate reports what the webhook gives a workload's new pods.
func (r *round) getsCandidate(w *Workload) bool {
	return w.Position < r.run.Threshold() && !r.run.Suspects[w.ID].isException()
}

// since returns from when a workload has been getting the revision that it gets now.
func (r *round) since(w *Workload) time.Time {
	if suspect, isKnown := r.run.Suspects[w.ID]; isKnown {
		return suspect.Since
	}
	if w.Position < r.run.Threshold() {
		return r.run.admitted(w.Position)
	}
	return r.run.Switched
}

// Settling is how long the replicas get to hear of a new threshold or exception.
const Settling = 5 * time.Second

// heard returns from when all replicas give a workload that revision.
func (r *round) heard(w *Workload) time.Time { return r.since(w).Add(Settling) }

func (r *round) warn(w *Workload, reason, message string) {
	name := r.change.Name()
	r.decision.Events = append(r.decision.Events, Event{
		Template: name, Workload: w.ID, Warning: true, Reason: reason, Message: clip("template " + name + ": " + message),
	})
}

func (r *round) giveUp(w *Workload, reason string) {
	r.change.GivenUp.add(w.ID, reason)
	delete(r.run.Blocked, w.ID)
	r.warn(w, "GivenUp", "left as it is, since "+reason)
}

// say explains a change that is under way. A pause or a rollback keeps its own reason.
func (r *round) say(format string, args ...any) {
	if r.change.Phase == Progressing {
		r.change.Reason = clip(fmt.Sprintf(format, args...))
	}
}

// patience is how long the cluster must have been watched before a timeout counts.
// After an outage, kubelets and caches need a moment to catch up.
const patience = time.Minute

func (r *round) isPast(deadline time.Time) bool {
	return r.now.After(deadline) && r.now.Sub(r.fleet.Watched) >= min(patience, r.timeout())
}

// timeout has a floor in a rollback, where to give a workload up early only leaves it broken.
func (r *round) timeout() time.Duration {
	if r.run.Undo != "" {
		return max(r.run.Plan.Timeout.Duration, patience)
	}
	return r.run.Plan.Timeout.Duration
}

// timeoutFor is how long one of a workload's pods may take to become available.
func (r *round) timeoutFor(w *Workload) time.Duration { return r.timeout() + w.MinReady }

// soak is zero for a return, whose text has been stable before.
func (r *round) soak() time.Duration {
	if r.isReturn || r.change.Promoted {
		return 0
	}
	return r.run.Plan.Soak.Duration
}

// madeSince reports whether an object was created at or after a moment. The API server counts whole seconds.
func madeSince(created, moment time.Time) bool {
	return !moment.IsZero() && !created.Before(moment.Truncate(time.Second))
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
