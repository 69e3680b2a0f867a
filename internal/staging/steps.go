package staging

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// A step notes the health of the workloads that it is about to let through, raises
// the threshold, restarts them, and soaks. After the last, the candidate is stable.

func (r *round) advance() {
	r.noteFailures()
	if !r.tooManyFailures() {
		r.followFlights()
	}
	if r.tooManyFailures() {
		r.entry.stop(r.describeFailures())
		return
	}
	r.count()
	if r.entry.Phase == Paused {
		r.change.Soaking = time.Time{}
		return
	}
	percent, isLast := r.nextPercent()
	if len(r.change.Steps) == 0 || (r.entry.Promoted && !isLast) {
		r.begin(percent)
		return
	}
	if !r.restartStep() || !r.soak() {
		return
	}
	if isLast {
		r.entry.accept(r.describeLeft())
	} else {
		r.begin(percent)
	}
}

func (r *round) tooManyFailures() bool { return len(r.entry.Failed) > r.change.Plan.MaxFailures }

func (r *round) describeFailures() string {
	first := slices.Min(slices.Collect(maps.Keys(r.entry.Failed)))
	reason := first + " failed: " + r.entry.Failed[first]
	if others := len(r.entry.Failed) - 1; others > 0 {
		reason += fmt.Sprintf(" (and %d more)", others)
	}
	return reason
}

func (r *round) describeLeft() string {
	entry := r.entry
	if len(entry.Failed)+len(entry.Unhealthy)+len(entry.GivenUp) == 0 {
		return ""
	}
	return fmt.Sprintf("workloads were left: %d failed, %d unhealthy, %d given up", len(entry.Failed), len(entry.Unhealthy), len(entry.GivenUp))
}

// nextPercent returns the share of the step after this one, and whether this one is the last.
func (r *round) nextPercent() (percent int, isLast bool) {
	current := r.change.step().Percent
	for _, percent := range r.change.Plan.Steps {
		if percent > current && !r.entry.Promoted {
			return percent, false
		}
	}
	return 100, current == 100
}

// isConcerned reports whether the change means anything to a workload. One that the
// candidate does not affect may still have pods of a candidate that it replaced.
func (r *round) isConcerned(w *Workload) bool {
	return w.Affected || w.hasPod(func(pod Pod) bool { return pod.LacksCandidate && (r.entry.Unconfirmed || r.isRecent(pod)) })
}

// hasShare reports whether a workload is one of those that the percentages are about.
func (r *round) hasShare(w *Workload) bool {
	return w.Restartable && len(w.Pods) > 0 && (w.Affected || (r.entry.Unconfirmed && r.isConcerned(w)))
}

func (r *round) count() {
	r.change.Affected, r.change.Updated = 0, 0
	for _, w := range r.fleet.Workloads {
		if !r.hasShare(w) || r.entry.Unhealthy.has(w.ID) {
			continue
		}
		r.change.Affected++
		if !w.hasPod(lacksCandidate) {
			r.change.Updated++
		}
	}
}

func lacksCandidate(pod Pod) bool { return pod.LacksCandidate }

// begin raises the threshold, once it knows the health of all that this lets through.
func (r *round) begin(percent int) {
	ailments := r.ailments()
	threshold := r.threshold(percent, ailments)
	if !r.haveTried(threshold, ailments) || r.awaitsStart(threshold, ailments) {
		return
	}

	r.entry.Unhealthy = nil
	for _, w := range r.fleet.Workloads {
		if w.Position < threshold && ailments[w.ID] != "" {
			r.entry.Unhealthy.add(w.ID, ailments[w.ID])
		}
	}
	r.change.Steps = append(r.change.Steps, Step{Percent: percent, Threshold: threshold, Began: r.now})
	r.change.Switched, r.change.Noting, r.change.Soaking = r.now, time.Time{}, time.Time{}
	if r.change.Opened.IsZero() {
		r.change.Opened = r.now
	}
	r.say("the step to %d%% has begun", percent)
}

// haveTried reports whether each healthy workload that a threshold would let through has had its dry run.
func (r *round) haveTried(threshold Position, ailments map[string]string) bool {
	known := true
	for _, w := range r.fleet.Workloads {
		ailment, isNoted := ailments[w.ID]
		if !isNoted || w.Position >= threshold || ailment != "" || !w.HasTemplate {
			continue
		}
		// Only a refusal matters here. A full quota is the last thing that the API server checks.
		trial := r.anyTrial(w, r.settled())
		if trial != nil && trial.Result == Blocked {
			r.trial(w, r.settled())
			r.say("waiting to note the health of %s: %s", w.ID, trial.Message)
		}
		known = known && trial != nil && trial.Result != Blocked
	}
	return known
}

// startingGrace is how long a step waits for pods that are starting. A workload that is caught while
// it scales or replaces a pod would otherwise be set aside, and get the candidate on top of the share.
const startingGrace = 15 * time.Second

// awaitsStart reports whether a step should wait, since a workload that it would set aside is about to be healthy.
func (r *round) awaitsStart(threshold Position, ailments map[string]string) bool {
	if !r.change.Noting.IsZero() && r.now.Sub(r.change.Noting) >= startingGrace {
		return false
	}
	isAiling := func(pod Pod) bool { return pod.Trouble != "" || (!pod.Ready && r.now.Sub(pod.Since) >= startingGrace) }
	for _, w := range r.fleet.Workloads {
		isSetAside := w.Position < threshold && ailments[w.ID] != "" && !r.entry.Unhealthy.has(w.ID)
		isSteady := w.Settled && !w.hasPod(func(pod Pod) bool { return !pod.Ready })
		if !isSetAside || !w.Restartable || isSteady || w.hasPod(isAiling) {
			continue
		}
		if r.change.Noting.IsZero() {
			r.change.Noting = r.now
		}
		r.say("waiting to note the health of %s: %s", w.ID, ailments[w.ID])
		return true
	}
	return false
}

// ailments has an item for each workload whose health is to be noted, which is empty for a healthy one.
func (r *round) ailments() map[string]string {
	ailments := map[string]string{}
	for _, w := range r.fleet.Workloads {
		isThrough := w.Position < r.change.Threshold()
		if !r.entry.Unhealthy.has(w.ID) && (isThrough || !r.isConcerned(w)) {
			continue
		}
		ailments[w.ID] = r.ailment(w)
		trial := w.Trial
		if trial != nil && trial.Result == Refused && trial.Generation == w.Generation && !trial.At.Before(r.settled()) {
			ailments[w.ID] = trial.Message
		}
	}
	return ailments
}

// threshold lets through a share, rounded up, of the healthy workloads that can be restarted. It never falls.
func (r *round) threshold(percent int, ailments map[string]string) Position {
	if percent == 100 {
		return Everything
	}
	var eligible []Position
	for _, w := range r.fleet.Workloads {
		if r.hasShare(w) && ailments[w.ID] == "" {
			eligible = append(eligible, w.Position)
		}
	}
	share := (len(eligible)*percent + 99) / 100
	if share == 0 {
		return r.change.Threshold()
	}
	return max(r.change.Threshold(), eligible[share-1]+1)
}

// soak reports whether the step has stayed healthy for long enough.
func (r *round) soak() bool {
	if r.entry.Promoted {
		return true
	}
	if r.change.Soaking.IsZero() {
		r.change.Soaking = r.now
	}
	end := r.change.Soaking.Add(r.change.Plan.Soak.Duration)
	if r.now.Before(end) {
		r.say("soaking until %s", end.Format(time.RFC3339))
		return false
	}
	for _, w := range r.fleet.Workloads {
		if r.counts(w) && r.isUndecided(w, end) {
			r.say("waiting for the pods of %s to become ready", w.ID)
			return false
		}
	}
	return true
}

// isUndecided reports whether a workload may yet fail by what happened before a soak's end. A pod that
// became unready later counts only if none has the candidate and works: in a large fleet some pod is always starting.
func (r *round) isUndecided(w *Workload, end time.Time) bool {
	answersForAll := r.answersForAll(w)
	isProven := w.hasPod(func(pod Pod) bool { return pod.Ready && r.hasCandidate(pod) })
	if answersForAll && w.Affected && w.Restartable && !w.Settled && len(w.Pods) == 0 {
		r.trial(w, r.settled())
		return true
	}
	return w.hasPod(func(pod Pod) bool {
		canFail := answersForAll || (pod.AddedUnready != "" && pod.Trouble == "")
		return canFail && !pod.Ready && r.hasCandidate(pod) && (pod.Since.Before(end) || (w.Serves && !isProven))
	})
}
