package e2e

import (
	"slices"
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/testbed/released"
	"github.com/injector/injector/pkg/fleet"
)

// installLastRelease installs the last release's chart, and starts a replica of its binary.
func (c *cluster) installLastRelease(t *testing.T, flags ...string) (*release, *server) {
	t.Helper()
	r := c.newRelease(t, uniqueName("injector"))
	r.Chart, r.label = released.Chart(t), r.Name
	r.flags = append([]string{patientWebhooks, "--set=label=" + r.label}, flags...)
	must(t, r.upgrade(t))
	t.Cleanup(func() { c.helm(t, "uninstall", r.Name, "--namespace="+r.Namespace) })
	r.apps = c.newNamespace(t, map[string]string{r.label: "enabled"})
	args, env, err := r.Container(t.Context())
	must(t, err)
	replica := startProgram(t, released.Binary(t), reservePort(t), args, env)
	replica.awaitReady(t)
	r.service.add(replica.listen.Addr())
	r.awaitServing(t)
	return r, replica
}

func TestDiffUpgradeNamesWhatTheNewRulesAndRecipesChange(t *testing.T) {
	t.Parallel()
	onRequest := func(name, body string) string { return templateFlag(t, name, "apply: onRequest\ntemplate: '"+body+"'") }
	r, _ := sharedCluster(t).installLastRelease(t, templateFlag(t, "logs", shipperAt("1")),
		onRequest("heap", `appContainers: [{env: [{name: HEAP, value: "{{ mul 512 0.75 }}"}]}]`),
		onRequest("plain", "spec: {containers: [{name: plain, image: plain}]}"),
		onRequest("port", "spec: {containers: [{name: listener, image: listener, ports: [{containerPort: 80}]}]}"),
		"--set=recipes.timezone.params.zone=Europe/Berlin", "--set=recipes.otel-nodejs.enabled=true")
	r.addLimitRange(t, r.apps)
	r.addNeighbour(t, r.apps, afterInjector, admissionregistrationv1.IfNeededReinvocationPolicy, func(pod *corev1.Pod) {
		useMirror(pod)
		if len(pod.Spec.InitContainers) > 0 && len(pod.Spec.InitContainers[0].Env) == 0 {
			pod.Spec.InitContainers[0].Env = []corev1.EnvVar{{Name: "ROLE", Value: "reader"}}
		}
	})
	asking := func(kind, name, more, template string) string {
		return workload(kind, name, more, "annotations: {sidecar.injector/templates: "+template+"}")
	}
	with := func(manifest, fields string) string {
		return strings.Replace(manifest, `image: "example.com/app:1"`, `image: "example.com/app:1", `+fields, 1)
	}
	for _, manifest := range []string{
		workload("Deployment", "same", "", ""), workload("StatefulSet", "same-set", "", ""), workload("Deployment", "same-idle", "replicas: 0,", ""),
		asking("Deployment", "same-plain", "", "plain"),
		asking("Deployment", "arithmetic", "", "heap"), asking("Deployment", "arithmetic-idle", "replicas: 0,", "heap"),
		asking("Job", "job", "", "plain"), asking("Deployment", "recipe", "", "otel-nodejs"),
		with(workload("Deployment", "env-from", "", ""), "envFrom: [{configMapRef: {name: settings}}]"),
		with(asking("Deployment", "port", "", "port"), "ports: [{containerPort: 80}]"),
	} {
		r.create(t, r.apps, manifest)
	}
	r.awaitPods(t, r.apps, nil, 8)

	preview := decode[fleet.Preview](t, r.expect(t, 1, "diff --upgrade -o json"))
	var changed []string
	for _, group := range preview.Changes {
		for _, id := range group.Workloads {
			changed = append(changed, id.Name)
		}
	}
	slices.Sort(changed)
	same(t, "what changes", changed, []string{"arithmetic", "arithmetic-idle", "env-from", "job", "recipe"})
	if len(preview.Denied) != 1 || preview.Denied[0].Name != "port" || preview.Unchanged != 4 || len(preview.Warnings) > 0 {
		t.Errorf("got %+v", preview)
	}

	r.expect(t, 1, "diff --upgrade --as="+r.restarter(t), "name the file of those with --templates", "permission to list secrets")
	values := tempFile(t, "values.yaml", r.helm(t, "get", "values", r.Name, "--namespace="+r.Namespace, "--output=yaml"))
	r.expect(t, 1, "diff --upgrade --templates="+values, "5 changed, 1 denied, 4 unchanged")
}

func TestPodsOfTheLastReleaseAreCurrentBeforeAndAfterTheUpgrade(t *testing.T) {
	t.Parallel()
	// Doctor looks at every namespace.
	r, replica := ownCluster(t).installLastRelease(t, templateFlag(t, "logs", shipperAt("1")),
		"--set=allowedImages={example.com}", "--set=extraArgs={--allowed-images=example.org}")
	r.create(t, r.apps, workload("Deployment", "web", "", ""))
	r.create(t, r.apps, strings.Replace(workload("StatefulSet", "db", "", ""), "example.com", "example.org", 1))
	states := map[string]string{"Deployment/web": "current 1", "StatefulSet/db": "current 1"}
	r.awaitStates(t, states)
	r.expect(t, 0, "doctor", "ok      ca-secret")
	r.expect(t, 0, "diff --upgrade", "0 changed, 0 denied, 2 unchanged")

	r.Chart = "../charts/injector"
	must(t, r.upgrade(t))
	r.startReplicas(t, 1)
	r.withdraw(replica)
	replica.Kill()
	r.awaitServing(t)
	r.kubectl(t, "-n", r.apps, "scale", "deployment/web", "--replicas=2")
	states["Deployment/web"] = "current 2"
	r.awaitStates(t, states)
	r.expect(t, 0, "rollout --yes", "Nothing to restart")
	r.setShipper(t, "2")
	r.expect(t, 1, "status -o wide", `"example.com/shipper:1" -> "example.com/shipper:2"`)
}
