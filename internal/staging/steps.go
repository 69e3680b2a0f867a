package staging

import (
	"fmt"
	"slices"
	"time"
)

// A step raises the threshold, restarts the workloads that this lets through, soaks, and
// ends when it has a witness and no open question. After the last, the candidate is stable.

func (r *round) advance() {
	r.forgetGone()
	for _, w := range r.fleet.Workloads {
		r.judge(w)
		r.noteWitnesses(w)
	}
	if verdict := r.verdict(); verdict != "" {
		r.record.stop(r.change, verdict)
		return
	}
	if r.run.Excused >= maxExcused && r.change.Phase == Progressing {
		r.change.Phase = Paused
		r.change.Reason = "two workloads in a row broke, and their tests could not say why; see why, and run injector rollout resume or abort"
	}
	r.followFlights()
	r.count()
	isRepairing := r.restoreExceptions()
	isRestarting := r.restartStep()

	percent, isLast := r.nextPercent()
	switch {
	case r.change.Phase == Paused:
		r.run.Soaking = time.Time{}
	case len(r.run.Steps) == 0 || (r.change.Promoted && !isLast):
		r.begin(percent)
	case isRestarting || isRepairing || !r.hasSoaked():
	case isLast:
		r.record.finish(r.change, r.describeEnd())
	default:
		r.begin(percent)
	}
}

// nextPercent returns the share of the step after this one, and whether this one is the last.
func (r *round) nextPercent() (percent int, isLast bool) {
	current := r.run.step().Percent
	for _, percent := range r.run.Plan.Steps {
		if percent > current && !r.change.Promoted && !r.isReturn {
			return percent, false
		}
	}
	return 100, current == 100
}

// isConcerned reports whether the change means anything to a workload. One that the
// candidate does not affect may still have pods of a candidate that it replaced.
func (r *round) isConcerned(w *Workload) bool {
	return w.Affected || w.hasLivePod(func(pod *Pod) bool { return pod.LacksCandidate && (r.isUnconfirmed || r.isRecent(pod)) })
}

// hasShare reports whether a restart of a workload would try the candidate.
func (r *round) hasShare(w *Workload) bool {
	return w.Restartable && w.isRunning() && (w.Affected || (r.isUnconfirmed && r.isConcerned(w)))
}

// isSetAside reports whether a workload is on one of the lists, and so is not restarted for the candidate.
func (r *round) isSetAside(w *Workload) bool {
	return r.change.Failed.has(w.ID) || r.change.Unhealthy.has(w.ID) || r.change.GivenUp.has(w.ID)
}

func (r *round) count() {
	r.run.Affected, r.run.Updated = 0, 0
	for _, w := range r.fleet.Workloads {
		if !r.hasShare(w) || r.change.Unhealthy.has(w.ID) {
			continue
		}
		r.run.Affected++
		if !w.hasLivePod(lacksCandidate) {
			r.run.Updated++
		}
	}
}

// begin starts a step. A workload that was excused and is healthy by now has another chance in it.
func (r *round) begin(percent int) {
	for id, suspect := range r.run.Suspects {
		if w := r.byID[id]; suspect.Stage == StageExcused && r.isSteady(w) {
			r.setStage(w, StageCleared, r.now)
		}
	}
	r.raise(percent, r.threshold(percent))
	r.say("the step to %d%% has begun", percent)
}

func (r *round) raise(percent int, threshold Position) {
	r.run.Steps = append(r.run.Steps, Step{Percent: percent, Threshold: threshold, Began: r.now})
	r.run.Switched, r.run.Soaking = r.now, time.Time{}
	if r.run.Opened.IsZero() {
		r.run.Opened = r.now
	}
}

// threshold lets through a share, rounded up, of the healthy workloads that can be restarted, or
// if there are none, of all that are affected. It never falls.
func (r *round) threshold(percent int) Position {
	if percent == 100 {
		return Everything
	}
	counted := r.workloads(func(w *Workload) bool { return r.hasShare(w) && r.isFit(w) })
	if len(counted) == 0 {
		counted = r.workloads(func(w *Workload) bool { return w.Affected })
	}
	share := counted[:min(len(counted), (len(counted)*percent+99)/100)]
	if len(share) == 0 {
		return r.run.Threshold()
	}
	threshold := max(r.run.Threshold(), share[len(share)-1].Position+1)
	reach := threshold
	for _, w := range share {
		if standIn := r.standIn(w, threshold); standIn != nil {
			reach = max(reach, standIn.Position+1)
		}
	}
	return reach
}

func (r *round) workloads(test func(*Workload) bool) []*Workload {
	return slices.DeleteFunc(slices.Clone(r.fleet.Workloads), func(w *Workload) bool { return !test(w) })
}

// hasSoaked reports whether a step that has nothing more to restart may end. Only a restart begins the soak again.
func (r *round) hasSoaked() bool {
	if r.run.Soaking.IsZero() {
		r.run.Soaking = r.now
	}
	end := r.run.Soaking.Add(r.soak())
	lacking := r.lackingWitnesses()
	if len(lacking) > 0 && (!r.now.Before(end) || !r.hasWitnessInTheMaking()) {
		r.seekWitness(lacking)
		return false
	}
	if r.now.Before(end) {
		r.say("soaking until %s", end.Format(time.RFC3339))
		return false
	}
	for _, w := range r.fleet.Workloads {
		if r.getsCandidate(w) && !r.isUnproven(w) && r.isUndecided(w, end) {
			r.say("waiting for the pods of %s to become ready", w.ID)
			return false
		}
	}
	return true
}

func (r *round) hasWitnessInTheMaking() bool {
	return slices.ContainsFunc(r.fleet.Workloads, func(w *Workload) bool {
		return w.hasPod(func(pod *Pod) bool { return r.isWitness(pod, 0) })
	})
}

// describeEnd is the last message of a change that becomes stable.
func (r *round) describeEnd() string {
	var warning, givenUp string
	if failed := r.change.Failed.ids(); len(failed) > 0 {
		warning = fmt.Sprintf("the next pod of %s will get the revision with which it failed", nameSome(failed))
	}
	if len(r.change.GivenUp) > 0 {
		givenUp = "given up: " + nameSome(r.change.GivenUp.ids())
	}
	old := r.noteOutdated("the old revision", func(w *Workload, pod *Pod) bool { return pod.LacksCandidate && r.isConcerned(w) })
	return clauses(old, givenUp, warning)
}
