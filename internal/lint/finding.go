package lint

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// The severities.
const (
	Error   = "error"
	Warning = "warning"
)

// Finding is an error or a warning at a place.
type Finding struct {
	Severity string `json:"severity"`
	Rule     string `json:"rule,omitempty"`
	Template string `json:"template,omitempty"`
	File     string `json:"file"`
	Line     int    `json:"line,omitempty"`
	Message  string `json:"message"`
	// Source is the text of the line, if Run could read it.
	Source string `json:"source,omitempty"`
}

// String gives the finding as one line.
func (f Finding) String() string {
	text := f.Place() + ": " + f.Severity + ": " + f.Message
	if f.Rule != "" {
		text += " [" + f.Rule + "]"
	}
	return text
}

// Place is the file and, if it is known, the line.
func (f Finding) Place() string {
	if f.Line == 0 {
		return f.File
	}
	return fmt.Sprintf("%s:%d", f.File, f.Line)
}

// faults turns an error from reading or loading templates into findings. It reports false for one with no place.
func faults(err error) ([]Finding, bool) {
	if fault, ok := errors.AsType[*manifest.Error](err); ok {
		return []Finding{{Severity: Error, File: fault.File, Line: fault.Line, Message: fault.Cause}}, true
	}
	all, ok := errors.AsType[templates.Errors](err)
	var findings []Finding
	for _, fault := range all {
		bare := templates.Error{Field: fault.Field, Cause: fault.Cause, Detail: fault.Detail}
		findings = append(findings, Finding{Severity: Error, Template: fault.Template, File: fault.File, Line: fault.Line, Message: bare.Error()})
	}
	return findings, ok || err == nil
}

func sortByPlace(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
}
