package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v4"
)

const schemaSource = "charts/schema.yaml"

// A schema is a JSON Schema object. It stays a YAML node so that its properties keep their order.
type schema struct{ *yaml.Node }

// A member is one key of a schema's properties or definitions.
type member struct {
	name string
	schema
}

func readSchema(root string) (schema, error) {
	text, err := os.ReadFile(filepath.Join(root, schemaSource))
	if err != nil {
		return schema{}, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return schema{}, fmt.Errorf("%s: %w", schemaSource, err)
	}
	return schema{document.Content[0]}, nil
}

func fromSchema(write func(schema) ([]byte, error)) func(context.Context, string) ([]byte, error) {
	return func(_ context.Context, root string) ([]byte, error) {
		s, err := readSchema(root)
		if err != nil {
			return nil, err
		}
		return write(s)
	}
}

func (s schema) members() []member {
	if s.Node == nil || s.Kind != yaml.MappingNode {
		return nil
	}
	var members []member
	for i := 0; i < len(s.Content); i += 2 {
		members = append(members, member{s.Content[i].Value, schema{s.Content[i+1]}})
	}
	return members
}

// get returns what is under key; its Node is nil if there is nothing.
func (s schema) get(key string) schema {
	for _, m := range s.members() {
		if m.name == key {
			return m.schema
		}
	}
	return schema{}
}

// set adds a scalar unless the key is there.
func (s schema) set(key, value string) {
	if s.get(key).Node == nil {
		s.Content = append(s.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &yaml.Node{Kind: yaml.ScalarNode, Value: value})
	}
}

// walk visits s and the schemas within it, without following references.
func (s schema) walk(visit func(schema)) {
	if s.Node == nil || s.Kind != yaml.MappingNode {
		return
	}
	visit(s)
	for _, key := range []string{"items", "additionalProperties", "propertyNames", "then", "else"} {
		s.get(key).walk(visit)
	}
	for _, m := range append(s.get("properties").members(), s.get("definitions").members()...) {
		m.walk(visit)
	}
}

// reference returns the name of the definition that s refers to, or "".
func (s schema) reference() string {
	if ref := s.get("$ref"); ref.Node != nil {
		return strings.TrimPrefix(ref.Value, "#/definitions/")
	}
	return ""
}

func valuesSchema(s schema) ([]byte, error) { return closedJSON(s) }

// templateSchema makes definitions.template a schema of its own, with the definitions that it needs.
func templateSchema(s schema) ([]byte, error) {
	all := s.get("definitions")
	needed := schema{&yaml.Node{Kind: yaml.MappingNode}}
	var collect func(schema)
	collect = func(s schema) {
		if name := s.reference(); name != "" && needed.get(name).Node == nil {
			needed.Content = append(needed.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: name}, all.get(name).Node)
			all.get(name).walk(collect)
		}
	}
	template := all.get("template")
	template.walk(collect)
	template.Content = append(template.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: "definitions"}, needed.Node)
	return closedJSON(template)
}

// headerKeys tells the chart's templates, which cannot read the schema, the keys of a template file.
func headerKeys(s schema) ([]byte, error) {
	var out bytes.Buffer
	fmt.Fprintf(&out, "{{/* The keys of a template file, as a YAML list. Generated from %s by `make generate`. */}}\n", schemaSource)
	out.WriteString("{{- define \"injector.headerKeys\" -}}\n")
	for _, key := range s.get("definitions").get("template").get("properties").members() {
		fmt.Fprintln(&out, "-", key.name)
	}
	out.WriteString("{{- end -}}\n")
	return out.Bytes(), nil
}

// closedJSON writes s as JSON in which objects take no properties but those that they list.
func closedJSON(s schema) ([]byte, error) {
	s.walk(func(s schema) {
		if s.get("properties").Node != nil {
			s.set("type", "object")
			s.set("additionalProperties", "false")
		}
	})
	s.set("$schema", "http://json-schema.org/draft-07/schema#")
	var data map[string]any
	if err := s.Decode(&data); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(data)
	return out.Bytes(), err
}
