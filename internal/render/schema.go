package render

import (
	"maps"

	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/validity"
)

// A schema says what each field of a template takes: its type, from the API's own
// Go types, and the rules of package validity that a value must keep beyond that.

// A Schema says what a field takes. A field of the kind Opaque takes anything, and its reader looks at the YAML itself.
type Schema struct {
	*podspec.Type
	validity.FieldRule
	Element  *Schema
	Fields   map[string]*Schema
	Required []string
}

// keepsEmpty reports whether {} is a value, as in emptyDir.
func (s *Schema) keepsEmpty() bool { return s.Pointer && !s.EmptyIsNone }

// SchemaOf describes a Go type. It takes rules beside those for the API's types, each
// under the name of a Go type, or of a Go struct and its JSON field.
func SchemaOf[T any](own map[string]validity.FieldRule) *Schema {
	rules := validity.FieldRules()
	maps.Copy(rules, own)
	return buildSchema(podspec.TypeOf[T](), rules, validity.FieldRule{})
}

// buildSchema joins a type with its rules. Those of the field beat those of the Go type.
func buildSchema(t *podspec.Type, rules map[string]validity.FieldRule, ofField validity.FieldRule) *Schema {
	if t.GoName == "ObjectMeta" {
		t = podspec.TypeOf[validity.Metadata]()
	}
	s := &Schema{Type: t, FieldRule: ofField}
	ofType := rules[t.GoName]
	s.Refusals = ofType.Refusals
	if s.Text == nil {
		s.Text = ofType.Text
	}
	if s.Key == nil {
		s.Key = ofType.Key
	}
	if s.Whole == nil {
		s.Whole = ofType.Whole
	}
	switch t.Kind {
	case podspec.List, podspec.Map:
		s.Element = buildSchema(t.At(""), rules, validity.FieldRule{Text: s.Text})
	case podspec.Struct:
		s.Fields = map[string]*Schema{}
		for _, name := range t.Names() {
			field := t.At(name)
			s.Fields[name] = buildSchema(field, rules, rules[field.Field])
			if s.Fields[name].Needed || isRequired(name, field) {
				s.Required = append(s.Required, name)
			}
		}
	default: // It has no parts.
	}
	return s
}

// isRequired goes by omitempty, with which the API marks its optional fields, save for a few values that may be empty.
func isRequired(name string, field *podspec.Type) bool {
	isText := field.Kind == podspec.Text || field.Kind == podspec.Port
	return isText && !field.OmitEmpty && !field.Pointer && name != "value"
}
