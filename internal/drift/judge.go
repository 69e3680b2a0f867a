package drift

import (
	"context"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
)

// Judge judges the pods of one workload. It keeps neither the workload's object nor a pod.
type Judge struct {
	chain  Chain
	origin Origin
	// hasNext means that there is a next pod to hold pods against: one from a pod template, and not denied.
	hasNext bool
	// next has that pod's digests, and sidecars the native sidecars that it gets.
	next     []inject.Decision
	sidecars []string
	// offline means that the pod template was injected before it was applied.
	offline bool
	tally   tally
}

// NewJudge judges a workload by its next pod.
func NewJudge(ctx context.Context, chain Chain, w Workload) (*Judge, error) {
	injector := chain.Policy.Injector
	req := w.NextPod(injector)
	revisions := chain.Revisions(req)
	chain = chain.For(req)
	next, err := NextOf(ctx, chain, w)
	if err != nil {
		return nil, err
	}
	j := &Judge{chain: chain, origin: w.Origin(), next: next.digests(), sidecars: next.sidecars()}
	j.offline = len(injector.Status(next.Own)) > 0
	j.hasNext = w.Object != nil && next.Denial == nil && !j.offline
	j.tally = newTally(injector, w, next, j.offline)
	j.tally.report.Revisions = revisions
	return j, nil
}

// Assess judges a workload with all of its live pods.
func Assess(ctx context.Context, chain Chain, w Workload, pods []*jsontree.Node) (*Report, error) {
	j, err := NewJudge(ctx, chain, w)
	if err != nil {
		return nil, err
	}
	for _, pod := range pods {
		if _, err := j.Add(ctx, pod); err != nil {
			return nil, err
		}
	}
	return j.Report(), nil
}

// Add judges a live pod of the workload, and counts it in the report.
func (j *Judge) Add(ctx context.Context, pod *jsontree.Node) (PodReport, error) {
	recorded := j.chain.Policy.Injector.Status(pod)
	v, err := j.judge(ctx, pod, recorded)
	if err != nil {
		return v, err
	}
	if len(recorded) > 0 {
		v.Problems = j.lostPolicies(pod)
	}
	j.tally.add(pod, recorded, v)
	return v, nil
}

func (j *Judge) judge(ctx context.Context, pod *jsontree.Node, recorded []inject.Recorded) (PodReport, error) {
	injector := j.chain.Policy.Injector
	behindNext := lagsBehind(recorded, j.next, injector.Templates)
	if j.hasNext && len(behindNext) == 0 {
		return podReportOf(recorded, nil), nil
	}

	req, undone := j.origin.Remake(injector, pod)
	own := req.Object.Copy()
	var again inject.Result
	if j.offline || j.chain.Sends(req.Namespace, req.Object) {
		var err error
		again, err = j.chain.Inject(ctx, req)
		if err != nil {
			return PodReport{}, err
		}
	}
	if again.Denial != nil && j.hasNext {
		return podReportOf(recorded, behindNext), nil
	}
	if again.Denial != nil {
		return PodReport{State: Outdated, Reason: "a pod would now be denied: " + again.Denial.String(), Templates: namesOf(again.Denial)}, nil
	}

	lags := lagsBehind(recorded, again.Decisions, injector.Templates)
	if j.hasNext {
		lags = alsoIn(lags, behindNext)
	}
	if len(lags) == 0 {
		return podReportOf(recorded, nil), nil
	}
	differences := differencesFromStored(j.origin.AsAdmitted(pod), req.Object, injector.StatusKey())
	// A value that a template has replaced is still in the pod made again, so there the lack of a difference proves nothing.
	if len(differences) == 0 && len(undone.Unrestored) == 0 {
		lags = slices.DeleteFunc(lags, func(l lag) bool { return l.inEdits })
		return podReportOf(recorded, lags), nil
	}
	v := podReportOf(recorded, lags)
	for _, d := range differences {
		v.Changes = append(v.Changes, d.String())
	}
	v.Needs = AddedReferences(own, pod)
	return v, nil
}

func namesOf(denial *inject.Problem) []string {
	if denial.Template == "" {
		return nil
	}
	return []string{denial.Template}
}

// lostPolicies finds the sidecars that have become plain init containers, as a
// webhook makes them that was built before Kubernetes had native sidecars.
func (j *Judge) lostPolicies(pod *jsontree.Node) []string {
	var problems []string
	for _, container := range pod.Get("spec", "initContainers").Items() {
		name := strings.Clone(container.Get("name").Str())
		if container.Get("restartPolicy").Str() == "" && slices.Contains(j.sidecars, name) {
			problems = append(problems, "the sidecar "+name+" has lost its restartPolicy, so the pod waits for it to exit; see whether another webhook drops that field")
		}
	}
	return problems
}

// LacksPods reports whether the workload has fewer pods than it should, for a reason that is not known yet.
func (j *Judge) LacksPods() bool {
	r := j.Report()
	return r.Pods < r.Wanted && r.State != Failing
}

// Refused takes note of the controller's latest failure to create a pod.
func (j *Judge) Refused(failure FailedCreation) { j.tally.failure = failure }

// Report returns the workload's state, given the pods so far.
func (j *Judge) Report() *Report { return j.tally.conclude() }
