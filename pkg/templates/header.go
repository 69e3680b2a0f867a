package templates

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/core/apitype"
	"github.com/injector/injector/internal/core/suggest"
)

// header is a template file. Its JSON encoding goes into the hash, so a new
// field must be left out of it when unset: a changed hash marks every pod outdated.
type header struct {
	Description string                 `json:"description,omitempty"`
	Apply       string                 `json:"apply,omitempty"`
	Match       matchHeader            `json:"match,omitzero"`
	OptOut      []string               `json:"optOut,omitempty"`
	Required    bool                   `json:"required,omitempty"`
	Priority    int32                  `json:"priority,omitempty"`
	OnError     string                 `json:"onError,omitempty"`
	Position    positionHeader         `json:"position,omitzero"`
	Override    []string               `json:"override,omitempty"`
	Values      free                   `json:"values,omitzero"`
	Params      map[string]paramHeader `json:"params,omitempty"`
	Lint        lintHeader             `json:"lint,omitzero"`
	Template    string                 `json:"template,omitempty"`
	OptIn       []string               `json:"optIn,omitempty"`
	Combine     []string               `json:"combine,omitempty"`
	Tolerate    tolerateHeader         `json:"tolerate,omitzero"`
	Rollout     *rolloutHeader         `json:"rollout,omitempty"`
}

type matchHeader struct {
	Kinds             []string             `json:"kinds,omitempty"`
	Operations        []string             `json:"operations,omitempty"`
	Namespaces        []string             `json:"namespaces,omitempty"`
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector,omitzero"`
	Selector          metav1.LabelSelector `json:"selector,omitzero"`
	HostNetwork       *bool                `json:"hostNetwork,omitempty"`
	OS                []string             `json:"os,omitempty"`
}

type positionHeader struct {
	InitContainers string `json:"initContainers,omitempty"`
	Containers     string `json:"containers,omitempty"`
}

type tolerateHeader struct {
	Env          []string `json:"env,omitempty"`
	VolumeMounts []string `json:"volumeMounts,omitempty"`
}

type lintHeader struct {
	Accept []string `json:"accept,omitempty"`
}

// A headerReader reads one template file and collects all that is wrong with it.
type headerReader struct {
	root *node
	errs Errors // lines are those of the file's text
}

func (r *headerReader) errorf(path []string, format string, args ...any) {
	r.errs = append(r.errs, &Error{Line: r.root.lineOf(path...), Field: strings.Join(path, "."), Cause: fmt.Sprintf(format, args...)})
}

// decode fills the header key by key, so that one bad key leaves the others usable.
func (r *headerReader) decode() header {
	var h header
	if r.root.kind != mapNode {
		r.errorf(nil, "a template file must be a map with the key template, which holds the Go template text")
		return h
	}
	f, seen := filler{}, map[string]bool{}
	for pair := range slices.Chunk(r.root.items, 2) {
		key := pair[0].text
		if seen[key] {
			r.errs = append(r.errs, &Error{Line: pair[0].line, Field: key, Cause: "duplicate key"})
			continue
		}
		seen[key] = true
		if err := json.Unmarshal(f.object(&node{kind: mapNode, items: pair}, headerSchema()).JSON(), &h); err != nil {
			r.errorf([]string{key}, "%v", err)
		}
	}
	r.errs = append(r.errs, f.errs...)
	if text := r.root.get("template"); text == nil || text.kind == nullNode {
		r.errorf(nil, "template is required: it holds the Go template text")
	}
	return h
}

func (r *headerReader) read(name string, shared map[string]any) (*Template, header) {
	h := r.decode()
	t := &Template{
		Name: name, Description: h.Description, Required: h.Required, Priority: int(h.Priority),
		OnRequest: h.Apply == "onRequest", SkipOnError: h.OnError == "skip",
		OptOut: h.OptOut, Override: h.Override, LintAccept: h.Lint.Accept,
		InitContainersLast: h.Position.InitContainers == "last", ContainersFirst: h.Position.Containers == "first",
		OptIn: h.OptIn, Combine: h.Combine, Tolerate: Tolerate(h.Tolerate), Rollout: r.rollout(h.Rollout),
		match: r.match(h), values: shared,
	}
	if values := r.root.get("values"); values != nil && values.kind != mapNode && values.kind != nullNode {
		r.errorf([]string{"values"}, "must be a map, not %s", values.describe())
	} else {
		t.values = overlay(shared, values, &r.errs)
	}
	t.Params = r.params(name, h.Params)
	for _, path := range h.Override {
		if cause := checkOverride(path, t.match.others); cause != "" {
			r.errorf([]string{"override"}, "%s: %s", path, cause)
		}
	}
	if len(h.OptIn) > 0 && !t.OnRequest {
		r.errorf([]string{"optIn"}, "only a template with apply: onRequest is asked for; add that, or use match.selector")
	}
	for _, path := range h.Combine {
		if t.match.others {
			r.errorf([]string{"combine"}, "combine is for pods only")
		} else if slices.Contains(h.Override, path) {
			r.errorf([]string{"combine"}, "%s is under override too; the pod's value is either joined or replaced", path)
		}
	}
	if h.Required {
		r.checkRequired(t)
	}
	return t, h
}

// checkRequired refuses what would let a pod's author decide.
func (r *headerReader) checkRequired(t *Template) {
	if t.match.selector != nil {
		r.errorf([]string{"match", "selector"}, "a required template cannot depend on labels that the pod's author writes; use namespaceSelector")
	}
	if t.OnRequest {
		r.errorf([]string{"apply"}, "a required template cannot be onRequest")
	}
	if t.SkipOnError {
		r.errorf([]string{"onError"}, "a required template cannot skip: a pod's author could cause the error")
	}
	if len(t.Override) > 0 {
		r.errorf([]string{"override"}, "a required template cannot override: a pod with another value is denied")
	}
}

func checkOverride(path string, otherKinds bool) string {
	if otherKinds {
		return "override is for pods only; other kinds always keep their labels and annotations"
	}
	if rest, isEdit := strings.CutPrefix(path, "appContainers."); isEdit {
		field, _, _ := strings.Cut(rest, ".")
		container := apitype.Pod().At("spec", "containers", "")
		return unless(container.At(field) != nil, "unknown field"+suggest.Hint(field, container.Names()))
	}
	s, walked := podSchema(bodyKind{}), ""
	for rest := path; ; {
		key, after, more := strings.Cut(rest, ".")
		if s.fields[key] == nil || key == "appContainers" {
			return "unknown field" + suggest.Hint(key, slices.DeleteFunc(s.fieldNames(), func(name string) bool { return name == "appContainers" }))
		}
		s, walked, rest = s.fields[key], strings.TrimPrefix(walked+"."+key, "."), after
		switch {
		case s.forbidden != "":
			return s.forbidden
		case walked == "spec.containers" || walked == "spec.initContainers":
			return "a pod's containers cannot be overridden; to replace a variable, use mode: replace"
		case !more:
			return unless(walked != key, "name a field within "+key)
		case s.kind == mapField:
			return s.key(rest)
		case !slices.Contains([]string{"spec", "metadata", "spec.securityContext", "spec.dnsConfig"}, walked):
			return walked + " is kept or overridden as a whole"
		}
	}
}

// canonical returns what the hash covers of a template file, whatever its layout.
func canonical(h header, t *Template) []any {
	h.Description, h.Lint, h.Params, h.Rollout = "", lintHeader{}, nil, nil
	h.Apply, h.OnError = cmp.Or(h.Apply, "always"), cmp.Or(h.OnError, "deny")
	h.Position = positionHeader{InitContainers: cmp.Or(h.Position.InitContainers, "first"), Containers: cmp.Or(h.Position.Containers, "last")}
	h.Match.Kinds, h.Match.Operations = t.match.kinds, t.match.operations
	var params [][]any
	for _, p := range t.Params {
		declared := []any{p.Name, p.Type, p.Required, p.Enum, p.Pattern, p.Min, p.Max}
		if len(p.Annotations) > 0 {
			declared = append(declared, p.Annotations)
		}
		params = append(params, declared)
	}
	return []any{h, params, t.values}
}
