package inject_test

import "testing"

// These are cases that the properties found, where templates meet each other or an earlier call.

func TestARequiredTemplateEditsAnothersSidecar(t *testing.T) {
	const serving = "spec: {containers: [{name: side, image: side, command: [serve], env: [{name: A, value: own}]}]}"
	runScenarios(t, map[string]scenario{
		"with a wrapper": {
			templates: set{"a": serving, "r": required + edits("names: [side], include: [injected], wrapCommand: [/wrap]")},
			want:      paths{"spec containers 1 command": "[/wrap, serve]"},
		},
		"with text for a variable": {
			templates: set{"a": required + serving, "r": required + edits("include: [injected], env: [{name: A, value: ours, mode: append}]")},
			want:      paths{"spec containers 1 env 0 value": "own ours"},
		},
	})
}

func TestUndoTellsEqualNodeTermsApart(t *testing.T) {
	const a, b = "{key: a, operator: Exists}", "{key: b, operator: Exists}"
	affinity := func(terms string) string {
		return "spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + terms + "]}}}}"
	}
	const short, long = "{matchExpressions: [" + a + "]}", "{matchExpressions: [" + a + ", " + b + "]}"
	templates := set{"a": "combine: [spec.affinity]\n---\n" + affinity("{matchExpressions: ["+b+"]}")}
	runScenarios(t, map[string]scenario{
		"ours is the first": {templates: templates, pod: affinity(short + ", " + long)},
		"ours is the last":  {templates: templates, pod: affinity(long + ", " + short)},
	})
	t.Run("another's term moves them", func(t *testing.T) {
		const theirs = "{matchExpressions: [{key: c, operator: Exists}]}"
		const terms = "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms"
		injector := templates.injector(t)
		got, _ := admit(t, injector, request(t, pod(t, affinity(short), "")))
		root := parse(t, patched(t, got, toJSON(t, "[{op: add, path: "+terms+"/0, value: "+theirs+"}]")))
		injector.Undo(root)
		sameJSON(t, "undone", pod(t, affinity(theirs+", "+short), ""), root.JSON())
	})
}

func TestUndoAfterAVariableIsRepeated(t *testing.T) {
	const late = "{name: A, value: late}"
	injector := set{"a": appendA}.injector(t)
	got, _ := admit(t, injector, request(t, pod(t, "", ownA)))
	got, _ = admit(t, injector, request(t, patched(t, got, toJSON(t, "[{op: add, path: /spec/containers/0/env/-, value: "+late+"}]"))))
	root := parse(t, got)
	sameJSON(t, "values", toJSON(t, "[own ours, late ours]"), at(root, appEnv+" * value"))
	injector.Undo(root)
	sameJSON(t, "undone", pod(t, "", "env: [{name: A, value: own}, "+late+"]"), root.JSON())
}

func TestUnlessDoesNotSeeAMovedSource(t *testing.T) {
	scenario{
		templates: set{"a": appendA, "b": edits("unless: {env: [A_ORIGINAL]}, workingDir: /w")},
		app:       "env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}]",
		between:   "[{op: remove, path: /spec/containers/0/workingDir}]",
		want:      paths{app + "workingDir": "/w", appEnv + " * name": "[A_ORIGINAL, A]"},
	}.run(t)
}

func TestAWrapperDoesNotSplitAnother(t *testing.T) {
	scenario{
		templates: set{"a": edits("wrapCommand: [/w]"), "b": edits("wrapCommand: [/w, --]"), "c": edits("wrapCommand: [/v]")},
		app:       "command: [/w, --, run]",
		want:      paths{app + "command": "[/w, --, /v, run]"},
	}.run(t)
}
