package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func parse(t testing.TB, text string) (*File, []*Object) {
	t.Helper()
	file, err := Parse("in.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	objects, err := file.Objects()
	if err != nil {
		t.Fatal(err)
	}
	return file, objects
}

func TestValuesMeanWhatKubectlReads(t *testing.T) {
	for yaml, want := range map[string]string{
		"[y, No, ON, off, 'yes', yEs]":                    `[true,false,true,false,"yes","yEs"]`,
		"[0644, 0o17, 0x1F, 0b11, 1_000, +7, 089]":        `[420,15,31,3,1000,7,89]`,
		"[1.10, 1e3, .5, 5., 1e999]":                      `[1.10,1e3,0.5,5,"1e999"]`,
		"[9007199254740993, 123456789012345678901234567]": `[9007199254740993,123456789012345678901234567]`,
		"[2026-01-02, 1:30, 100m, ~, !!str 1, !!int '2']": `["2026-01-02","1:30","100m",null,"1",2]`,
		"[! 1, ! on]":                                 `["1","on"]`,
		"[--prefix=a:, b:c]":                          `["--prefix=a:","b:c"]`,
		"!!binary aGk=":                               `"hi"`,
		"{on: 1, 010: 2, 1.10: 3}":                    `{"true":1,"8":2,"1.1":3}`,
		"{a: 1, b: 2, a: 3}":                          `{"a":3,"b":2}`,
		"[&m {a: 1}, {<<: *m, a: 2}, {a: 2, <<: *m}]": `[{"a":1},{"a":2},{"a":1}]`,
		"{<<: [{a: 1}, {a: 2, b: 2}], '<<': 3}":       `{"a":1,"b":2,"<<":3}`,
	} {
		_, objects := parse(t, "kind: X\nv: "+yaml)
		if got := string(objects[0].Get("v").JSON()); got != want {
			t.Errorf("%s reads as %s, want %s", yaml, got, want)
		}
	}
}

func TestObjects(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"nothing":         {"", ""},
		"empty documents": {"---\n# c\n---\nkind: A\n--- # c\n~\n---\nkind: B\n...\n---\n", "A:4 B:8"},
		"directive":       {"%YAML 1.1\n---\nkind: A\n", "A:3"},
		"lists":           {"kind: List\nitems:\n- kind: A\n- kind: List\n  items: [{kind: B}]\n- kind: List\n", "A:3 B:5"},
		"typed list":      {"kind: PodList\nitems:\n- metadata: {}\n", "Pod:3"},
		"not a list":      {"kind: AllowList\nspec: {}\n", "AllowList:1"},
		"JSON stream":     {"{\"kind\":\"A\"}{\"kind\":\"B\"}\n\n{\n\t\"kind\": \"C\", \"x\": \"\\ud83d\\ude00\\/\"}\n", "A:1 B:1 C:3"},
		"JSON, then YAML": {"{\"kind\": \"A\"}\n---\nkind: B\n", "A:1 B:3"},
		"dashes in text":  {"kind: A\nx: |\n  ---\n---y: 1\n", "A:1"},
	} {
		t.Run(name, func(t *testing.T) {
			file, objects := parse(t, c.text)
			var got []string
			for _, o := range objects {
				got = append(got, fmt.Sprintf("%s:%d", o.Kind, o.Line))
			}
			if diff := cmp.Diff(c.want, strings.Join(got, " ")); diff != "" {
				t.Error(diff)
			}
			if file.Changed() || file.Text() != c.text {
				t.Errorf("written back as %q", file.Text())
			}
		})
	}
}

func TestErrors(t *testing.T) {
	lines := []string{"kind: A\na0: &a0 " + strings.Repeat("x", 100) + "\n"}
	for i := range 9 {
		lines = append(lines, fmt.Sprintf("a%d: &a%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10)))
	}
	bomb := strings.Join(lines, "")
	for _, c := range []struct{ text, want string }{
		{"kind: A\n---\nkind: B\n  x: 1\n", "in.yaml:4: invalid YAML: mapping values are not allowed"},
		{"kind: A\nx:\n\ty: 1\n", "indent with spaces"},
		{"kind: A\n---\nx: \"a\n\ny: 1\n", "that begins on line 3"},
		{"```yaml\nkind: A\n```\n", "in.yaml:1: invalid YAML: found character that cannot start any token; this line is a Markdown code fence"},
		{"kind:\u00a0A\nx: 1\n", "in.yaml:1: invalid YAML: a no-break space"},
		{"kind: A\nmetadata:\n\u00a0 name: a\n", "in.yaml:3: a no-break space"},
		{"{\"kind\":\u00a0\"A\"}", "in.yaml:1: invalid JSON"},
		{"kind: A\nx: \x01\n", "in.yaml:2: invalid YAML"},
		{"kind: A\nx: caf\xe9\n", "in.yaml:2: this is not UTF-8"},
		{"kind: &a A\n---\nkind: *a\n", "in.yaml:3: invalid YAML: unknown anchor"},
		{"kind: A\nx: &a [*a]\n", "in.yaml:2: the alias *a is inside its own anchor"},
		{"kind: A\n<<: 1\n", `in.yaml:2: "<<" takes a map`},
		{"kind: A\nx: .inf\n", "in.yaml:2: .inf is not a number"},
		{"kind: A\nx: !!int a\n", `in.yaml:2: "a" is not a valid !!int`},
		{"kind: A\nx: {{ .Values.x }}\n", "in.yaml:2: a key must be a string; is this a template"},
		{"kind: A\n...\nkind: B\n", "in.yaml:2: invalid YAML: did not find expected <document start>"},
		{bomb, "in.yaml:7: aliases expand to more than 8 MiB"},
		{"{\"kind\": \"A\",\n\"x\": [1}\n", "in.yaml:2: invalid JSON"},
		{"{\"kind\": \"A\"}\n{\"kind\":\n", "in.yaml:2: invalid JSON: unexpected EOF"},
		{"// web\n{\"kind\": \"A\"}\n", "in.yaml:1: invalid JSON: it cannot have comments"},
		{"{\n// web\n\"kind\": \"A\"}\n", "in.yaml:2: invalid JSON: it cannot have comments"},
		{"{\"kind\": \"A\", // web\n}\n", "in.yaml:1: invalid JSON: it cannot have comments"},
		{"{\"kind\": \"A\",\n\"x\": 1 /* web */}\n", "in.yaml:2: invalid JSON: it cannot have comments"},
		{"[{\"kind\": \"A\"}]", "in.yaml:1: not a Kubernetes object"},
		{"# c\nhello\n", "in.yaml:2: not a Kubernetes object"},
		{"kind: List\nitems:\n- x: 1\n", "in.yaml:3: not a Kubernetes object: it has no kind"},
		{"kind: List\nitems: {}\n", "in.yaml:2: items: expected a list"},
		{"kind: A\nmetadata: []\n", "in.yaml:2: metadata: expected a map"},
		{"kind: A\nmetadata:\n  namespace: no\n", "in.yaml:3: metadata.namespace: expected a string"},
	} {
		file, err := Parse("in.yaml", []byte(c.text))
		if err == nil {
			_, err = file.Objects()
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestJoiningFiles(t *testing.T) {
	first, _ := parse(t, "# first\nkind: A")
	empty, _ := parse(t, "")
	second, _ := parse(t, "---\nkind: B\n")
	third, objects := parse(t, `{"apiVersion":"v1","kind":"PodList","items":[{"v":["on",1.0]}]}{"kind":"C"}`)

	want := "# first\nkind: A\n---\nkind: B\n---\napiVersion: v1\nkind: PodList\nitems:\n- v:\n  - \"on\"\n  - 1.0\n---\nkind: C\n"
	if diff := cmp.Diff(want, YAML(first, empty, second, third)); diff != "" {
		t.Error(diff)
	}
	want = `{"apiVersion":"v1","kind":"List","items":[{"v":["on",1.0],"apiVersion":"v1","kind":"Pod"},{"kind":"C"}]}`
	if diff := cmp.Diff(want, strings.Join(strings.Fields(JSON(objects)), "")); diff != "" {
		t.Error(diff)
	}
}

func TestSetRefusesWhatIsNotAnObject(t *testing.T) {
	file, objects := parse(t, "kind: A\nspec: {}\n")
	for _, json := range []string{"[]", "{", "{}{}", ""} {
		if objects[0].Set([]byte(json)) == nil || file.Changed() {
			t.Errorf("it was set to %q", json)
		}
	}
}

func TestZeroValuesAreEmpty(t *testing.T) {
	if text := YAML(&File{}); text != "" {
		t.Errorf("a zero File gives %q", text)
	}
	if text := JSON([]*Object{{Kind: "Pod"}}); !strings.Contains(text, `"kind": "Pod"`) {
		t.Errorf("an Object with no value gives %s", text)
	}
}

func TestObjectsKeepTheirLinesBesideOneThatWasSet(t *testing.T) {
	for format, text := range map[string]string{
		"YAML": "kind: A\n---\nkind: List\nitems:\n- kind: B\n- kind: C\n  data: d\n",
		"JSON": "{\"kind\": \"A\"}\n\n{\"kind\": \"List\",\n\"items\": [\n{\"kind\": \"B\"},\n{\"kind\": \"C\",\n\"data\": \"d\"}]}\n",
	} {
		_, objects := parse(t, text)
		if err := objects[1].Set([]byte(`{"kind":"B","data":"new"}`)); err != nil {
			t.Fatal(err)
		}
		if line, set := objects[2].Get("data").Line(), objects[1].Get("data").Str(); line != 7 || set != "new" {
			t.Errorf("%s: got line %d, and the value %q", format, line, set)
		}
	}
}
