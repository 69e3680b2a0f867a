package inject_test

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/injector/injector/pkg/inject"
)

const (
	stripStatus = "{op: remove, path: /metadata/annotations/sidecar.injector~1status}"
	appendA     = "appContainers: [{env: [{name: A, value: ours, mode: append}]}]"
	replaceA    = "appContainers: [{env: [{name: A, value: ours, mode: replace}]}]"
	ownA        = "env: [{name: A, value: own}]"
)

func setA(value string) string {
	return "{op: replace, path: /spec/containers/0/env/0/value, value: " + value + "}"
}

func TestSecondCall(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"a new container gets its edits": {
			templates: set{"a": sidecar + "\n" + giveA}, between: "[{op: add, path: /spec/containers/-, value: {name: late, image: l}}]",
			want: paths{"spec containers * env 0 value": "[a, null, a]"},
		},
		"a removed container comes back in its place": {
			templates: set{"a": "spec: {initContainers: [{name: a, image: i}, {name: b, image: i}]}"}, pod: "spec: {initContainers: [{name: own, image: i}]}",
			between: "[{op: remove, path: /spec/initContainers/1}]", want: paths{inits: "[a, b, own]"},
		},
		"an edited volume stays": {
			templates: set{"a": "spec: {volumes: [{name: v, configMap: {name: c}}]}"},
			between:   "[{op: replace, path: /spec/volumes/0/configMap/name, value: other}]", unchanged: true,
		},
		"an edit to a replaced value stays":      {templates: set{"a": sidecar + "\n" + replaceA}, app: ownA, between: "[" + setA("theirs") + "]", unchanged: true},
		"an edit to a lone replaced value stays": {templates: set{"a": replaceA}, app: ownA, between: "[" + setA("theirs") + "]", unchanged: true},
		"a template reads what it replaces": {
			templates: set{"a": `appContainers: [{env: [{name: A, mode: replace, value: "proxy/{{ (first (first .Pod.spec.containers).env).value }}"}]}]`},
			app:       ownA, want: paths{appEnv + " * value": "[proxy/own]"}, replaces: true,
		},
		"a sidecar gets its restartPolicy back": {
			templates: set{"a": "spec: {initContainers: [{name: side, image: s, restartPolicy: Always}]}"},
			between:   "[{op: remove, path: /spec/initContainers/0/restartPolicy}]", want: paths{"spec initContainers 0 restartPolicy": "Always"},
		},
		"our text has moved": {templates: set{"a": appendA}, app: ownA, between: "[" + setA("'first,own ours,last'") + "]", unchanged: true},
		"our text is gone":   {templates: set{"a": appendA}, app: ownA, between: "[" + setA("theirs") + "]", want: paths{appEnv + " * value": "[theirs ours]"}},
		"an older template's text stays": {
			templates: set{"a": appendA}, app: ownA, between: "[]", later: set{"a": "appContainers: [{env: [{name: A, value: newer, mode: append}]}]"}, unchanged: true,
		},
		"a template that is gone keeps its record": {
			templates: set{"a": sidecar}, between: "[]", later: set{"b": giveA}, want: paths{"spec containers * env 0 value": "[a, null]"},
		},
		"a selector does not see our label": {
			templates: set{"a": "metadata: {labels: {x: a}}", "b": "match: {selector: {matchLabels: {x: a}}}\n---\n" + sidecar}, between: "[]", unchanged: true,
		},
		"a template does not see our text": {
			templates: set{"a": appendA, "b": "spec: {containers: [{name: {{ (first (first .Pod.spec.containers).env).value | nospace }}, image: i}]}"},
			app:       ownA, between: "[]", unchanged: true,
		},
		"a stripped status": {templates: set{"a": sidecar + "\n" + appendA}, app: ownA, between: "[" + stripStatus + "]", unchanged: true, warning: `named "side"`},
		"a status copied to a clean pod": {
			templates: set{"a": sidecar + "\n" + replaceA}, app: ownA,
			between: "[{op: replace, path: /spec/containers, value: [{name: app, image: a, env: [{name: A, value: own}]}]}]",
			want:    paths{names: "[app, side]", appEnv + " * value": "[ours]"},
		},
		"a copied status of a replacement alone": {templates: set{"a": replaceA}, app: ownA, between: "[" + setA("own") + "]", want: paths{appEnv + " * value": "[ours]"}},
		"an unreadable status":                   {templates: set{"a": sidecar}, pod: "metadata: {annotations: {" + statusKey + ": '{\"v\":2}'}}", want: paths{names: "[app, side]"}},
	})
}

func TestTheRecordedHashStaysUntilNothingOfItIsLeft(t *testing.T) {
	older, newer := set{"a": sidecar + "\n" + giveA}.injector(t), set{"a": sidecar + "\n" + appendA}.injector(t)
	first, _ := admit(t, older, request(t, pod(t, "", "")))
	fresh, _ := admit(t, newer, request(t, pod(t, "", "")))
	for patch, like := range map[string][]byte{
		"[{op: add, path: /spec/containers/-, value: {name: late, image: l}}]":    first,
		"[{op: replace, path: /spec/containers, value: [{name: app, image: a}]}]": fresh,
	} {
		got, _ := admit(t, newer, request(t, patched(t, first, toJSON(t, patch))))
		if diff := cmp.Diff(newer.Status(parse(t, like)), newer.Status(parse(t, got))); diff != "" {
			t.Errorf("%s:\n%s", patch, diff)
		}
	}
	if cmp.Equal(newer.Status(parse(t, first)), newer.Status(parse(t, fresh))) {
		t.Error("the two templates have one hash")
	}
}

// The fixture is a stored format: it must never be rewritten.
func TestStatusFormat1StillOpens(t *testing.T) {
	read := func(name string) []byte {
		text, err := os.ReadFile("testdata/status-v1/" + name)
		must(t, err)
		return toJSON(t, string(text))
	}
	injected := parse(t, read("injected.yaml"))
	want := []inject.Recorded{{Name: "logs", Hash: "0123456789abcdef"}}
	if diff := cmp.Diff(want, inject.Injector{}.Status(injected)); diff != "" {
		t.Error(diff)
	}
	undone := inject.Injector{}.Undo(injected)
	if diff := cmp.Diff([]string{"containers[app].env[REPLACED]"}, undone.Unrestored); diff != "" {
		t.Error(diff)
	}
	sameJSON(t, "undone", read("undone.yaml"), injected.JSON())
}
