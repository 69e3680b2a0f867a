package staging

import (
	"slices"

	"github.com/injector/injector/internal/drift"
)

// Candidate pods are taken out of one workload when it becomes an exception, and out of all when the
// threshold goes to zero. The way is the same. An unfinished restart has its annotation put back,
// which replaces only the pods that it made (see flights.go). An unready pod that its controller
// would wait for is deleted. What still has candidate pods is restarted.

// undo restores the broken workloads at once, and in a rollback the others a few at a time.
func (r *round) undo() {
	r.forgetGone()
	r.followFlights()
	// A change that gives way to another leaves its healthy pods for later.
	overtaker := r.overtaker()
	isBusy := r.now.Before(r.run.Switched.Add(Settling))
	room := r.room()
	for _, w := range r.fleet.Workloads {
		switch {
		case !w.hasLivePod(r.isOfChange) || r.change.GivenUp.has(w.ID):
		case r.isBroken(w):
			isBusy = r.restore(w) || isBusy
		case r.run.Undo == UndoAll && overtaker == nil && w.Restartable && r.run.flight(w.ID) == nil:
			isBusy = true
			if room > 0 && r.restore(w) && !r.knownTrial(w).isObstacle() {
				room--
			}
		}
	}
	switch {
	case isBusy || len(r.run.InFlight) > 0:
		r.say("taking back the earlier candidate")
	case overtaker != nil:
		r.record.giveTurn(overtaker)
		if r.change.Phase == Progressing {
			r.change.Phase = Waiting
		}
	default:
		r.finishUndo()
	}
}

// restoreExceptions reports whether any of them is still on its way back to the stable revision.
func (r *round) restoreExceptions() (isBusy bool) {
	for _, w := range r.fleet.Workloads {
		if r.run.Suspects[w.ID].isException() && !r.isUnconfirmed && !r.change.GivenUp.has(w.ID) {
			isBusy = r.restore(w) || isBusy
		}
	}
	return isBusy
}

// isOfChange reports whether a pod has this candidate, or one that it replaced. The texts of
// those are not kept, but only a pod made since the threshold first opened can have one.
func (r *round) isOfChange(pod *Pod) bool {
	return pod.lacksStable() && !r.run.Opened.IsZero() && (!pod.LacksCandidate || r.isRecent(pod))
}

func (r *round) isBroken(w *Workload) bool {
	isAiling := func(pod *Pod) bool { return r.isOfChange(pod) && !r.isHealthy(pod) }
	return r.run.Suspects[w.ID].isException() || r.change.Failed.has(w.ID) || w.hasLivePod(isAiling)
}

// restore takes the candidate pods out of a workload, and reports whether that is still to be waited for.
func (r *round) restore(w *Workload) (isBusy bool) {
	flight := r.run.flight(w.ID)
	if flight != nil && !flight.isMade(w) {
		return true
	}
	if r.deleteStuck(w, r.isOfChange) || flight != nil {
		return true
	}
	needsNewPod := r.needsNewPod(w)
	if !w.Restartable || (!w.hasLivePod(r.isOfChange) && !needsNewPod) {
		return false
	}
	if !needsNewPod && r.wasRestored(w) {
		r.giveUp(w, "it has candidate pods though it was restarted to get the stable revision")
		return false
	}
	trial := r.trial(w, trialLife)
	switch {
	case trial == nil:
	case trial.is(drift.TrialRefused):
		r.giveUp(w, "even without the candidate "+trial.Message)
	case allows(trial, r.isBroken(w)):
		r.takeOff(w, ToStable)
		if suspect := r.run.Suspects[w.ID]; suspect.Stage == StageTesting {
			suspect.Renewed = true
			r.run.Suspects[w.ID] = suspect
		}
	default:
		r.awaitObstacle(w, trial)
	}
	return true
}

// needsNewPod reports whether a suspect has come to rest with no pod that could show its recovery.
func (r *round) needsNewPod(w *Workload) bool {
	suspect := r.run.Suspects[w.ID]
	isWaiting := suspect.Stage == StageTesting && suspect.Cause.isOfNewPods() && !suspect.Renewed
	return isWaiting && !w.hasPod(func(pod *Pod) bool { return r.showsRecovery(w, pod, suspect) }) && (w.Settled || !w.Sticks)
}

// wasRestored reports whether a workload has been restarted since it gets the stable revision, and got
// its candidate pods afterwards. To restart it again could go on for as long as a replica lags.
func (r *round) wasRestored(w *Workload) bool {
	isOld := func(pod *Pod) bool { return r.isOfChange(pod) && pod.Created.Before(r.heard(w)) }
	return !w.hasLivePod(isOld) && madeSince(w.Restarted, r.heard(w))
}

func (r *round) finishUndo() {
	hasEdits := len(r.record.edited(r.change)) > 0
	if hasEdits && r.change.Phase != RolledBack {
		r.run.Undo, r.run.Blocked, r.change.Findings = "", nil, Findings{}
		r.say(reasonBeginning)
		return
	}
	var left, broken string
	if r.run.Undo == UndoAll {
		left = r.noteOutdated("the candidate", func(_ *Workload, pod *Pod) bool { return r.isOfChange(pod) })
	}
	if pods := r.unreadyPodsLeft(); len(pods) > 0 {
		broken = "delete these unready pods of the candidate: " + nameSome(pods)
	}
	if hasEdits {
		r.change.Run, r.change.Reason = nil, clauses(r.change.Reason, left, broken)
		return
	}
	r.change.Failed = nil
	r.record.finish(r.change, clauses(left, broken))
}

func (r *round) unreadyPodsLeft() []string {
	var names []string
	for _, w := range r.fleet.Workloads {
		for i := range w.Pods {
			if pod := &w.Pods[i]; pod.State == PodUnready && r.isOfChange(pod) {
				names = append(names, pod.Name+" of "+w.ID)
			}
		}
	}
	slices.Sort(names)
	return names
}
