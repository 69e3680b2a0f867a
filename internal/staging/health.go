package staging

import "slices"

// A workload that is unhealthy without the candidate could tell nothing about it. So it is
// listed, counts in no share and is not restarted, until it is healthy again. The exception
// is one whose trouble is in a container of the template's: the candidate may be its fix.

// ailment says what is wrong with those pods of a workload that pass a test, or returns "". A pod that is starting is not ailing yet.
func (r *round) ailment(w *Workload, test func(*Pod) bool) string {
	// A Job is as healthy as the last of its pods that ended, while other workloads replace such a pod.
	endCounts := !w.Serves
	for i := range slices.Backward(w.Pods) {
		pod := &w.Pods[i]
		trouble := r.troubleOf(pod)
		counts := pod.isLive() || endCounts
		endCounts = endCounts && pod.isLive()
		if trouble == nil || !counts || !test(pod) {
			continue
		}
		if trouble.Symptom != NotReady || (w.Serves && r.now.Sub(pod.Since) > r.grace()) {
			return "pod " + pod.Name + ": " + trouble.Message
		}
	}
	return ""
}

func anyPod(*Pod) bool { return true }

// isBrokenAnyway reports whether a workload is in trouble without the candidate too. One that cannot
// be restarted cannot be tested, so there it is enough that it was, and has not been healthy since.
func (r *round) isBrokenAnyway(w *Workload) bool {
	return r.change.Unhealthy.has(w.ID) && (!w.Restartable || r.ailment(w, lacksCandidate) != "")
}

// needsFix reports whether a container that the template adds is broken in a pod without the candidate.
func (r *round) needsFix(w *Workload) bool {
	return w.hasLivePod(func(pod *Pod) bool {
		trouble := r.troubleOf(pod)
		if trouble == nil || !trouble.Added || !pod.LacksCandidate {
			return false
		}
		mayPass := trouble.Symptom == NotReady || trouble.Symptom == CannotPull
		return !mayPass || r.now.Sub(pod.Since) > r.grace()
	})
}

// isFit reports whether a workload's health is no reason to leave it out of a share.
func (r *round) isFit(w *Workload) bool { return r.needsFix(w) || r.ailment(w, anyPod) == "" }

// noteHealth keeps the list of unhealthy workloads true for one that gets the candidate.
func (r *round) noteHealth(w *Workload) {
	isListed := r.change.Unhealthy.has(w.ID)
	switch {
	case r.run.Suspects[w.ID].Stage == StageExcused || r.run.flight(w.ID) != nil:
	case r.needsFix(w) || (isListed && r.isSteady(w)):
		delete(r.change.Unhealthy, w.ID)
	case !isListed && r.isConcerned(w) && !r.isUnproven(w):
		if ailment := r.ailment(w, lacksCandidate); ailment != "" {
			r.change.Unhealthy.add(w.ID, ailment)
		}
	}
}

// isSteady reports whether a workload is healthy, has all of its pods, and is in no update.
func (r *round) isSteady(w *Workload) bool {
	isStarting := w.Serves && w.hasLivePod(func(pod *Pod) bool { return pod.State == PodUnready })
	return (w.Settled || !w.Restartable) && !isStarting && r.ailment(w, anyPod) == ""
}

// awaitHealth gives a workload that is due, and is only scaling or updating, a moment to settle.
func (r *round) awaitHealth(w *Workload) (obstacle string) {
	const unsettled = "it lacks pods, or is in the middle of an update"
	trial := r.trial(w, trialLife)
	switch {
	case trial.isObstacle():
		r.awaitObstacle(w, trial)
		return trial.Message
	case trial != nil && r.now.Sub(r.heard(w)) > r.grace() && !r.isUndecided(w, r.now):
		r.change.Unhealthy.add(w.ID, unsettled)
	}
	return unsettled
}
