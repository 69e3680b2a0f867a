package staging

import (
	"slices"
	"time"

	"github.com/injector/injector/internal/drift"
)

// A workload that gets the candidate is restarted if it has an outdated pod from before it
// was let through, is healthy, and passes a dry run. A later pod that is outdated is
// drift, which is left alone: that is why finished workloads need no list.

// restartStep starts what it can, and reports whether the step has more to wait for.
func (r *round) restartStep() (isBusy bool) {
	if suspect := r.inquiry(); suspect != nil {
		r.retrySuspects()
		r.say("testing whether the candidate is to blame in %s: %s", suspect.ID, r.run.Suspects[suspect.ID].Complaint)
		return true
	}
	if r.change.Phase == Paused {
		return true
	}
	isBusy = r.now.Before(r.run.Switched.Add(Settling))
	var toFix, others []*Workload
	for _, w := range r.fleet.Workloads {
		switch {
		case !r.getsCandidate(w):
		case r.needsFix(w) && r.isDue(w):
			toFix = append(toFix, w)
		case r.isDue(w) && r.standIn(w, r.run.Threshold()) == nil:
			others = append(others, w)
		case !r.isTried(w):
			isBusy = true
		}
		if r.getsCandidate(w) && r.freeForFix(w) {
			isBusy = true
		}
	}
	// Those that wait for a free place are not tried yet, since their dry runs would be old by then.
	room := r.room()
	obstacle := ""
	for _, w := range slices.Concat(toFix, others) {
		isBusy = true
		var why string
		room, why = r.restart(w, room)
		if why != "" && obstacle == "" {
			obstacle = w.ID + ": " + why
		}
	}
	switch {
	case len(r.run.InFlight) > 0:
		r.say("restarting %s", r.run.InFlight[0].Workload)
	case obstacle != "":
		r.say("waiting for %s", obstacle)
	}
	return isBusy || len(r.run.InFlight) > 0
}

// retrySuspects gives the candidate once more to those that have recovered. That is part of their test, so it goes on in a pause.
func (r *round) retrySuspects() {
	for _, w := range r.fleet.Workloads {
		if r.run.Suspects[w.ID].Stage == StageRetrying && r.isDue(w) {
			r.restart(w, 1)
		}
	}
}

// room is how many more workloads may restart now.
func (r *round) room() int { return r.settings.Parallel - len(r.run.InFlight) }

func (r *round) isDue(w *Workload) bool {
	return w.Restartable && r.hasOldPod(w) && r.isConcerned(w) && !r.isSetAside(w) && r.run.flight(w.ID) == nil
}

func (r *round) hasOldPod(w *Workload) bool {
	return w.hasLivePod(func(pod *Pod) bool { return r.isOld(w, pod) })
}

// isOld reports whether a pod lacks the candidate, and is from before all replicas gave that to its workload.
func (r *round) isOld(w *Workload, pod *Pod) bool {
	return pod.LacksCandidate && pod.Created.Before(r.heard(w))
}

// isTried reports whether a workload that is not restarted has had its dry run, and asks for that if it has
// not. A CronJob that is refused would otherwise fail long after the change.
func (r *round) isTried(w *Workload) bool {
	if !w.Affected || !w.HasTemplate || w.hasPod(r.hasCandidate) || r.isUnproven(w) || r.run.Suspects[w.ID].Stage == StageExcused {
		return true
	}
	// An HPA changes the generation all the time, and that does not change the next pod.
	trial := w.Trial
	if trial != nil && !trial.At.Before(r.heard(w)) && !trial.IsOutage && (trial.Generation == w.Generation || !trial.is(drift.TrialRefused)) {
		return true
	}
	r.trial(w, trialLife)
	return false
}

// restart puts a workload in flight if it can. It returns the room that is left, and what stands in the way, if anything does.
func (r *round) restart(w *Workload, room int) (left int, obstacle string) {
	isFix := r.needsFix(w)
	if !isFix && !r.isSteady(w) {
		return room, r.awaitHealth(w)
	}
	if room <= 0 {
		return room, ""
	}
	trial := r.trial(w, trialLife)
	switch {
	case trial == nil:
		return room - 1, ""
	case trial.is(drift.TrialRefused):
		// It has not been made a suspect, so it is unproven, or is not affected.
		r.giveUp(w, trial.Message)
		return room, ""
	case !allows(trial, isFix):
		r.awaitObstacle(w, trial)
		return room, trial.Message
	}
	if isFix {
		r.setStage(w, StageFixing, r.since(w))
	}
	r.takeOff(w, ToCandidate)
	r.run.Soaking = time.Time{}
	return room - 1, ""
}

// allows lets a repair go ahead under a full quota, which the broken pods may be filling.
func allows(trial *Trial, isRepair bool) bool {
	return trial.is(drift.TrialPassed) || (trial.is(drift.TrialQuotaFull) && isRepair)
}

// freeForFix deletes the stuck pods of a workload that the candidate may fix, and reports whether
// it has any. Where there is to be a restart, that comes first, so that the new pods need no second one.
func (r *round) freeForFix(w *Workload) (isStuck bool) {
	if !w.Sticks || w.Held || !w.Affected || r.isSetAside(w) || r.isDue(w) || !r.needsFix(w) {
		return false
	}
	flight := r.run.flight(w.ID)
	if flight != nil && !flight.isMade(w) {
		return true
	}
	return r.deleteStuck(w, func(pod *Pod) bool { return r.isOld(w, pod) })
}

// deleteStuck deletes those unready pods of a workload that pass a test, once a dry run shows
// that others can take their place. It reports whether there are any.
func (r *round) deleteStuck(w *Workload, test func(*Pod) bool) bool {
	var deletions []Deletion
	for i := range w.Pods {
		if pod := &w.Pods[i]; w.Sticks && pod.State == PodUnready && test(pod) {
			deletions = append(deletions, Deletion{Workload: w.ID, Pod: pod.Name, UID: pod.UID})
		}
	}
	if len(deletions) == 0 {
		return false
	}
	trial := r.trial(w, trialLife)
	switch {
	case trial == nil:
	case trial.is(drift.TrialRefused):
		r.giveUp(w, trial.Message)
	case allows(trial, true):
		r.decision.Deletions = append(r.decision.Deletions, deletions...)
		r.await(w, "its unready pods cannot be replaced")
	default:
		r.awaitObstacle(w, trial)
	}
	return true
}
