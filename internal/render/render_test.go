package render

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/render/value"
	"github.com/injector/injector/internal/testbed/seeded"
)

func TestStructure(t *testing.T) {
	for _, c := range []struct{ body, want string }{
		{"metadata: {labels: {a: no, b: 1.10, c: 010, d: '', e: null}}", "metadata: {labels: {a: 'no', b: '1.10', c: '010', d: ''}}"},
		{"metadata: {labels: {x/{{ .Workload.name }}: {{ true }} }}", "metadata: {labels: {x/web: 'true'}}"},
		{"spec: {hostPID: {{ \"yes\" }}, securityContext: {runAsUser: {{ .Pod.spec.securityContext.runAsUser }}, fsGroup: {{ \"010\" }}, runAsGroup: 010}}",
			"spec: {hostPID: true, securityContext: {runAsUser: 9007199254740993, fsGroup: 10, runAsGroup: 8}}"},
		{"metadata:\n  annotations:\n    own: x\n    {{- toYaml .Values.map | nindent 4 }}", "metadata: {annotations: {own: x, a: 'x: y', z: '1'}}"},
		{"metadata:\n  annotations: {{ toJson .Values.map }}", "metadata: {annotations: {a: 'x: y', z: '1'}}"},
		{"metadata:\n  labels:\n    {{- include \"labels\" .Workload.name | nindent 4 }}", "metadata: {labels: {a: web, b: fixed}}"},
		{"appContainers:\n- env:\n  {{- toYaml .Values.env | nindent 2 }}\n  {{- toYaml .Values.none | nindent 2 }}\n  - {name: A}",
			"appContainers: [{env: [{name: EXTRA, value: 'no'}, {name: A}]}]"},
		{"spec:\n  volumes:\n  - name: v\n    emptyDir:\n      {{- toYaml .Values.empty | nindent 6 }}", "spec: {volumes: [{name: v, emptyDir: {}}]}"},
		{"spec:\n  containers:\n  - name: c\n    image: i\n    ports: {{ toYaml (first .Pod.spec.containers).ports | nindent 4 }}",
			"spec: {containers: [{name: c, image: i, ports: [{containerPort: 8080}]}]}"},
		{"metadata:\n  labels:\n    {{- toYaml .Pod.metadata.labels | nindent 4 }}\nspec:\n  tolerations:\n  {{- toYaml (.Pod.spec.tolerations | default list) | nindent 2 }}",
			"metadata: {labels: {app: web}}"},
		{"metadata: {labels: {}}\nspec: {containers: [], affinity: null}", "null"},
		{"# {{ .Workload.name }}", "null"},
		{"appContainers: [{tty: false, securityContext: {runAsUser: 0, allowPrivilegeEscalation: false, capabilities: {drop: []}}}]",
			"appContainers: [{tty: false, securityContext: {runAsUser: 0, allowPrivilegeEscalation: false}}]"},
		{"spec: {priorityClassName: ''}\nappContainers: [{securityContext: {}, lifecycle: {}, workingDir: '', unless: {env: []}, wrapCommand: []}]", "null"},
		{"appContainers: [{names: null, wrapCommand: [a, '']}]", "appContainers: [{names: [], wrapCommand: [a, '']}]"},
		{"metadata: {labels: {a: {{ .ServiceAccount.name }} }}", "metadata: {labels: {a: default}}"},
	} {
		got, err := compileAndRender(t.Context(), c.body, "")
		if err != nil {
			t.Errorf("%s\n%v", c.body, err)
			continue
		}
		want, _ := yaml.YAMLToJSON([]byte(c.want))
		if sorted, _ := yaml.YAMLToJSON(got.JSON()); string(sorted) != string(want) {
			t.Errorf("%s\ngives %s, want %s", c.body, sorted, want)
		}
	}
}

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		`{{ .Values.big }} {{ .Values.million }} {{ .Values.version }}`:          "9007199254740993 1000000 1.10",
		`{{ eq (index .Pod.spec.containers 0 "ports" 0 "containerPort") 8080 }}`: "true",
		`{{ add .Values.million 1 }} {{ gt .Values.million 999999 }}`:            "1000001 true",
		`{{ .Required }}`:               "false",
		`{{ .Namespace.name | quote }}`: "shop",
		`echo {{ .Namespace.name | quote }} {{ .Namespace.name | squote }}`:                                                                          `echo "shop" 'shop'`,
		`{{ toJson .Values.list }}`:                                                                                                                  `["b","a"]`,
		`{{ keys .Values.map | join "," }} {{ values .Values.map | join "," }}`:                                                                      "a,z x: y,1",
		`{{ include "name" "a" | trim }}/{{ include "name" "a" | trim | upper }}`:                                                                    "a-x/A-X",
		`{{ (fromYaml "a: [x]").a | first }}{{ (fromJson "{\"a\": 1}").a }}`:                                                                         "x1",
		`{{ .Pod.metadata.namespace }} {{ .Object.metadata.labels.app }}`:                                                                            "shop web",
		`{{ .Pod.a.b.c | default "d" }} {{ coalesce .Params.x .Values.x "c" }}`:                                                                      "d c",
		`{{ if or .Values.x (eq .Values.x "a") (not (empty .Values.x)) }}a{{ end }}b`:                                                                "b",
		`{{ range .Pod.spec.volumes }}a{{ end }}{{ with index .Values.x "y" }}{{ end }}b`:                                                            "b",
		`{{ "a" | list "b" | concat (list "c") | join "-" | replace "-" "+" | printf "%s%s" "=" }}`:                                                  "=c+b+a",
		`{{ quantity "512Mi" }} {{ quantity "500m" }} {{ quantity 2 }} {{ div (quantity "1Gi") 4 }}`:                                                 "536870912 0.5 2 268435456",
		`{{ (merge .Values.map (dict "z" 2 "n" 3)).z }} {{ (mergeOverwrite .Values.map (dict "z" 2)).z }} {{ .Values.map.z }} {{ len .Values.map }}`: "1 2 1 2",
		`{{ printf "%s-%d" .Workload.name .Values.million }}`:                                                                                        "web-1000000",
	} {
		got, err := compileAndRender(t.Context(), "metadata:\n  annotations:\n    a: "+text, "")
		if printed := got.Get("metadata", "annotations", "a").Str(); err != nil || printed != want {
			t.Errorf("%s gives %q, %v; want %q", text, printed, err, want)
		}
	}
}

func TestFaultsAtRenderTime(t *testing.T) {
	const note = ".Pod.metadata.annotations.note"
	for _, c := range []struct {
		body, note, want string
		fault            value.Fault
	}{
		{"spec: {}\nmetadata: {labels: {a: {{ .Pod.metadata.labels.team }} }}", "", `t.yaml:3: .Pod.metadata.labels.team has no value`, value.FaultMissing},
		{"metadata: {labels: {a: {{ upper .Pod.metadata.labels.team }} }}", "", ".Pod.metadata.labels.team has no value", value.FaultMissing},
		{"metadata: {labels: {a: {{ required \"set a team\" .Pod.metadata.labels.team }} }}", "", "set a team", value.FaultRefusal},
		{"{{ if " + note + " }}{{ fail \"no notes\" }}{{ end }}", "x", "no notes", value.FaultRefusal},
		{"metadata:\n  labels:\n    a: {{ " + note + " }}", "a secret", `t.yaml:4: metadata.labels.a: not a valid label value`, value.FaultInvalid},
		{"spec: {securityContext: {runAsUser: {{ " + note + " }} }}", "a secret", "must be a whole number", value.FaultInvalid},
		{"metadata: {labels: { {{ " + note + " }}: a, b: b}}", "b", "duplicate key", value.FaultInvalid},
		{"spec: {hostname: {{ div 1 (len (" + note + " | default \"\")) }} }", "", "div", value.FaultFunction},
	} {
		_, err := bodyOf(t.Context(), mustCompile(t, c.body), podWith(c.note))
		fault, _ := errors.AsType[*value.Error](err)
		if fault == nil || fault.Fault != c.fault || !strings.Contains(err.Error(), c.want) || strings.Contains(fault.Cause+fault.Field, "secret") {
			t.Errorf("%s\ngives %#v, want %q", c.body, err, c.want)
		}
	}
}

func TestLimits(t *testing.T) {
	annotation := func(text string) string { return "metadata:\n  annotations:\n    a: " + text }
	for body, want := range map[string]string{
		annotation(`{{ range 3 }}{{ repeat 400000 "x" }}{{ end }}`):                     "rendered text is larger than the limit of 1 MiB",
		"{{ range 50000 }}# a comment of thirty bytes...\n{{ end }}":                    "rendered text is larger than the limit of 1 MiB",
		`{{ $x := repeat 1048577 "x" }}`:                                                "result is larger than the limit of 1 MiB",
		`{{ $x := repeat 9999999999 "xx" }}`:                                            "limit of 1 MiB",
		`{{ $x := until 2000000000 }}`:                                                  "limit of 1 MiB",
		`{{ $x := printf "%999999d%999999d" 1 1 }}`:                                     "limit of 1 MiB",
		`{{ $x := "x" }}{{ range 64 }}{{ $x = cat $x $x }}{{ end }}`:                    "limit of 1 MiB",
		`{{ $x := list 1 }}{{ range 64 }}{{ $x = list $x $x }}{{ end }}{{ toJson $x }}`: "limit",
		`{{ range 1000 }}{{ range 1000 }}{{ end }}{{ end }}`:                            "limit of 100,000 loop and call steps",
		`{{ range 1000 }}{{ $x := repeat 1000000 "x" }}{{ end }}`:                       "limit of 128 MiB",
		`{{ include "loop" . }}`:                                                        "limit of 100",
		`{{ define "r" }}{{ template "r" . }}{{ end }}{{ template "r" . }}`:             "limit of 100",
		"spec: " + strings.Repeat("[", 101) + strings.Repeat("]", 101):                  "limit of 100",
		`appContainers: [{env: [{name: A, value: {{ repeat 131073 "x" }} }]}]`:          "limit of 128 KiB",
		"metadata: {labels: &a {x: y}, annotations: *a}":                                "alias",
	} {
		if _, err := compileAndRender(t.Context(), body, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100s\ngives %v, want %q", body, err, want)
		}
	}
}

func TestRenderingStopsAtTheDeadline(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := compileAndRender(ended, "{{ range 50000 }}{{ end }}", "")
	if fault, _ := errors.AsType[*value.Error](err); fault == nil || fault.Fault != value.FaultDeadline {
		t.Errorf("got %v", err)
	}
}

// everywhere prints one annotation in each kind of place that YAML has.
const everywhere = `{{- $n := .Pod.metadata.annotations.note | default "" -}}
spec:
  containers:
  - name: c
    image: i
    command: [{{ $n }}, a{{ $n }}, "<{{ $n }}>", '{{ $n }}', {{ $n | quote }}, {{ $n | toYaml }}]
    args:
    - {{ $n }} # {{ $n }}
    - |-
      {{ $n }}
    - >-
      a
      {{ $n }}
    - {{ include "echo" $n }}
    {{- toYaml (list $n) | nindent 4 }}
{{- define "echo" }}{{ . }}{{ end }}`

func printedEverywhere(ctx context.Context, template *Engine, n string) error {
	got, err := bodyOf(ctx, template, podWith(n))
	if err != nil {
		return err
	}
	type container struct {
		Name, Image   string
		Command, Args []string
	}
	var body struct {
		Spec struct{ Containers []container }
	}
	decoder := json.NewDecoder(strings.NewReader(string(got.JSON())))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil {
		return err
	}
	n = strings.ReplaceAll(n, "$", "$$") // for the kubelet
	want := []container{{"c", "i", []string{n, "a" + n, "<" + n + ">", n, n, n}, []string{n, n, "a " + n, n, n}}}
	if diff := cmp.Diff(want, body.Spec.Containers); diff != "" {
		return errors.New(diff)
	}
	return nil
}

func TestNoTextChangesTheStructure(t *testing.T) {
	template := mustCompile(t, everywhere)
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"\n", "\r\n", "  ", "- ", ": ", " #", `"`, "'", `\`, "{", "}", "[", "]", ",", "&a", "*a", "!!int ", "---", "null", "~", "{{ . }}",
		"\x00", "$", "\u4DC0", "\u4DC2", "\u2028", "\ufeff", string(value.AppendToken(nil, 0)), "\n    securityContext: {privileged: true}",
	}))
	seeded.Check(t, func(t *rapid.T) {
		if err := printedEverywhere(t.Context(), template, strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")); err != nil {
			t.Fatal(err)
		}
	})
}

func TestParallelRendersDoNotMeet(t *testing.T) {
	template := mustCompile(t, everywhere)
	var all sync.WaitGroup
	for worker := range 8 {
		all.Go(func() {
			for i := range 100 {
				if err := printedEverywhere(t.Context(), template, fmt.Sprint(worker, "/", i)); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	all.Wait()
}

func FuzzPrintedText(f *testing.F) {
	template := mustCompile(f, everywhere)
	f.Add("a\"b' #c: {d}\n  - e")
	f.Fuzz(func(t *testing.T, note string) {
		if err := printedEverywhere(t.Context(), template, strings.ToValidUTF8(note, "?")); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzTemplate(f *testing.F) {
	f.Add(everywhere)
	f.Add("metadata:\n  labels:\n    {{- include \"labels\" .Workload.name | nindent 4 }}\n  annotations: {{ toJson .Values.map }}")
	f.Add("appContainers:\n{{- range $i, $c := .Pod.spec.containers }}\n- names: [{{ $c.name | trunc 2 }}]\n  env: {{ toYaml $.Values.env | nindent 2 }}\n{{- end }}")
	f.Fuzz(func(t *testing.T, body string) {
		got, err := compileAndRender(t.Context(), body, "note")
		if fault, _ := errors.AsType[*value.Error](err); fault != nil && (fault.Fault == value.FaultInternal || fault.File == "") {
			t.Fatalf("%#v", fault)
		}
		if text := got.JSON(); !json.Valid(text) || !utf8.Valid(text) {
			t.Fatalf("rendered %q", text)
		}
	})
}
