package inject

import (
	"fmt"

	"github.com/injector/injector/internal/merge"
	"github.com/injector/injector/pkg/templates"
)

// Result is the account of one injection.
type Result struct {
	// Skipped says why no template was considered, if none was.
	Skipped Reason `json:"skipped,omitempty"`
	// Denial is why the object must be refused. The object is then unchanged.
	Denial *Problem `json:"denial,omitempty"`
	// Decisions are in the order in which templates apply. Templates that do
	// not match are listed only with Request.Explain.
	Decisions []Decision `json:"decisions,omitempty"`
	Warnings  []Problem  `json:"warnings,omitempty"`
	// Patch is a JSON patch, or empty if nothing changed.
	Patch []byte `json:"-"`
}

// Outcome is what became of a template.
type Outcome string

// The outcomes.
const (
	OutcomeApplied   Outcome = "applied"
	OutcomeUnchanged Outcome = "unchanged" // it applies, and had nothing to add
	OutcomeSkipped   Outcome = "skipped"
	OutcomeFailed    Outcome = "failed"
)

// Decision is what became of one template. Note, Params and Changes are filled
// only with Request.Explain.
type Decision struct {
	Template string              `json:"template"`
	Outcome  Outcome             `json:"outcome"`
	Reason   Reason              `json:"reason,omitempty"`
	Note     string              `json:"note,omitempty"`
	Hash     string              `json:"hash,omitempty"`
	Params   []templates.Setting `json:"params,omitempty"`
	Changes  []Change            `json:"changes,omitempty"`
	// Edits and Reads are the digests that the status records: see Recorded. They are left out at admission.
	Edits string `json:"-"`
	Reads string `json:"-"`
}

// Action is what was done with one item of a template.
type Action = merge.Action

// The actions.
const (
	ActionAdded    = merge.Added
	ActionReplaced = merge.Replaced
	ActionExtended = merge.Extended
	ActionPresent  = merge.Present // the object has it already
	ActionKept     = merge.Kept    // the object has another value, which stays
)

// Change is one item of a template and what was done with it.
type Change struct {
	Action Action `json:"action"`
	// Item is such as spec.volumes[logs] or containers[app].env[TZ].
	Item string `json:"item"`
	// By names the template whose value was kept, if it was not the object's own.
	By string `json:"by,omitempty"`
	// Note is a side effect that is too common for a warning.
	Note string `json:"note,omitempty"`
	// Guess means that a variable was extended as if its image did not set it, since the image is not known.
	Guess bool `json:"guess,omitempty"`
}

// Reason is one of a small closed set, fit for a metric's label.
type Reason = merge.Reason

// Why an object or a template was skipped, or had nothing to add.
const (
	ReasonSubresource       Reason = "subresource"
	ReasonOperation         Reason = "operation"
	ReasonExcludedNamespace Reason = "excluded-namespace"
	ReasonNoTemplate        Reason = "no-template"
	ReasonBeingDeleted      Reason = "being-deleted"
	ReasonMirrorPod         Reason = "mirror-pod"
	ReasonNamespaceDisabled Reason = "namespace-disabled"
	ReasonOptedOut          Reason = "opted-out"
	ReasonSkipAnnotation    Reason = "skip-annotation"
	ReasonNotRequested      Reason = "not-requested"
	ReasonNoMatch           Reason = "no-match"
	ReasonEmpty             Reason = "empty"
	ReasonPresent           Reason = "present"
)

// Why an object was denied, a template failed or a warning was given.
const (
	ReasonMalformed       Reason = merge.ReasonMalformed
	ReasonUnknownTemplate Reason = "unknown-template"
	ReasonAnnotation      Reason = "annotation"
	ReasonParameter       Reason = "parameter"
	ReasonRender          Reason = merge.ReasonRender
	ReasonRefused         Reason = "refused"
	ReasonConflict        Reason = merge.ReasonConflict
	ReasonRequired        Reason = merge.ReasonRequired
	ReasonEnv             Reason = merge.ReasonEnv
	ReasonResources       Reason = merge.ReasonResources
	ReasonLimit           Reason = merge.ReasonLimit
	ReasonDeadline        Reason = merge.ReasonDeadline
	ReasonInvalid         Reason = merge.ReasonInvalid
	ReasonOverloaded      Reason = merge.ReasonOverloaded
	ReasonInternal        Reason = merge.ReasonInternal
)

// Problem is a denial or a warning. It has these fields:
//
//   - Template names the template, if the problem is one's.
//   - Reason is its kind, and Rule the name by which a template can accept it under lint.accept, if one can.
//   - Message has names and no values, so it may be logged. Detail may quote values, so it is for the requester alone.
type Problem = merge.Problem

func problemf(template string, reason Reason, format string, args ...any) *Problem {
	return &Problem{Template: template, Reason: reason, Message: fmt.Sprintf(format, args...)}
}
