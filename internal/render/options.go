package render

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/validity"
)

// Options are the keys of a template's header that are used as they are written. A loaded
// template and the merge both embed them, so a new key is a field here and the code that reads it.
//
// Their JSON goes into the template's hash. A new field must therefore be left out when it is
// not set, and the fields of Position and Tolerate must keep their order.
type Options struct {
	Description string `json:"description,omitempty"`
	// Apply is always or onRequest.
	Apply string `json:"apply,omitempty"`
	// OptIn lists annotations that ask for the template, each as KEY or KEY=VALUE.
	OptIn []string `json:"optIn,omitempty"`
	// OptOut lists the keys of annotations that turn it off.
	OptOut   []string `json:"optOut,omitempty"`
	Required bool     `json:"required,omitempty"`
	Priority int32    `json:"priority,omitempty"`
	// OnError is deny or skip.
	OnError  string   `json:"onError,omitempty"`
	Position Position `json:"position,omitzero"`
	// Override lists the paths at which the template's value replaces the pod's.
	Override []string `json:"override,omitempty"`
	// Combine lists the paths at which the template's value joins the pod's.
	Combine  []string `json:"combine,omitempty"`
	Tolerate Tolerate `json:"tolerate,omitzero"`
	Lint     Lint     `json:"lint,omitzero"`
}

// Position says where a template's containers go in the pod's two lists.
type Position struct {
	InitContainers string `json:"initContainers,omitempty"` // first or last
	Containers     string `json:"containers,omitempty"`     // last or first
	// After has globs of the pod's init containers that the template's follow.
	After []string `json:"after,omitempty"`
}

// Tolerate is what other webhooks may add to a required template's containers.
type Tolerate struct {
	Env          []string `json:"env,omitempty"`          // globs on a variable's name
	VolumeMounts []string `json:"volumeMounts,omitempty"` // globs on a mountPath
}

// Lint names the rules that the template's author has chosen to break.
type Lint struct {
	Accept []string `json:"accept,omitempty"`
}

// OptionRules returns what each option must satisfy beyond its type.
func OptionRules() map[string]validity.FieldRule {
	firstOrLast := validity.FieldRule{Text: validity.OneOf("first", "last")}
	return map[string]validity.FieldRule{
		"Options.apply":   {Text: validity.OneOf("always", "onRequest")},
		"Options.optIn":   {Text: checkOptIn},
		"Options.optOut":  {Text: validity.AnnotationKey},
		"Options.onError": {Text: validity.OneOf("deny", "skip")},
		"Options.combine": {Text: validity.OneOf("spec.affinity")},

		"Position.initContainers": firstOrLast,
		"Position.containers":     firstOrLast,
		"Position.after":          {Text: validity.Glob},
		"Tolerate.env":            {Text: validity.Glob},
		"Tolerate.volumeMounts":   {Text: validity.Glob},
	}
}

func checkOptIn(text string) string {
	key, _, _ := strings.Cut(text, "=")
	return validity.AnnotationKey(key)
}

// OnRequest reports whether the template applies only where an annotation asks for it.
func (o *Options) OnRequest() bool { return o.Apply == "onRequest" }

// SkipOnError reports whether a pod is admitted without the template if that fails.
func (o *Options) SkipOnError() bool { return o.OnError == "skip" }

// InitContainersLast reports whether the template's init containers follow the pod's.
func (o *Options) InitContainersLast() bool { return o.Position.InitContainers == "last" }

// ContainersFirst reports whether the template's containers go before the pod's.
func (o *Options) ContainersFirst() bool { return o.Position.Containers == "first" }

// Accepts reports whether lint.accept names a rule.
func (o *Options) Accepts(rule string) bool { return slices.Contains(o.Lint.Accept, rule) }
