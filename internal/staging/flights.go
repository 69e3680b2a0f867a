package staging

import (
	"fmt"
	"time"
)

// A restart is written to the record before it is made. Until the workload's
// generation moves it has not happened, so it is asked for again in every round.
// It ends when the workload has settled. One that leaves outdated pods gets one more try.

const (
	maxTries = 2
	// maxBackoff is the longest that Kubernetes' controllers wait before they try to make a pod again.
	maxBackoff = 1000 * time.Second
)

// takeOff returns a new flight, and asks for its restart.
func (r *round) takeOff(w *Workload, purpose Purpose, try int) Flight {
	flight := r.newFlight(w, purpose, r.settings.Stamp(r.now, w.Stamp))
	flight.Try = try
	r.ask(flight)
	return flight
}

func (r *round) newFlight(w *Workload, purpose Purpose, stamp string) Flight {
	return Flight{
		Workload: w.ID, Purpose: purpose, Try: 1, Stamp: stamp, Previous: w.Stamp,
		Generation: w.Generation, Spec: w.Spec, Deadline: r.now.Add(r.timeout()),
	}
}

func (r *round) ask(flight Flight) {
	r.decision.Restarts = append(r.decision.Restarts, Restart{Workload: flight.Workload, Stamp: flight.Stamp, Purpose: flight.Purpose})
}

func (f *Flight) isMade(w *Workload) bool { return w.Stamp == f.Stamp || w.Generation > f.Generation }

func (r *round) followFlights() {
	var kept []Flight
	for i := range r.change.InFlight {
		flight := &r.change.InFlight[i]
		w := r.byID[flight.Workload]
		if w == nil {
			continue
		}
		// A failed restart stays, since a rollback needs its previous annotation.
		hasFailed := flight.Purpose == ToCandidate && r.entry.Failed.has(w.ID)
		if hasFailed || r.followFlight(flight, w) {
			kept = append(kept, *flight)
		}
	}
	r.change.InFlight = kept
}

// followFlight reports whether a flight goes on.
func (r *round) followFlight(flight *Flight, w *Workload) bool {
	switch {
	case !w.Restartable:
		r.giveUp(w, "it may no longer be restarted")
		return r.end(Abandoned)
	case flight.Purpose == ToCandidate && flight.Spec != w.Spec:
		// Its team's own update replaces the pods now.
		return r.end(Abandoned)
	case !flight.isMade(w):
		return r.make(flight, w)
	}
	isOutdated := r.outdatedFor(flight, w)
	// The annotation replaces no pod that has it already. Any other outdated pod of a
	// settled workload has gone, though the watch has not said so yet.
	isBeyondHelp := w.hasPod(func(pod Pod) bool { return isOutdated(pod) && pod.Stamp == w.Stamp && !r.mustDelete(w, pod) })
	switch {
	case isBeyondHelp && (w.Settled || flight.Purpose == ToPutBack):
		return r.tryAgain(flight, w)
	case w.Settled && !w.hasPod(isOutdated):
		return r.end(Succeeded)
	}
	return r.awaitPods(flight, w)
}

func (r *round) outdatedFor(flight *Flight, w *Workload) func(Pod) bool {
	if flight.Purpose == ToCandidate {
		return lacksCandidate
	}
	return func(pod Pod) bool { return r.mustUndo(w, pod) }
}

func (r *round) end(outcome RestartOutcome) (goesOn bool) {
	r.decision.Outcomes = append(r.decision.Outcomes, outcome)
	return false
}

// make asks again for a restart that has not happened.
func (r *round) make(flight *Flight, w *Workload) (goesOn bool) {
	if w.Denied != "" {
		r.giveUp(w, "its restart is refused: "+w.Denied)
		return r.end(Abandoned)
	}
	trial := r.freshTrial(w)
	switch {
	case r.allowsRestart(w, flight.Purpose, trial):
		r.ask(*flight)
	case trial != nil && trial.Result == Refused:
		r.giveUp(w, trial.Message)
		return r.end(Abandoned)
	}
	// The time until it is made does not count.
	flight.Held = flight.Held || r.now.Add(r.timeout()).Sub(flight.Deadline) > trialInterval
	return true
}

// allowsRestart lets a repair go ahead under a full quota, which the broken pods may be filling.
func (r *round) allowsRestart(w *Workload, purpose Purpose, trial *Trial) bool {
	if trial == nil {
		return false
	}
	isRepair := purpose == ToPutBack || (purpose == ToStable && r.isBroken(w))
	return trial.Result == Passed || (trial.Result == QuotaFull && isRepair)
}

func (r *round) tryAgain(flight *Flight, w *Workload) (goesOn bool) {
	r.end(Outdated)
	if flight.Try >= maxTries {
		r.giveUp(w, "it is still outdated after two restarts; something may be taking the restart annotation back")
		return false
	}
	purpose := flight.Purpose
	if purpose == ToPutBack {
		purpose = ToStable
	}
	next := r.newFlight(w, purpose, r.settings.Stamp(r.now, w.Stamp))
	next.Try = flight.Try + 1
	*flight = next
	return true
}

// awaitPods keeps the deadline of a restart that is under way.
func (r *round) awaitPods(flight *Flight, w *Workload) (goesOn bool) {
	ready, starting := 0, 0
	for _, pod := range w.Pods {
		if pod.Stamp == w.Stamp && pod.Ready {
			ready++
		} else if pod.Stamp == w.Stamp {
			starting++
		}
	}
	if ready > flight.Ready || (flight.Held && starting > 0) {
		flight.Ready = max(flight.Ready, ready)
		flight.Deadline, flight.Held = r.now.Add(r.timeout()), false
	}
	if starting == 0 && !r.canMakePods(flight, w) {
		return true
	}
	if !r.isPast(flight.Deadline) {
		return true
	}
	reason := fmt.Sprintf("no further pod became ready within %s", r.timeout())
	if flight.Purpose == ToCandidate && r.answersForAll(w) {
		r.fail(w, reason)
		return true
	}
	r.giveUp(w, reason)
	return r.end(Abandoned)
}

// canMakePods stops the clock while an unreachable webhook or a full quota is why no pod is starting.
func (r *round) canMakePods(flight *Flight, w *Workload) bool {
	trial := r.trial(w, latest(r.settled(), r.now.Add(-2*trialInterval)))
	switch {
	case trial == nil:
		return false
	case trial.Result != Passed && trial.Result != Refused:
		flight.Held = true
		return false
	case flight.Held:
		// The workload's controller has backed off, for about as long as it was kept waiting.
		waited := r.now.Sub(flight.Deadline.Add(-r.timeout()))
		flight.Deadline, flight.Held = r.now.Add(r.timeout()+min(max(waited, 0), maxBackoff)), false
	}
	return true
}
