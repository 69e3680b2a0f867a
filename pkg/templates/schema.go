package templates

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/injector/injector/internal/core/apitype"
	"github.com/injector/injector/internal/jsontree"
)

// These types describe what a template may render. Only their shape is used.
type (
	podBody struct {
		Metadata      metadataBody   `json:"metadata"`
		Spec          corev1.PodSpec `json:"spec"`
		AppContainers []appEdit      `json:"appContainers"`
	}
	otherBody struct {
		Metadata metadataBody `json:"metadata"`
	}
	metadataBody struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	}
	appEdit struct {
		corev1.Container
		Names        []string       `json:"names"`
		Exclude      []string       `json:"exclude"`
		Include      []string       `json:"include"`
		Env          []appEnv       `json:"env"`
		Unless       appUnless      `json:"unless"`
		ImageRewrite []imageRewrite `json:"imageRewrite"`
		WrapCommand  []string       `json:"wrapCommand"`
	}
	appUnless struct {
		Env     []string `json:"env"`
		EnvFrom bool     `json:"envFrom"`
	}
	imageRewrite struct {
		From string `json:"from"`
		To   string `json:"to"`
	}
	appEnv struct {
		corev1.EnvVar
		Mode      string `json:"mode,omitempty"`
		Separator string `json:"separator,omitempty"`
	}
)

type schemaKind uint8

const (
	stringField schemaKind = iota
	boolField
	intField
	quantityField
	portField // a number, or the name of a port
	listField
	mapField
	structField
	freeField // anything: the caller reads the node itself
)

// free marks a field that a schema does not look into.
type free struct{}

// A schema says what a field takes.
type schema struct {
	kind      schemaKind
	bits      int  // of an integer
	keepEmpty bool // {} is a value, as in emptyDir
	element   *schema
	fields    map[string]*schema
	required  []string
	rule
}

func (s *schema) fieldNames() []string { return slices.Sorted(maps.Keys(s.fields)) }

var (
	otherSchema  = sync.OnceValue(schemaFor[otherBody])
	headerSchema = sync.OnceValue(schemaFor[header])
)

type bodyKind struct{ required, combinesAffinity bool }

var podSchemas sync.Map

func podSchema(kind bodyKind) *schema {
	known, ok := podSchemas.Load(kind)
	if !ok {
		known, _ = podSchemas.LoadOrStore(kind, newPodSchema(kind))
	}
	s, _ := known.(*schema)
	return s
}

func newPodSchema(kind bodyKind) *schema {
	s := schemaFor[podBody]()
	edit := s.fields["appContainers"].element
	edit.required = nil
	edit.fields["name"].forbidden = "an edit cannot rename a container; to choose containers, use names"
	edit.fields["restartPolicy"].forbidden = "an edit cannot change whether a container is a sidecar"
	for name, field := range edit.fields {
		field.keepEmpty, field.emptyIsNone = false, name != "image"
	}
	for _, field := range edit.fields["securityContext"].fields {
		field.keepEmpty = false
	}
	if kind.required {
		edit.fields["unless"].forbidden = "a required template cannot leave containers out by what their author writes"
	}
	if kind.combinesAffinity {
		node := s.fields["spec"].fields["affinity"].fields["nodeAffinity"]
		node.fields["requiredDuringSchedulingIgnoredDuringExecution"].fields["nodeSelectorTerms"].whole = func(terms *jsontree.Node) string {
			return unless(terms.Len() <= 1, "with combine there can be only one term, which joins each of the pod's")
		}
	}
	return s
}

func schemaFor[T any]() *schema { return reflectSchema(reflect.TypeFor[T](), rules(), rule{}) }

// reflectSchema describes a type. own is the rule of the field that has the type.
func reflectSchema(t reflect.Type, rules map[string]rule, own rule) *schema {
	s := &schema{keepEmpty: t.Kind() == reflect.Pointer}
	if s.keepEmpty {
		t = t.Elem()
	}
	if t == reflect.TypeFor[metav1.ObjectMeta]() {
		t = reflect.TypeFor[metadataBody]()
	}
	s.rule = own.over(rules[t.Name()])
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[free]():
		s.kind = freeField
	case t == reflect.TypeFor[resource.Quantity]():
		s.kind = quantityField
	case t == reflect.TypeFor[intstr.IntOrString]():
		s.kind = portField
	case kind == reflect.String:
		s.kind = stringField
	case kind == reflect.Bool:
		s.kind = boolField
	case kind == reflect.Slice:
		s.kind, s.element = listField, reflectSchema(t.Elem(), rules, rule{text: s.text})
	case kind == reflect.Map:
		s.kind, s.element = mapField, reflectSchema(t.Elem(), rules, rule{text: s.text})
	case kind == reflect.Struct:
		s.kind, s.fields = structField, map[string]*schema{}
		for _, field := range apitype.Fields(t) {
			inner := reflectSchema(field.Type, rules, rules[field.Owner.Name()+"."+field.Name])
			s.fields[field.Name] = inner
			// The API marks its optional fields omitempty, save for a few values that may be empty.
			tagged := !field.OmitEmpty && !inner.keepEmpty && (inner.kind == stringField || inner.kind == portField) && field.Name != "value"
			if tagged || inner.needed {
				s.required = append(s.required, field.Name)
			}
		}
	default:
		s.kind, s.bits = intField, t.Bits()
	}
	return s
}
