// What lint calls an error is refused where templates come in: when a ConfigMap is applied, and by the commands that
// take --templates. What is installed already only has to load, so that a stricter lint never stops a cluster's pods.

package lint

import (
	"context"
	"errors"
	"slices"

	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/templates"
)

// Load compiles the templates that a command was given. It fails if they have errors.
func Load(ctx context.Context, bundle source.Bundle) (*templates.Set, error) {
	set, err := templates.Load(bundle.Files)
	if err != nil {
		return nil, err
	}
	return set, errors.Join(asError(helmErrors(bundle)), asError(errorsIn(ctx, set)))
}

// helmErrors returns what is wrong with a bundle as Helm values.
func helmErrors(bundle source.Bundle) []Finding {
	var findings []Finding
	for _, err := range bundle.HelmErrors() {
		findings = append(findings, Finding{Severity: Error, File: err.File, Line: err.Line, Message: err.Cause})
	}
	return findings
}

// Refusal returns the errors that lie in the edited files of a set, or nil. An edit of the shared values or helpers
// is also to blame for each error that it brings out in a template, and that the installed files do not have.
func Refusal(ctx context.Context, set *templates.Set, edited, installed []templates.File) error {
	isEdited := func(path string) bool {
		return slices.ContainsFunc(edited, func(file templates.File) bool { return file.Path == path })
	}
	isShared := func(file templates.File) bool {
		return file.Name == templates.HelpersFile || file.Name == templates.ValuesFile
	}
	suspects := set.All()
	if !slices.ContainsFunc(edited, isShared) {
		suspects = slices.DeleteFunc(suspects, func(t *templates.Template) bool { return !isEdited(t.File) })
	}
	found := errorsIn(ctx, templates.NewSet(suspects...))
	if !slices.ContainsFunc(found, func(f Finding) bool { return !isEdited(f.File) }) {
		return asError(found)
	}
	loaded, _ := templates.Load(installed)
	earlier := errorsIn(ctx, loaded)
	// An error may be old if its template did not load, or if the time ran out.
	mayBeOld := func(f Finding) bool {
		t := loaded.Get(f.Template)
		return t == nil || t.LoadError() != nil || ctx.Err() != nil ||
			slices.ContainsFunc(earlier, func(old Finding) bool { return old.Message == f.Message })
	}
	return asError(slices.DeleteFunc(found, func(f Finding) bool { return !isEdited(f.File) && mayBeOld(f) }))
}

func asError(findings []Finding) error {
	var errs []error
	for _, f := range findings {
		errs = append(errs, errors.New(f.String()))
	}
	return errors.Join(errs...)
}

// errorsIn runs only the rules that give errors. If ctx ends, it returns what it has found until then.
func errorsIn(ctx context.Context, set *templates.Set) []Finding {
	l := newLinter(slices.DeleteFunc(rules(), func(r rule) bool { return !r.isError }))
	l.checkSet(ctx, set, nil)
	return slices.DeleteFunc(l.sorted(), func(f Finding) bool { return f.Severity != Error })
}
