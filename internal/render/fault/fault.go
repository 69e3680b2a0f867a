// Package fault says what went wrong with a template, where, and whose data led to it.
package fault

import "fmt"

// Kind is the kind of an Error. Package templates exports these, and says what each means.
type Kind int

// The kinds.
const (
	Invalid Kind = iota
	Missing
	Parameter
	Refusal
	Function
	Limit
	Deadline
	Internal
	NoRoom
)

// Origin says what a value may depend on. Loading uses it to tell a fault of
// the template from one that only a sample object caused.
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

// Errorf returns an Invalid error at the place.
func (p Place) Errorf(format string, args ...any) *Error {
	return (&Error{Cause: fmt.Sprintf(format, args...)}).At(p)
}

// Error is one fault. Until it has a File, its Line is one of the YAML text that was read.
type Error struct {
	Kind   Kind
	File   string
	Line   int
	Field  string // such as spec.containers[0].image
	Cause  string
	Detail string // may quote an object's values
	Origin Origin // of the data that led to it
	Absent bool   // a field is lacking, which a condition may be the reason for
}

func (e *Error) Error() string { return e.Cause }

// At gives the error its place, and returns it.
func (e *Error) At(p Place) *Error {
	e.File, e.Line = p.File, p.Line
	return e
}
