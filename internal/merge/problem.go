package merge

import (
	"fmt"
	"strconv"

	"github.com/injector/injector/internal/message"
)

// Problem is a denial or a warning.
type Problem struct {
	Template string `json:"template,omitempty"`
	Reason   Reason `json:"reason"`
	// Rule is set on a problem that a template can accept under lint.accept.
	Rule string `json:"rule,omitempty"`
	// Message has names and no values, so it may be logged.
	Message string `json:"message"`
	// Detail may quote values, so it is for the requester alone.
	Detail string `json:"detail,omitempty"`
}

func (p Problem) String() string {
	text := p.Message
	if p.Template != "" {
		text = "template " + strconv.Quote(p.Template) + ": " + text
	}
	if p.Detail != "" {
		text += ": " + p.Detail
	}
	return text
}

// Reason is one of a small closed set, fit for a metric's label.
type Reason string

// The reasons that a merge gives. Package inject has those of selecting and rendering too.
const (
	ReasonMalformed  Reason = "malformed"
	ReasonRender     Reason = "render"
	ReasonConflict   Reason = "conflict"
	ReasonRequired   Reason = "required"
	ReasonInvalid    Reason = "invalid"
	ReasonEnv        Reason = "env"
	ReasonResources  Reason = "resources"
	ReasonLimit      Reason = "limit"
	ReasonDeadline   Reason = "deadline"
	ReasonOverloaded Reason = "overloaded"
	ReasonInternal   Reason = "internal"
)

// problemf returns a problem that names no template yet.
func problemf(reason Reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Internal is the problem for a panic, or an error that cannot happen.
func Internal(cause any) *Problem {
	return &Problem{Reason: ReasonInternal, Message: "internal error", Detail: Clip(fmt.Sprint(cause))}
}

// Malformed is the problem of an object with a field of the wrong type.
func Malformed(field, expected string) *Problem {
	return problemf(ReasonMalformed, "the object does not decode: %s must be %s", field, expected)
}

// under names the rule by which a template can accept the problem.
func (p *Problem) under(rule string) *Problem {
	p.Rule = rule
	return p
}

// maxWarnings is about what the API server passes on before it starts to cut them.
const maxWarnings = 32

// Warnings are at most as many as the API server passes on.
type Warnings []Problem

// IsFull reports whether another warning would be dropped.
func (w Warnings) IsFull() bool { return len(w) >= maxWarnings }

// Add adds a warning if there is room.
func (w *Warnings) Add(warning *Problem) {
	if !w.IsFull() {
		*w = append(*w, *warning)
	}
}

// Quote gives a name or value from the object on one line and at a readable length.
func Quote(text string) string { return strconv.Quote(Clip(text)) }

// Clip cuts a text from the object to a readable length.
func Clip(text string) string { return message.Clip(text, 200) }
