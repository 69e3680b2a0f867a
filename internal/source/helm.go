package source

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"

	helmyaml "sigs.k8s.io/yaml"

	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// fromHelmValues gives the files that the chart would put in its ConfigMap,
// byte for byte, so that their hashes are those of the installation.
func fromHelmValues(file *manifest.File) ([]templates.File, error) {
	documents := file.Documents()
	if len(documents) > 1 {
		return nil, errorAt(file.Name, documents[1], "expected Helm values in one document")
	}
	values := documents[0]
	named := values.Get("templates")
	if !named.IsNull() && !named.IsMap() {
		return nil, errorAt(file.Name, named, "templates: expected a map of templates by name")
	}

	type part struct {
		file  string
		value *manifest.Node
	}
	var parts []part
	for _, name := range named.Keys() {
		if value := named.Get(name); !value.IsNull() {
			parts = append(parts, part{name + ".yaml", value})
		}
	}
	for _, shared := range []part{{valuesFile, values.Get("sharedValues")}, {helpersFile, values.Get("helpers")}} {
		if text := string(shared.value.JSON()); text != "null" && text != "{}" && text != `""` {
			parts = append(parts, shared)
		}
	}

	files, err := recipeFiles(file.Name, values.Get("recipes"))
	if err != nil {
		return nil, err
	}
	for _, p := range parts {
		next, err := helmFile(p.file, file.Name, p.value)
		if err != nil {
			return nil, err
		}
		files = append(files, next)
	}
	return files, nil
}

// helmFile takes a string as it is and writes a map as Helm's toYaml does.
func helmFile(name, path string, value *manifest.Node) (templates.File, error) {
	if value.IsString() {
		return embedded(name, path, value), nil
	}
	if name == helpersFile {
		return templates.File{}, errorAt(path, value, `helpers: expected text; write "helpers: |"`)
	}
	if !value.IsMap() {
		return templates.File{}, errorAt(path, value, "expected a map, or the text of %s", name)
	}
	if number := inexactNumber(value); number != nil {
		return templates.File{}, errorAt(path, number, "%s is too large for Helm to keep its digits; put it in quotes", number.JSON())
	}
	var asHelmReadsIt map[string]any
	if err := json.Unmarshal(value.JSON(), &asHelmReadsIt); err != nil {
		return templates.File{}, errorAt(path, value, "%v", err)
	}
	text, err := helmyaml.Marshal(asHelmReadsIt)
	if err != nil {
		return templates.File{}, errorAt(path, value, "Helm cannot write this as YAML: %v", err)
	}
	written, err := manifest.Parse(name, text)
	if err != nil {
		return templates.File{}, errorAt(path, value, "Helm cannot write this as YAML: %v", err)
	}
	lines := make([]int, bytes.Count(text, []byte("\n")))
	traceLines(lines, written.Documents()[0], value)
	return templates.File{Name: name, Path: path, Text: text, Lines: lines}, nil
}

// inexactNumber finds a number that a float64, which Helm uses, may not hold.
func inexactNumber(value *manifest.Node) *manifest.Node {
	if number, err := strconv.ParseFloat(string(value.JSON()), 64); err == nil && math.Abs(number) >= 1<<53 {
		return value
	}
	children := value.Items()
	for _, key := range value.Keys() {
		children = append(children, value.Get(key))
	}
	for _, child := range children {
		if number := inexactNumber(child); number != nil {
			return number
		}
	}
	return nil
}

// traceLines notes for each line of what toYaml wrote, with its keys sorted,
// the line of the original. A value's lines last until the next value's.
func traceLines(lines []int, written, original *manifest.Node) {
	for i := written.Line() - 1; i < len(lines); i++ {
		lines[i] = original.Line()
		if first := written.TextLine(); first > 0 && i+1 >= first {
			lines[i] = sourceLine(original, i+1-first)
		}
	}
	for _, key := range written.Keys() {
		traceLines(lines, written.Get(key), original.Get(key))
	}
	for i, item := range original.Items() {
		if i < len(written.Items()) {
			traceLines(lines, written.Items()[i], item)
		}
	}
}
