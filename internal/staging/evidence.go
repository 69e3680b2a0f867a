package staging

import (
	"fmt"
	"slices"
	"time"

	"github.com/injector/injector/internal/drift"
)

// What speaks against the candidate. Say that shop/web has two healthy pods with it, and a third
// that is in trouble. If the added container is crashing, that is a complaint. If the pod
// cannot be scheduled, it is none, since the other two show that the candidate can work there.
//
//	the next pod is refused                                    always a complaint
//	an added container cannot start, fails or restarts twice   always a complaint
//	anything else                                              only without a healthy pod that has the candidate
//
// A complaint proves nothing yet: see blame.go.

// Cause is a kind of complaint.
type Cause string

// The causes.
const (
	CauseRefusal   Cause = "refusal"
	CauseAdded     Cause = "added-container"
	CauseAddedPull Cause = "added-pull"
	CauseOtherPull Cause = "other-pull"
	CauseNoNode    Cause = "no-node"
	CauseOther     Cause = "other"
)

func (c Cause) isAdded() bool { return c == CauseAdded || c == CauseAddedPull }

func (c Cause) isPull() bool { return c == CauseAddedPull || c == CauseOtherPull }

// isOfNewPods reports whether a running pod says nothing about a cause: it has its images and its node already.
func (c Cause) isOfNewPods() bool { return c.isPull() || c == CauseNoNode }

// A complaint is trouble that the candidate may have caused.
type complaint struct {
	cause Cause
	// pod is nil for a refusal.
	pod     *Pod
	message string
}

// CrashMemory is how long a container must run before the kubelet forgets its crashes.
const CrashMemory = 10 * time.Minute

// grace is how long trouble must last before it counts.
func (r *round) grace() time.Duration { return r.timeout() / 10 }

// isRecent reports whether a pod was made since the threshold first opened.
func (r *round) isRecent(pod *Pod) bool { return madeSince(pod.Created, r.run.Opened) }

func (r *round) hasCandidate(pod *Pod) bool {
	if r.isUnconfirmed {
		// The two revisions may be the same text.
		return !pod.LacksCandidate && r.isRecent(pod)
	}
	return pod.lacksStable() && !pod.LacksCandidate
}

// troubleOf passes over restarts that are long ago, but for those of an added container during this change.
func (r *round) troubleOf(pod *Pod) *Trouble {
	trouble := pod.Trouble
	if trouble == nil || trouble.Symptom != Restarts || (trouble.Added && r.isRecent(pod)) {
		return trouble
	}
	if pod.State == PodSucceeded || (pod.State == PodReady && r.now.Sub(pod.Since) >= min(CrashMemory, r.timeout())) {
		return nil
	}
	return trouble
}

func (r *round) isHealthy(pod *Pod) bool {
	return (pod.State == PodReady || pod.State == PodSucceeded) && r.troubleOf(pod) == nil
}

// isMild reports whether a trouble matters only if the pod stays unready. Many an application restarts
// twice while it waits for a database. If it crashes again, that is another symptom.
func (t *Trouble) isMild() bool { return t.Symptom == NotReady || (t.Symptom == Restarts && !t.Added) }

// lastingTrouble returns a pod's trouble once that has had its time to pass, or nil.
func (r *round) lastingTrouble(w *Workload, pod *Pod) *Trouble {
	trouble := r.troubleOf(pod)
	if trouble == nil || !pod.isLive() {
		return trouble
	}
	hasLasted := r.now.Sub(trouble.Since) > r.grace()
	switch {
	case trouble.isMild():
		// A Job's pod need never be ready, but a container that we add to it should be.
		hasLasted = pod.State == PodUnready && (w.Serves || trouble.Added) && r.isPast(pod.Since.Add(r.timeoutFor(w)))
	// The second try decides, and an autoscaler takes minutes to add a node.
	case trouble.Symptom == CannotSchedule && (r.run.Suspects[w.ID].Stage == StageRetrying || !r.canTest(w)):
		hasLasted = r.isPast(trouble.Since.Add(r.timeout()))
	}
	if !hasLasted {
		return nil
	}
	return trouble
}

// isEvidence reports whether a pod has the candidate, and was not made for an earlier try of it.
func (r *round) isEvidence(w *Workload, pod *Pod) bool {
	if !r.hasCandidate(pod) || !r.isRecent(pod) {
		return false
	}
	_, wasSuspect := r.run.Suspects[w.ID]
	return (pod.isLive() && !wasSuspect) || madeSince(pod.Created, r.since(w))
}

// complaintOf returns what speaks against the candidate in a workload that gets it, or nil.
func (r *round) complaintOf(w *Workload) *complaint {
	if trial := r.knownTrial(w); w.Affected && trial.is(drift.TrialRefused) {
		return &complaint{cause: CauseRefusal, message: trial.Message}
	}
	var other *complaint
	for i := range w.Pods {
		pod := &w.Pods[i]
		if pod.Trouble == nil || !r.isEvidence(w, pod) || r.lastingTrouble(w, pod) == nil {
			continue
		}
		found := &complaint{cause: causeOf(pod.Trouble), pod: pod, message: r.describe(pod)}
		if found.cause.isAdded() {
			return found
		}
		other = found
	}
	if other == nil || r.isBrokenAnyway(w) || r.worksWithCandidate(w) {
		return nil
	}
	return other
}

func causeOf(trouble *Trouble) Cause {
	switch {
	case trouble.Symptom == CannotPull && trouble.Added:
		return CauseAddedPull
	case trouble.Symptom == CannotPull:
		return CauseOtherPull
	case trouble.Symptom == CannotSchedule:
		return CauseNoNode
	case trouble.Symptom != NotReady && trouble.Added:
		return CauseAdded
	}
	return CauseOther
}

func (r *round) describe(pod *Pod) string {
	if pod.Trouble.Symptom == NotReady {
		return fmt.Sprintf("pod %s: %s within %s", pod.Name, pod.Trouble.Message, r.timeout())
	}
	return "pod " + pod.Name + ": " + pod.Trouble.Message
}

// worksWithCandidate reports whether a healthy pod clears the candidate of another pod's trouble.
// Where a pod has failed and then its successor too, there is always a fresh one that
// looks healthy, so it takes a pod that has outlived both.
func (r *round) worksWithCandidate(w *Workload) bool {
	var first, successor *Pod
	for i := range w.Pods {
		pod := &w.Pods[i]
		switch {
		case !r.isEvidence(w, pod):
		case pod.State == PodSucceeded:
			first, successor = nil, nil
		case pod.State == PodFailed && first == nil:
			first = pod
		case pod.State == PodFailed && madeSince(pod.Created, first.Since):
			successor = pod
		}
	}
	return w.hasPod(func(pod *Pod) bool {
		isTooFresh := pod.isLive() && (!w.Serves || (successor != nil && pod.Created.After(first.Since.Add(-time.Second))))
		return r.hasCandidate(pod) && r.isHealthy(pod) && !isTooFresh
	})
}

// hasTroubleTwice reports whether two of a workload's candidate pods have had trouble since one last ran to success.
// It is all the evidence there can be against a workload that cannot be tested, so these do not count:
//
//   - Running pods that have long worked. If they break together, that is one event and not two in a row.
//   - Running pods whose trouble has not lasted for some time yet. A registry or a database may be down for a few minutes.
//   - Pods of a pod template that its team has edited during the change, unless that has worked without the candidate.
func (r *round) hasTroubleTwice(w *Workload, lasting time.Duration) bool {
	showsThatItWorks := func(pod *Pod) bool {
		return madeSince(pod.Created, w.Changed) && r.isHealthy(pod) && !r.hasCandidate(pod)
	}
	if madeSince(w.Changed, r.run.Opened) && !w.hasPod(showsThatItWorks) {
		return false
	}
	count := 0
	for i := range slices.Backward(w.Pods) {
		pod := &w.Pods[i]
		if pod.State == PodSucceeded && r.hasCandidate(pod) {
			break
		}
		if !r.isEvidence(w, pod) || r.lastingTrouble(w, pod) == nil {
			continue
		}
		// Mild trouble has had a whole timeout already.
		hasLasted := pod.Trouble.isMild() || r.now.Sub(pod.Trouble.Since) >= lasting
		if !pod.isLive() || (hasLasted && !r.hasLongWorked(pod)) {
			count++
		}
	}
	return count >= 2
}

// longEnough is how long a pod must work for its later trouble to be news.
func (r *round) longEnough() time.Duration { return max(r.soak(), r.timeout()) }

func (r *round) hasLongWorked(pod *Pod) bool {
	return min(pod.Since.Sub(pod.Created), pod.Trouble.Since.Sub(pod.Created)) >= r.longEnough()
}

// isUndecided reports whether a pod's trouble, which began before some moment, may yet count against the candidate.
func (r *round) isUndecided(w *Workload, before time.Time) bool {
	if !r.canTest(w) && r.run.Suspects[w.ID].Stage != StageExcused && r.hasTroubleTwice(w, 0) && r.complaintOf(w) != nil {
		return true
	}
	return w.hasLivePod(func(pod *Pod) bool {
		trouble := r.troubleOf(pod)
		if trouble == nil || !r.isEvidence(w, pod) || r.lastingTrouble(w, pod) != nil {
			return false
		}
		if causeOf(trouble).isAdded() {
			return true
		}
		canLast := !trouble.isMild() || ((w.Serves || trouble.Added) && pod.Since.Before(before))
		return canLast && !r.isBrokenAnyway(w) && !r.worksWithCandidate(w)
	})
}

// isUnproven reports whether nothing shows that a workload ever worked. One that has been restarted since it was made did.
func (r *round) isUnproven(w *Workload) bool {
	return w.Unproven || (madeSince(w.Created, r.run.Opened) && !madeSince(w.Restarted, w.Created))
}
