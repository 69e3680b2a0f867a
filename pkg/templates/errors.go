package templates

import (
	"strings"

	"github.com/injector/injector/internal/render/value"
)

// Error is one fault of a template, found when it is loaded or rendered. It has the
// Template, File, Line, Field and Cause, and a Detail that may quote an object's values.
type Error = value.Error

// Errors is every fault that was found, one a line.
type Errors []*Error

func (errs Errors) Error() string {
	lines := make([]string, len(errs))
	for i, e := range errs {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}

// Unwrap lets errors.As find the first *Error.
func (errs Errors) Unwrap() []error {
	all := make([]error, len(errs))
	for i, e := range errs {
		all[i] = e
	}
	return all
}

// errorOf returns a copy that names the template, since several templates may share an error of the helpers.
func errorOf(template string, e *Error) *Error {
	named := *e
	named.Template = template
	return &named
}

// errorsOf names the template, orders the errors by place and drops repeats.
func errorsOf(template string, errs []*Error) Errors {
	var named Errors
	for _, e := range value.Distinct(errs) {
		named = append(named, errorOf(template, e))
	}
	return named
}
