package staging

import "time"

// A rollback begins when the threshold has gone to zero. An unfinished restart has
// its annotation put back, which replaces only the pods that it made. What still
// has candidate pods is restarted: broken workloads at once, the others a few at a
// time. A StatefulSet would wait for its unready pod for ever, so that is deleted.

func (r *round) undo() {
	if r.now.Before(r.settled()) {
		r.say("taking back the earlier candidate")
		return
	}
	r.putBack()
	r.followFlights()

	done := len(r.change.InFlight) == 0
	room := r.room()
	for _, w := range r.fleet.Workloads {
		isDue := w.Restartable && !r.entry.GivenUp.has(w.ID) && w.hasPod(func(pod Pod) bool { return r.mustUndo(w, pod) })
		if isDue && r.undoWorkload(w, &room) {
			done = false
		}
	}
	if done {
		r.finishUndo()
	}
}

// putBack turns each restart for the candidate that has not finished into its opposite.
func (r *round) putBack() {
	var kept []Flight
	for _, flight := range r.change.InFlight {
		w := r.byID[flight.Workload]
		if flight.Purpose != ToCandidate {
			kept = append(kept, flight)
			continue
		}
		if w == nil {
			continue
		}
		if !r.entry.Failed.has(w.ID) {
			r.end(Abandoned)
		}
		hasOldPods := w.hasPod(func(pod Pod) bool { return pod.Stamp != flight.Stamp })
		if w.Stamp == flight.Stamp && w.Spec == flight.Spec && (hasOldPods || !w.Settled) {
			kept = append(kept, r.newFlight(w, ToPutBack, flight.Previous))
		}
	}
	r.change.InFlight = kept
}

// isOfChange reports whether a pod has this candidate, or one that it replaced. The texts of
// those are not kept, but only a pod made since the threshold first opened can have one.
func (r *round) isOfChange(pod Pod) bool {
	return pod.LacksStable && !r.change.Opened.IsZero() && (!pod.LacksCandidate || r.isRecent(pod))
}

func (r *round) isBroken(w *Workload) bool {
	return r.entry.Failed.has(w.ID) || w.hasPod(func(pod Pod) bool { return !pod.Ready && r.isOfChange(pod) })
}

func (r *round) mustUndo(w *Workload, pod Pod) bool {
	return r.isOfChange(pod) && (r.change.Undo == UndoAll || r.isBroken(w))
}

func (r *round) mustDelete(w *Workload, pod Pod) bool {
	return r.change.Undo != "" && w.StatefulSet && !pod.Ready && r.isOfChange(pod)
}

// undoWorkload takes the candidate pods out of a workload, and reports whether that is still to be waited for.
func (r *round) undoWorkload(w *Workload, room *int) (pending bool) {
	flight := r.change.flight(w.ID)
	isStuck := w.hasPod(func(pod Pod) bool { return r.mustDelete(w, pod) })
	isBroken := r.isBroken(w)
	switch {
	case flight != nil && (!isStuck || !flight.isMade(w)):
		return true
	case flight == nil && !isStuck && r.wasUndone(w):
		r.giveUp(w, "it has candidate pods though it was restarted after the rollback")
		return false
	case !isBroken && *room <= 0:
		return true
	}

	trial := r.freshTrial(w)
	if !isBroken && (trial == nil || trial.Result == Passed) {
		*room--
	}
	switch {
	case trial != nil && trial.Result == Refused:
		r.giveUp(w, "even without the candidate "+trial.Message)
	case !r.allowsRestart(w, ToStable, trial):
	case isStuck:
		r.deleteStuck(w)
	default:
		r.change.InFlight = append(r.change.InFlight, r.takeOff(w, ToStable, 1))
	}
	return true
}

// wasUndone reports whether a workload has been restarted since the rollback, and got its
// candidate pods afterwards. To restart it again could go on for as long as a replica lags.
func (r *round) wasUndone(w *Workload) bool {
	isOld := func(pod Pod) bool { return r.isOfChange(pod) && pod.Created.Before(r.settled()) }
	return !w.hasPod(isOld) && !w.Restarted.Before(r.settled().Truncate(time.Second))
}

func (r *round) deleteStuck(w *Workload) {
	for _, pod := range w.Pods {
		if r.mustDelete(w, pod) {
			r.decision.Deletions = append(r.decision.Deletions, Deletion{Workload: w.ID, Pod: pod.Name, UID: pod.UID})
		}
	}
}

func (r *round) finishUndo() {
	entry := r.entry
	switch {
	case entry.Candidate == nil && entry.Stable == nil:
		delete(r.decision.Record.Templates, r.name)
	case entry.Candidate == nil:
		entry.Failed = nil
		entry.accept(r.describeLeft())
	case entry.Phase == RolledBack:
		entry.Change = nil
	default:
		r.change.Undo = ""
		entry.Failed, entry.GivenUp = nil, nil
		r.say("noting the health of the workloads")
	}
}
