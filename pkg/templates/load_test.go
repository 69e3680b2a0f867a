package templates

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFaultsAtLoadTime(t *testing.T) {
	for _, c := range []struct{ header, body, want string }{
		{"prioirty: 1\n", "", `t.yaml:1: prioirty: unknown field; did you mean "priority"?`},
		{"apply: always\napply: always\n", "", "t.yaml:2: apply: duplicate key"},
		{"values:\n  image:\u00a0a\n", "", "t.yaml:2: values: a no-break space"},
		{"spec: {}\n", "", `belongs in the text under "template: |"`},
		{"match: {operations: [UPDATE]}\n", "", "match.operations"},
		{"match: {kinds: [Service]}\n", "spec: {hostname: a}", "takes a metadata body only"},
		{"override: [spec.dnsPolcy]\n", "", `did you mean "dnsPolicy"`},
		{"params: {p: {type: int, default: 5, max: 4}}\n", "", "params.p.default: must be at most 4"},
		{"params: {p: {pattern: '('}}\n", "", "params.p.pattern"},
		{"required: true\nmatch: {selector: {matchLabels: {a: b}}}\n", "", "match.selector"},
		{"required: true\napply: onRequest\n", "", "apply"},
		{"required: true\nonError: skip\n", "", "onError"},
		{"required: true\noverride: [spec.hostname]\n", "", "override"},
		{"", "spec:\n  containers:\n  - name: a\n    Image: a", `t.yaml:5: spec.containers[0].Image: unknown field; did you mean "image"?`},
		{"", "spec: {containers: [{name: a}]}", "image is required"},
		{"", "spec: {containers: [{name: A, image: a}]}", "not a valid name"},
		{"", "spec: {containers: [{name: a, image: a}], initContainers: [{name: a, image: a}]}", "duplicate name"},
		{"", "spec: {ephemeralContainers: [{name: a}]}", "admission cannot set"},
		{"", "appContainers: [{imag: a}]", `did you mean "image"`},
		{"", "appContainers: [{name: a}]", "use names"},
		{"", "appContainers: [{restartPolicy: Always}]", "restartPolicy: an edit cannot"},
		{"", "appContainers: [{imageRewrite: [{from: docker.io}]}]", "to is required"},
		{"", "appContainers: [{imageRewrite: [{from: 'example.com/web:1', to: example.org}]}]", "with no tag"},
		{"required: true\n", "appContainers: [{unless: {envFrom: true}}]", "unless: a required template"},
		{"optIn: [example.com/agent]\n", "", "apply: onRequest"},
		{"apply: onRequest\noptIn: ['a b=c']\n", "", "not a valid key"},
		{"combine: [spec.tolerations]\n", "", "must be spec.affinity"},
		{"combine: [spec.affinity]\noverride: [spec.affinity]\n", "", "under override too"},
		{"combine: [spec.affinity]\n", "spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: " +
			"[{matchExpressions: [{key: a, operator: Exists}]}, {matchExpressions: [{key: b, operator: Exists}]}]}}}}", "only one term"},
		{"tolerate: {env: ['[']}\n", "", "not a valid glob"},
		{"rollout: {steps: [5, 50]}\n", "", "rollout.steps"},
		{"rollout: {steps: [0, 100]}\n", "", "rollout.steps"},
		{"rollout: {steps: [50, 50, 100]}\n", "", "rollout.steps"},
		{"rollout: {soak: 10}\n", "", "rollout.soak: must be a duration"},
		{"rollout: {timeout: 0s}\n", "", "rollout.timeout"},
		{"rollout: {maxFailures: -1}\n", "", "rollout.maxFailures"},
		{"", "appContainers: [{env: [{name: A, mode: apend}]}]", "must be keep, replace"},
		{"", "spec:\n  hostname: a\n bad: [", "t.yaml:4"},
		{"", "spec: {}\n{{ if }}", "t.yaml:3"},
		{"", "{{ uper \"a\" }}", `did you mean "upper"`},
		{"", "#" + strings.Repeat("x", MaxFileSize), "limit of 256 KiB"},
		{"", "{{ now }}", "reads the clock"},
		{"", "{{ include \"lables\" . }}", `did you mean "labels"`},
		{"", "{{ if (include \"lables\" . | fromYaml).a }}{{ end }}", `no helper is named "lables"`},
		{"", "spec: {hostname: {{ .Values.nothing }} }", ".Values.nothing has no value"},
		{"", "{{ if .Pod.metadata.labels.rare }}\nspec: {hostnam: a}\n{{ end }}", `t.yaml:3: spec.hostnam`},
		{"params: {p: {type: bool, default: false}}\n", "{{ if .Params.p }}spec: {hostnam: a}{{ end }}", "spec.hostnam"},
	} {
		if _, err := Load(withBody(c.header, c.body)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s%s\ngives %v, want %q", c.header, c.body, err, c.want)
		}
	}
}

func TestDataThatASampleLacksIsNoFault(t *testing.T) {
	for _, body := range []string{
		"spec: {containers: [{name: {{ .Pod.metadata.labels.name }}, image: {{ .Namespace.annotations.image }} }]}",
		"spec: {securityContext: {runAsUser: {{ .Pod.metadata.annotations.user }} }}",
		"spec: {hostname: {{ (index .Pod.spec.containers 5).name }} }",
		"spec: {affinity: {{ toJson .Pod.spec.affinity }} }",
		"spec:\n  tolerations:\n  {{- toYaml .Pod.spec.tolerations | nindent 2 }}\n  - {key: a}",
		"spec:\n  containers:\n  - name: a\n    image: a\n    resources:\n      {{- .Pod.metadata.annotations.resources | fromYaml | toYaml | nindent 6 }}",
		`{{ fail "every pod is refused" }}`,
	} {
		mustLoad(t, "", body)
	}
}

func TestAllFaultsComeAtOnce(t *testing.T) {
	_, err := Load(append(withBody("apply: never\n", "spec:\n  hostnam: a\n  dnsPolicy: none"), file("U.yaml", "template: ''")))
	var places []string
	for line := range strings.Lines(err.Error()) {
		place, _, _ := strings.Cut(line, ": ")
		places = append(places, place)
	}
	if diff := cmp.Diff([]string{"U.yaml", "t.yaml:1", "t.yaml:4", "t.yaml:5"}, places); diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestReloadKeepsTheLastGoodVersion(t *testing.T) {
	named := func(name, hostname string) File { return file(name, "template: 'spec: {hostname: "+hostname+"}'") }
	first, _ := Load([]File{named("a.yaml", "a1"), named("b.yaml", "b1"), named("c.yaml", "c1")})
	for name, c := range map[string]struct {
		files []File
		want  string
	}{
		"one is broken":      {[]File{named("a.yaml", "A2"), named("b.yaml", "b2"), named("d.yaml", "D1")}, "a1 b2"},
		"a name is repeated": {[]File{named("a.yaml", "a2"), named("a.yml", "a3"), named("b.yaml", "b2")}, "a1 b2"},
		"a helper is broken": {[]File{named("a.yaml", "a2"), named("b.yaml", "b2"), file(HelpersFile, "{{")}, "a1 b1"},
	} {
		next, err := first.Reload(c.files)
		var got []string
		for _, template := range next.All() {
			rendered, _ := template.Render(t.Context(), podWith(""))
			got = append(got, rendered.Body.Get("spec", "hostname").Str())
		}
		if err == nil || strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v and %v, want %s", name, got, err, c.want)
		}
	}
}

func TestParameters(t *testing.T) {
	for _, c := range []struct{ declared, given, want string }{
		{"{}", " 1.10 ", `" 1.10 "`},
		{"{pattern: 'a|b'}", "ab", "must match"},
		{"{enum: [a, b]}", "c", "must be a or b"},
		{"{required: true}", "", "a value is required"},
		{"{type: int, min: 1}", " 010", "10"},
		{"{type: int, min: 1}", "0", "at least 1"},
		{"{type: int}", "1.5", "whole number"},
		{"{type: bool}", "Disabled", "false"},
		{"{type: bool}", "maybe", "true or false"},
		{"{type: quantity, max: 1Gi}", "1024Mi", `"1024Mi"`},
		{"{type: quantity, max: 1Gi}", "1.1G", "at most 1Gi"},
		{"{type: quantity}", "1e999999999", "must be a quantity"},
		{"{type: duration, min: 1m}", "59s", "at least 1m"},
		{"{type: list}", "a, b,,", `["a","b"]`},
		{"{type: list, enum: [a]}", "a,b", "each item"},
	} {
		in := podWith("")
		in.Settings = []Setting{{Name: "p", Value: c.given, From: FromPod}}
		got, err := mustLoad(t, "params: {p: "+c.declared+"}\n", "metadata: {annotations: {a: '={{ toJson .Params.p }}'}}").Render(t.Context(), in)
		if value := got.Body.Get("metadata", "annotations", "a").Str(); value != "="+c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s with %q gives %q, %v; want %s", c.declared, c.given, value, err, c.want)
		}
	}
}

// Running pods hold this hash. If it changes, an upgrade makes them all look outdated.
func TestFormat1StillLoadsWithItsHash(t *testing.T) {
	const want = "3566459a2d6da507"
	hash := func(old, replacement string, settings ...Setting) string {
		t.Helper()
		paths, _ := filepath.Glob("testdata/format-1/*")
		var files []File
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, file(filepath.Base(path), strings.ReplaceAll(string(text), old, replacement)))
		}
		set, err := Load(files)
		if err != nil {
			t.Fatal(err)
		}
		in := podWith("")
		in.Settings = settings
		rendered, err := set.Get("logs").Render(t.Context(), in)
		if err != nil {
			t.Fatal(err)
		}
		return rendered.Hash
	}
	for what, got := range map[string]string{
		"nothing":          hash("", ""),
		"line breaks":      hash("\n", "\r\n"),
		"descriptions":     hash("description: ", "description: New "),
		"another template": hash("other-host", "new-host"),
		"a stated default": hash("", "", Setting{Name: "level", Value: "info"}),
	} {
		if got != want {
			t.Errorf("with a change of %s the hash is %s, want %s", what, got, want)
		}
	}
	for what, got := range map[string]string{
		"the text":       hash("--level", "--log-level"),
		"a helper":       hash("/shipper:", "/sender:"),
		"a shared value": hash("registry: example.com", "registry: example.org"),
		"a parameter":    hash("", "", Setting{Name: "level", Value: "debug"}),
	} {
		if got == want {
			t.Errorf("a change of %s leaves the hash", what)
		}
	}
}

func TestAFileIsReadWhateverTheCaseOfItsExtension(t *testing.T) {
	const text = "template: 'spec: {hostname: {{ .Values.name }} }'"
	set, err := Load([]File{file("a.YAML", text), file("b.Yml", text), file("_values.YAML", "name: x"), file("c.txt", text)})
	if err != nil || len(set.All()) != 2 || set.Get("a") == nil || set.Get("b") == nil {
		t.Errorf("got %d templates, %v", len(set.All()), err)
	}
}

func TestAFurtherDocumentIsLaidOverTheValues(t *testing.T) {
	const text = "template: |\n  metadata: {annotations: {a: '{{ toJson .Values.v }}'}}\n"
	render := func(text string) Rendered {
		t.Helper()
		set, err := Load([]File{file("t.yaml", text)})
		if err != nil {
			t.Fatal(err)
		}
		rendered, err := set.Get("t").Render(t.Context(), Input{})
		if err != nil {
			t.Fatal(err)
		}
		return rendered
	}
	layered := render("values: {v: {a: 1.10, b: 1, c: 1}}\n" + text + "---\nvalues: {v: {b: 2, c: null}}\n")
	if got := layered.Body.Get("metadata", "annotations", "a").Str(); got != `{"a":1.10,"b":2}` {
		t.Errorf("the values are %s", got)
	}
	if written := render("values: {v: {a: 1.10, b: 2}}\n" + text); written.Hash != layered.Hash {
		t.Error("the same values have another hash")
	}
	if _, err := Load([]File{file("t.yaml", text+"---\nrequired: true\n")}); err == nil || !strings.Contains(err.Error(), "t.yaml:4: a second YAML document") {
		t.Errorf("another key gives %v", err)
	}
}

func TestOnlyAnAnnotationWithNoConstraintIsThePodsText(t *testing.T) {
	template := mustLoad(t, "params: {free: {}, unset: {default: $(A)}, choice: {enum: [$(A)]}, checked: {pattern: '.*'}}\n",
		"appContainers: [{args: [{{ .Params.free }}, {{ .Params.unset }}, {{ .Params.choice }}, {{ .Params.checked }}]}]")
	in := Input{Settings: []Setting{{Name: "free", Value: "$(A)"}, {Name: "choice", Value: "$(A)"}, {Name: "checked", Value: "$(A)"}}}
	rendered, err := template.Render(t.Context(), in)
	if got := string(rendered.Body.JSON()); got != `{"appContainers":[{"args":["$$(A)","$(A)","$(A)","$(A)"]}]}` {
		t.Errorf("got %s, %v", got, err)
	}
}
