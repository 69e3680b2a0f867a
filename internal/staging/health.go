package staging

import (
	"fmt"
	"time"
)

// Who is to blame for a broken workload:
//
//   - One that was unhealthy before it was let through is never counted.
//   - A container that the template adds is always the candidate's fault.
//   - Anything else is the candidate's fault only if nothing else has changed: the
//     workload is not new, its pod template is as it was, and its other pods work.

// crashMemory is how long a container must run before the kubelet forgets its crashes.
const crashMemory = 10 * time.Minute

// ailment says why a workload's pods are not healthy, or returns "".
func (r *round) ailment(w *Workload) string {
	for _, pod := range w.Pods {
		ailment := r.podAilment(w, pod)
		if ailment != "" {
			return ailment
		}
	}
	if w.Serves && !w.Settled && w.Restartable {
		return "it lacks pods, or is in the middle of an update"
	}
	return ""
}

func (r *round) podAilment(w *Workload, pod Pod) string {
	switch {
	case pod.Trouble != "":
		return "pod " + pod.Name + ": " + pod.Trouble
	case w.Serves && !pod.Ready:
		return "pod " + pod.Name + " is not ready"
	case r.now.Sub(pod.Crashed) < crashMemory:
		return "pod " + pod.Name + " keeps crashing"
	}
	return ""
}

// isUnchanged reports whether a workload that was let through is as it was when its health was noted.
func (r *round) isUnchanged(w *Workload) bool {
	flight := r.change.flight(w.ID)
	if flight != nil {
		return flight.Spec == w.Spec
	}
	noted := r.change.admitted(w.Position)
	return w.HasTemplate && w.Changed.Before(noted.Truncate(time.Second))
}

func (r *round) hasCandidate(pod Pod) bool {
	if r.entry.Unconfirmed {
		// The two revisions may be the same text.
		return !pod.LacksCandidate && r.isRecent(pod)
	}
	return pod.LacksStable && !pod.LacksCandidate
}

// isRecent reports whether a pod was made since the threshold first opened. The API server counts whole seconds.
func (r *round) isRecent(pod Pod) bool {
	return !r.change.Opened.IsZero() && !pod.Created.Before(r.change.Opened.Truncate(time.Second))
}

// answersForAll reports whether whatever goes wrong with a workload's candidate pods is the candidate's fault.
func (r *round) answersForAll(w *Workload) bool {
	brokenAnyway := w.hasPod(func(pod Pod) bool { return pod.Trouble != "" && !r.hasCandidate(pod) })
	return w.Serves && r.isUnchanged(w) && !brokenAnyway
}

// failure says how the candidate has broken a workload that was let through, or returns "".
func (r *round) failure(w *Workload) string {
	answersForAll := r.answersForAll(w)
	for _, pod := range w.Pods {
		if !r.hasCandidate(pod) {
			continue
		}
		overdue := !pod.Ready && r.isPast(pod.Since.Add(r.timeout()))
		switch {
		case pod.AddedTrouble != "":
			return "pod " + pod.Name + ": " + pod.AddedTrouble
		case pod.Trouble != "" && answersForAll:
			return "pod " + pod.Name + ": " + pod.Trouble
		case overdue && pod.AddedUnready != "" && pod.Trouble == "":
			return fmt.Sprintf("pod %s: container %s was not ready within %s", pod.Name, pod.AddedUnready, r.timeout())
		case overdue && answersForAll && r.change.flight(w.ID) == nil:
			return fmt.Sprintf("pod %s was not ready within %s", pod.Name, r.timeout())
		}
	}
	trial := w.Trial
	noted := r.change.admitted(w.Position)
	isRefused := trial != nil && trial.Result == Refused && trial.Generation == w.Generation && !trial.At.Before(noted.Add(Settling))
	if isRefused && w.Affected && r.isUnchanged(w) {
		return trial.Message
	}
	return ""
}

// counts reports whether a workload has the candidate's attention: it was let through, and has not been set aside.
func (r *round) counts(w *Workload) bool {
	return w.Position < r.change.Threshold() && !r.entry.Unhealthy.has(w.ID) && !r.entry.Failed.has(w.ID)
}

func (r *round) fail(w *Workload, reason string) {
	r.entry.Failed.add(w.ID, reason)
	r.warn(w, "WorkloadFailed", reason)
	if r.change.flight(w.ID) != nil {
		r.decision.Outcomes = append(r.decision.Outcomes, Failed)
	}
}

func (r *round) noteFailures() {
	for _, w := range r.fleet.Workloads {
		if !r.counts(w) {
			continue
		}
		reason := r.failure(w)
		if reason != "" && len(r.entry.Failed) < r.change.Plan.MaxFailures+maxListedFailures {
			r.fail(w, reason)
		}
	}
}

// maxListedFailures keeps the record small when a whole step breaks at once. A rollback finds the others by their pods.
const maxListedFailures = 200
