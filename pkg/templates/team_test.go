package templates_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/injector/injector/pkg/templates"
)

const teamLabel = "template: 'metadata: {labels: {a: b}}'\n"

func teamFiles(texts map[string]string) []templates.File {
	var files []templates.File
	for name, text := range texts {
		files = append(files, templates.File{Name: name, Text: []byte(text)})
	}
	return files
}

func TestWhatATeamMayNotWrite(t *testing.T) {
	eleven := map[string]string{"a.yaml": teamLabel}
	for i := range 10 {
		eleven[fmt.Sprintf("t%d.yaml", i)] = teamLabel
	}
	half := "# " + strings.Repeat("x", 33<<10) + "\n" + teamLabel
	only := func(text string) map[string]string { return map[string]string{"a.yaml": text} }
	for want, texts := range map[string]map[string]string{
		"cannot be required":    only("required: true\n" + teamLabel),
		"cannot be staged":      only("rollout: {}\n" + teamLabel),
		"only for pods":         only("match: {kinds: [Pod, Service]}\n" + teamLabel),
		"limit of 10 templates": eleven,
		"limit of 64 KiB":       {"a.yaml": half, "b.yaml": half},
		"_helpers.tpl:1":        {"a.yaml": teamLabel, "_helpers.tpl": "{{ define }}"},
		"aliases expand to more than the limit of 32 KiB": only("values: {a: &a " + strings.Repeat("x", 20<<10) + ", b: [*a, *a, *a, *a, *a, *a, *a]}\n" + teamLabel),
		"limit of 32,000 parts":                           only("params: {a: {pattern: '\\pL{900}'}, b: {pattern: '\\pL{900}'}}\n" + teamLabel),
		"text is larger than the limit of 128 KiB":        only(`template: 'metadata: {annotations: {a: {{ repeat 200000 "x" }} }}'`),
		"more than the limit of 4 MiB":                    only(`template: '{{ range until 100 }}{{ $x := repeat 100000 "x" }}{{ end }}'`),
	} {
		files := teamFiles(texts)
		if _, err := templates.CheckTeam(t.Context(), files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the check gives %v, want %q", err, want)
		}
		// One that gets in all the same fails for the namespace's pods, and says why.
		set, _ := templates.LoadTeam(files)
		a := set.Get("a")
		if a == nil || a.Required || a.Mismatch(&templates.Subject{Kind: "Pod", Operation: "CREATE", OS: "linux"}) != "" {
			t.Fatalf("%s: a is %+v", want, a)
		}
		if _, err := a.Render(t.Context(), templates.Input{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("a render gives %v, want %q", err, want)
		}
	}
}

func TestATeamsFaultLeavesItsOtherTemplatesAlone(t *testing.T) {
	set, err := templates.LoadTeam(teamFiles(map[string]string{
		"good.yaml":     "template: 'metadata: {labels: {a: {{ include \"name\" . }} }}'",
		"optional.yaml": "apply: onRequest\nrollout: {}\n" + teamLabel,
		"_values.yaml":  "name: shop",
		"_helpers.tpl":  `{{ define "name" }}{{ .Values.name }}{{ end }}`,
	}))
	if err == nil || !set.Get("optional").OnRequest() || set.Get("optional").LoadError() == nil {
		t.Errorf("got %v, and the optional template is %+v", err, set.Get("optional"))
	}
	rendered, err := set.Get("good").Render(t.Context(), templates.Input{})
	if err != nil || rendered.Body.Get("metadata", "labels", "a").Str() != "shop" {
		t.Errorf("the good template gives %s, %v", rendered.Body.JSON(), err)
	}
}
