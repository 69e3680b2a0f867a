package templates_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/injector/injector/pkg/templates"
)

func TestStrayValuesAreNeitherDeclaredNorRead(t *testing.T) {
	const text = `values: {destination: a, image: {tag: "1"}, spare: 1}
template: 'metadata: {labels: {a: {{ .Values.destination }}, b: {{ .Values.image.tag }}, c: {{ .Values.tier | default "c" }} }}'
---
values: {destintion: b, image: {tga: "2"}, spare: 2, tier: gold}
`
	set, err := templates.Load([]templates.File{{Name: "a.yaml", Text: []byte(text)}})
	if err != nil {
		t.Fatal(err)
	}
	want := []templates.StrayValue{
		{Key: "destintion", Hint: `; did you mean "destination"?`},
		{Key: "image.tga", Hint: `; did you mean "tag"?`},
	}
	if diff := cmp.Diff(want, set.Get("a").StrayValues()); diff != "" {
		t.Error(diff)
	}
}
