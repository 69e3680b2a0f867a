package render

import (
	"iter"
	"maps"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/validity"
)

// These types describe what a template may render. Only their shape is used.
type (
	podBody struct {
		Metadata      validity.Metadata `json:"metadata"`
		Spec          podSpec           `json:"spec"`
		AppContainers []appEdit         `json:"appContainers"`
	}
	otherBody struct {
		Metadata validity.Metadata `json:"metadata"`
	}
	podSpec struct {
		corev1.PodSpec
		InitContainers []container `json:"initContainers,omitempty"`
		Containers     []container `json:"containers"`
	}
	container struct {
		corev1.Container
		Files []file `json:"files"`
	}
	appEdit struct {
		corev1.Container
		Names        []string       `json:"names"`
		Exclude      []string       `json:"exclude"`
		Include      []string       `json:"include"`
		Unless       appUnless      `json:"unless"`
		Env          []appEnv       `json:"env"`
		ImageRewrite []imageRewrite `json:"imageRewrite"`
		WrapCommand  []string       `json:"wrapCommand"`
		Files        []file         `json:"files"`
	}
	appUnless struct {
		Env        []string `json:"env"`
		EnvFrom    bool     `json:"envFrom"`
		Privileged bool     `json:"privileged"`
	}
	appEnv struct {
		corev1.EnvVar
		Mode      string `json:"mode,omitempty"`
		Separator string `json:"separator,omitempty"`
	}
	imageRewrite struct {
		From string `json:"from"`
		To   string `json:"to"`
	}
)

// bodyKind is what a template's header decides about its body.
type bodyKind struct {
	otherKinds       bool // it is for a kind other than Pod
	required         bool
	combinesAffinity bool
}

// bodies holds the schema for each bodyKind, since one takes a millisecond and 300 KB to make.
var bodies sync.Map

// bodySchema returns what a template may render.
func bodySchema(h bodyKind) *Schema {
	known, ok := bodies.Load(h)
	if !ok {
		known, _ = bodies.LoadOrStore(h, newBody(h))
	}
	s, _ := known.(*Schema)
	return s
}

func newBody(h bodyKind) *Schema {
	const metadataOnly = "a template for kinds other than Pod takes a metadata body only"
	if h.otherKinds {
		return SchemaOf[otherBody](map[string]validity.FieldRule{"otherBody": {Refusals: map[string]string{"spec": metadataOnly, "appContainers": metadataOnly}}})
	}
	rules := map[string]validity.FieldRule{
		"appEdit.names":     {Text: validity.Glob, Chooses: true},
		"appEdit.exclude":   {Text: validity.Glob},
		"appEdit.include":   {Text: validity.OneOf("init", "injected", "debug")},
		"appUnless.env":     {Text: validity.VariableName},
		"appEnv":            {Whole: appVariable},
		"appEnv.mode":       {Text: validity.UnlessEmpty(validity.OneOf(podspec.Modes()...))},
		"imageRewrite.from": {Text: imagePrefix},
		"imageRewrite.to":   {Text: imagePrefix},
	}
	rules["podSpec"] = validity.FieldRules()["PodSpec"]
	maps.Copy(rules, fileRules(h.required))
	if h.required {
		rules["appEdit.unless"] = validity.FieldRule{Forbidden: "a required template cannot leave containers out by what their author writes"}
	}
	if h.combinesAffinity {
		rules["NodeSelector.nodeSelectorTerms"] = validity.FieldRule{Whole: func(terms *jsontree.Node) string {
			return message.Unless(terms.Len() <= 1, "with combine there can be only one term, which joins each of the pod's")
		}}
	}
	body := SchemaOf[podBody](rules)
	asEdit(body.Fields["appContainers"].Element)
	return body
}

// asEdit makes an edit of a container's fields. It needs none of them, and an
// empty one adds nothing. false and 0 are values, as in runAsUser: 0.
func asEdit(edit *Schema) {
	edit.Required = nil
	edit.Fields["name"].Forbidden = "an edit cannot rename a container; to choose containers, use names"
	edit.Fields["restartPolicy"].Forbidden = "an edit cannot change whether a container is a sidecar"
	for name, field := range edit.Fields {
		field.EmptyIsNone = name != "image"
	}
	for _, field := range edit.Fields["securityContext"].Fields {
		field.EmptyIsNone = true
	}
}

func appVariable(env *jsontree.Node) string {
	mode, separator := podspec.ModeOf(env), env.Get("separator")
	switch {
	case mode.Extends() && env.Get("valueFrom") != nil:
		return "mode " + string(mode) + " takes a value, not valueFrom"
	case separator != nil && !mode.Extends():
		return "a separator is for the modes append, prepend, union and pairs"
	case separator != nil && separator.Str() == "":
		return "the separator must not be empty"
	}
	return validity.Variable(env)
}

func imagePrefix(text string) string {
	_, err := podspec.ImagePrefix(text)
	return message.Unless(err == nil, "must be a registry or the start of a repository, such as docker.io or example.com/team, with no tag, digest or *")
}

// CheckSettable returns why no body can have a path: a field on it is forbidden, or it ends in a key that is not valid.
func CheckSettable(path string) string {
	s := bodySchema(bodyKind{})
	for rest := path; s != nil && s.Forbidden == "" && rest != ""; {
		switch {
		case s.Kind == podspec.List:
			s = s.Element
		case s.Kind == podspec.Map && s.Key != nil:
			return s.Key(rest)
		default:
			key, below, _ := strings.Cut(rest, ".")
			s, rest = s.Fields[key], below
		}
	}
	if s == nil {
		return ""
	}
	return s.Forbidden
}

// containersOf yields the containers that a body adds and its edits to the pod's, each with its field.
func containersOf(body *jsontree.Node) iter.Seq2[string, *jsontree.Node] {
	return func(yield func(string, *jsontree.Node) bool) {
		for _, list := range [...]string{"spec.initContainers", "spec.containers", "appContainers"} {
			for i, container := range body.Get(strings.Split(list, ".")...).Items() {
				if !yield(list+"["+strconv.Itoa(i)+"]", container) {
					return
				}
			}
		}
	}
}
