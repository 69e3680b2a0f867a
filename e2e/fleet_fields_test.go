package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/testbed/seeded"
)

// A fieldCase is a template that sets one field, where # stands for the digit that an edit changes.
type fieldCase struct {
	name, header, body string
	// explained is a part of its line in explain, and changed is the path that diff and status give.
	explained, changed string
}

func fieldCases(class string) []fieldCase {
	app := func(edit string) string { return "appContainers: [{names: [app], " + edit + "}]" }
	const nodeTerm = "nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool#, operator: Exists}]}]}}"
	const apart = "podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone#, labelSelector: {}, matchLabelKeys: [app]}]}"
	return []fieldCase{
		{"sidecar", "", `spec: {initContainers: [{name: side, image: "example.com/side:#", restartPolicy: Always}]}`, "initContainers[side]", "[side].image"},
		{"storage", "", app("resources: {limits: {ephemeral-storage: #Gi}}"), "limits.ephemeral-storage", "limits.ephemeral-storage"},
		{"memory", "override: [appContainers.resources.limits.memory]", app("resources: {limits: {memory: #Gi}}"), "limits.memory", "limits.memory"},
		{"user", "", app("securityContext: {runAsUser: 100#, capabilities: {drop: [ALL]}}"), "runAsUser", "securityContext.runAsUser"},
		{"hook", "", app("lifecycle: {preStop: {sleep: {seconds: #}}}"), "preStop", "lifecycle.preStop.sleep.seconds"},
		{"probe", "", app("livenessProbe: {httpGet: {port: 800#}}"), "livenessProbe", "livenessProbe.httpGet.port"},
		{"port", "", app("ports: [{containerPort: 900#}]"), "ports[9001", "ports[9002"},
		{"pull", "override: [appContainers.imagePullPolicy]", app(`imagePullPolicy: {{ if eq # 1 }}Always{{ else }}Never{{ end }}`), "imagePullPolicy", "imagePullPolicy"},
		{"mirror", "", app("imageRewrite: [{from: example.com, to: hub#.example.org}]"), ".image", "hub2.example.org/app:1"},
		{"wrap", "", app("wrapCommand: [/wrap#, --]"), ".command", `["/wrap2","--","/app"]`},
		{"pairs", "", app(`env: [{name: TAGS, value: "own=theirs,v=#", mode: pairs}]`), "env[TAGS]", "own=mine,v=2"},
		{"unless", "", app("unless: {env: [ABSENT]}, workingDir: /work#"), "workingDir", "workingDir"},
		{"class", "", "spec: {priorityClassName: " + class + "#}", "priorityClassName", "spec.priorityClassName"},
		{"affinity", "combine: [spec.affinity]", "spec: {affinity: {" + nodeTerm + ", " + apart + "}}", "affinity", "pool2"},
		{"account", "", `metadata: {annotations: {runs-as: "{{ .ServiceAccount.name }}#"}}`, "runs-as", "default2"},
		{"name", "", `metadata: {annotations: {name: "{{ .Pod.metadata.name | default "none" }}#"}}`, "annotations", "annotations.name"},
	}
}

// text answers to an annotation that is not ours.
func (c fieldCase) text(digit string) string {
	body := strings.ReplaceAll(c.body, "#", digit)
	return fmt.Sprintf("apply: onRequest\noptIn: [example.com/%s]\n%s\ntemplate: |\n  %s\n", c.name, c.header, body)
}

// optingIn returns a workload whose pods ask for templates, and for neighbours.
func optingIn(kind, name string, wanted []string) string {
	var annotations []string
	for _, key := range wanted {
		annotations = append(annotations, "example.com/"+key+`: "true"`)
	}
	manifest := workload(kind, name, "", "annotations: {"+strings.Join(annotations, ", ")+"}")
	return strings.Replace(manifest, "containers: [{name: "+name+",", "containers: [{name: app, command: [/app], env: [{name: TAGS, value: own=mine}],", 1)
}

// addNeighbours adds webhooks that act on the pods which ask for them, and returns their names.
func (r *release) addNeighbours(t *testing.T) []string {
	t.Helper()
	asks := func(pod *corev1.Pod, name string) bool { return pod.Annotations["example.com/"+name] != "" }
	for _, order := range []string{beforeInjector, afterInjector} {
		r.addNeighbour(t, r.apps, order, admissionregistrationv1.NeverReinvocationPolicy, func(pod *corev1.Pod) {
			if asks(pod, order+"-mesh") {
				pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: order + "-proxy", Image: "example.net/proxy:1"})
			}
			if asks(pod, order+"-zone") {
				pod.Spec.Containers[0].Env = append(pod.Spec.Containers[0].Env, corev1.EnvVar{Name: "ZONE_" + order, Value: "a"})
			}
			if asks(pod, order+"-mirror") {
				useMirror(pod)
			}
		})
	}
	return []string{
		beforeInjector + "-mesh", beforeInjector + "-zone", beforeInjector + "-mirror",
		afterInjector + "-mesh", afterInjector + "-zone", afterInjector + "-mirror",
	}
}

// Each template has a StatefulSet of its name. The other workloads draw templates and neighbours at random.
func TestAPodJustMadeIsCurrentAndEveryFieldIsReported(t *testing.T) {
	t.Parallel()
	c, class := sharedCluster(t), uniqueName("class")
	for value := range int32(2) {
		c.createForTest(t, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(class, value+1)}, Value: value + 1})
	}
	cases := fieldCases(class)
	var names, installed, commented, edited []string
	for _, field := range cases {
		names = append(names, field.name)
		installed = append(installed, templateFlag(t, field.name, field.text("1")))
		commented = append(commented, templateFlag(t, field.name, field.text("1")+"  # a comment\n"))
		edited = append(edited, templateFlag(t, field.name, field.text("2")))
	}
	r := c.installRelease(t, installed...)
	r.addLimitRange(t, r.apps)
	choices := append(r.addNeighbours(t), names...)

	var workloads []string
	for _, name := range names {
		r.create(t, r.apps, optingIn("StatefulSet", name, []string{name}))
		workloads = append(workloads, "StatefulSet/"+name)
	}
	random := rand.New(rand.NewPCG(seeded.Seed(t), 0))
	for i := range 30 {
		wanted := []string{"sidecar"}
		for _, choice := range choices {
			if choice != "sidecar" && random.IntN(3) == 0 {
				wanted = append(wanted, choice)
			}
		}
		kind, name := []string{"Deployment", "StatefulSet", "Job"}[i%3], fmt.Sprint("drawn-", i)
		r.create(t, r.apps, optingIn(kind, name, wanted))
		workloads = append(workloads, kind+"/"+name)
	}
	all := func(state string) map[string]string {
		states := map[string]string{}
		for _, name := range workloads {
			states[name] = state + " 1"
		}
		return states
	}
	r.awaitPods(t, r.apps, nil, len(workloads))
	r.awaitStates(t, all("current"))
	must(t, r.upgrade(t, commented...))
	r.awaitStates(t, all("current"))

	for _, field := range cases {
		r.expect(t, 0, "explain sts/"+field.name, field.name+": applied", field.explained)
		overlay := tempFile(t, field.name+".yaml", field.text("2"))
		r.expect(t, 0, "diff --server-dry-run -l app="+field.name+" --overlay="+overlay, "1 changed, 0 denied", field.changed)
	}
	must(t, r.upgrade(t, edited...))
	r.awaitStates(t, all("outdated"))
	for _, field := range cases {
		r.expect(t, 1, "status -o wide -l app="+field.name, field.changed)
	}
}
