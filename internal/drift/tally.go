package drift

// A workload's state is the worst of its next pod's and its pods'. It is failing
// too if it lacks pods because they are refused, whoever refuses them: with no
// pods left to be stale, it would otherwise look current.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
)

// obstacleOffline stands in the way of a restart and of a patch in place alike.
const obstacleOffline = "its manifest was injected offline; run injector inject on that again"

// A tally sums up a workload as its pods go by.
type tally struct {
	report   Report
	progress Progress
	// restartable means that a restart would replace its pods, and is allowed.
	restartable, restartedByUs bool
	// hasOlderPod means that a pod is from before the latest restart.
	hasOlderPod bool
	newestPod   time.Time
	// stuck names a StatefulSet's or Rollout's stale pods that are not ready.
	stuck   []string
	failure FailedCreation
}

func newTally(injector inject.Injector, w Workload, next Next, offline bool) tally {
	t := tally{progress: w.Progress(), restartedByUs: w.RestartedByUs()}
	r := Report{
		ID: w.ID, State: Current, Templates: []string{}, Wanted: t.progress.Wanted,
		Obstacle:    cmp.Or(w.Obstacle(), w.Held(cmp.Or(injector.Prefix, inject.DefaultPrefix))),
		RestartedAt: w.RestartedAt(),
		Needs:       AddedReferences(next.Own, next.Pod),
	}
	t.restartable = r.Obstacle == ""
	r.Downtime = t.restartable && w.Downtime()
	for _, recorded := range injector.Status(next.Pod) {
		r.Templates = union(r.Templates, recorded.Name)
	}
	if !next.isInjected() && !offline {
		r.State, r.Reason = Skipped, next.whySkipped(injector.Label)
	}
	failed := next.FailedTemplates()
	switch {
	case next.Denial != nil:
		r.State, r.Reason = Failing, "its next pod would be denied: "+next.Failure
		r.Obstacle = "its next pod would be denied"
	case next.Failure != "":
		r.State, r.Reason = Failing, next.Failure
		r.Obstacle = "its selector would not match its next pod"
	case len(failed) > 0:
		r.Obstacle = "template " + failed[0] + " fails on its next pod, which would start without it"
	case offline:
		r.Obstacle = obstacleOffline
	}
	t.report = r
	return t
}

func (t *tally) add(pod *jsontree.Node, recorded []inject.Recorded, v PodReport) {
	r := &t.report
	r.Pods++
	for _, template := range recorded {
		r.Templates = union(r.Templates, template.Name)
	}
	r.Images, r.Running = union(r.Images, v.Images...), union(r.Running, v.Running...)
	r.Problems = union(r.Problems, v.Problems...)
	if v.State.worseThan(r.State) {
		r.State, r.Reason = v.State, v.Reason
	}
	if created := createdAt(pod); created.After(t.newestPod) {
		t.newestPod = created
	}
	isOlder := predatesRestart(r.Kind, r.RestartedAt, pod)
	t.hasOlderPod = t.hasOlderPod || isOlder
	if !v.State.IsFinding() {
		return
	}

	r.StalePods++
	r.StaleTemplates = union(r.StaleTemplates, v.Templates...)
	r.RestartIsStale = r.RestartIsStale || !isOlder
	if r.Changes == nil {
		r.Changes = v.Changes
	}
	for _, need := range v.Needs {
		if !slices.Contains(r.Needs, need) {
			r.Needs = append(r.Needs, need)
		}
	}
	// Its controller replaces no pod, not even this one, until this one is ready.
	waitsForIt := r.Kind == KindStatefulSet.Name || r.Kind == KindRollout.Name
	if waitsForIt && t.restartable && !IsReady(pod) {
		t.stuck = union(t.stuck, IDOf(KindPod.Name, pod).Name)
	}
}

func (t *tally) conclude() *Report {
	r := t.report
	r.Unfinished = t.isUnfinished()
	if len(t.stuck) > 0 && r.Obstacle == "" {
		r.Unstick = "kubectl -n " + r.Namespace + " delete pod " + strings.Join(t.stuck, " ")
	}
	if refusal := t.refusal(); refusal != "" && r.State != Failing {
		r.State = Failing
		r.Reason = fmt.Sprintf("it has %d of %d pods, since they are refused: %s", r.Pods, r.Wanted, refusal)
		r.Obstacle = "its pods are refused"
	}
	if !r.State.IsFinding() {
		r.Obstacle = ""
	}
	r.Downtime = r.Downtime && r.State.IsFinding() && r.Obstacle == ""
	return &r
}

// refusal says why the workload lacks pods, if they are refused. A failure from before its newest pod is over.
func (t *tally) refusal() string {
	switch {
	case t.report.Pods >= t.report.Wanted:
		return ""
	case t.progress.Refusal != "":
		return t.progress.Refusal
	case t.failure.At.Before(t.newestPod):
		return ""
	}
	return t.failure.Message
}

// isUnfinished reports whether a restart is still going on. The annotation alone does not say so, since it stays for
// ever. Neither does an incomplete rollout: somebody may have restarted the workload last year, and be releasing a new version now.
func (t *tally) isUnfinished() bool {
	r := t.report
	// If all its old pods are from after the restart, then what is being rolled out is another change.
	isOtherChange := t.progress.Old > 0 && r.Pods > t.progress.Updated && !t.hasOlderPod
	concernsUs := r.State != Skipped || t.restartedByUs
	return t.restartable && r.RestartedAt != "" && concernsUs && !t.progress.Completed && !isOtherChange
}
