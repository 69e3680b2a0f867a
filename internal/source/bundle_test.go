package source_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

func helmErrors(t *testing.T, paths ...string) string {
	t.Helper()
	bundle, err := source.ReadAll(paths)
	must(t, err)
	var lines []string
	for _, err := range bundle.HelmErrors() {
		lines = append(lines, err.Error())
	}
	return strings.Join(lines, "\n")
}

func TestWhatHelmWouldChangeOrRefuse(t *testing.T) {
	for values, want := range map[string]string{
		`sharedValues: {tag: "1.10", half: 0.5, n1: 8080, uid: 1000650000, zero: 0.0, a: No, b: OFF, c: yes, day: 2026-01-02, none: ~}`: "",
		"recipes: {timezone: {required: y}}":            "",
		"resources: {limits: {cpu: 1.0}}":               "",
		"templateValues: {timezone: null}":              "",
		"sharedValues:\n  tag: 1.10":                    `in.yaml:2: Helm turns 1.10 into 1.1; write "1.10"`,
		"sharedValues: {tag: 2.0}":                      "turns 2.0 into 2;",
		"sharedValues: {zips: [01234]}":                 "turns 01234 into 668",
		"sharedValues: {commit: 12e3}":                  "turns 12e3 into 12000",
		"sharedValues: {country: NO}":                   "turns NO into false",
		"sharedValues: {on: push}":                      "turns on into true",
		"global: &a {v: 1.10}\nsharedValues: *a":        "in.yaml:1: Helm turns 1.10",
		"<<: [{sharedValues: {tag: 1.10}}]":             "in.yaml:1: Helm turns 1.10",
		"global: &a\n  sharedValues: {v: 1.10}\n<<: *a": "in.yaml:2: Helm turns 1.10",
		"recipes: {}\nrecipez: {}":                      "in.yaml:2: the chart refuses these values: recipez: there is no such value",
		"webhook:\n  timeoutSeconds: 99":                "in.yaml:2: the chart refuses these values: webhook.timeoutSeconds: ",
		"prefix: Not/Valid":                             "in.yaml:1: the chart refuses these values: prefix: ",
		"namespaces:\n  names: [kube-system]":           "in.yaml:2: the chart refuses these values: namespaces.names: kube-system is excluded",
		"ports: {health: 8080}":                         "must differ",
		"templateValues:\n  lgos: {level: debug}":       "in.yaml:2: the chart refuses these values: templateValues.lgos: neither",
	} {
		enter(t, "-- in.yaml --\n"+values)
		if got := helmErrors(t, "in.yaml"); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", values, got, want)
		}
	}
}

func TestAMapOverATextIsAnError(t *testing.T) {
	enter(t, "-- base/a.yaml --\ntemplate: ''\n-- base/_values.yaml --\ntag: 1.10\n-- over.yaml --\nsharedValues: {a: b}\ntemplates: {a: {values: {b: c}}}\n")
	got := helmErrors(t, "base", "over.yaml")
	for _, want := range []string{"over.yaml:1: sharedValues: Helm cannot lay", "over.yaml:2: templates.a: Helm cannot lay", "templateValues.a"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestSettingsComeFromTheUserElseFromTheValues(t *testing.T) {
	enter(t, "-- a.yaml --\n{prefix: a.example.com, label: mesh, namespaces: {exclude: [infra]}}\n-- b.yaml --\nprefix: b.example.com\nimageConfig: {registries: [{host: a.test, endpoint: \"http://b.test\"}, {host: c.test}]}\n-- empty.yaml --\n# Nothing yet.\n")
	bundle, err := source.ReadAll([]string{"a.yaml", "b.yaml", "empty.yaml"})
	must(t, err)
	if diff := cmp.Diff([]string{"a.test;endpoint=http://b.test", "c.test"}, bundle.ImageRegistries()); diff != "" {
		t.Error(diff)
	}
	own := inject.Injector{Prefix: inject.DefaultPrefix, Label: "own", ExcludeNamespaces: []string{}}
	for _, c := range []struct{ got, want inject.Injector }{
		{bundle.Configure(inject.Injector{}), inject.Injector{Prefix: "b.example.com", Label: "mesh", ExcludeNamespaces: []string{"kube-system", "kube-node-lease", "infra"}}},
		{bundle.Configure(own), own},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Error(diff)
		}
	}
}

// A folder must give the same templates by itself, and printed as values and put through the real Helm.
func TestAFolderAsHelmValues(t *testing.T) {
	const folder = `
-- t/_helpers.tpl --
{{ define "tag" }}{{ .Values.tag }}{{ end }}
-- t/_values.yaml --
%s
-- t/a.yml --
  # Indented, with a tab	and a number that Helm would change.
  values: {tag: 1.10, level: info}
  template: |
    metadata: {annotations: {a: "{{ include "tag" . }} {{ .Values.level }} {{ .Values.zone }} {{ .Values.id }}"}}
-- over.yaml --
templateValues: {a: {level: debug}}
`
	for _, shared := range []string{"{zone: a, id: 1000650000}", "{zone: no, id: 010}"} {
		dir := t.TempDir()
		must(t, txtar.Write(txtar.Parse(fmt.Appendf(nil, folder, shared)), dir))
		base, printed, over := filepath.Join(dir, "t"), filepath.Join(dir, "printed.yaml"), filepath.Join(dir, "over.yaml")
		files, err := source.Read(base)
		must(t, err)
		text, err := source.AsHelmValues(files)
		must(t, err)
		must(t, os.WriteFile(printed, text, 0o600))

		if diff := cmp.Diff(rendering(t, texts(t, base)), rendering(t, chartFiles(t, printed))); diff != "" {
			t.Errorf("%s:\n%s", shared, diff)
		}
		laidOver := rendering(t, chartFiles(t, printed, over))
		if laidOver != rendering(t, texts(t, base, over)) || !strings.Contains(laidOver, "1.10 debug") {
			t.Errorf("%s: with other values, Helm gives %s", shared, laidOver)
		}
	}
}

// rendering returns the hash and the body of the template a.
func rendering(t *testing.T, texts map[string]string) string {
	t.Helper()
	var files []templates.File
	for name, text := range texts {
		files = append(files, templates.File{Name: name, Text: []byte(text)})
	}
	set, err := templates.Load(files)
	must(t, err)
	rendered, err := set.Get("a").Render(t.Context(), templates.Input{})
	must(t, err)
	return rendered.Hash + string(rendered.Body.JSON())
}

func TestValuesAreLaidOverATemplateInUTF16(t *testing.T) {
	enter(t, "-- over.yaml --\ntemplateValues: {a: {b: c}}\n")
	utf16 := []byte{0xff, 0xfe}
	for _, b := range []byte("template: ''\r\n") {
		utf16 = append(utf16, b, 0)
	}
	must(t, os.WriteFile("a.yaml", utf16, 0o600))
	bundle, err := source.ReadAll([]string{"a.yaml", "over.yaml"})
	must(t, err)
	if diff := cmp.Diff("template: ''\n---\nvalues:\n  b: c\n", string(bundle.Files[0].Text)); diff != "" {
		t.Error(diff)
	}
}

func TestAnEnvironmentWithNoValuesOrOnlyAMisspeltOne(t *testing.T) {
	enter(t, "-- t/a.yaml --\ntemplate: ''\n-- none.yaml --\n{}\n-- misspelt.yaml --\n# Staging.\ntemplatevalues: {a: {b: c}}\n")
	if got := helmErrors(t, "t", "none.yaml"); got != "" {
		t.Error(got)
	}
	const want = `misspelt.yaml:2: templatevalues: unknown key; did you mean "templateValues"?`
	if _, err := source.ReadAll([]string{"t", "misspelt.yaml"}); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
