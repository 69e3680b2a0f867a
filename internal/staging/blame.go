package staging

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/injector/injector/internal/drift"
)

// Blame is tested. Say that shop/web cannot pull an image once it has the candidate. It becomes a
// suspect, and alone gets the stable revision back. If it stays broken, the registry is down, and
// it is excused. If it recovers, the registry may just have come back, so it tries the candidate
// once more. Only if the trouble returns has it failed.
//
//	complaint -> testing -> failed      it recovered from a refusal or from an added container's failure
//	                     -> retrying    it recovered from trouble that can pass by itself
//	                     -> excused     it did not recover
//	            retrying -> failed      the trouble came back
//	                     -> cleared     it did not

// Suspect is a workload whose trouble is being looked into, or has been.
type Suspect struct {
	Stage Stage `json:"stage"`
	// Hash is the part of its position by which the webhook knows an exception.
	Hash Position `json:"hash"`
	// Since is from when it has been getting the revision that it gets now. Earlier pods are no evidence.
	Since     time.Time `json:"since"`
	Cause     Cause     `json:"cause,omitempty"`
	Complaint string    `json:"complaint,omitempty"`
	// Spec is the workload's at the time of the complaint.
	Spec string `json:"spec,omitempty"`
	// FollowsRestart means that the complaint came during its restart or soon after.
	FollowsRestart bool `json:"followsRestart,omitempty"`
	// IsLate means that the pod had long worked, so that a second try cannot bring the same trouble about.
	IsLate bool `json:"isLate,omitempty"`
	// Tests counts how often it has been a suspect in this change.
	Tests int `json:"tests,omitempty"`
	// Renewed means that it has been restarted to get a new pod with the stable revision.
	Renewed bool `json:"renewed,omitempty"`
}

// Stage is how far the test of a suspect has come.
type Stage string

// The stages. A workload that is being fixed was broken with the stable revision, so there is nothing to test it against.
const (
	StageTesting  Stage = "testing"
	StageRetrying Stage = "retrying"
	StageFailed   Stage = "failed"
	StageExcused  Stage = "excused"
	StageCleared  Stage = "cleared"
	StageFixing   Stage = "fixing"
)

const (
	// maxExceptions bounds the workloads that get the stable revision although they stand before the threshold.
	maxExceptions = 200
	// maxExcused suspects in a row pause a change: something is wrong, and the tests cannot say what. Only those
	// count that broke after a restart, or have had maxTests. Among a thousand workloads, two are often down for reasons of their own.
	maxExcused = 2
	// maxTests ends the tests of a workload that works for a long time with either revision, and then breaks again.
	maxTests = 3
	// maxNewcomers is in how many unproven workloads an added container must fail to roll back a change that has no witness.
	maxNewcomers = 3
)

func (s Suspect) isException() bool { return s.Stage == StageTesting || s.Stage == StageFailed }

// isBack reports whether a complaint is the one that a suspect had before its second try.
func (s Suspect) isBack(w *Workload, found *complaint) bool {
	return s.Stage == StageRetrying && s.Spec == w.Spec && !s.IsLate && s.Cause.isPull() == found.cause.isPull()
}

// judge weighs the evidence about one workload.
func (r *round) judge(w *Workload) {
	suspect := r.run.Suspects[w.ID]
	switch {
	case suspect.Stage == StageFailed:
		return
	case w.Refusal != "" && !r.isUnproven(w):
		// Both revisions have been tried on its next pod already, so there is no need to wait for its step.
		r.fail(w, w.Refusal)
		return
	case suspect.Stage != StageTesting && r.getsCandidate(w):
		r.noteHealth(w)
		r.hear(w, suspect)
	}
	if r.run.Suspects[w.ID].Stage == StageTesting {
		r.test(w, r.run.Suspects[w.ID])
	}
}

// hear deals with a complaint about a workload that gets the candidate, if there is one.
func (r *round) hear(w *Workload, suspect Suspect) {
	if suspect.Stage == StageExcused {
		return
	}
	found := r.complaintOf(w)
	switch {
	case found == nil:
		r.clearIfProven(w, suspect)
	case r.isUnproven(w):
		r.report(w, found)
	case found.cause == CauseRefusal && !r.isUnconfirmed:
		r.suspect(w, found)
	case suspect.isBack(w, found):
		r.fail(w, found.message)
	case suspect.Stage == StageFixing && found.pod != nil && found.pod.Trouble.Added:
		r.fail(w, found.message)
	case r.canTest(w) && suspect.Tests >= maxTests && found.cause != CauseAdded:
		r.excuse(w, "it breaks again and again: "+found.message)
		r.run.Excused++
	case r.canTest(w):
		r.suspect(w, found)
	case found.pod == nil || found.cause.isAdded():
		r.fail(w, found.message)
	case r.hasTroubleTwice(w, r.timeout()):
		r.fail(w, found.message)
	}
}

// canTest reports whether a workload can be given pods with the stable revision.
func (r *round) canTest(w *Workload) bool {
	return w.Restartable && w.Wanted > 0 && !r.isUnconfirmed && !r.change.GivenUp.has(w.ID)
}

// clearIfProven ends the watch on a workload once a pod has stayed healthy with the candidate for long enough.
func (r *round) clearIfProven(w *Workload, suspect Suspect) {
	if suspect.Stage != StageRetrying && suspect.Stage != StageFixing {
		return
	}
	isProof := func(pod *Pod) bool {
		return r.isWitness(pod, r.longEnough()) || (suspect.Cause.isOfNewPods() && r.isWitness(pod, 0))
	}
	switch {
	case r.run.flight(w.ID) != nil || !w.hasPod(isProof):
	case suspect.Stage == StageFixing:
		delete(r.run.Suspects, w.ID)
	default:
		r.setStage(w, StageCleared, suspect.Since)
	}
}

func (r *round) setStage(w *Workload, stage Stage, since time.Time) {
	put(&r.run.Suspects, w.ID, Suspect{Stage: stage, Hash: w.Position.hash(), Since: since, Tests: r.run.Suspects[w.ID].Tests})
}

// report lists trouble in a workload that may never have worked.
func (r *round) report(w *Workload, found *complaint) {
	if found.cause.isAdded() && len(r.run.Newcomers) < maxNewcomers && !slices.Contains(r.run.Newcomers, w.ID) && !r.isVouchedFor(found.pod) {
		r.run.Newcomers = append(r.run.Newcomers, w.ID)
	}
	if !r.change.Unhealthy.has(w.ID) && len(r.change.Unhealthy) < maxListed {
		r.change.Unhealthy.add(w.ID, found.message)
		r.warn(w, "WorkloadUnhealthy", found.message+"; nothing shows that it ever worked, so the candidate is not blamed")
	}
	if len(r.run.Newcomers) == maxNewcomers && found.cause.isAdded() && !r.isVouchedFor(found.pod) {
		for _, id := range r.run.Newcomers {
			r.change.Failed.add(id, cmp.Or(r.change.Unhealthy[id], found.message))
		}
	}
}

// suspect gives a workload the stable revision back. While there is no room for an exception, it waits for other tests to end.
func (r *round) suspect(w *Workload, found *complaint) {
	if len(r.run.Exceptions()) >= maxExceptions {
		return
	}
	put(&r.run.Suspects, w.ID, Suspect{
		Stage: StageTesting, Hash: w.Position.hash(), Since: r.now, Cause: found.cause, Complaint: clip(found.message), Spec: w.Spec,
		FollowsRestart: r.run.flight(w.ID) != nil || r.now.Sub(w.Restarted) < r.soak()+r.timeoutFor(w),
		IsLate:         found.pod != nil && r.hasLongWorked(found.pod), Tests: r.run.Suspects[w.ID].Tests + 1,
	})
	delete(r.run.Blocked, w.ID)
	delete(r.change.Unhealthy, w.ID)
	r.warn(w, "WorkloadSuspect", found.message+"; it gets the stable revision back, to see whether that helps")
}

// test sees how a suspect does with the stable revision.
func (r *round) test(w *Workload, suspect Suspect) {
	if suspect.Cause == CauseRefusal {
		r.testRefusal(w, suspect)
		return
	}
	hasRecovered := w.hasPod(func(pod *Pod) bool { return r.showsRecovery(w, pod, suspect) && r.isHealthy(pod) })
	isAtRest := w.Settled && !w.hasLivePod(r.isOfChange)
	isOverdue := r.isPast(r.heard(w).Add(r.timeoutFor(w))) && !r.knownTrial(w).isOutage()
	switch {
	case suspect.Cause == CauseAdded && (hasRecovered || !r.canTest(w)):
		r.fail(w, suspect.Complaint)
	case !r.canTest(w):
		r.setStage(w, StageCleared, r.now)
	case r.run.flight(w.ID) != nil:
		// The restart has a deadline of its own.
	case hasRecovered && (isAtRest || isOverdue):
		suspect.Stage, suspect.Since = StageRetrying, r.now
		r.run.Suspects[w.ID] = suspect
		r.run.Excused = 0
		delete(r.change.Unhealthy, w.ID)
	case isOverdue && !r.knownTrial(w).isObstacle():
		r.excuse(w, "it is broken with the stable revision too: "+suspect.Complaint)
		if suspect.FollowsRestart {
			r.run.Excused++
		}
	}
}

// showsRecovery reports whether a pod, if it is healthy, shows that a suspect works with the stable revision.
// An old pod may be from before a deploy that is the true cause.
func (r *round) showsRecovery(w *Workload, pod *Pod, suspect Suspect) bool {
	isNewEnough := w.Settled || madeSince(pod.Created, w.Changed)
	if suspect.Cause.isOfNewPods() {
		isNewEnough = madeSince(pod.Created, suspect.Since)
	}
	return pod.isLive() && !pod.lacksStable() && isNewEnough
}

// testRefusal needs no pod, since a dry run shows what the stable revision gives. A quota is checked last of all.
func (r *round) testRefusal(w *Workload, suspect Suspect) {
	trial := r.trial(w, trialLife)
	switch {
	case trial == nil:
	case trial.is(drift.TrialRefused):
		r.excuse(w, "even with the stable revision "+trial.Message)
	case trial.is(drift.TrialPassed), trial.is(drift.TrialQuotaFull):
		r.fail(w, suspect.Complaint)
	case r.change.GivenUp.has(w.ID):
		r.setStage(w, StageExcused, r.now)
	default:
		r.awaitObstacle(w, trial)
	}
}

func (r *round) excuse(w *Workload, why string) {
	r.setStage(w, StageExcused, r.now)
	r.change.Unhealthy.add(w.ID, why)
	r.warn(w, "WorkloadUnhealthy", "the candidate is not blamed, since "+why)
}

// fail keeps a workload on the stable revision until the change ends.
func (r *round) fail(w *Workload, reason string) {
	if len(r.change.Failed) > maxExceptions {
		return // The change is rolled back, and that finds the others by their pods.
	}
	since := r.now
	if r.run.Suspects[w.ID].isException() {
		since = r.since(w)
	}
	r.setStage(w, StageFailed, since)
	r.run.Excused = 0
	r.change.Failed.add(w.ID, reason)
	delete(r.change.Unhealthy, w.ID)
	r.warn(w, "WorkloadFailed", reason)
}

// verdict says why the change must be rolled back, or returns "".
func (r *round) verdict() string {
	failures := len(r.change.Failed)
	switch {
	case len(r.run.Newcomers) == maxNewcomers && r.change.Failed.has(r.run.Newcomers[0]):
		return fmt.Sprintf("no pod has worked with the candidate, and it has failed in %d new ones; %s", maxNewcomers, r.describeFailures())
	case failures > r.run.Plan.MaxFailures:
		return r.describeFailures()
	case failures >= maxExceptions:
		return fmt.Sprintf("the record has room for only %d failures; %s", maxExceptions, r.describeFailures())
	}
	return ""
}

// inquiry returns the first workload whose test is under way, or nil. No other is restarted until that ends.
func (r *round) inquiry() *Workload {
	var first *Workload
	for id, suspect := range r.run.Suspects {
		w := r.byID[id]
		isOpen := suspect.Stage == StageTesting || (suspect.Stage == StageRetrying && (r.run.flight(id) != nil || r.isDue(w)))
		if isOpen && (first == nil || w.Position < first.Position) {
			first = w
		}
	}
	return first
}

// forgetGone drops what the run knows of workloads that have been deleted. One that has failed stays an exception.
func (r *round) forgetGone() {
	maps.DeleteFunc(r.run.Suspects, func(id string, suspect Suspect) bool { return r.byID[id] == nil && suspect.Stage != StageFailed })
	maps.DeleteFunc(r.run.Blocked, func(id string, _ time.Time) bool { return r.byID[id] == nil })
}
