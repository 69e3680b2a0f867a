package inject_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/injector/injector/pkg/inject"
)

func manyContainers(count int) string {
	return "spec: {containers: [" + repeated(count, func(i int) string { return fmt.Sprintf("{name: container-%d, image: i}", i) }) + "]}"
}

func TestLimits(t *testing.T) {
	large := "params: {p: {}}\n---\n" + edits("env: [{name: A, value: {{ .Params.p }} }]")
	largePod := annotated("a.p", strings.Repeat("x", 120<<10)) + ", " + manyContainers(800)
	globs := "params: {p: {type: list}}\n---\n" + edits("names: {{ toJson .Params.p }}, workingDir: /w")
	runScenarios(t, map[string]scenario{
		"a patch over 4 MiB": {templates: set{"a": large}, pod: largePod, denial: "limit of 4 MiB"},
		"it follows onError": {
			templates: set{"a": "onError: skip\n" + large, "b": "metadata: {labels: {a: b}}"}, pod: largePod, want: paths{"metadata labels": "{a: b}"}, warning: "limit of 4 MiB",
		},
		"containers by globs": {
			templates: set{"a": globs}, denial: "32 million steps",
			pod: annotated("a.p", repeated(5000, func(i int) string { return fmt.Sprintf("*x*%d", i) })) + ", " + manyContainers(1000),
		},
	})
}

func TestAGrowingPatchAsksForRoom(t *testing.T) {
	injector := set{"a": "onError: skip\n---\n" + edits("env: [{name: A, value: "+strings.Repeat("x", 1000)+"}]")}.injector(t)
	run := func(containers, room int) (reserved int, result inject.Result) {
		req := request(t, pod(t, manyContainers(containers), ""))
		req.Reserve = func(bytes int) bool {
			reserved += bytes
			return reserved <= room
		}
		_, result = admit(t, injector, req)
		return reserved, result
	}
	if reserved, _ := run(2, 0); reserved != 0 {
		t.Errorf("an ordinary pod asks for %d bytes", reserved)
	}
	if reserved, result := run(1000, 4<<20); reserved < len(result.Patch)*9/10 || result.Denial != nil {
		t.Errorf("a patch of %d bytes asks for %d, and gives %v", len(result.Patch), reserved, result.Denial)
	}
	if _, result := run(1000, 100<<10); result.Denial == nil || result.Denial.Reason != inject.ReasonOverloaded {
		t.Errorf("with no room, the denial is %v", result.Denial)
	}
}

func TestAStatusThatClaimsMoreThanThePodHasIsNotBelieved(t *testing.T) {
	quoted := func(prefix string) string {
		return repeated(500, func(i int) string { return fmt.Sprintf(`"%s%d"`, prefix, i) })
	}
	status := `{"v":1,"templates":[{"name":"a","added":{"apps":[{"in":[` + quoted("c") + `],"env":[` + quoted("V") + `]}]}}]}`
	injector, sent := set{"a": giveA}.injector(t), pod(t, annotated("status", status), "")
	if undone := injector.Undo(parse(t, sent)); !undone.Unreadable {
		t.Errorf("undo gives %+v", undone)
	}
	got, _ := admit(t, injector, request(t, sent))
	sameJSON(t, "variables", toJSON(t, "[a]"), at(parse(t, got), appEnv+" * value"))
}

func TestZeroValues(t *testing.T) {
	var injector inject.Injector
	if result := injector.Inject(t.Context(), inject.Request{Kind: "Pod", Operation: "CREATE"}); result.Denial == nil || result.Denial.Reason != inject.ReasonMalformed {
		t.Errorf("no object gives %+v", result)
	}
	if _, result := admit(t, injector, request(t, pod(t, "", ""))); result.Denial != nil || len(result.Patch) > 0 {
		t.Errorf("no templates give %+v", result)
	}
	var none inject.Requirements
	if len(none.Unmet(t.Context()))+len(none.UnmetAsApps(t.Context(), []string{"app"}))+len(none.Containers()) > 0 {
		t.Error("no requirements ask for something")
	}
	if undone := injector.Undo(nil); undone.Changed || len(injector.Status(nil)) > 0 {
		t.Errorf("no object gives %+v", undone)
	}
}
