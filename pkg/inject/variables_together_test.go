package inject_test

import (
	"strings"
	"testing"
)

func TestAnEmptyDefaultIsNoItemOfASearchPath(t *testing.T) {
	scenario{
		templates: set{"a": withEnv("{name: V, value: ''}"), "b": withEnv("{name: V, value: /tools, mode: append, separator: ':'}")},
		app:       fromSettings,
		want:      map[string]string{"spec containers 0 env * value": "[/tools, null, '$(V_ORIGINAL):/tools']"},
	}.run(t)
}

func TestADefaultWithASourceIsStillExtendedAfterRepeatsAreDropped(t *testing.T) {
	injector := set{"a": withEnv("{name: V, valueFrom: {fieldRef: {fieldPath: metadata.name}}}"), "b": withEnv(appendAgent)}.injector(t)
	sent := pod(t, "", fromSettings)
	first, _ := admit(t, injector, request(t, sent))
	second, result := admit(t, injector, request(t, lastOfEachName(t, first)))
	if seen := programSees(appOf(t, second), nil, nil)["V"]; seen != "<field> -agent" {
		t.Errorf("it sees %q: %s", seen, second)
	}
	if len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0].Message, "keeps only the last") {
		t.Errorf("warnings: %v", result.Warnings)
	}
	sameJSON(t, "after that webhook again", second, lastOfEachName(t, second))
	if _, third := admit(t, injector, request(t, second)); third.Patch != nil {
		t.Errorf("a third call gives %s", third.Patch)
	}
	root := parse(t, second)
	injector.Undo(root)
	sameJSON(t, "undone", sent, root.JSON())
}

func TestAVariableThatContinuesAnEarlierEntry(t *testing.T) {
	const values = "spec containers 0 env * value"
	agent := set{"t": withEnv(appendAgent)}
	adds := func(value string) string {
		return "{op: add, path: /spec/containers/0/env/-, value: {name: V, value: '" + value + "'}}"
	}
	runScenarios(t, map[string]scenario{
		"another webhook continues ours": {
			templates: agent, app: "env: [{name: V, value: -own}]", between: "[" + adds("$(V) -theirs") + "]", unchanged: true,
		},
		"two do, and ours starts from envFrom": {
			templates: agent, app: fromSettings, between: "[" + adds("$(V) -a") + ", " + adds("-b $(V)") + "]", unchanged: true,
		},
		"another webhook hides ours": {
			templates: agent, app: "env: [{name: V, value: -own}]", between: "[" + adds("-a") + ", " + adds("$(V) -b") + "]",
			want: map[string]string{values: "[-own -agent, -a, $(V) -b -agent]"},
		},
		"the author's earlier entry has the text": {
			templates: agent, app: "env: [{name: V, value: -agent}, {name: V, value: $(V) -own}]", unchanged: true,
		},
		"an escaped reference continues nothing": {
			templates: agent, app: "env: [{name: V, value: -agent}, {name: V, value: $$(V)}]",
			want: map[string]string{values: "[-agent, $$(V) -agent]"},
		},
	})
}

func TestAnImagesProxyExceptionsInTheOtherSpelling(t *testing.T) {
	const values = "spec containers 0 env * value"
	both := set{"t": withEnv("{name: NO_PROXY, value: .svc, mode: union}, {name: no_proxy, value: .svc, mode: union}")}
	runScenarios(t, map[string]scenario{
		"one spelling":   {templates: both, images: imageWith("no_proxy=corp"), want: map[string]string{values: "['corp,.svc', 'corp,.svc']"}},
		"both spellings": {templates: both, images: imageWith("NO_PROXY=a", "no_proxy=b"), want: map[string]string{values: "['a,.svc', 'b,.svc']"}},
	})
}
