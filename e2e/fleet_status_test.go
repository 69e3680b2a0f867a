package e2e

import (
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// printing reads the pod's name, which most pods get only after admission, and what other webhooks change.
const printing = `template: |
  spec:
    initContainers:
    - name: shipper
      image: example.com/shipper:1
      restartPolicy: Always
      args:
      - {{ .Pod.metadata.name | default "unnamed" }}
      - {{ .Pod.metadata.labels.mesh | default "alone" }}
      - {{ .Namespace.labels.team | default "nobody" }}
      - {{ .ServiceAccount.annotations.role | default "none" }}
      envFrom: [{configMapRef: {name: shipper}}, {secretRef: {name: token}}]
`

func TestStatusFollowsWhatARestartWouldChange(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, "--set=readers.groups={teams}", templateFlag(t, "logs", printing),
		templateFlag(t, "cpu", "template: 'appContainers: [{resources: {requests: {cpu: 10m}}}]'"))
	r.addLimitRange(t, r.apps)
	r.addNeighbour(t, r.apps, beforeInjector, admissionregistrationv1.NeverReinvocationPolicy, func(pod *corev1.Pod) {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, "mesh", "member")
	})
	r.addNeighbour(t, r.apps, afterInjector, admissionregistrationv1.IfNeededReinvocationPolicy, func(pod *corev1.Pod) {
		if pod.Labels["app"] == "db" {
			pod.Spec.InitContainers[0].RestartPolicy = nil
		}
	})
	r.create(t, r.apps, workload("Deployment", "web", "", ""))
	r.create(t, r.apps, workload("StatefulSet", "db", "replicas: 2, podManagementPolicy: Parallel,", ""))
	r.create(t, r.apps, workload("Job", "job", "", ""))
	r.create(t, r.apps, `{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {containers: [{name: app, image: a}]}}`)
	r.awaitPods(t, r.apps, nil, 5)
	all := func(state string) map[string]string {
		return map[string]string{"Deployment/web": state + " 1", "StatefulSet/db": state + " 2", "Job/job": state + " 1", "Pod/bare": state + " 1"}
	}
	r.awaitStates(t, all("current"))
	r.kubectl(t, "-n", r.apps, "create", "secret", "generic", "token")
	wide := r.expect(t, 0, "status -o wide", "the ConfigMap shipper is absent", "shipper has lost its restartPolicy")
	if strings.Contains(wide, "token") {
		t.Errorf("a Secret that is there is reported:\n%s", wide)
	}
	r.expect(t, 0, "explain pod/db-1", "the running pod is current", "the ConfigMap shipper is absent", "shipper has lost its restartPolicy")

	must(t, r.upgrade(t, "--set=sharedValues.unused=1", templateFlag(t, "logs", printing+"  # a comment\n")))
	r.awaitStates(t, all("current"))

	r.kubectl(t, "label", "namespace", r.apps, "team=red")
	r.awaitStates(t, all("outdated"))
	r.kubectl(t, "label", "namespace", r.apps, "team-")
	r.kubectl(t, "-n", r.apps, "annotate", "serviceaccount/default", "role=writer")
	r.expect(t, 1, "status -o wide", `"none"] -> ["unnamed","member","nobody","writer"]`)
	r.kubectl(t, "-n", r.apps, "annotate", "serviceaccount/default", "role-")

	must(t, r.upgrade(t, templateFlag(t, "logs", strings.Replace(printing, "shipper:1", "shipper:2", 1))))
	const newImage = `spec.initContainers[shipper].image: "example.com/shipper:1" -> "example.com/shipper:2"`
	explained := r.expect(t, 0, "explain pod/bare")
	_, changes, _ := strings.Cut(explained, "the running pod is outdated: logs or a parameter of it has changed\n")
	same(t, "the changes", strings.TrimSpace(changes), newImage)

	// An application team, with the chart's reader role and the built-in view in its own namespace.
	r.kubectl(t, "-n", r.apps, "create", "rolebinding", "view", "--clusterrole=view", "--group=teams")
	const asTeam = " --as=ada --as-group=teams"
	r.awaitCommand(t, 1, "status -o wide"+asTeam, newImage, "could not check the Secret token without the permission to get secrets")
	r.expect(t, 0, "explain pod/db-0"+asTeam, newImage)
	r.expect(t, 1, "status -A"+asTeam, "this needs the permission to list")
}

func TestFleetCommandsReadTheServersSettings(t *testing.T) {
	t.Parallel()
	name := uniqueName("injector")
	r := sharedCluster(t).installChart(t, name, "--set=label="+name, templateFlag(t, "logs", shipperAt("1")))
	// The Deployment has neither the file nor its settings.
	r.startReplicas(t, 1, "--config="+tempFile(t, "config.yaml", "allowed-images: [example.org]"))
	r.create(t, r.apps, workload("Deployment", "web", "replicas: 0,", ""))
	r.awaitCommand(t, 1, "status", "failing", "an image is not allowed")

	// A broken optional template fails only the workloads that ask for it.
	r.killReplicas()
	r.kubectl(t, "delete", "validatingwebhookconfiguration", r.Name)
	r.kubectl(t, "-n", r.Namespace, "delete", "configmap", r.Name+"-settings")
	r.create(t, r.Namespace, `{apiVersion: v1, kind: ConfigMap, metadata: {name: extra, labels: {sidecar.injector/templates: "true"}},
		data: {debug.yaml: "{apply: onRequest, template: '{{'}"}}`)
	r.expect(t, 0, "status", "warning: these templates do not load", "current")
	r.create(t, r.apps, workload("Deployment", "asks", "replicas: 0,", "annotations: {sidecar.injector/templates: debug}"))
	r.awaitStates(t, map[string]string{"Deployment/web": "current 0", "Deployment/asks": "failing 0"})
}
