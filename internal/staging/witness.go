package staging

import (
	"slices"
	"time"
)

// A witness is a pod with the candidate that has stayed healthy through the soak, or has run to
// success. No step ends without one. When a change edits logs and proxy, a pod that has only
// logs says nothing about proxy, so each template needs a witness.

func (r *round) isWitness(pod *Pod, soak time.Duration) bool {
	return r.hasCandidate(pod) && r.isHealthy(pod) && (pod.State == PodSucceeded || r.now.Sub(pod.Since) >= soak)
}

func (r *round) noteWitnesses(w *Workload) {
	if len(r.run.Witnessed) == len(r.change.Templates) || !r.getsCandidate(w) || r.complaintOf(w) != nil {
		return
	}
	for i := range w.Pods {
		if r.isWitness(&w.Pods[i], r.soak()) {
			r.run.Witnessed = slices.Compact(slices.Sorted(slices.Values(append(r.run.Witnessed, w.Pods[i].UnlikeStable...))))
		}
	}
}

// unwitnessed returns those of some templates that have no witness.
func (r *round) unwitnessed(templates []string) []string {
	var lacking []string
	for _, name := range templates {
		if !slices.Contains(r.run.Witnessed, name) {
			lacking = append(lacking, name)
		}
	}
	return lacking
}

// lackingWitnesses returns the templates for whose witness the step waits: those that affect a workload which it has let through.
// One witness is needed even if no workload is affected any more, as between two Jobs.
func (r *round) lackingWitnesses() []string {
	if r.change.Promoted {
		return nil
	}
	if len(r.run.Witnessed) == 0 {
		return r.change.Templates
	}
	var lacking []string
	for _, w := range r.fleet.Workloads {
		if w.Position < r.run.Threshold() {
			lacking = append(lacking, r.unwitnessed(w.AffectedBy)...)
		}
	}
	return lacking
}

func overlaps(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

// isVouchedFor reports whether each template that a pod has is known to work, or works in some pod now.
func (r *round) isVouchedFor(pod *Pod) bool {
	for _, name := range r.unwitnessed(pod.UnlikeStable) {
		shows := func(other *Pod) bool { return r.isWitness(other, 0) && slices.Contains(other.UnlikeStable, name) }
		if !slices.ContainsFunc(r.fleet.Workloads, func(w *Workload) bool { return w.hasPod(shows) }) {
			return false
		}
	}
	return true
}

// seekWitness takes in the next workload if a timeout has passed, and no pod from that time is still on its way to being a witness.
func (r *round) seekWitness(lacking []string) {
	deadline := latest(r.run.step().Began, r.run.Soaking).Add(r.timeout())
	mayWitness := func(pod *Pod) bool {
		return r.hasCandidate(pod) && r.isHealthy(pod) && overlaps(pod.UnlikeStable, lacking) && pod.Since.Before(deadline)
	}
	if slices.ContainsFunc(r.fleet.Workloads, func(w *Workload) bool { return r.getsCandidate(w) && w.hasLivePod(mayWitness) }) {
		r.say("waiting for a pod with the candidate to stay healthy for %s", r.soak())
		return
	}
	isHopeful := func(w *Workload) bool {
		return w.Affected && (len(w.AffectedBy) == 0 || overlaps(w.AffectedBy, lacking))
	}
	next := r.firstBeyond(func(w *Workload) bool { return isHopeful(w) && r.hasShare(w) && r.isFit(w) })
	if next == nil {
		next = r.firstBeyond(isHopeful)
	}
	isOpen := func(w *Workload) bool { return r.getsCandidate(w) && !r.isUnproven(w) && r.isUndecided(w, r.now) }
	if next != nil && r.isPast(deadline) && !slices.ContainsFunc(r.fleet.Workloads, isOpen) {
		r.raise(r.run.step().Percent, next.Position+1)
		r.say("the step has no witness, so it takes in %s", next.ID)
		return
	}
	r.say("waiting for a witness: no pod has worked with the candidate, and no workload in this step can be restarted to make one; "+
		"to go on without, run injector rollout promote %s", lacking[0])
}

func (r *round) firstBeyond(test func(*Workload) bool) *Workload {
	for _, w := range r.fleet.Workloads {
		if w.Position >= r.run.Threshold() && test(w) {
			return w
		}
	}
	return nil
}

// standIn returns the workload that should give a witness before w has its downtime, or nil if w need not
// wait. A threshold that is within first looks no further than first.
func (r *round) standIn(w *Workload, threshold Position) *Workload {
	if !w.Downtime || r.change.Promoted || r.needsFix(w) {
		return nil
	}
	lacking := r.unwitnessed(w.AffectedBy)
	for _, other := range r.fleet.Workloads {
		if len(lacking) == 0 || (threshold <= notFirst && other.Position >= notFirst) {
			break
		}
		if !other.Downtime && overlaps(other.AffectedBy, lacking) && r.hasShare(other) && !r.isSetAside(other) && r.isFit(other) {
			return other
		}
	}
	return nil
}
