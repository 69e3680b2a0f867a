package templates

import (
	"strings"
	"testing"

	"github.com/injector/injector/internal/jsontree"
)

const (
	testValues = "big: 9007199254740993\nmillion: 1000000\nversion: 1.10\nlist: [b, a]\nnone: []\nempty: {}\n" +
		"map: {z: '1', a: 'x: y'}\nenv: [{name: EXTRA, value: 'no'}]\n"
	testHelpers = `{{ define "labels" }}a: {{ . }}` + "\nb: fixed{{ end }}" + `{{ define "name" }} {{ . }}-x {{ end }}` +
		`{{ define "loop" }}{{ include "loop" . }}{{ end }}`
)

func file(name, text string) File { return File{Name: name, Text: []byte(text)} }

func withBody(header, body string) []File {
	return []File{
		file("t.yaml", header+"template: |\n  "+strings.ReplaceAll(body, "\n", "\n  ")),
		file(ValuesFile, testValues), file(HelpersFile, testHelpers),
	}
}

func mustLoad(t testing.TB, header, body string) *Template {
	t.Helper()
	set, err := Load(withBody(header, body))
	if err != nil {
		t.Fatal(err)
	}
	return set.Get("t")
}

// podWith has the annotation note.
func podWith(note string) Input {
	text := `{"metadata":{"labels":{"app":"web"},"annotations":{"note":` + string(jsontree.AppendString(nil, note)) + `}},"spec":{"containers":[{"name":"app"}]}}`
	object, err := jsontree.Parse([]byte(text), nil)
	if err != nil {
		panic(err)
	}
	return Input{Data: Data{Object: object, Namespace: Namespace{Name: "shop"}, Workload: Workload{Kind: "Deployment", Name: "web"}}}
}
