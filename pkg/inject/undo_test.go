package inject_test

import (
	"fmt"
	"strings"
	"testing"
)

// Each case injects a pod, has someone else edit it, and undoes the injection. Their edit alone must be left.
func TestUndoLeavesWhatOthersAdded(t *testing.T) {
	spread := func(when string) string { return "{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: " + when + "}" }
	for name, c := range map[string]struct{ body, list, theirs, pod, app string }{
		"a host alias with our IP": {
			body: "spec: {hostAliases: [{ip: 192.0.2.1, hostnames: [ours]}]}", list: "/spec/hostAliases", theirs: "{ip: 192.0.2.1, hostnames: [theirs]}",
			pod: "spec: {hostAliases: [THEIRS]}",
		},
		"a constraint on our topology": {
			body: "spec: {topologySpreadConstraints: [" + spread("DoNotSchedule") + "]}", list: "/spec/topologySpreadConstraints", theirs: spread("ScheduleAnyway"),
			pod: "spec: {topologySpreadConstraints: [THEIRS]}",
		},
		"a variable with our name": {body: giveA, list: "/spec/containers/0/env", theirs: "{name: A, value: theirs}", app: "env: [THEIRS]"},
		"a port with our number":   {body: edits("ports: [{containerPort: 80}]"), list: "/spec/containers/0/ports", theirs: "{containerPort: 80, name: theirs}", app: "ports: [THEIRS]"},
	} {
		for _, place := range []string{"0", "-"} {
			t.Run(name+" at "+place, func(t *testing.T) {
				injector := set{"a": c.body}.injector(t)
				got, _ := admit(t, injector, request(t, pod(t, "", "")))
				root := parse(t, patched(t, got, toJSON(t, fmt.Sprintf("[{op: add, path: %s/%s, value: %s}]", c.list, place, c.theirs))))
				injector.Undo(root)
				fill := strings.NewReplacer("THEIRS", c.theirs).Replace
				sameJSON(t, "undone", pod(t, fill(c.pod), fill(c.app)), root.JSON())
			})
		}
	}
}

func TestUndoPutsBlanksBack(t *testing.T) {
	templates := set{"a": "metadata: {labels: {a: b}}\nspec: {hostname: h, initContainers: [{name: i, image: i}], securityContext: {fsGroup: 1}}\n" +
		edits("env: [{name: A, value: a}], securityContext: {capabilities: {drop: [ALL]}}")}
	runScenarios(t, map[string]scenario{
		"lists":       {templates: templates, pod: "spec: {initContainers: []}", app: "env: []"},
		"maps":        {templates: templates, pod: "metadata: {labels: {}, annotations: {}}, spec: {securityContext: {}}", app: "securityContext: {capabilities: {}}"},
		"empty texts": {templates: templates, pod: "spec: {hostname: ''}"},
	})
	for _, sent := range []string{
		`{"metadata":{"labels":null,"annotations":null},"spec":{"initContainers":null,"containers":[{"name":"app","env":null}]}}`,
		`{"spec":{"containers":[{"name":"app"}]}}`,
		`{"metadata":{},"spec":{"containers":[{"name":"app"}]}}`,
	} {
		injector := templates.injector(t)
		got, _ := admit(t, injector, request(t, []byte(sent)))
		root := parse(t, got)
		injector.Undo(root)
		sameJSON(t, "undone", []byte(sent), root.JSON())
	}
}

func TestManyExtendedVariablesCanBeUndone(t *testing.T) {
	const count = 64
	variables := func(fields string) string {
		return repeated(count, func(i int) string { return fmt.Sprintf("{name: V%d, %s}", i, fields) })
	}
	containers := repeated(count, func(i int) string { return fmt.Sprintf("{name: c%d, image: i, env: [%s]}", i, variables("value: own")) })
	scenario{templates: set{"a": edits("env: [" + variables("value: ours, mode: append") + "]")}, pod: "spec: {containers: [" + containers + "]}"}.run(t)
}

// repeated joins some items with commas.
func repeated(count int, item func(i int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ", ")
}
