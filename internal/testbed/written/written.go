// Package written gives tests the objects and templates that they write as text.
package written

import (
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

// T is a test, or one case of a property.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Object parses YAML.
func Object(t T, text string) *jsontree.Node {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	object, err := jsontree.Parse(encoded, nil)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return object
}

// Files returns template files, given their texts by name.
func Files(texts map[string]string) []templates.File {
	var files []templates.File
	for name, text := range texts {
		files = append(files, templates.File{Name: name, Text: []byte(text)})
	}
	return files
}

// Templates loads template files, which must have no fault.
func Templates(t T, texts map[string]string) *templates.Set {
	t.Helper()
	set, err := templates.Load(Files(texts))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return set
}
