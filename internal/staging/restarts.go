package staging

import "time"

// Within a step, a workload is restarted if it has an outdated pod from before it
// was let through, is healthy, and passes a dry run. A later pod that is outdated
// is drift, which is left alone: that is why finished workloads need no list.

// restartStep starts what it can, and reports whether the step has nothing left to wait for.
func (r *round) restartStep() (done bool) {
	done = !r.now.Before(r.settled())
	for _, flight := range r.change.InFlight {
		if !r.entry.Failed.has(flight.Workload) {
			done = false
		}
	}
	// Those that wait for a free place are not tried yet, since their dry runs would be old by then.
	room := r.room()
	obstacle := ""
	for _, w := range r.fleet.Workloads {
		if !r.counts(w) || r.entry.GivenUp.has(w.ID) || r.change.flight(w.ID) != nil {
			continue
		}
		if !r.isDue(w) {
			done = r.isTried(w) && done
			continue
		}
		done = false
		why := r.restart(w, &room)
		if why != "" && obstacle == "" {
			obstacle = w.ID + ": " + why
		}
	}
	if !done {
		r.change.Soaking = time.Time{}
		r.describeRestarts(obstacle)
	}
	return done
}

func (r *round) describeRestarts(obstacle string) {
	for _, flight := range r.change.InFlight {
		if !r.entry.Failed.has(flight.Workload) {
			r.say("restarting %s", flight.Workload)
			return
		}
	}
	if obstacle != "" {
		r.say("waiting for %s", obstacle)
	}
}

// room is how many more workloads may restart now. A failed one holds no place.
func (r *round) room() int {
	room := r.settings.Parallel
	for _, flight := range r.change.InFlight {
		if !r.entry.Failed.has(flight.Workload) {
			room--
		}
	}
	return room
}

func (r *round) isDue(w *Workload) bool {
	admitted := r.change.admitted(w.Position)
	isOld := func(pod Pod) bool { return pod.LacksCandidate && pod.Created.Before(admitted.Add(Settling)) }
	return w.Restartable && r.isConcerned(w) && w.hasPod(isOld)
}

// isTried reports whether it is known that a workload which is not restarted can
// still make pods. A CronJob that is refused would otherwise fail long after the change.
func (r *round) isTried(w *Workload) bool {
	if !w.Affected || !w.HasTemplate || !r.isUnchanged(w) || w.hasPod(r.hasCandidate) {
		return true
	}
	admitted := r.change.admitted(w.Position)
	return r.anyTrial(w, admitted.Add(Settling)) != nil
}

// restart puts a workload in flight if it can, and otherwise may return what stands in the way.
func (r *round) restart(w *Workload, room *int) (obstacle string) {
	ailment := r.ailment(w)
	if ailment != "" {
		r.awaitHealth(w, ailment)
		return ailment
	}
	if *room <= 0 {
		return ""
	}
	trial := r.freshTrial(w)
	switch {
	case trial == nil:
		*room--
	case trial.Result == Passed:
		*room--
		r.change.InFlight = append(r.change.InFlight, r.takeOff(w, ToCandidate, 1))
	case trial.Result == Refused:
		// Had the candidate been to blame, the workload would have failed.
		r.giveUp(w, trial.Message)
	default:
		return trial.Message
	}
	return ""
}

// awaitHealth gives a workload that has become unhealthy since its step began one timeout to recover.
func (r *round) awaitHealth(w *Workload, ailment string) {
	isBroken := w.hasPod(func(pod Pod) bool { return pod.Trouble != "" })
	isOverdue := isBroken || r.isPast(latest(r.change.step().Began, w.Changed).Add(r.timeout()))
	if !r.isUnchanged(w) {
		if isOverdue {
			r.giveUp(w, "it was changed, and is not healthy: "+ailment)
		}
		return
	}
	// Only a pod without the candidate clears the candidate. A pod that has it will become
	// ready or fail, and one that is lacking may be refused because of it.
	ailsAnyway := w.hasPod(func(pod Pod) bool { return !r.hasCandidate(pod) && r.podAilment(w, pod) != "" })
	if ailsAnyway && isOverdue {
		r.entry.Unhealthy.add(w.ID, ailment)
		return
	}
	r.trial(w, r.settled())
}
