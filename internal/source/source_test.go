package source_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/internal/testbed/programs"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// enter moves into a new folder that holds the files of a txtar archive.
func enter(t *testing.T, archive string) {
	t.Helper()
	t.Chdir(t.TempDir())
	must(t, txtar.Write(txtar.Parse([]byte(archive)), "."))
}

func load(path string) (*templates.Set, error) {
	files, err := source.Read(path)
	if err != nil {
		return nil, err
	}
	return templates.Load(files)
}

func texts(t *testing.T, paths ...string) map[string]string {
	t.Helper()
	bundle, err := source.ReadAll(paths)
	must(t, err)
	byName := map[string]string{}
	for _, file := range bundle.Files {
		byName[file.Name] = string(file.Text)
	}
	return byName
}

func TestRead(t *testing.T) {
	enter(t, `
-- folder/a.yaml --
template: a
-- folder/b.yml --
template: b
-- folder/_values.yaml --
v: 1
-- folder/README.md --
-- folder/.#a.yaml --
-- folder/tests/c.yaml --
-- plain.yaml --
kind: ConfigMap
data: {a.yaml: text, notes.txt: other}
binaryData: {b.yaml: dGV4dA==}
-- several.yaml --
kind: ConfigMap
data: {dashboard.yaml: other}
---
kind: List
items:
- kind: ConfigMap
  metadata: {labels: {example.com/templates: "true"}}
  data: {a.yaml: text}
-- none.yaml --
templates: {gone: null}
sharedValues: {}
helpers: ""
`)
	for path, want := range map[string]map[string]string{
		"folder":        {"a.yaml": "template: a\n", "b.yml": "template: b\n", "_values.yaml": "v: 1\n"},
		"folder/a.yaml": {"a.yaml": "template: a\n", "_values.yaml": "v: 1\n"},
		"plain.yaml":    {"a.yaml": "text", "b.yaml": "text"},
		"several.yaml":  {"a.yaml": "text"},
		"none.yaml":     {},
	} {
		if diff := cmp.Diff(want, texts(t, path)); diff != "" {
			t.Errorf("%s:\n%s", path, diff)
		}
	}
}

func TestATemplateGetsTheSharedFilesThatItsFolderWould(t *testing.T) {
	for _, name := range []string{"_values.yaml", "_values.yml", "_values.YAML"} {
		enter(t, "-- a.yaml --\ntemplate: a\n-- "+name+" --\nv: 1\n")
		if diff := cmp.Diff(texts(t, "."), texts(t, "a.yaml")); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
		if diff := cmp.Diff([][]string{{"."}}, source.Groups([]string{name})); diff != "" {
			t.Errorf("%s does not stand for its folder:\n%s", name, diff)
		}
	}
}

func TestALargeTemplateIsReadAsASmallOneIs(t *testing.T) {
	enter(t, "-- _values.yaml --\nv: 1\n")
	// Loading counts CRLF as one byte, so this is within its limit.
	text := []byte("template: a\r\n" + strings.Repeat("#\r\n", templates.MaxFileSize/3))
	must(t, os.WriteFile("a.yaml", text, 0o600))
	if texts(t, "a.yaml")[templates.ValuesFile] == "" {
		t.Error("the values beside it are not read")
	}
	must(t, os.WriteFile("a.txt", text, 0o600))
	if _, err := source.Read("a.txt"); err == nil || !strings.Contains(err.Error(), "must be NAME.yaml") {
		t.Errorf("a name that loading passes over gives %v", err)
	}
}

func TestErrorsNameTheRealLine(t *testing.T) {
	const body = "spec:\n@  containers:\n@  - {name: a, image: a, imag: b}\n"
	at := func(indent int) string {
		spaces := strings.Repeat(" ", indent)
		return spaces + strings.ReplaceAll(body, "@", spaces)
	}
	for _, c := range []struct{ text, want string }{
		{"template: |\n" + at(2), "in.yaml:4: "},
		{"kind: Service\n---\nkind: ConfigMap\ndata:\n  a.yaml: |\n    template: |\n" + at(6), "in.yaml:9: "},
		{"kind: ConfigMap\ndata:\n  a.yaml: " + strconv.Quote("template: |\n"+at(2)), "in.yaml:3: "},
		{"templates:\n  a: |\n    template: |\n" + at(6), "in.yaml:6: "},
		{"templates:\n  a:\n    template: |\n" + at(6) + "    match: {os: [linux]}\n    apply: always\n", "in.yaml:6: "},
		{"templates:\n  a:\n    template: ''\n\n    # why\n    apply: sometimes\n", "in.yaml:6: "},

		{"templates:\n  a: [1]\n", "in.yaml:2: expected a map, or the text of a.yaml"},
		{"templates:\n- a\n", "in.yaml:1: templates: expected a map"},
		{"recipes:\n  timezon: true\n", `in.yaml:2: recipes: no recipe is named "timezon"`},
		{"recipes:\n  timezone: {params: {zon: a}}\n", "in.yaml:2: recipes.timezone.params.zon is unknown; there are: zone"},
		{"recipes:\n  timezone: {values: {zone: a}}\n", "in.yaml:2: recipes.timezone.values.zone is unknown; set it under the recipe's params"},
		{"recipes:\n  timezone: {values: {zon: a}}\n", "in.yaml:2: recipes.timezone.values.zon is unknown; there are: none"},
		{"recipes:\n  http-proxy: true\n", "in.yaml:2: recipes.http-proxy applies to every pod, so it needs params.url"},
		{"recipes:\n  timezone: {params: {zone: 'no zone'}}\n", `in.yaml:2: template "timezone": params.zone.default: must match`},
		{"helpers: {a: b}\n", "in.yaml:1: helpers: expected text"},
		{"sharedValues:\n  ids:\n  - 9007199254740993\n", "in.yaml:3: 9007199254740993 is too large for Helm"},
		{"templates: {}\n---\nhelpers: x\n", "in.yaml:3: expected Helm values in one document"},
		{"kind: ConfigMap\ndata:\n  a.yaml:\n    template: x\n", `in.yaml:3: data: a ConfigMap holds text; write "a.yaml: |"`},
		{"template: [\n" + strings.Repeat("#", templates.MaxFileSize), "in.yaml: the file is larger"},
		{"kind: Pod\n", "in.yaml: this manifest has no ConfigMap"},
		{"sidecars: {}\n", "in.yaml: expected a template"},
		{"a: 1\n b: 2\n", "in.yaml:2: invalid YAML"},
	} {
		enter(t, "-- in.yaml --\n"+c.text)
		if _, err := load("in.yaml"); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %v, want %q for:\n%.300s", err, c.want, c.text)
		}
	}
}

// chartFiles returns the template files that the real Helm makes of values files.
func chartFiles(t *testing.T, paths ...string) map[string]string {
	t.Helper()
	helm, err := programs.Find(t.Context(), programs.Helm)
	must(t, err)
	command := exec.CommandContext(t.Context(), helm, "template", "injector", "../../charts/injector", "-f", strings.Join(paths, ","))
	command.Stderr = t.Output()
	rendered, err := command.Output()
	must(t, err)
	path := filepath.Join(t.TempDir(), "rendered.yaml")
	must(t, os.WriteFile(path, rendered, 0o600))
	return texts(t, path)
}

func TestValuesGiveTheChartsFiles(t *testing.T) {
	for _, paths := range [][]string{{"testdata/values.yaml"}, {"testdata/values.yaml", "testdata/over.yaml"}} {
		want := chartFiles(t, paths...)
		if len(want) < 4 {
			t.Fatalf("the chart gives only %v", want)
		}
		if diff := cmp.Diff(want, texts(t, paths...)); diff != "" {
			t.Errorf("%s:\n%s", paths, diff)
		}
	}
}

// mount publishes a version of a ConfigMap in the steps that the kubelet takes.
func mount(version int) error {
	dir := "..v" + strconv.Itoa(version)
	text := []byte(strconv.Itoa(version))
	files := []txtar.File{{Name: "a.yaml", Data: text}, {Name: "b.yaml", Data: text}}
	if err := txtar.Write(&txtar.Archive{Files: files}, dir); err != nil {
		return err
	}
	if err := os.Symlink(dir, "..data_tmp"); err != nil {
		return err
	}
	if err := os.Rename("..data_tmp", "..data"); err != nil {
		return err
	}
	return os.RemoveAll("..v" + strconv.Itoa(version-1))
}

func TestMountedConfigMapIsReadWhole(t *testing.T) {
	enter(t, "")
	must(t, mount(0))
	done := make(chan error, 1)
	go func() {
		var err error
		for version := 1; version <= 300 && err == nil; version++ {
			err = mount(version)
		}
		done <- err
	}()
	for finished := false; !finished; {
		finished = len(done) > 0
		files, err := source.Read(".")
		if err != nil || len(files) != 2 || string(files[0].Text) != string(files[1].Text) || files[0].Path != "a.yaml" {
			t.Errorf("read %+v, %v", files, err)
			break
		}
	}
	must(t, <-done)
}

func TestNamespaces(t *testing.T) {
	enter(t, `
-- good.yaml --
kind: List
items:
- {kind: Namespace, metadata: {name: shop, labels: {team: a}, annotations: {note: b}}}
- {kind: Service, metadata: {name: web}}
-- unquoted.yaml --
kind: Namespace
metadata:
  labels: {mesh: on}
-- other.yaml --
kind: Service
`)
	got, err := source.NamespaceFile(inject.Cluster{}, "good.yaml")
	must(t, err)
	want := map[string]templates.Namespace{"shop": {
		Name:        "shop",
		Labels:      map[string]string{"team": "a", "kubernetes.io/metadata.name": "shop"},
		Annotations: map[string]string{"note": "b"},
	}}
	if diff := cmp.Diff(want, got.Namespaces); diff != "" {
		t.Error(diff)
	}
	for path, want := range map[string]string{
		"unquoted.yaml": "unquoted.yaml:3: metadata.labels: mesh: expected a string; put it in quotes",
		"other.yaml":    "other.yaml: this manifest has no Namespace and no ServiceAccount",
	} {
		if _, err := source.NamespaceFile(inject.Cluster{}, path); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
