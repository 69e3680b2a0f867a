// This file and recipes.go make of Helm values the files that the chart would put in its ConfigMap. They give the
// same bytes as the chart's _files.tpl, so that the templates' hashes are those of the installation.

package source

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"

	helmyaml "sigs.k8s.io/yaml"

	"github.com/injector/injector/charts"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

type helmMap = charts.Values

// helmFiles returns the recipes, the templates, the shared values and the helpers.
func helmFiles(values *value) ([]templates.File, error) {
	for _, key := range []string{"templates", "recipes", "templateValues"} {
		if named := values.get(key); !named.isNull() && !named.isMap() {
			return nil, named.errorf("%s: expected a map by name", key)
		}
	}
	overlays := values.get("templateValues")
	for _, name := range overlays.keys() {
		if overlay := overlays.get(name); !overlay.isNull() && !overlay.isMap() {
			return nil, overlay.errorf("templateValues.%s: expected a map of values", name)
		}
	}
	files, err := recipeFiles(values.get("recipes"), overlays)
	if err != nil {
		return nil, err
	}
	add := func(more []templates.File, moreErr error) {
		files, err = append(files, more...), cmp.Or(err, moreErr)
	}
	for _, name := range values.get("templates").keys() {
		if template := values.get("templates", name); !template.isNull() {
			add(templateFile(name+".yaml", template, overlays.get(name)))
		}
	}
	if shared := values.get("sharedValues"); !isEmpty(shared) {
		add(helmFile(templates.ValuesFile, shared))
	}
	if helpers := values.get("helpers"); !isEmpty(helpers) {
		if !helpers.isText() {
			return nil, helpers.errorf(`helpers: expected text; write "helpers: |"`)
		}
		add(helmFile(templates.HelpersFile, helpers))
	}
	return files, err
}

func isEmpty(v *value) bool {
	return v.isNull() || v.plain() == "" || (v.isMap() && len(v.members) == 0)
}

// withValues returns a map whose only key is values.
func withValues(values *value) *value {
	return &value{path: values.path, node: values.node, members: map[string]*value{"values": values}}
}

// templateFile lays an entry of templateValues over a template. A text is not taken apart for that, since Helm would
// change its values, as from 1.10 to 1.1. So a template gets a second document, which loading lays over the first.
func templateFile(name string, template, overlay *value) ([]templates.File, error) {
	if isEmpty(overlay) {
		return helmFile(name, template)
	}
	files, textErr := helmFile(name, template)
	second, secondErr := helmFile(name, withValues(overlay))
	if err := cmp.Or(textErr, secondErr); err != nil {
		return nil, err
	}
	files = slices.Clone(files)
	if template.files != nil {
		files[0] = asPlainText(files[0]) // As "injector values" prints it.
	}
	files[0].Text = slices.Concat(bytes.TrimSuffix(files[0].Text, []byte("\n")), []byte("\n---\n"), second[0].Text)
	return files, nil
}

// helmFile takes a text as it is, and writes a map as Helm's toYaml does.
func helmFile(name string, v *value) ([]templates.File, error) {
	switch {
	case v.files != nil:
		return v.files, nil
	case v.isText():
		return []templates.File{embedded(name, v.path, v.node)}, nil
	case !v.isMap():
		return nil, v.errorf("expected a map, or the text of %s", name)
	}
	if number := inexactNumber(v); number != nil {
		return nil, number.errorf("%s is too large for Helm to keep its digits; put it in quotes", number.node.JSON())
	}
	text, err := helmyaml.Marshal(v.plain())
	if err != nil {
		return nil, v.errorf("Helm cannot write this as YAML: %v", err)
	}
	written, err := manifest.Parse(name, text)
	if err != nil {
		return nil, v.errorf("Helm cannot write this as YAML: %v", err)
	}
	// A file has one path. If the map comes from several files, that is the one with the template's text.
	file := templates.File{Name: name, Path: cmp.Or(v.get("template"), v).path, Text: text, Lines: make([]int, bytes.Count(text, []byte("\n")))}
	fillLines(file.Lines, cmp.Or(v.get("template"), v).node.Line())
	traceLines(file, written.Documents()[0], v)
	return []templates.File{file}, nil
}

// inexactNumber finds a number that a float64, which Helm uses, may not hold.
func inexactNumber(v *value) *value {
	if number, _ := strconv.ParseFloat(string(v.node.JSON()), 64); !v.isMap() && math.Abs(number) >= 1<<53 {
		return v
	}
	for _, child := range v.children() {
		if number := inexactNumber(child); number != nil {
			return number
		}
	}
	return nil
}

// traceLines notes for each line of what toYaml wrote, with its keys sorted, the line of the original.
// A value's lines last until the next value's, and so do those of a value from another file.
func traceLines(file templates.File, written *manifest.Node, original *value) {
	if original == nil {
		return
	}
	if original.path == file.Path {
		fillLines(file.Lines[written.Line()-1:], original.node.Line())
		for i, first := written.TextLine()-1, written.TextLine(); first > 0 && i < len(file.Lines); i++ {
			file.Lines[i] = sourceLine(original.node, i+1-first)
		}
	}
	for _, key := range written.Keys() {
		traceLines(file, written.Get(key), original.get(key))
	}
	for i, item := range original.node.Items() {
		if i < len(written.Items()) {
			traceLines(file, written.Items()[i], valueOf(original.path, item))
		}
	}
}

func fillLines(lines []int, line int) {
	for i := range lines {
		lines[i] = line
	}
}
