package cases

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAMistakeInATestIsNamedAtItsLine(t *testing.T) {
	const start = "kind: Test\ninput: " + pod + "\n"
	for text, want := range map[string]string{
		start + "name: 12":                            "a.yaml:3: name: expected a string; put it in quotes",
		start + "templates: [a, b]":                   "a.yaml:3: templates: expected a string",
		start + "namespace: shop":                     "a.yaml:3: namespace: expected a map with name, labels or annotations",
		start + "namespace:\n  labels: {a: true}":     "a.yaml:4: namespace.labels.a: expected a string; put it in quotes",
		start + "serviceAccount: {annotations: [a]}":  "a.yaml:3: serviceAccount.annotations: expected a map",
		start + "expect:\n  denied: true":             "a.yaml:4: expect.denied: expected a string",
		start + "expect: {unchanged: 'true'}":         "a.yaml:3: expect.unchanged: expected true or false",
		start + "expect: {warnings: abc}":             "a.yaml:3: expect.warnings: expected a list",
		start + "expect: {warnings: [{a: b}]}":        "a.yaml:3: expect.warnings[0]: expected a string",
		start + "expect: {unchagned: true}":           `a.yaml:3: unchagned: unknown field; did you mean "unchanged"?`,
		"name: a\ninput: " + pod:                      "a.yaml:1: expected kind: Test",
		"kind: Test\ninput: {kind: Pod, metadata: 1}": "input: metadata: expected a map",
	} {
		if got, _ := runOne(t, Suite{}, text+"\n"); !strings.Contains(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestTemplatesMayBeAnAbsolutePath(t *testing.T) {
	path := filepath.Join(t.TempDir(), "other.yaml")
	if err := os.WriteFile(path, []byte("template: ''"), 0o600); err != nil {
		t.Fatal(err)
	}
	if failure, _ := runOne(t, Suite{}, "kind: Test\ntemplates: "+path+"\ninput: "+pod+"\nexpect: {unchanged: true}\n"); failure != "" {
		t.Error(failure)
	}
}
