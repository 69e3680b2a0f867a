package render

import (
	"context"
	"testing"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/render/value"
)

const (
	testValues = "big: 9007199254740993\nmillion: 1000000\nversion: 1.10\nlist: [b, a]\nnone: []\nempty: {}\n" +
		"map: {z: '1', a: 'x: y'}\nenv: [{name: EXTRA, value: 'no'}]\n"
	testHelpers = `{{ define "labels" }}a: {{ . }}` + "\nb: fixed{{ end }}" + `{{ define "name" }} {{ . }}-x {{ end }}` +
		`{{ define "loop" }}{{ include "loop" . }}{{ end }}`
)

// engineFor compiles a body that starts on line 2 of t.yaml, and tries it as loading does.
func engineFor(options Options, body string) (*Engine, *value.Error) {
	linesOf := func(file string, first int) func(int) value.Place {
		return func(index int) value.Place { return value.Place{File: file, Line: first + index} }
	}
	root, _ := value.ParseFile(testValues)
	values, _ := value.Overlay(nil, root)
	helpers, _ := BuiltIn().With(Source{Text: testHelpers, Line: linesOf("_helpers.tpl", 1)})
	program, errs := helpers.Compile(Source{Text: body + "\n", Line: linesOf("t.yaml", 2)})
	if len(errs) > 0 {
		return nil, errs[0]
	}
	engine := New("t", program, &options, Kinds{Pods: true}, values, DefaultLimits())
	if errs := (Trial{Engine: engine}).LoadErrors(context.Background()); len(errs) > 0 {
		return nil, errs[0]
	}
	return engine, nil
}

func mustCompile(t testing.TB, body string) *Engine {
	t.Helper()
	engine, err := engineFor(Options{}, body)
	if err != nil {
		t.Fatal(err)
	}
	return engine
}

// bodyOf renders, and returns the first error.
func bodyOf(ctx context.Context, engine *Engine, in Input) (*jsontree.Node, error) {
	result := engine.Render(ctx, &in)
	if len(result.Errors) > 0 {
		return nil, result.Errors[0]
	}
	return result.Body, nil
}

func compileAndRender(ctx context.Context, body, note string) (*jsontree.Node, error) {
	engine, err := engineFor(Options{}, body)
	if err != nil {
		return nil, err
	}
	return bodyOf(ctx, engine, podWith(note))
}

// podWith has the annotation note.
func podWith(note string) Input {
	container := jsontree.Object(jsontree.String("app").As("name"), jsontree.Array(jsontree.Object(jsontree.Int(8080).As("containerPort"))).As("ports"))
	pod := jsontree.Object(
		jsontree.Object(
			jsontree.Object(jsontree.String("web").As("app")).As("labels"),
			jsontree.Object(jsontree.String(note).As("note")).As("annotations"),
		).As("metadata"),
		jsontree.Object(
			jsontree.Object(jsontree.Int(9007199254740993).As("runAsUser")).As("securityContext"),
			jsontree.Array(container).As("containers"),
		).As("spec"),
	)
	return Input{Data: Data{Object: pod, Namespace: Namespace{Name: "shop"}, Workload: Workload{Kind: "Deployment", Name: "web"}}}
}
