package templates

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/render/fault"
)

// Fault is the kind of an Error.
type Fault int

// The kinds of error.
const (
	FaultInvalid   = Fault(fault.Invalid)   // the file, or what it rendered, is not valid
	FaultMissing   = Fault(fault.Missing)   // a missing value was printed or given to a function
	FaultParameter = Fault(fault.Parameter) // a parameter has no value, or one that it does not allow
	FaultRefusal   = Fault(fault.Refusal)   // the template called fail or required
	FaultFunction  = Fault(fault.Function)  // a function or an action could not be evaluated
	FaultLimit     = Fault(fault.Limit)     // a limit on size, nesting or steps
	FaultDeadline  = Fault(fault.Deadline)  // the caller's context ended
	FaultInternal  = Fault(fault.Internal)  // a panic
	FaultNoRoom    = Fault(fault.NoRoom)    // Input.Reserve reported false
)

// Error is one fault of a template, found when it is loaded or rendered.
type Error struct {
	Template string // empty for the shared files
	File     string
	Line     int    // 0 if the fault has no one place
	Field    string // such as spec.containers[0].image
	Cause    string
	Detail   string // may quote an object's values, so it is for the requester and not for logs
	Fault    Fault
}

func (e *Error) Error() string {
	var parts []string
	if e.File != "" && e.Line > 0 {
		parts = append(parts, e.File+":"+strconv.Itoa(e.Line))
	} else if e.File != "" {
		parts = append(parts, e.File)
	}
	if e.Template != "" && !strings.HasPrefix(path.Base(e.File), e.Template+".") {
		parts = append(parts, fmt.Sprintf("template %q", e.Template))
	}
	for _, part := range []string{e.Field, e.Cause, e.Detail} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ": ")
}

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

func errorOf(template string, e *fault.Error) *Error {
	return &Error{Template: template, File: e.File, Line: e.Line, Field: e.Field, Cause: e.Cause, Detail: e.Detail, Fault: Fault(e.Kind)}
}

// errorsOf names the template, orders the errors by place and drops repeats.
func errorsOf(template string, errs []*fault.Error) Errors {
	var distinct Errors
	seen := map[fault.Error]bool{}
	for _, e := range errs {
		// A loop makes the same mistake at every index.
		key := fault.Error{File: e.File, Line: e.Line, Field: e.Field[strings.LastIndexByte(e.Field, ']')+1:], Cause: e.Cause}
		if !seen[key] {
			seen[key] = true
			distinct = append(distinct, errorOf(template, e))
		}
	}
	slices.SortStableFunc(distinct, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return distinct
}
