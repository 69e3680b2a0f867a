package staging

import (
	"fmt"
	"time"

	"github.com/injector/injector/internal/drift"
)

// A restart is written to the record before it is made. Until the workload's generation moves it has
// not happened, so it is asked for again in every round. It ends when the workload has settled, or
// has made no progress for a timeout. One that leaves outdated pods gets one more try. A restart
// blames nobody: what its pods show is weighed as for any other pods.

// Flight is a restart that has been decided and has not ended.
type Flight struct {
	Workload string  `json:"workload"`
	Purpose  Purpose `json:"purpose"`
	Try      int     `json:"try"`
	// Stamp is the restart annotation to set, and Previous the one that it replaces.
	Stamp    string `json:"stamp"`
	Previous string `json:"previous"`
	// Generation and Spec are the workload's when the restart was decided.
	Generation int64  `json:"generation"`
	Spec       string `json:"spec"`
	// Ready is the most new pods that have been ready. Each further one moves the deadline.
	Ready    int       `json:"ready,omitempty"`
	Deadline time.Time `json:"deadline"`
	// Held means that the deadline does not count, since an outage keeps pods from being made.
	Held bool `json:"held,omitempty"`
}

// Purpose is what a restart is to achieve.
type Purpose string

// The purposes. To put back is to restore the annotation of a restart that did not finish.
const (
	ToCandidate Purpose = "candidate"
	ToPutBack   Purpose = "put-back"
	ToStable    Purpose = "stable"
)

const (
	maxTries = 2
	// maxBackoff is the longest that Kubernetes' controllers wait before they try to make a pod again.
	maxBackoff = 1000 * time.Second
)

// takeOff records a restart, and asks for it.
func (r *round) takeOff(w *Workload, purpose Purpose) {
	flight := r.newFlight(w, purpose, r.settings.Stamp(r.now, w.Stamp))
	r.run.InFlight = append(r.run.InFlight, flight)
	r.ask(flight)
}

func (r *round) newFlight(w *Workload, purpose Purpose, stamp string) Flight {
	delete(r.run.Blocked, w.ID)
	return Flight{
		Workload: w.ID, Purpose: purpose, Try: 1, Stamp: stamp, Previous: w.Stamp,
		Generation: w.Generation, Spec: w.Spec, Deadline: r.now.Add(r.timeoutFor(w)),
	}
}

func (r *round) ask(flight Flight) {
	r.decision.Restarts = append(r.decision.Restarts, Restart{Workload: flight.Workload, Stamp: flight.Stamp, Purpose: flight.Purpose})
}

func (f *Flight) isMade(w *Workload) bool { return w.Stamp == f.Stamp || w.Generation > f.Generation }

func (r *round) followFlights() {
	var kept []Flight
	for _, flight := range r.run.InFlight {
		w := r.byID[flight.Workload]
		if w == nil {
			continue
		}
		next, outcome := r.follow(flight, w)
		if outcome != "" {
			r.decision.Outcomes = append(r.decision.Outcomes, outcome)
		}
		if outcome == Succeeded && flight.Purpose == ToCandidate && r.run.Excused < maxExcused {
			r.run.Excused = 0
		}
		if next != nil {
			kept = append(kept, *next)
		} else {
			delete(r.run.Blocked, w.ID)
		}
	}
	r.run.InFlight = kept
}

// follow returns the workload's flight from now on, if it has one, and the outcome of one that has ended.
func (r *round) follow(flight Flight, w *Workload) (*Flight, RestartOutcome) {
	isForward := flight.Purpose == ToCandidate
	switch {
	case isForward && !r.getsCandidate(w):
		return r.putBack(flight, w)
	case !isForward && r.getsCandidate(w), r.change.GivenUp.has(w.ID):
		return nil, Abandoned
	case isForward && flight.Spec != w.Spec:
		// Its team's own update replaces the pods now.
		return nil, Abandoned
	case !w.Restartable:
		r.giveUp(w, "it may no longer be restarted")
		return nil, Abandoned
	case !flight.isMade(w):
		return r.make(flight, w)
	}
	isOutdated := r.isOfChange
	if isForward {
		isOutdated = lacksCandidate
	}
	// The annotation replaces no pod that has it already. Any other outdated pod of a
	// settled workload has gone, though the watch has not said so yet.
	isBeyondHelp := w.hasLivePod(func(pod *Pod) bool {
		willBeDeleted := w.Sticks && pod.State == PodUnready
		return isOutdated(pod) && pod.Stamp == w.Stamp && !willBeDeleted
	})
	switch {
	case isBeyondHelp && (w.Settled || flight.Purpose == ToPutBack):
		return r.tryAgain(flight, w), Outdated
	case w.Settled && !w.hasLivePod(isOutdated):
		return nil, Succeeded
	}
	return r.awaitPods(flight, w, isOutdated)
}

// putBack turns a restart for the candidate into its opposite, unless that would gain nothing over a new restart.
func (r *round) putBack(flight Flight, w *Workload) (*Flight, RestartOutcome) {
	outcome := Abandoned
	if r.run.Suspects[w.ID].isException() || r.change.Failed.has(w.ID) {
		outcome = Failed
	}
	isUnfinished := !w.Settled || w.hasLivePod(func(pod *Pod) bool { return pod.Stamp != flight.Stamp })
	if w.Stamp != flight.Stamp || w.Spec != flight.Spec || !isUnfinished || w.Evicts || r.isUnconfirmed {
		return nil, outcome
	}
	return new(r.newFlight(w, ToPutBack, flight.Previous)), outcome
}

// make asks again for a restart that has not happened.
func (r *round) make(flight Flight, w *Workload) (*Flight, RestartOutcome) {
	if w.Denied != "" {
		r.giveUp(w, "its restart is refused: "+w.Denied)
		return nil, Abandoned
	}
	isRepair := flight.Purpose == ToPutBack || (flight.Purpose == ToStable && r.isBroken(w)) || r.run.Suspects[w.ID].Stage == StageFixing
	trial := r.trial(w, trialLife)
	switch {
	case trial == nil:
	case trial.is(drift.TrialRefused):
		r.giveUp(w, trial.Message)
	case allows(trial, isRepair):
		r.ask(flight)
		r.await(w, "its restart does not go through; the controller's log says why")
	default:
		r.awaitObstacle(w, trial)
	}
	if r.change.GivenUp.has(w.ID) {
		return nil, Abandoned
	}
	// The time until it is made does not count.
	flight.Held = flight.Held || r.now.Add(r.timeoutFor(w)).Sub(flight.Deadline) > trialInterval
	return &flight, ""
}

func (r *round) tryAgain(flight Flight, w *Workload) *Flight {
	if flight.Try >= maxTries {
		r.giveUp(w, "it is still outdated after two restarts; something may be taking the restart annotation back")
		return nil
	}
	purpose := flight.Purpose
	if purpose == ToPutBack {
		purpose = ToStable
	}
	next := r.newFlight(w, purpose, r.settings.Stamp(r.now, w.Stamp))
	next.Try = flight.Try + 1
	return &next
}

// awaitPods keeps the deadline of a restart that is under way.
func (r *round) awaitPods(flight Flight, w *Workload, isOutdated func(*Pod) bool) (*Flight, RestartOutcome) {
	ready, starting := 0, 0
	for i := range w.Pods {
		if pod := &w.Pods[i]; pod.Stamp == w.Stamp && pod.State == PodReady {
			ready++
		} else if pod.Stamp == w.Stamp && pod.State == PodUnready {
			starting++
		}
	}
	if ready > flight.Ready || (flight.Held && starting > 0) {
		flight.Ready = max(flight.Ready, ready)
		flight.Deadline, flight.Held = r.now.Add(r.timeoutFor(w)), false
	}
	var trial *Trial
	if starting == 0 {
		trial = r.trial(w, 2*trialInterval)
		switch {
		case trial == nil:
			return &flight, ""
		case trial.IsOutage:
			flight.Held = true
			return &flight, ""
		case flight.Held:
			// The workload's controller has backed off, for about as long as it was kept waiting.
			waited := r.now.Sub(flight.Deadline.Add(-r.timeoutFor(w)))
			flight.Deadline, flight.Held = r.now.Add(r.timeoutFor(w)+min(max(waited, 0), maxBackoff)), false
		}
	}
	if !r.isPast(flight.Deadline) || (flight.Purpose == ToCandidate && r.isUndecided(w, flight.Deadline)) {
		return &flight, ""
	}
	return nil, r.timeOut(w, trial, isOutdated)
}

// timeOut ends a restart that has made no progress, and in which nothing speaks against the candidate.
func (r *round) timeOut(w *Workload, trial *Trial, isOutdated func(*Pod) bool) RestartOutcome {
	ailment := r.ailment(w, anyPod)
	switch {
	case trial.isObstacle():
		r.giveUp(w, fmt.Sprintf("it has waited for %s: %s", r.timeout(), trial.Message))
	case ailment == "" && w.hasLivePod(isOutdated), r.run.Undo != "" && w.hasLivePod(isOutdated):
		r.giveUp(w, fmt.Sprintf("no further pod became ready within %s", r.timeout()))
	case r.run.Suspects[w.ID].Stage == StageFailed && w.hasLivePod(isOutdated):
		r.giveUp(w, "it has failed, and does not recover: "+ailment)
	case ailment != "" && !r.run.Suspects[w.ID].isException():
		r.change.Unhealthy.add(w.ID, ailment)
	}
	return Abandoned
}
