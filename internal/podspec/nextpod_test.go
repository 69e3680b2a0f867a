package podspec

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/jsontree"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t *testing.T, text string) *jsontree.Node {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	must(t, err)
	node, err := jsontree.Parse(data, nil)
	must(t, err)
	return node
}

func TestFind(t *testing.T) {
	for _, c := range []struct{ group, kind, object, want string }{
		{"apps", "Deployment", "spec: {template: {}}", "spec.template"},
		{"apps", "Deployment", "spec: {replicas: 2}", ""},
		{"batch", "CronJob", "spec: {jobTemplate: {spec: {template: POD}}}", "spec.jobTemplate.spec.template"},
		{"", "PodTemplate", "template: POD", "template"},
		{"extensions", "Deployment", "spec: {template: POD}", "spec.template"},
		{"serving.knative.dev", "Service", "spec: {template: {spec: {containerConcurrency: 1, containers: [{image: a}]}}}", "spec.template"},
		{
			"jobset.x-k8s.io", "JobSet", "spec: {replicatedJobs: [{template: {spec: {template: POD}}}, {template: {spec: {template: POD}}}]}",
			"spec.replicatedJobs.0.template.spec.template spec.replicatedJobs.1.template.spec.template",
		},
		{
			"ray.io", "RayJob", "spec: {rayClusterSpec: {headGroupSpec: {template: POD}}, submitterPodTemplate: POD}",
			"spec.rayClusterSpec.headGroupSpec.template spec.submitterPodTemplate",
		},
		{"kubeflow.org", "PyTorchJob", "spec: {pytorchReplicaSpecs: {Master: {template: POD}}}", "spec.pytorchReplicaSpecs.Master.template"},
		{
			"leaderworkerset.x-k8s.io", "LeaderWorkerSet", "spec: {leaderWorkerTemplate: {leaderTemplate: POD, workerTemplate: POD}}",
			"spec.leaderWorkerTemplate.leaderTemplate spec.leaderWorkerTemplate.workerTemplate",
		},
		{"example.com", "Pair", "spec: {left: POD, right: {spec: {replicas: 1, containers: [{name: a}]}}}", "spec.left"},
		{
			"template.openshift.io", "Template", "objects: [{apiVersion: apps/v1, kind: Deployment, spec: {template: POD}}]",
			"objects.0>Deployment>spec.template",
		},

		{"", "Pod", "POD", ""},
		{"monitoring.coreos.com", "Prometheus", "POD", ""},
		{"apps", "ControllerRevision", "data: {spec: {template: POD}}", ""},
		{"apiextensions.k8s.io", "CustomResourceDefinition", "spec: {versions: [{default: POD}]}", ""},
		{"kyverno.io", "ClusterPolicy", "spec: {rules: [{generate: {data: POD}}]}", ""},
		{"example.com", "Rule", "spec: {pattern: {spec: {template: POD}}, strategicMergePatch: POD, patches: [POD]}", ""},
		{"example.com", "Rule", `spec: {a: {spec: {containers: [{name: "*"}]}}, b: {spec: {containers: [{(name): a, image: a}]}}}`, ""},
		{"example.com", "Report", "status: {lastTemplate: POD}", ""},
		{"example.com", "Names", "spec: {template2: {spec: {containers: [a, b]}}}", ""},
	} {
		object := parse(t, strings.ReplaceAll(c.object, "POD", "{spec: {containers: [{name: app, image: app}]}}"))
		var got []string
		for _, w := range FindTemplates(c.group, c.kind, object) {
			path := strings.Join(w.Path, ".")
			if len(w.Within) > 0 {
				path = strings.Join(w.Within, ".") + ">" + w.Kind + ">" + path
			}
			got = append(got, path)
		}
		if diff := cmp.Diff(c.want, strings.Join(got, " ")); diff != "" {
			t.Errorf("%s with %s:\n%s", c.kind, c.object, diff)
		}
	}
}

func TestDisowns(t *testing.T) {
	for _, c := range []struct{ selector, labels, want string }{
		{"{matchLabels: {app: web}}", "{app: web, more: a}", ""},
		{"{matchLabels: {app: web}}", "{app: other}", "app=web"},
		{"{app: web}", "{app: other}", "app=web"},
		{"{matchExpressions: [{key: canary, operator: DoesNotExist}]}", "{app: web, canary: a}", "!canary"},
		{"{matchLabels: {never: there}}", "{app: web}", ""},
		{"null", "{app: other}", ""},
	} {
		w := TemplateOf("apps", "Deployment", parse(t, "spec: {selector: "+c.selector+", template: {metadata: {labels: {app: web}}}}"))
		got := w.Disowns(parse(t, "metadata: {labels: "+c.labels+"}"))
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s on %s: got %q, want %q", c.selector, c.labels, got, c.want)
		}
	}
}

func TestACronJobsPodBelongsToOneOfItsJobs(t *testing.T) {
	pod := TemplateOf("batch", "CronJob", parse(t, "metadata: {name: nightly}\nspec: {jobTemplate: {spec: {template: {spec: {}}}}}")).Pod()
	owner := Follow(pod, []string{"metadata", "ownerReferences", "0", "name"}).Str()
	if label := pod.Get("metadata", "labels", "job-name").Str(); owner != "nightly-"+madeUpRun || label != owner {
		t.Errorf("the owner is %q and the label %q", owner, label)
	}
}

func TestAMalformedTemplateStaysAsItIs(t *testing.T) {
	object := parse(t, "spec: {volumeClaimTemplates: [{metadata: {name: a}}], template: {metadata: {labels: 1}, spec: {volumes: 2, affinity: 3}}}")
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		pod := TemplateOf("apps", kind, object).Pod()
		if pod.Get("metadata", "labels").Text()+pod.Get("spec", "volumes").Text()+pod.Get("spec", "affinity").Text() != "123" {
			t.Errorf("%s: %s", kind, pod.JSON())
		}
	}
}

func TestWithdraw(t *testing.T) {
	written := parse(t, "{name: gone, ports: [{containerPort: 1}, {containerPort: 2}], policy: own}")
	sent := parse(t, "{ports: [{containerPort: 1, protocol: TCP}, {containerPort: 2, protocol: TCP}], policy: own, kept: default, replaced: default}")
	result := parse(t, "{ports: [{containerPort: 0}, {containerPort: 1, protocol: TCP}, {containerPort: 2, protocol: TCP}], policy: own, kept: default, replaced: ours}")
	want := `{"policy":"own","ports":[{"containerPort":0},{"containerPort":1},{"containerPort":2}],"replaced":"ours","name":"gone"}`
	if diff := cmp.Diff(want, string(Withdraw(result, sent, written).JSON())); diff != "" {
		t.Error(diff)
	}
}
