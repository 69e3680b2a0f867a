package value

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Error is one fault of a template, found when it is loaded or rendered.
type Error struct {
	Fault    Fault
	Template string // empty for the shared files
	File     string
	// Line is 0 if the fault has no one place. Until the error has a File, it is a line of the YAML text that was read.
	Line   int
	Field  string // such as spec.containers[0].image
	Cause  string
	Detail string // may quote an object's values, so it is for the requester and not for logs

	// Loading uses these two to tell a fault of the template from one that only a made-up pod has.
	Origin Origin // of the data that led to it
	Absent bool   // a field is lacking, which a condition may be the reason for
}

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
	FaultNoRoom                 // the server has no memory to spare
)

// Origin says what a value may depend on.
type Origin uint8

// The origins.
const (
	FromValues Origin = 1 << iota
	FromParams
	FromObject // or from anywhere: a variable or a helper's argument

	// FromAuthor is what a pod's author may choose.
	FromAuthor = FromParams | FromObject
)

// A Place is a line of a source file.
type Place struct {
	File string
	Line int
}

// Errorf returns an error at the place, of the kind FaultInvalid.
func (p Place) Errorf(format string, args ...any) *Error {
	return (&Error{Cause: fmt.Sprintf(format, args...)}).At(p)
}

// At gives the error its place, and returns it.
func (e *Error) At(p Place) *Error {
	e.File, e.Line = p.File, p.Line
	return e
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

// Distinct returns errors in the order of their places, without the repeats that a loop makes at every index.
func Distinct(errs []*Error) []*Error {
	var distinct []*Error
	seen := map[Error]bool{}
	for _, e := range errs {
		key := Error{File: e.File, Line: e.Line, Field: e.Field[strings.LastIndexByte(e.Field, ']')+1:], Cause: e.Cause}
		if !seen[key] {
			seen[key] = true
			distinct = append(distinct, e)
		}
	}
	slices.SortStableFunc(distinct, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return distinct
}
