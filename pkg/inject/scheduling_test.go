package inject_test

import (
	"strings"
	"testing"
)

func TestCombinedAffinity(t *testing.T) {
	const terms = "spec affinity nodeAffinity requiredDuringSchedulingIgnoredDuringExecution nodeSelectorTerms"
	term := func(key string) string { return "{matchExpressions: [{key: " + key + ", operator: Exists}]}" }
	nodes := func(terms string) string {
		return "spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + terms + "]}}}}"
	}
	apart := func(terms string) string {
		return "spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [" + terms + "]}}}"
	}
	const combine = "combine: [spec.affinity]\n---\n"
	runScenarios(t, map[string]scenario{
		"without combine it is dropped": {templates: set{"a": nodes(term("a"))}, pod: nodes(term("own")), unchanged: true, warning: "list spec.affinity under combine"},
		"another kind holds beside it":  {templates: set{"a": nodes(term("a"))}, pod: apart("{topologyKey: b}"), want: paths{terms: "[" + term("a") + "]"}},
		"a required one too":            {templates: set{"r": required + nodes(term("a"))}, pod: apart("{topologyKey: b}"), want: paths{terms: "[" + term("a") + "]"}},
		"override replaces one kind": {
			templates: set{"a": overriding("spec.affinity", nodes(term("a")))}, pod: strings.Replace(nodes(term("own")), "{nodeAffinity", "{podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: b}]}, nodeAffinity", 1),
			want: paths{terms: "[" + term("a") + "]", "spec affinity podAffinity requiredDuringSchedulingIgnoredDuringExecution * topologyKey": "[b]"}, replaces: true,
		},
		"an empty one is absent": {templates: set{"a": nodes(term("a"))}, pod: "spec: {affinity: {nodeAffinity: {}}}", want: paths{terms: "[" + term("a") + "]"}},
		"the pod has none":       {templates: set{"a": combine + nodes(term("a"))}, want: paths{terms: "[" + term("a") + "]"}},
		"it joins each term that is not empty": {
			templates: set{"a": combine + nodes(term("a")), "b": combine + nodes(term("b"))}, pod: nodes(term("x") + ", {}, " + term("a")),
			want: paths{terms + " * matchExpressions * key": "[[x, a, b], null, [a, b]]"},
		},
		"other lists are joined": {
			templates: set{"a": combine + apart("{topologyKey: a}, {topologyKey: b}")}, pod: apart("{topologyKey: b}"),
			want: paths{"spec affinity podAntiAffinity requiredDuringSchedulingIgnoredDuringExecution * topologyKey": "[b, a]"},
		},
		"a required one": {templates: set{"r": "required: true\n" + combine + nodes(term("a"))}, pod: nodes(term("x")), want: paths{terms + " 0 matchExpressions * key": "[x, a]"}},
	})
}

func TestTolerationsAndSpread(t *testing.T) {
	toleration := func(seconds string) string {
		return "{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: " + seconds + "}"
	}
	tolerating := func(items string) string { return "spec: {tolerations: [" + items + "]}" }
	spread := func(when string) string {
		return "spec: {topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: " + when + "}]}"
	}
	const seconds = "spec tolerations * tolerationSeconds"
	ours := set{"a": tolerating(toleration("30"))}
	runScenarios(t, map[string]scenario{
		"before the default":     {templates: ours, pod: tolerating(toleration("300")), want: paths{seconds: "[30, 300]"}},
		"after the author's own": {templates: ours, pod: tolerating(toleration("60")), want: paths{seconds: "[60, 30]"}},
		"the same constraint":    {templates: set{"a": spread("DoNotSchedule")}, pod: spread("DoNotSchedule"), unchanged: true},
		"another constraint on the key": {
			templates: set{"a": spread("ScheduleAnyway")}, pod: spread("DoNotSchedule"),
			want: paths{"spec topologySpreadConstraints * whenUnsatisfiable": "[DoNotSchedule, ScheduleAnyway]"},
		},
	})
}

func TestPriorityClass(t *testing.T) {
	const class = "spec: {priorityClassName: batch}"
	const filled = "priority: 0, preemptionPolicy: PreemptLowerPriority"
	injector := set{"a": class}.injector(t)
	got, _ := admit(t, injector, request(t, pod(t, "spec: {"+filled+"}", "")))
	sameJSON(t, "injected", pod(t, class, ""), withoutStatus(t, got))

	stored := parse(t, patched(t, got, toJSON(t, "[{op: add, path: /spec/priority, value: 10}]")))
	injector.Undo(stored)
	sameJSON(t, "undone", pod(t, "", ""), stored.JSON())

	runScenarios(t, map[string]scenario{
		"another class stays": {templates: set{"a": class}, pod: "spec: {priorityClassName: own, " + filled + "}", unchanged: true, warning: "list it under override"},
		"it is overridden": {
			templates: set{"a": overriding("spec.priorityClassName", class)}, pod: "spec: {priorityClassName: own, " + filled + "}",
			want: paths{"spec priorityClassName": "batch", "spec priority": "null"}, replaces: true,
		},
	})
}

func withoutStatus(t failer, object []byte) []byte {
	t.Helper()
	root := parse(t, stripped(t, object))
	if root.Get("metadata", "annotations").Len() == 0 {
		root.Get("metadata").Delete("annotations")
	}
	return root.JSON()
}
