// Package source reads what commands are pointed at: templates, namespaces and
// manifests. Every error names the user's own file and line.
package source

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

const (
	valuesFile  = "_values.yaml"
	helpersFile = "_helpers.tpl"
)

// Read returns the template files at path, which is a folder, one template, a
// manifest with ConfigMaps or a Helm values file.
func Read(path string) ([]templates.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return readFolder(path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return fromText(path, data, func() ([]templates.File, error) {
		return withSharedFiles(templates.File{Name: filepath.Base(path), Path: path, Text: data})
	})
}

// fromText tells a file's form by its keys. asTemplate reads it if it is a single template.
func fromText(path string, data []byte, asTemplate func() ([]templates.File, error)) ([]templates.File, error) {
	file, err := manifest.Parse(path, data)
	if err != nil {
		return nil, err
	}
	switch {
	case hasKey(file, "kind"):
		return fromConfigMaps(file)
	case isTemplate(file):
		return asTemplate()
	case hasKey(file, "templates", "recipes", "sharedValues", "helpers"):
		return fromHelmValues(file)
	case len(file.Documents()) == 0:
		return nil, fmt.Errorf("%s is empty; expected a template, a ConfigMap or Helm values", path)
	}
	return nil, fmt.Errorf(`%s: expected a template (with a "template" key), a ConfigMap, or Helm values (with "templates" or "recipes")`, path)
}

// Load reads and compiles the templates at path. It fails if any is broken.
func Load(path string) (*templates.Set, error) {
	files, err := Read(path)
	if err != nil {
		return nil, err
	}
	return templates.Load(files)
}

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

// withSharedFiles gives a single template the values and helpers beside it.
func withSharedFiles(template templates.File) ([]templates.File, error) {
	if !templates.IsFile(template.Name) {
		return nil, fmt.Errorf("%s: a template takes its name from its file, which must be NAME.yaml", template.Path)
	}
	files, err := sharedFiles(filepath.Dir(template.Path))
	return append(files, template), err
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

func errorAt(path string, at *manifest.Node, format string, args ...any) error {
	return &manifest.Error{File: path, Line: at.Line(), Cause: fmt.Sprintf(format, args...)}
}
