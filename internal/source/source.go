// Package source reads what commands are pointed at: templates, namespaces and
// manifests. Every error names the user's own file and line.
package source

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/injector/injector/charts"
	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// Read returns the template files at one path, as ReadAll does.
func Read(path string) ([]templates.File, error) {
	bundle, err := ReadAll([]string{path})
	return bundle.Files, err
}

var (
	templateKey = regexp.MustCompile(`(?m)^template:`)
	kindKey     = regexp.MustCompile(`(?m)^kind:`)
)

// A layer is what one path holds: template files, or Helm values and their text.
type layer struct {
	files  []templates.File
	values *value
	text   []byte
}

// readLayer tells a file's form by its keys. One of several may be empty, as the values of an environment often are.
func readLayer(path string, stdin []byte, mayBeEmpty bool) (layer, error) {
	template := templates.File{Name: Stdin + ".yaml", Path: Stdin, Text: stdin}
	if path != "-" || stdin == nil {
		info, err := os.Stat(path)
		if err != nil {
			return layer{}, err
		}
		if info.IsDir() {
			return filesLayer(readFolder(path))
		}
		template = templates.File{Name: filepath.Base(path), Path: path}
		if template.Text, err = os.ReadFile(path); err != nil {
			return layer{}, err
		}
	}
	// Loading will most likely refuse this one by its size, so it is not parsed first.
	if len(template.Text) > templates.MaxFileSize && templateKey.Match(template.Text) && !kindKey.Match(template.Text) {
		return templateLayer(path, template)
	}
	file, err := manifest.Parse(template.Path, template.Text)
	if err != nil {
		return layer{}, err
	}
	documents := file.Documents()
	switch {
	case hasKey(file, "kind"):
		return filesLayer(fromConfigMaps(file))
	case isTemplate(file):
		return templateLayer(path, template)
	case mayBeEmpty && !slices.ContainsFunc(documents, hasContent):
		return layer{}, nil
	case len(documents) == 0:
		return layer{}, fmt.Errorf("%s is empty; expected a template, a ConfigMap or Helm values", file.Name)
	case !hasKey(file, valuesKeys()...):
		return layer{}, unknownForm(file.Name, documents[0])
	case len(documents) > 1:
		return layer{}, errorAt(file.Name, documents[1], "expected Helm values in one document")
	}
	return layer{values: valueOf(file.Name, documents[0]), text: template.Text}, nil
}

// hasContent is false for {}, which is how tools write values that have no key.
func hasContent(document *manifest.Node) bool { return !document.IsMap() || len(document.Keys()) > 0 }

func valuesKeys() []string { return slices.Collect(maps.Keys(charts.Defaults())) }

// unknownForm is the error for a file with no key that tells its form. Often its only key is misspelt.
func unknownForm(path string, document *manifest.Node) error {
	for _, key := range document.Keys() {
		if hint := message.DidYouMean(key, append(valuesKeys(), "template")); hint != "" {
			return errorAt(path, document.Get(key), "%s: unknown key%s", key, hint)
		}
	}
	return fmt.Errorf(`%s: expected a template (with a "template" key), a ConfigMap, or Helm values (with "templates" or "recipes")`, path)
}

func filesLayer(files []templates.File, err error) (layer, error) { return layer{files: files}, err }

// IsManifest reports whether a file holds Kubernetes objects, and so is neither a template nor Helm values.
func IsManifest(data []byte) bool {
	file, err := manifest.Parse("", data)
	return err == nil && hasKey(file, "kind")
}

func isTemplate(file *manifest.File) bool {
	return !hasKey(file, "kind") && hasKey(file, "template", "description", "apply", "match", "params")
}

func hasKey(file *manifest.File, keys ...string) bool {
	return slices.ContainsFunc(file.Documents(), func(document *manifest.Node) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return document.Get(key) != nil })
	})
}

// templateLayer gives a single template the values and helpers beside it. One from standard input has none.
func templateLayer(path string, template templates.File) (layer, error) {
	if path == "-" {
		return layer{files: []templates.File{template}}, nil
	}
	if !templates.IsFile(template.Name) {
		return layer{}, fmt.Errorf("%s: a template takes its name from its file, which must be NAME.yaml", template.Path)
	}
	files, err := sharedFiles(filepath.Dir(template.Path))
	return layer{files: append(files, template)}, err
}

// embedded is a file that a string in another file holds.
func embedded(name, path string, text *manifest.Node) templates.File {
	lines := make([]int, strings.Count(strings.TrimSuffix(text.Str(), "\n"), "\n")+1)
	for i := range lines {
		lines[i] = sourceLine(text, i)
	}
	return templates.File{Name: name, Path: path, Text: []byte(text.Str()), Lines: lines}
}

// sourceLine returns the line of the file that holds line i of a string.
func sourceLine(text *manifest.Node, i int) int {
	if first := text.TextLine(); first > 0 {
		return first + i
	}
	return text.Line()
}

func errorAt(path string, at *manifest.Node, format string, args ...any) *manifest.Error {
	return &manifest.Error{File: path, Line: at.Line(), Cause: fmt.Sprintf(format, args...)}
}
