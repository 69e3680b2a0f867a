package inject_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

func annotated(key, value string) string {
	return "metadata: {annotations: {sidecar.injector/" + key + ": '" + value + "'}}"
}

func inNamespace(labels, annotations map[string]string) func(*inject.Request) {
	return func(r *inject.Request) { r.Namespace.Labels, r.Namespace.Annotations = labels, annotations }
}

func TestSelection(t *testing.T) {
	always, asked := set{"a": sidecar}, set{"a": "apply: onRequest\n---\n" + sidecar}
	level := set{"a": "params: {level: {default: low, pattern: '[a-z]+'}}\n---\nmetadata: {labels: {level: {{ .Params.level }} }}"}
	namespaceLevel := inNamespace(nil, map[string]string{"sidecar.injector/a.level": "mid"})
	const mirror = "metadata: {annotations: {kubernetes.io/config.mirror: x}}"
	runScenarios(t, map[string]scenario{
		"opted out":                   {templates: always, pod: annotated("inject", " Off "), unchanged: true},
		"opted out by label":          {templates: always, pod: "metadata: {labels: {sidecar-injection: disabled}}", unchanged: true},
		"an unknown word":             {templates: always, pod: annotated("inject", "nope"), warning: `"nope"`},
		"a misspelt key":              {templates: always, pod: annotated("injekt", "false"), warning: `did you mean "inject"`},
		"the template's own key":      {templates: set{"a": "optOut: [x/y]\n---\n" + sidecar}, pod: "metadata: {annotations: {x/y: 'no'}}", unchanged: true},
		"a disabled namespace":        {templates: always, edit: inNamespace(map[string]string{"sidecar-injection": "disabled"}, nil), unchanged: true},
		"an excluded namespace":       {templates: always, edit: func(r *inject.Request) { r.Namespace.Name = "kube-system" }, unchanged: true},
		"an update":                   {templates: always, edit: func(r *inject.Request) { r.Operation = "UPDATE" }, unchanged: true},
		"a subresource":               {templates: always, edit: func(r *inject.Request) { r.Subresource = "binding" }, unchanged: true},
		"a mirror pod":                {templates: always, pod: mirror, unchanged: true},
		"the host's network":          {templates: always, pod: "spec: {hostNetwork: true}", unchanged: true},
		"Windows":                     {templates: always, pod: "spec: {nodeSelector: {kubernetes.io/os: windows}}", unchanged: true},
		"not requested":               {templates: asked, unchanged: true},
		"requested":                   {templates: asked, pod: annotated("templates", " a,a ")},
		"skip beats a request":        {templates: asked, pod: annotated("skip", "a"), edit: inNamespace(nil, map[string]string{"sidecar.injector/templates": "a"}), unchanged: true},
		"requested with no match":     {templates: asked, pod: annotated("templates", "a") + ", spec: {hostNetwork: true}", denial: "it is requested, but"},
		"an unknown template":         {templates: asked, pod: annotated("templates", "b"), denial: `unknown template "b" (there are: a)`},
		"the last template is gone":   {templates: set{}, pod: annotated("templates", "b"), denial: `unknown template "b"`},
		"a parameter's default":       {templates: level, want: paths{"metadata labels level": "low"}},
		"the namespace's parameter":   {templates: level, edit: namespaceLevel, want: paths{"metadata labels level": "mid"}},
		"the pod's parameter":         {templates: level, edit: namespaceLevel, pod: annotated("a.level", "high"), want: paths{"metadata labels level": "high"}},
		"a parameter that is invalid": {templates: level, pod: annotated("a.level", "high1"), denial: "must match the pattern"},
		"another kind keeps its values": {
			templates: set{"a": "match: {kinds: [Service]}\n---\nmetadata: {labels: {a: new, b: new}}"}, pod: "metadata: {labels: {a: old}}",
			edit: func(r *inject.Request) { r.Kind = "Service" }, want: paths{"metadata labels": "{a: old, b: new}"},
		},
	})
}

func TestWorkload(t *testing.T) {
	injector := set{"a": "metadata: {annotations: {of: '{{ .Workload.kind }} {{ .Workload.name }}'}}"}.injector(t)
	for metadata, want := range map[string]string{
		"":                                    "Pod web",
		"name: null, generateName: run-":      "Pod run",
		"name: run-x7k2p, generateName: run-": "Pod run",
		"labels: {pod-template-hash: 5d}, ownerReferences: [{kind: ReplicaSet, name: a-b-5d}]":        "Deployment a-b",
		"labels: {rollouts-pod-template-hash: 5d}, ownerReferences: [{kind: ReplicaSet, name: a-5d}]": "Rollout a",
		"ownerReferences: [{kind: ReplicaSet, name: a-5d}]":                                           "ReplicaSet a-5d",
		"ownerReferences: [{kind: Other, name: x}, {kind: Job, name: a-29972160, controller: true}]":  "CronJob a",
		"ownerReferences: [{kind: Job, name: a-20261225}]":                                            "Job a-20261225",
	} {
		got, _ := admit(t, injector, request(t, pod(t, "metadata: {"+metadata+"}", "")))
		sameJSON(t, metadata, toJSON(t, want), at(parse(t, got), "metadata annotations of"))
	}
}

func TestTheFullAccount(t *testing.T) {
	injector := set{
		"a": "params: {p: {default: x}}\n---\nappContainers: [{env: [{name: A, value: a}, {name: A, value: again}]}]",
		"b": "appContainers: [{env: [{name: A, value: b}, {name: OWN, value: b}, {name: SAME, value: s}]}]",
		"c": "apply: onRequest\n---\n" + sidecar,
	}.injector(t)
	req := request(t, pod(t, annotated("a.p", "y"), "env: [{name: OWN, value: own}, {name: SAME, value: s}]"))
	req.Explain = true
	_, result := admit(t, injector, req)
	for i := range result.Decisions {
		result.Decisions[i].Hash, result.Decisions[i].Edits = "", ""
	}
	want := []inject.Decision{
		{
			Template: "a", Outcome: inject.OutcomeApplied, Params: []templates.Setting{{Name: "p", Value: "y", From: templates.FromPod}},
			Changes: []inject.Change{
				{Action: inject.ActionAdded, Item: "containers[app].env[A]"},
				{Action: inject.ActionKept, Item: "containers[app].env[A]", By: "a"},
			},
		},
		{Template: "b", Outcome: inject.OutcomeUnchanged, Reason: inject.ReasonPresent, Params: []templates.Setting{}, Changes: []inject.Change{
			{Action: inject.ActionKept, Item: "containers[app].env[A]", By: "a"},
			{Action: inject.ActionKept, Item: "containers[app].env[OWN]"},
			{Action: inject.ActionPresent, Item: "containers[app].env[SAME]"},
		}},
		{Template: "c", Outcome: inject.OutcomeSkipped, Reason: inject.ReasonNotRequested, Note: "it is onRequest, and no annotation sidecar.injector/templates names it"},
	}
	if diff := cmp.Diff(want, result.Decisions); diff != "" {
		t.Error(diff)
	}
}
