// Nothing happens to a manifest in silence: each workload that gets nothing has a note that says
// why, and so does input with no workload at all.

package inject

import (
	"context"
	"errors"
	"strings"

	"github.com/injector/injector/internal/podspec"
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
		applied := target.hasStatus() && result.Skipped == ""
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
	if len(targets) == 1 && !selfChanged && podspec.TemplateOf(self.Object.Group(), self.Object.Kind, self.whole).IsBuiltIn() {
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
