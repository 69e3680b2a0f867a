// Nothing happens to a manifest in silence: each workload that gets nothing has a note that says
// why, and so does input with no workload at all.

package inject

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/injector/injector/internal/core/nextpod"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/manifest"
)

// InjectObjects is Inject for objects that may come from several files. It edits them in place.
// It goes on after a denial, to report them all at once; a denied object stays as it was.
func (c Cluster) InjectObjects(ctx context.Context, objects []*manifest.Object) ([]Note, error) {
	c, err := c.With(objects)
	if err != nil {
		return nil, err
	}
	var notes []Note
	var failures []error
	concerned := false
	for _, object := range objects {
		targets, err := c.Targets(object)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		more, err := injectTargets(ctx, targets)
		notes, failures = append(notes, more...), append(failures, err)
		concerned = concerned || len(more) > 0 || targets[len(targets)-1].IsPod || c.Injector.Templates.Covers(object.Group(), object.Kind, "CREATE")
	}
	if err := errors.Join(failures...); err != nil {
		return notes, err
	}
	if !concerned {
		notes = append(notes, nothingToDo(objects, "has no pod, no workload, and no object of a kind that a template is for"))
	}
	return notes, nil
}

func nothingToDo(objects []*manifest.Object, otherwise string) Note {
	if len(objects) == 0 {
		otherwise = "has no objects"
	}
	return Note{Level: LevelInfo, Problem: Problem{Reason: ReasonNoWorkload, Message: "the input " + otherwise}}
}

// injectTargets injects the targets of one object.
func injectTargets(ctx context.Context, targets []Target) ([]Note, error) {
	var notes []Note
	var denials []error
	self, selfChanged := targets[0], false
	for i, target := range targets {
		result := target.reinject(ctx)
		for _, warning := range result.Warnings {
			notes = append(notes, target.Note(LevelWarning, warning))
		}
		applied := len(target.cluster.Injector.Status(target.written())) > 0 && result.Skipped == ""
		switch {
		case result.Denial != nil:
			denials = append(denials, target.Note(LevelError, *result.Denial))
		case i == 0 && applied:
			selfChanged = true
		case target.IsPod && !applied && !selfChanged:
			notes = append(notes, target.Note(LevelInfo, whyNotInjected(result)))
		}
	}
	if len(denials) > 0 {
		return notes, errors.Join(denials...)
	}
	if len(targets) == 1 && !selfChanged && nextpod.Of(self.Object.Group(), self.Object.Kind, self.whole).IsBuiltIn() {
		notes = append(notes, self.Note(LevelInfo, Problem{Reason: ReasonNoWorkload, Message: "not injected: it has no pod template"}))
	}
	return notes, self.save()
}

func whyNotInjected(result Result) Problem {
	const most = 3
	if result.Skipped != "" {
		return Problem{Reason: result.Skipped, Message: "not injected: " + string(result.Skipped)}
	}
	if len(result.Decisions) == 0 {
		return Problem{Reason: ReasonNoMatch, Message: "not injected: no template applies; injector explain says why"}
	}
	var reasons []string
	for _, d := range result.Decisions[:min(most, len(result.Decisions))] {
		reasons = append(reasons, d.Template+" ("+string(d.Reason)+")")
	}
	if len(result.Decisions) > most {
		reasons = append(reasons, "...")
	}
	return Problem{Reason: result.Decisions[0].Reason, Message: "not injected: nothing comes of " + strings.Join(reasons, ", ")}
}

// reinject takes an older injection out of a target and injects it anew. The result also
// has the denials and warnings that only a manifest gets.
func (t Target) reinject(ctx context.Context) Result {
	injector, before := t.cluster.Injector, t.written().Copy()
	var undone Undone
	if !slices.Contains(injector.ExcludeNamespaces, t.cluster.namespaceOf(t.Object).Name) {
		undone = t.Undo()
	}
	bare := t.written().Copy()

	request := t.Request()
	request.written = bare
	sent := request.Object.Copy()
	result := injector.Inject(ctx, request)
	if result.Denial == nil && t.workload != nil {
		result.Denial = workloadProblem(t.workload, request.Object)
	}
	if result.Denial != nil {
		return result
	}
	after := nextpod.Withdraw(request.Object, sent, bare)
	result.Warnings = append(result.Warnings, pullSecretProblems(bare, after)...)

	// A replaced value looks like the pod's own the second time, and the new
	// status would forget it. So where nothing else differs, the old one stays.
	if len(undone.Unrestored) > 0 && injector.sameInjection(before, after, result) {
		t.overwrite(before)
		return result
	}
	if undone.Changed || len(result.Patch) > 0 {
		t.overwrite(after)
	}
	result.Warnings = append(result.Warnings, unrestoredProblems(undone)...)
	return result
}

func (i Injector) sameInjection(before, after *jsontree.Node, result Result) bool {
	for _, recorded := range i.Status(before) {
		if !slices.ContainsFunc(result.Decisions, func(d Decision) bool { return d.Hash == recorded.Hash }) {
			return false
		}
	}
	return bytes.Equal(before.Get("spec").JSON(), after.Get("spec").JSON()) &&
		bytes.Equal(before.Get("metadata", "labels").JSON(), after.Get("metadata", "labels").JSON())
}

// workloadProblem is why an injected pod cannot be written back into its workload, or nil.
func workloadProblem(workload *nextpod.Workload, pod *jsontree.Node) *Problem {
	if cause := workload.Disowns(pod); cause != "" {
		return &Problem{Reason: ReasonSelector, Message: cause + "; have the template leave that label alone, or skip the template for this workload"}
	}
	if cause := workload.Refuses(pod); cause != "" {
		return &Problem{Reason: ReasonInvalid, Message: cause + ", which a template sets; leave that template to the webhook"}
	}
	return nil
}

// pullSecretProblems is about order: the API server copies the account's pull secrets into a pod
// that has none, which it does before it calls the webhook but after a manifest was injected.
func pullSecretProblems(before, after *jsontree.Node) []Problem {
	if before.Get("spec", "imagePullSecrets").Len() > 0 || after.Get("spec", "imagePullSecrets").Len() == 0 {
		return nil
	}
	return []Problem{{
		Reason:  ReasonPullSecret,
		Message: "a pod that names a pull secret does not get those of its service account; if it needs them, list them under imagePullSecrets too",
	}}
}

func unrestoredProblems(undone Undone) []Problem {
	var problems []Problem
	for _, value := range undone.Unrestored {
		problems = append(problems, Problem{Reason: ReasonUnrestored, Message: "cannot restore " + value + ", which a template replaced"})
	}
	return problems
}

// UndoObjects is Undo for objects that may come from several files. It edits them in place.
func (c Cluster) UndoObjects(objects []*manifest.Object) ([]Note, error) {
	var notes []Note
	var failures []error
	changed := false
	for _, object := range objects {
		targets, err := c.Targets(object)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		for _, target := range targets {
			undone := target.Undo()
			changed = changed || undone.Changed
			if undone.Unreadable {
				failures = append(failures, target.failure(ReasonAnnotation, "cannot tell what was injected: the annotation "+c.Injector.StatusKey()+" is damaged"))
			}
			for _, problem := range unrestoredProblems(undone) {
				notes = append(notes, target.Note(LevelWarning, problem))
			}
		}
		failures = append(failures, targets[0].save())
	}
	if err := errors.Join(failures...); err != nil {
		return notes, err
	}
	if !changed {
		notes = append(notes, nothingToDo(objects, "has no annotation "+c.Injector.StatusKey()+", so there is nothing to take out"))
	}
	return notes, nil
}
