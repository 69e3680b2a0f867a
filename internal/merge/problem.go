package merge

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/injector/injector/internal/message"
)

// Problem is a failure or a warning.
type Problem struct {
	Template string
	Reason   string
	// Rule is set on a warning that a template can accept.
	Rule string
	// Message has names and no values, so it may be logged. Detail may quote values.
	Message, Detail string
}

// The reasons. They are labels of metrics, so they are few and do not change.
const (
	ReasonMalformed    = "malformed"
	ReasonRender       = "render"
	ReasonConflict     = "conflict"
	ReasonRequired     = "required"
	ReasonInvalid      = "invalid"
	ReasonEnv          = "env"
	ReasonResources    = "resources"
	ReasonPlainSidecar = "plain-sidecar"
	ReasonLimit        = "limit"
	ReasonDeadline     = "deadline"
	ReasonOverloaded   = "overloaded"
	ReasonInternal     = "internal"
)

// Problemf returns a problem that names no template yet.
func Problemf(reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Internal is the problem for a panic, or an error that cannot happen.
func Internal(cause any) *Problem {
	return &Problem{Reason: ReasonInternal, Message: "internal error", Detail: Clip(fmt.Sprint(cause))}
}

// Malformed is the problem of an object with a field of the wrong type.
func Malformed(field, expected string) *Problem {
	return Problemf(ReasonMalformed, "the object does not decode: %s must be %s", field, expected)
}

func (p *Problem) under(rule string) *Problem {
	p.Rule = rule
	return p
}

// MaxWarnings is about what the API server passes on before it starts to cut them.
const MaxWarnings = 32

// Warnings are distinct, and at most MaxWarnings.
type Warnings []Problem

func (m *Merge) warn(t *Template, warning *Problem) {
	warning.Template = t.Name
	m.spend(t, MaxWarnings)
	if len(m.Warnings) < MaxWarnings && !slices.Contains(m.Warnings, *warning) && !t.Accepts(warning.Rule) {
		m.Warnings = append(m.Warnings, *warning)
	}
}

// fail ends a template's part in the merge. The others go on, so that one merge finds all that fail.
func (m *Merge) fail(t *Template, problem *Problem) {
	if t.account.Failure == nil && !m.halted {
		failure := *problem
		failure.Template = t.Name
		t.account.Failure = &failure
		m.Failures = append(m.Failures, failure)
	}
}

// failBeside is fail for a template that another one is in the way of.
func (m *Merge) failBeside(rival, t *Template, problem *Problem) {
	if t.account.Failure == nil && rival != t {
		t.account.rival = rival
	}
	m.fail(t, problem)
}

// forgiveRivals drops the failure of each template whose rival has failed too, since a merge without that one has room for it.
func (m *Merge) forgiveRivals() {
	forgiven := map[string]bool{}
	for _, a := range m.Accounts {
		if a.rival != nil && a.rival.account.Failure != nil && a.rival.account.rival == nil {
			forgiven[a.Name] = true
		}
	}
	m.Failures = slices.DeleteFunc(m.Failures, func(p Problem) bool { return forgiven[p.Template] })
}

// failAll is for a cause that no template can escape.
func (m *Merge) failAll(problem *Problem) {
	for _, t := range m.job.Templates {
		m.fail(t, problem)
	}
	m.halted = true
}

// failAtWork blames a panic on the template whose edit was being decided.
func (m *Merge) failAtWork(problem *Problem) {
	if m.atWork == nil {
		m.failAll(problem)
		return
	}
	m.fail(m.atWork, problem)
}

// halt ends the merge for a cause that is no template's.
func (m *Merge) halt(problem *Problem) {
	if !m.halted {
		m.Failures = append(m.Failures, *problem)
	}
	m.halted = true
}

// Quote gives a name or value from the object on one line and at a readable length.
func Quote(text string) string { return strconv.Quote(Clip(text)) }

// Clip cuts a text from the object to a readable length.
func Clip(text string) string { return message.Clip(text, 200) }
