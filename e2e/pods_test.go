package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// shipperTemplate has one of each thing that could be doubled or lost.
const shipperTemplate = `
params:
  level: {default: info, enum: [debug, info]}
template: |
  metadata:
    annotations:
      example.com/workload: {{ .Workload.kind }}/{{ .Workload.name }}
      example.com/namespace: {{ .Pod.metadata.namespace }}
  spec:
    initContainers:
    - name: shipper
      image: example.com/shipper:3
      restartPolicy: Always
      env: [{name: LEVEL, value: {{ .Params.level }} }]
      volumeMounts: [{name: logs, mountPath: /logs}]
    volumes: [{name: logs, emptyDir: {}}]
  appContainers:
  - volumeMounts: [{name: logs, mountPath: /var/log/app}]
    env: [{name: OPTS, value: -Dlogs, mode: append}]
`

// ownSpec is a pod spec with its own item in each list that shipperTemplate adds to.
const ownSpec = `
  initContainers: [{name: migrate, image: "example.com/migrate:1"}],
  containers: [{name: app, image: "example.com/app:1",
    env: [{name: Z, value: first}, {name: OPTS, value: -Xmx1g}], volumeMounts: [{name: data, mountPath: /data}]}],
  volumes: [{name: data, emptyDir: {}}]`

const ownPod = `{apiVersion: v1, kind: Pod, metadata: {name: own}, spec: {` + ownSpec + `}}`

// ownSpecInjected is the outline of ownSpec under shipperTemplate.
const ownSpecInjected = `
init shipper example.com/shipper:3 [LEVEL=info] [logs:/logs token]
init migrate example.com/migrate:1 [] [token]
container app example.com/app:1 [Z=first OPTS=-Xmx1g -Dlogs] [data:/data token logs:/var/log/app]
volumes [data token logs]`

var tokenVolume = regexp.MustCompile(`kube-api-access-\w+(:[\w/.]+)?`)

// outline lists a pod's containers, with image, variables and mounts, and its volumes.
func outline(pod *corev1.Pod) string {
	var text strings.Builder
	list := func(kind string, containers []corev1.Container) {
		for _, c := range containers {
			var env, mounts []string
			for _, variable := range c.Env {
				env = append(env, variable.Name+"="+variable.Value)
			}
			for _, mount := range c.VolumeMounts {
				mounts = append(mounts, mount.Name+":"+mount.MountPath)
			}
			fmt.Fprintf(&text, "\n%s %s %s %v %v", kind, c.Name, c.Image, env, mounts)
		}
	}
	list("init", pod.Spec.InitContainers)
	list("container", pod.Spec.Containers)
	var volumes []string
	for _, volume := range pod.Spec.Volumes {
		volumes = append(volumes, volume.Name)
	}
	fmt.Fprintf(&text, "\nvolumes %v", volumes)
	return tokenVolume.ReplaceAllString(text.String(), "token")
}

// same fails the test, and goes on, unless got equals want.
func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// admit creates a pod, which then holds what was stored. It must cause no warning.
func (c *cluster) admit(t *testing.T, namespace string, pod *corev1.Pod, options ...client.CreateOption) *corev1.Pod {
	t.Helper()
	pod.Namespace = namespace
	warnings, err := c.tryCreate(t, pod, options...)
	must(t, err)
	same(t, "warnings", warnings, nil)
	return pod
}

func TestPodsOfEveryController(t *testing.T) {
	t.Parallel()
	in := sharedCluster(t).install(t, files{"logs.yaml": shipperTemplate})
	// The DaemonSet's one node. It keeps the taint of a node that is not ready.
	in.createForTest(t, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: in.home, Labels: in.scope().MatchLabels}})
	onNode := fmt.Sprintf("nodeSelector: {%s: %s}, tolerations: [{operator: Exists}], ", scopeLabel, in.home)

	template := func(more string) string {
		return "template: {metadata: {labels: {app: web-1}}, spec: {" + more + ownSpec + "}}"
	}
	const selector = "selector: {matchLabels: {app: web-1}}, "
	for _, test := range []struct {
		apiVersion, kind, spec string
		pods                   int
	}{
		{"apps/v1", "Deployment", "replicas: 3, " + selector + template(""), 3},
		{"apps/v1", "StatefulSet", "replicas: 2, podManagementPolicy: Parallel, " + selector + template(""), 2},
		{"apps/v1", "DaemonSet", selector + template(onNode), 1},
		{"batch/v1", "Job", template("restartPolicy: Never, "), 1},
		{"batch/v1", "CronJob", `schedule: "@yearly", concurrencyPolicy: Forbid, jobTemplate: {spec: {` + template("restartPolicy: OnFailure, ") + "}}", 1},
	} {
		t.Run(test.kind, func(t *testing.T) {
			namespace := in.newAppNamespace(t, nil)
			in.create(t, namespace, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: web-1}, spec: {%s}}", test.apiVersion, test.kind, test.spec))
			if test.kind == "CronJob" {
				// It has missed a run, so its controller makes a Job now.
				missed := fmt.Appendf(nil, `{"status":{"lastScheduleTime":%q}}`, time.Now().AddDate(-1, -1, 0).Format(time.RFC3339))
				cronJob := &batchv1.CronJob{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "web-1"}}
				must(t, in.api.Status().Patch(t.Context(), cronJob, client.RawPatch(types.MergePatchType, missed)))
			}
			for _, pod := range in.awaitPods(t, namespace, client.MatchingLabels{"app": "web-1"}, test.pods) {
				same(t, "pod", outline(&pod), ownSpecInjected)
				same(t, ".Workload", pod.Annotations["example.com/workload"], test.kind+"/web-1")
				same(t, ".Pod.metadata.namespace", pod.Annotations["example.com/namespace"], namespace)
				must(t, contains(pod.Annotations["sidecar.injector/status"], `"name":"logs"`))
			}
		})
	}
}

// Nobody sees the API server's answer to a controller, so faults must reach its Events.
func TestControllersLearnOfDenialsAndWarnings(t *testing.T) {
	t.Parallel()
	in := sharedCluster(t).install(t, files{"logs.yaml": shipperTemplate})
	for name, annotation := range map[string]string{"denied": "logs.level: loud", "warned": "logs.colour: debug"} {
		in.create(t, in.apps, fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {selector: {matchLabels: {app: %[1]s}},
			template: {metadata: {labels: {app: %[1]s}, annotations: {sidecar.injector/%s}}, spec: {%s}}}}`, name, annotation, ownSpec))
	}
	in.awaitEvent(t, in.apps, "ReplicaSet/denied-", "FailedCreate", "logs", "level")
	in.awaitEvent(t, in.apps, "ReplicaSet/warned-", "InjectionWarning", "colour")
	pods := in.awaitPods(t, in.apps, nil, 1)
	same(t, "the only pod's app", pods[0].Labels["app"], "warned")
}

// The injector's cache may not have the namespace yet, whose annotation the first pod must still get.
func TestNamespaceAndFirstPodCreatedTogether(t *testing.T) {
	t.Parallel()
	in := sharedCluster(t).install(t, files{"logs.yaml": shipperTemplate})
	for range 40 {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			GenerateName: "new-",
			Labels:       in.scope().MatchLabels,
			Annotations:  map[string]string{"sidecar.injector/logs.level": "debug"},
		}}
		must(t, in.api.Create(t.Context(), namespace))
		// The controller that makes this account may be slower than we are.
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "default"}}
		must(t, client.IgnoreAlreadyExists(in.api.Create(t.Context(), account)))
		pod := in.admit(t, namespace.Name, decode[corev1.Pod](t, ownPod))
		same(t, "pod", outline(pod), strings.Replace(ownSpecInjected, "LEVEL=info", "LEVEL=debug", 1))
	}
}
