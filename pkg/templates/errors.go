package templates

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Fault is the kind of an Error.
type Fault int

// The kinds of error.
const (
	FaultInvalid   Fault = iota // the file, or what it rendered, is not valid
	FaultMissing                // a missing value was printed or given to a function
	FaultParameter              // a parameter has no value, or one that it does not allow
	FaultRefusal                // the template called fail or required
	FaultFunction               // a function or an action could not be evaluated
	FaultLimit                  // a limit on size, nesting or steps
	FaultDeadline               // the caller's context ended
	FaultInternal               // a panic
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

	origin origin // of the data that led to it
	absent bool   // a field is lacking, which a condition may be the reason for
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

// of names the template, orders the errors by place and drops repeats.
func (errs Errors) of(template string) Errors {
	var distinct Errors
	seen := map[[4]string]bool{}
	for _, e := range errs {
		// A loop makes the same mistake at every index.
		key := [4]string{e.File, strconv.Itoa(e.Line), e.Field[strings.LastIndexByte(e.Field, ']')+1:], e.Cause}
		if !seen[key] {
			named := *e
			named.Template, seen[key] = template, true
			distinct = append(distinct, &named)
		}
	}
	slices.SortStableFunc(distinct, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return distinct
}

// A place is a line of a source file.
type place struct {
	file string
	line int
}

func (p place) errorf(format string, args ...any) *Error {
	return &Error{File: p.file, Line: p.line, Cause: fmt.Sprintf(format, args...)}
}

// excerpt quotes a value for a message, on one line and at a readable length.
func excerpt(text string) string { return strconv.Quote(clip(text, 80)) }

func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "..."
}

// oneOf lists choices as in a sentence.
func oneOf(choices []string) string {
	if last := len(choices) - 1; last > 0 {
		return strings.Join(choices[:last], ", ") + " or " + choices[last]
	}
	return strings.Join(choices, "")
}
