package templates

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/render"
	"github.com/injector/injector/internal/render/value"
	"github.com/injector/injector/internal/validity"
)

// header is a template file: the options, and the keys that loading turns into something else.
// Its JSON goes into the hash, so a new field must be left out of it when it is not set.
type header struct {
	render.Options
	Match    matchHeader            `json:"match,omitzero"`
	Values   json.RawMessage        `json:"values,omitempty"` // never set: load reads its YAML
	Params   map[string]paramHeader `json:"params,omitempty"`
	Rollout  *rolloutHeader         `json:"rollout,omitempty"`
	Template string                 `json:"template,omitempty"`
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

var headerSchema = sync.OnceValue(func() *render.Schema {
	const underTemplate = `unknown field; what is injected belongs in the text under "template: |"`
	rules := map[string]validity.FieldRule{
		"header": {Refusals: map[string]string{"metadata": underTemplate, "spec": underTemplate, "appContainers": underTemplate}},

		"matchHeader.kinds":       {Text: checkKind},
		"matchHeader.operations":  {Text: validity.OneOf("CREATE", "UPDATE")},
		"matchHeader.namespaces":  {Text: validity.Glob},
		"matchHeader.os":          {Text: validity.OneOf("linux", "windows")},
		"paramHeader.type":        {Text: validity.OneOf("string", "int", "bool", "quantity", "duration", "list")},
		"paramHeader.annotations": {Text: validity.AnnotationKey},
	}
	maps.Copy(rules, render.OptionRules())
	return render.SchemaOf[header](rules)
})

func checkKind(text string) string {
	group, kind := splitKind(text)
	isKind := kind != "" && kind[0] >= 'A' && kind[0] <= 'Z' && validity.DNSLabel(strings.ToLower(kind)) == ""
	isGroup := group == "" || validity.DNSSubdomain(group) == ""
	return message.Unless(isKind && isGroup, "must be a kind as in a manifest, such as Deployment or example.com/Widget")
}

// A headerReader reads one template file and collects all that is wrong with it.
type headerReader struct {
	file File
	root *value.Node
	errs []*Error // lines are those of the file's text
	// patternParts is the size of the parameters' patterns so far.
	patternParts int
}

func (r *headerReader) errorf(path []string, format string, args ...any) {
	r.errs = append(r.errs, &Error{Line: r.root.LineOf(path...), Field: strings.Join(path, "."), Cause: fmt.Sprintf(format, args...)})
}

// decode leaves out a key with a fault, so that the others can still be used.
func (r *headerReader) decode() header {
	var h header
	if r.root.Kind != value.MapNode {
		line, hint := r.pasted()
		r.errs = append(r.errs, &Error{Line: line, Cause: cmp.Or(hint, "a template file must be a map with the key template, which holds the Go template text")})
		return h
	}
	sound, errs := render.FillMap(r.root, headerSchema())
	r.errs = append(r.errs, errs...)
	if err := json.Unmarshal(sound.JSON(), &h); err != nil {
		r.errorf(nil, "%v", err)
	}
	if text := r.root.Get("template"); text == nil || text.Kind == value.NullNode {
		r.errorf(nil, "template is required: it holds the Go template text")
	}
	return h
}

// pasted names a no-break space or the like that has made the whole file one scalar.
func (r *headerReader) pasted() (line int, hint string) {
	text, _ := r.file.text()
	return message.YAMLCause(text, r.root.Line)
}

// template checks a header and returns a template with its settings.
func (r *headerReader) template(name string, h header) *Template {
	if cause := validity.DNSLabel(name); cause != "" {
		r.errs = append(r.errs, &Error{Cause: "the template's name is " + cause})
	}
	t := &Template{Name: name, Options: h.Options, Rollout: r.rollout(h.Rollout), Params: r.params(name, h.Params), match: r.match(h)}
	if len(t.OptIn) > 0 && !t.OnRequest() {
		r.errorf([]string{"optIn"}, "only a template with apply: onRequest is asked for; add that, or use match.selector")
	}
	r.checkPaths(t)
	if t.Required {
		r.checkRequired(t)
	}
	return t
}

func (r *headerReader) checkPaths(t *Template) {
	for _, path := range t.Override {
		if t.match.others {
			r.errorf([]string{"override"}, "%s: override is for pods only; other kinds always keep their labels and annotations", path)
		} else if cause := cmp.Or(render.CheckSettable(path), podspec.CheckOverride(path)); cause != "" {
			r.errorf([]string{"override"}, "%s: %s", path, cause)
		}
	}
	for _, path := range t.Combine {
		if t.match.others {
			r.errorf([]string{"combine"}, "combine is for pods only")
		} else if slices.Contains(t.Override, path) {
			r.errorf([]string{"combine"}, "%s is under override too; the pod's value is either joined or replaced", path)
		}
	}
}

// checkRequired refuses what would let a pod's author decide.
func (r *headerReader) checkRequired(t *Template) {
	if t.match.selector != nil {
		r.errorf([]string{"match", "selector"}, "a required template cannot depend on labels that the pod's author writes; use namespaceSelector")
	}
	if t.OnRequest() {
		r.errorf([]string{"apply"}, "a required template cannot be onRequest")
	}
	if t.SkipOnError() {
		r.errorf([]string{"onError"}, "a required template cannot skip: a pod's author could cause the error")
	}
	if len(t.Override) > 0 {
		r.errorf([]string{"override"}, "a required template cannot override: a pod with another value is denied")
	}
}
