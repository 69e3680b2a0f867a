// What lint calls an error is refused where templates come in: when a ConfigMap is applied, and by the commands that
// take --templates. What is installed already only has to load, so that a stricter lint never stops a cluster's pods.

package lint

import (
	"context"
	"errors"
	"slices"

	"github.com/injector/injector/pkg/templates"
)

// Refusal returns the errors that lie in the edited files of a set, or nil.
func Refusal(ctx context.Context, set *templates.Set, edited []templates.File) error {
	isEdited := func(path string) bool {
		return slices.ContainsFunc(edited, func(file templates.File) bool { return file.Path == path })
	}
	// A helper's errors show in the templates that use it.
	suspects := set.All()
	if !slices.ContainsFunc(edited, func(file templates.File) bool { return file.Name == "_helpers.tpl" }) {
		suspects = slices.DeleteFunc(suspects, func(t *templates.Template) bool { return !isEdited(t.File) })
	}
	var errs []error
	for _, f := range errorsIn(ctx, templates.NewSet(suspects...)) {
		if isEdited(f.File) {
			errs = append(errs, errors.New(f.String()))
		}
	}
	return errors.Join(errs...)
}

// errorsIn runs only the rules that give errors. If ctx ends, it returns what it has found until then.
func errorsIn(ctx context.Context, set *templates.Set) []Finding {
	l := newLinter(slices.DeleteFunc(rules(), func(r rule) bool { return !r.isError }))
	l.checkSet(ctx, set, nil)
	return slices.DeleteFunc(l.sorted(), func(f Finding) bool { return f.Severity != Error })
}
