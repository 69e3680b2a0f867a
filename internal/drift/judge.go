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
	// next has that pod's digests, sidecars the native sidecars that it gets, and gated its GatedFields.
	next            []inject.Decision
	sidecars, gated []string
	// added are the containers that it gets, if hasNext.
	added []addedContainer
	// nextFailure says why the workload could not run it, or is "".
	nextFailure string
	// offline means that the pod template was injected before it was applied.
	offline bool
	tally   tally
	// last is the latest pod that was judged. Its siblings are mostly the same, and come next in a list.
	last judged
}

// NewJudge begins with a workload's next pod.
func NewJudge(ctx context.Context, chain Chain, w Workload) (*Judge, error) {
	next, err := NextOf(ctx, chain, w)
	if err != nil {
		return nil, err
	}
	return JudgeOf(chain, w, next), nil
}

// JudgeOf is NewJudge for a caller that has the result of NextOf already.
func JudgeOf(chain Chain, w Workload, next Next) *Judge {
	injector := chain.Policy.Injector
	req := Creation(next.Own, w.NamespaceData)
	revisions := chain.Revisions(req)
	chain = chain.For(req)
	j := &Judge{chain: chain, origin: w.Origin(), next: next.digests(), sidecars: next.sidecars(), nextFailure: next.Failure}
	j.offline = len(injector.Status(next.Own)) > 0
	j.hasNext = w.Object != nil && next.Denial == nil && !j.offline
	if j.hasNext {
		j.added, j.gated = addedContainers(next.Pod, injector.StatusKey()), GatedFields(next.Own, next.Pod)
	}
	j.tally = newTally(injector, w, next, j.offline)
	j.tally.report.Revisions = revisions
	return j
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

// judged is what the judge has found of a pod. It holds for every pod with the same likeness.
type judged struct {
	likeness likeness
	recorded []inject.Recorded
	injected []addedContainer
	report   PodReport
}

// Add judges a live pod of the workload, and counts it in the report.
func (j *Judge) Add(ctx context.Context, pod *jsontree.Node) (PodReport, error) {
	injector := j.chain.Policy.Injector
	if likeness := j.origin.likenessOf(pod); likeness != j.last.likeness {
		recorded := injector.Status(pod)
		report, err := j.judge(ctx, pod, recorded)
		if err != nil {
			return report, err
		}
		injected := j.injectedContainers(pod)
		for _, c := range injected {
			report.Images = union(report.Images, c.image)
		}
		if len(recorded) > 0 {
			report.Problems = j.lostPolicies(pod)
		}
		j.last = judged{likeness: likeness, recorded: recorded, injected: injected, report: report}
	}
	report := j.last.report
	patch, begun := begunPatch(injector, pod)
	report.Running = runningImages(pod, j.last.injected, patch)
	if begun && !report.State.IsFinding() && patch.Waiting(pod) != "" {
		report.State, report.Reason = Outdated, "a patch in place has not finished; run injector rollout --in-place again"
	}
	j.tally.add(pod, j.last.recorded, report)
	return report, nil
}

// injectedContainers counts those of the next pod too, since anyone can strip a pod's annotation.
func (j *Judge) injectedContainers(pod *jsontree.Node) []addedContainer {
	var injected []addedContainer
	for _, c := range slices.Concat(addedContainers(pod, j.chain.Policy.Injector.StatusKey()), j.added) {
		if container := containerNamed(pod, c.name); container != nil {
			c.image = imageOf(container)
			injected = append(injected, c)
		}
	}
	return slices.Compact(injected)
}

func (j *Judge) judge(ctx context.Context, pod *jsontree.Node, recorded []inject.Recorded) (PodReport, error) {
	injector := j.chain.Policy.Injector
	behindNext := lagsBehind(recorded, j.next, injector.Templates)
	otherImages := imageLags(pod, j.added)
	if j.hasNext && len(behindNext) == 0 && len(otherImages) == 0 && len(DroppedFields(j.gated, pod)) == 0 {
		return podReportOf(recorded, nil), nil
	}

	again, err := j.remake(ctx, pod)
	switch {
	case err != nil:
		return PodReport{}, err
	case again.Denial != nil && j.hasNext:
		return podReportOf(recorded, withOthers(behindNext, otherImages)), nil
	case again.Denial != nil:
		return PodReport{State: Outdated, Reason: "a pod would now be denied: " + again.Denial.String(), Templates: namesOf(again.Denial)}, nil
	}

	lags := lagsBehind(recorded, again.Decisions, injector.Templates)
	if j.hasNext {
		lags = alsoIn(lags, behindNext)
	}
	lags = withOthers(lags, imageLags(pod, slices.Concat(addedContainers(again.pod, injector.StatusKey()), j.added)))
	if len(lags) == 0 {
		return j.judgeFields(pod, again, recorded), nil
	}
	differences := differencesFromStored(j.origin.AsAdmitted(pod), again.pod, injector.StatusKey())
	// A value that a template has replaced is still in the pod made again, so there the lack of a difference proves nothing.
	if len(differences) == 0 && len(again.unrestored) == 0 {
		lags = slices.DeleteFunc(lags, func(l lag) bool { return l.inEdits })
		return podReportOf(recorded, lags), nil
	}
	report := podReportOf(recorded, lags)
	for _, d := range differences {
		report.Changes = append(report.Changes, d.String())
	}
	report.Needs = AddedReferences(again.own, pod)
	return report, nil
}

// judgeFields is for a pod that was injected as it would be now. It may still lack what the API server has dropped.
func (j *Judge) judgeFields(pod *jsontree.Node, again remade, recorded []inject.Recorded) PodReport {
	dropped := DroppedFields(GatedFields(again.own, again.pod), pod)
	if len(dropped) == 0 {
		return podReportOf(recorded, nil)
	}
	return PodReport{State: Missing, Reason: DroppedMessage(dropped), Dropped: dropped}
}

// A remade pod is a stored one with its injection taken out and done anew.
type remade struct {
	inject.Result
	// own is the pod in between, and pod the result.
	own, pod *jsontree.Node
	// unrestored names the values in own that a template had replaced, and that could not be put back.
	unrestored []string
}

func (j *Judge) remake(ctx context.Context, stored *jsontree.Node) (remade, error) {
	req, undone := j.origin.Remake(j.chain.Policy.Injector, stored)
	again := remade{own: req.Object.Copy(), pod: req.Object, unrestored: undone.Unrestored}
	var err error
	if j.offline || j.chain.Sends(req.Namespace, req.Object) {
		again.Result, err = j.chainFor(stored).Inject(ctx, req)
	}
	return again, err
}

// chainFor returns the chain that makes a stored pod again. Where it has not read the pod's
// images, it takes them to hold what the pod has copied from them, so that this is no difference.
func (j *Judge) chainFor(stored *jsontree.Node) Chain {
	chain := j.chain
	chain.Policy.Injector = chain.Policy.Injector.WithImagesOf(stored)
	return chain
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
