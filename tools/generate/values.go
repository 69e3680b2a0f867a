package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	valuesPage = "docs/values.md"
	tableStart = "<!-- The table is generated from " + schemaSource + " by `make generate`. -->\n"
	tableEnd   = "<!-- End of the generated table. -->\n"
)

// valuesFile writes values.yaml: every default under its description.
func valuesFile(s schema) ([]byte, error) {
	var out strings.Builder
	out.WriteString("# Generated from " + schemaSource + " by `make generate`.\n")
	writeValues(&out, s, "")
	return []byte(out.String()), nil
}

func writeValues(out *strings.Builder, group schema, indent string) {
	for _, m := range group.get("properties").members() {
		if indent == "" {
			out.WriteString("\n")
		}
		value := m.get("default")
		if value.Node == nil {
			fmt.Fprintf(out, "%s%s:\n", indent, m.name)
			writeValues(out, m.schema, indent+"  ")
			continue
		}
		fmt.Fprintf(out, "%s# %s\n%s%s:%s\n", indent, describe(m.schema), indent, m.name, block(value, indent))
	}
}

// block returns the text after a key's colon: one line for each item of a collection in block style.
func block(value schema, indent string) string {
	if value.Kind == yaml.ScalarNode || value.Style == yaml.FlowStyle {
		return " " + flow(value)
	}
	var text strings.Builder
	for _, m := range value.members() {
		fmt.Fprintf(&text, "\n%s  %s: %s", indent, m.name, flow(m.schema))
	}
	if value.Kind == yaml.SequenceNode {
		for _, item := range value.Content {
			fmt.Fprintf(&text, "\n%s  - %s", indent, flow(schema{item}))
		}
	}
	return text.String()
}

// flow writes a value as YAML on one line.
func flow(value schema) string {
	var items []string
	switch {
	case value.Kind == yaml.MappingNode:
		for _, m := range value.members() {
			items = append(items, m.name+": "+flow(m.schema))
		}
		return "{" + strings.Join(items, ", ") + "}"
	case value.Kind == yaml.SequenceNode:
		for _, item := range value.Content {
			items = append(items, flow(schema{item}))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case value.Style != 0:
		return fmt.Sprintf("%q", value.Value)
	default:
		return value.Value
	}
}

// describe returns a value's description with its choices or range.
func describe(value schema) string {
	text := value.get("description").Value
	if enum := value.get("enum"); enum.Node != nil {
		var words []string
		for _, word := range enum.Content {
			words = append(words, "`"+word.Value+"`")
		}
		text += " One of " + strings.Join(words, ", ") + "."
	}
	if least, most := value.get("minimum"), value.get("maximum"); least.Node != nil && most.Node != nil {
		text += " From " + least.Value + " to " + most.Value + "."
	}
	return text
}

// valuesPageWithTable returns the page of values with its table renewed.
func valuesPageWithTable(_ context.Context, root string) ([]byte, error) {
	s, err := readSchema(root)
	if err != nil {
		return nil, err
	}
	page, err := os.ReadFile(filepath.Join(root, valuesPage))
	if err != nil {
		return nil, err
	}
	before, rest, _ := strings.Cut(string(page), tableStart)
	_, after, found := strings.Cut(rest, tableEnd)
	if !found {
		return nil, fmt.Errorf("the table must stand between the lines %q and %q", tableStart, tableEnd)
	}
	table := "\n| Value | Default | Meaning |\n|---|---|---|\n" + rows(s, "") + "\n"
	return []byte(before + tableStart + table + tableEnd + after), nil
}

func rows(group schema, prefix string) string {
	var text strings.Builder
	for _, m := range group.get("properties").members() {
		if value := m.get("default"); value.Node != nil {
			fmt.Fprintf(&text, "| `%s%s` | `%s` | %s |\n", prefix, m.name, flow(value), describe(m.schema))
		} else {
			text.WriteString(rows(m.schema, prefix+m.name+"."))
		}
	}
	return text.String()
}
