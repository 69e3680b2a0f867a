package inject_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

func TestOptIn(t *testing.T) {
	asked := set{"a": "apply: onRequest\noptIn: [old/agent, old/request=cache]\n---\n" + sidecar}
	annotations := func(text string) string { return "metadata: {annotations: {" + text + "}}" }
	namespace := inNamespace(nil, map[string]string{"old/agent": "true"})
	runScenarios(t, map[string]scenario{
		"a word for true":          {templates: asked, pod: annotations("old/agent: Enabled")},
		"a word for false":         {templates: asked, pod: annotations("old/agent: 'no'"), unchanged: true},
		"another word":             {templates: asked, pod: annotations("old/agent: maybe"), unchanged: true, warning: "neither true nor false"},
		"the exact value":          {templates: asked, pod: annotations("old/request: cache")},
		"another value":            {templates: asked, pod: annotations("old/request: Cache"), unchanged: true},
		"the namespace's":          {templates: asked, edit: namespace},
		"the pod's key beats that": {templates: asked, pod: annotations("old/agent: 'false'"), edit: namespace, unchanged: true},
		"skip beats it":            {templates: asked, pod: annotations("old/agent: 'true', sidecar.injector/skip: a"), unchanged: true},
		"it does not match":        {templates: asked, pod: annotations("old/agent: 'true'") + ", spec: {hostNetwork: true}", denial: "it is requested, but"},
	})
}

func TestAParametersOtherAnnotations(t *testing.T) {
	const header = "params: {p: {default: none, annotations: [old/p, older/p]}}\n"
	const body = "---\nmetadata: {labels: {p: {{ .Params.p }} }}"
	gives := func(want, header, own string, namespace map[string]string) scenario {
		return scenario{templates: set{"a": header + body}, pod: "metadata: {annotations: {x: z, " + own + "}}", edit: inNamespace(nil, namespace), want: paths{"metadata labels p": want}}
	}
	both := map[string]string{"sidecar.injector/a.p": "namespace", "old/p": "old-namespace"}
	runScenarios(t, map[string]scenario{
		"in their order":                  gives("old", header, "older/p: older, old/p: old", nil),
		"our key first":                   gives("ours", header, "old/p: old, sidecar.injector/a.p: ours", nil),
		"the pod's over the namespace's":  gives("older", header, "older/p: older", both),
		"our key first on the namespace":  gives("namespace", header, "", both),
		"a required one ignores the pods": gives("old-namespace", "required: true\n"+header, "old/p: old", map[string]string{"old/p": "old-namespace"}),
	})
}

func TestMisplacedAnnotations(t *testing.T) {
	onNamespace := func(key string) func(*inject.Request) {
		return inNamespace(nil, map[string]string{"sidecar.injector/" + key: "false"})
	}
	runScenarios(t, map[string]scenario{
		"restart on a namespace":         {templates: set{"a": sidecar}, edit: onNamespace("restart")},
		"restart on a pod":               {templates: set{"a": sidecar}, pod: annotated("restart", "false"), warning: "put it on the workload"},
		"skip-containers on a namespace": {templates: set{"a": sidecar}, edit: onNamespace("skip-containers"), warning: "put it on the pod"},
	})
}

func TestTheWorkloadAboveARevision(t *testing.T) {
	owned := func(kind, name, more string) string {
		return "metadata: {ownerReferences: [{kind: " + kind + ", name: " + name + ", controller: true}], " + more + "}"
	}
	for metadata, want := range map[string]templates.Workload{
		"": {Kind: "Pod", Name: "web"},
		owned("ReplicaSet", "web-abc", "labels: {pod-template-hash: abc}"):                                                    {Kind: "Deployment", Name: "web"},
		owned("ReplicaSet", "web-abc", ""):                                                                                    {Kind: "ReplicaSet", Name: "web-abc"},
		owned("ReplicaSet", "web-00001-deployment-abc", "labels: {pod-template-hash: abc, serving.knative.dev/service: web}"): {Kind: "Service", Name: "web"},
		owned("ReplicationController", "web-7", "annotations: {openshift.io/deployment-config.name: web}"):                    {Kind: "DeploymentConfig", Name: "web"},
		owned("Job", "nightly-29969541", ""):                                                                                  {Kind: "CronJob", Name: "nightly"},
		owned("Job", "backup-20261225", ""):                                                                                   {Kind: "Job", Name: "backup-20261225"},
	} {
		req := request(t, pod(t, metadata, ""))
		if diff := cmp.Diff(want, req.FindWorkload()); diff != "" {
			t.Errorf("%s:\n%s", metadata, diff)
		}
	}
}

func TestServiceAccount(t *testing.T) {
	const prints = `metadata: {labels: {account: "{{ .ServiceAccount.name }}.{{ .ServiceAccount.labels.role | default "none" }}"}}`
	req := request(t, pod(t, "spec: {serviceAccountName: web}", ""))
	for body, want := range map[string]bool{prints: true, "metadata: {labels: {account: {{ .ServiceAccount.name }} }}": false, sidecar: false} {
		if name, needed := (set{"a": body}).injector(t).NeedsAccount(req); name != "web" || needed != want {
			t.Errorf("%s needs %s: %t", body, name, needed)
		}
	}
	lookedUp := func(r *inject.Request) {
		r.ServiceAccount = templates.ServiceAccount{Name: "web", Labels: map[string]string{"role": "reader"}}
	}
	runScenarios(t, map[string]scenario{
		"it was looked up": {templates: set{"a": prints}, edit: lookedUp, want: paths{"metadata labels account": "web.reader"}},
		"it was not":       {templates: set{"a": prints}, want: paths{"metadata labels account": "default.none"}},
	})
}

func TestDigests(t *testing.T) {
	recorded := func(body, team string) inject.Recorded {
		injector, req := set{"a": body}.injector(t), request(t, pod(t, "", "env: [{name: OWN, value: own}]"))
		req.Namespace.Labels = map[string]string{"team": team, "other": body}
		got, result := admit(t, injector, req)
		r := injector.Status(parse(t, got))[0]
		if d := result.Decisions[0]; d.Edits != r.Edits || d.Reads != r.Reads {
			t.Errorf("the decision has %+v, and the status %+v", d, r)
		}
		return r
	}
	withA := func(more string) string {
		return edits("env: [{name: A, value: {{ .Namespace.labels.team }} }" + more + "]")
	}
	base := recorded(withA(""), "shop")
	for name, c := range map[string]struct {
		got                  inject.Recorded
		sameEdits, sameReads bool
	}{
		"a comment":                     {recorded("# Why.\n"+withA(""), "shop"), true, true},
		"an edit that gives way":        {recorded(withA(", {name: OWN, value: ours}"), "shop"), true, true},
		"a further edit":                {recorded(withA(", {name: B, value: b}"), "shop"), false, true},
		"a label that the template has": {recorded(withA(""), "bank"), false, false},
	} {
		if (c.got.Edits == base.Edits) != c.sameEdits || (c.got.Reads == base.Reads) != c.sameReads {
			t.Errorf("%s gives %+v beside %+v", name, c.got, base)
		}
	}
}
