// A manifest that was injected before is undone and injected anew, so that it follows its templates. But the status
// annotation does not hold a value that a template replaced, and undo cannot bring that back.

package inject

import (
	"context"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// reinject takes an older injection out of a target and injects it anew.
func (t Target) reinject(ctx context.Context) Result {
	injector := t.cluster.Injector
	var before *jsontree.Node
	var undone Undone
	if t.hasStatus() && !slices.Contains(injector.ExcludeNamespaces, t.cluster.namespaceOf(t.Object).Name) {
		before = t.written().Copy()
		undone = t.Undo()
	}
	result, after := t.injected(ctx)
	if result.Denial != nil {
		return result
	}
	// Injecting anew would take our value for the pod's own, and either forget that we replaced it or build on it.
	// While the templates are the same, the older injection then stays, and is only added to as on a second call.
	if len(undone.Unrestored) > 0 && injector.hasSameTemplates(before, result) && (isSamePod(before, after) || t.buildsOnItself(ctx, after)) {
		t.overwrite(before)
		undone = Undone{}
		result, after = t.injected(ctx)
	}
	if result.Denial == nil && (undone.Changed || len(result.Patch) > 0) {
		t.overwrite(after)
	}
	result.Warnings = append(result.Warnings, unrestoredProblems(undone)...)
	return result
}

// injected returns what injection makes of the target as it is now written. The result
// also has the denials and warnings that only a manifest gets.
func (t Target) injected(ctx context.Context) (Result, *jsontree.Node) {
	request := t.Request()
	request.written, request.manifest = t.written().Copy(), t.cluster.manifestIn(request.Namespace.Name)
	sent := request.Object.Copy()
	result := t.Inject(ctx, request)
	if result.Denial != nil {
		return result, nil
	}
	result.Warnings = append(result.Warnings, podTemplateProblems(t.workload, request.Object)...)
	after := podspec.Withdraw(request.Object, sent, request.written)
	result.Warnings = append(result.Warnings, t.keepPullSecrets(request, after)...)
	return result, after
}

// buildsOnItself reports whether one more round would change an injected target again, as
// when a template makes http://proxy/x of x. It leaves the target in the state of that round.
func (t Target) buildsOnItself(ctx context.Context, injected *jsontree.Node) bool {
	t.overwrite(injected)
	t.Undo()
	_, again := t.injected(ctx)
	return !isSamePod(injected, again)
}

// hasSameTemplates reports whether each template that an object's status annotation lists still applies, with the same hash.
func (i Injector) hasSameTemplates(object *jsontree.Node, result Result) bool {
	for _, recorded := range i.Status(object) {
		if !slices.ContainsFunc(result.Decisions, func(d Decision) bool { return d.Hash == recorded.Hash }) {
			return false
		}
	}
	return true
}

// isSamePod leaves out the annotations, which have the status.
func isSamePod(a, b *jsontree.Node) bool {
	return jsontree.Same(a.Get("spec"), b.Get("spec")) && jsontree.Same(a.Get("metadata", "labels"), b.Get("metadata", "labels"))
}

func selectorProblem(workload *podspec.PodTemplate, pod *jsontree.Node) *Problem {
	cause := workload.Disowns(pod)
	if cause == "" {
		return nil
	}
	return &Problem{Reason: ReasonSelector, Message: cause + "; have the template leave that label alone, or skip the template for this workload"}
}

// podTemplateProblems warns of a field that a pod may have and its workload may not, such as a Deployment's
// activeDeadlineSeconds. It is no denial, since the webhook would admit the pod.
func podTemplateProblems(workload *podspec.PodTemplate, pod *jsontree.Node) []Problem {
	if workload == nil {
		return nil
	}
	cause := workload.Refuses(pod)
	if cause == "" {
		return nil
	}
	return []Problem{{Reason: ReasonInvalid, Message: cause + ", so the API server would refuse this manifest once injected; leave the template that sets it to the webhook"}}
}

func unrestoredProblems(undone Undone) []Problem {
	var problems []Problem
	for _, value := range undone.Unrestored {
		problems = append(problems, Problem{Reason: ReasonUnrestored, Message: "cannot restore " + value + ", which a template replaced"})
	}
	return problems
}
