package e2e

import (
	"fmt"
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
)

// awaitCommand is expect for a state that takes a moment to come about.
func (r *release) awaitCommand(t *testing.T, status int, command string, parts ...string) {
	t.Helper()
	words := strings.Fields(command)
	eventually(t, command, func() error {
		out, got := r.command(t, words[0], words[1:]...)
		return contains(fmt.Sprint(out.stdout, out.stderr, "status ", got), append(parts, fmt.Sprint("status ", status))...)
	})
}

func TestDoctorFindsWhatARunningServerHides(t *testing.T) {
	t.Parallel()
	// Other tests' template ConfigMaps have the default prefix.
	r := sharedCluster(t).installRelease(t, "--set=prefix=doctor.example.com", templateFlag(t, "logs", "required: true\n"+shipperAt("1")))
	r.create(t, r.apps, workload("Deployment", "web", "", ""))
	r.awaitPods(t, r.apps, nil, 1)
	r.expect(t, 0, "doctor --as="+r.restarter(t), "ca-secret: could not check", "permissions: could not check", "dry-run: could not check")

	r.create(t, r.apps, `{apiVersion: v1, kind: ConfigMap, metadata: {name: mine, labels: {doctor.example.com/templates: "true"}}}`)
	other := r.newNamespace(t, map[string]string{r.label: "enabled"})
	r.kubectl(t, "annotate", "namespace", other, "doctor.example.com/templates=gone")
	r.expect(t, 1, "doctor", r.apps+"/mine is labelled as templates, and is ignored", "pods in the namespace "+other+" are denied", `unknown template "gone"`)
	r.kubectl(t, "annotate", "namespace", other, "doctor.example.com/templates-")
	r.expect(t, 0, "doctor")

	r.addNeighbour(t, r.apps, afterInjector, admissionregistrationv1.IfNeededReinvocationPolicy, func(pod *corev1.Pod) {
		for i := range pod.Spec.InitContainers {
			pod.Spec.InitContainers[i].Env = []corev1.EnvVar{{Name: "ROLE", Value: "reader"}}
		}
	})
	r.expect(t, 1, "doctor", "another webhook ("+afterInjector, "every one in "+r.apps+" is denied", "tolerate")

	r.kubectl(t, "-n", r.Namespace, "patch", "configmap", r.Name+"-templates", "-p", `{"data": null}`)
	r.expect(t, 1, "doctor", "all templates have vanished", "was injected")
	r.kubectl(t, "-n", r.Namespace, "delete", "configmap", r.Name+"-templates")
	r.expect(t, 1, "doctor", "all templates have vanished", "no ConfigMap")

	r.kubectl(t, "-n", r.Namespace, "patch", "secret", r.Name+"-ca", "-p", `{"stringData": {"format": "99"}}`)
	r.kubectl(t, "-n", r.Namespace, "delete", "rolebinding", r.Name)
	r.awaitCommand(t, 1, "doctor", "is unreadable", `format "99"`, "may not list or watch configmaps, so it serves frozen templates")
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	r := ownCluster(t).installRelease(t, templateFlag(t, "logs", shipperAt("1")))
	finds := func(status int, parts ...string) {
		t.Helper()
		r.awaitCommand(t, status, "doctor", parts...)
	}
	patch := func(operation string) {
		t.Helper()
		r.kubectl(t, "patch", "mutatingwebhookconfiguration", r.Name, "--type=json", "-p", "["+operation+"]")
	}
	healthy := r.injector(t, "doctor")
	same(t, "checks that pass", strings.Count("\n"+healthy, "\nok "), strings.Count(healthy, "\n"))
	must(t, contains(healthy, "version:", "endpoints:", "certificates:", "ca-secret:", "permissions:", "selectors:", "templates:", "configmaps:", "namespaces:", "other-webhooks:", "dry-run:"))

	r.addNeighbour(t, r.apps, afterInjector, admissionregistrationv1.NeverReinvocationPolicy, func(*corev1.Pod) {})
	finds(0, "mutates pods too")
	patch(`{"op": "replace", "path": "/webhooks/0/reinvocationPolicy", "value": "Never"}`)
	finds(0, "get no variables or mounts", "fix: set the Helm value webhook.reinvocationPolicy")

	r.killReplicas()
	finds(1, "dry-run: ", "failed calling webhook", "fix: ")
	r.create(t, r.Namespace, `{apiVersion: v1, kind: ConfigMap, metadata: {name: extra, labels: {sidecar.injector/templates: "true"}},
		data: {broken.yaml: "template: '{{'", audit.yaml: "{required: true, template: ''}"}}`)
	finds(1, "broken.yaml:1", "a pod can avoid the webhooks")
	r.expect(t, 1, "status", "the installed templates do not load")

	patch(`{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}`)
	finds(1, "certificates: the caBundle of by-namespace.pods.sidecar.injector is empty")
	patch(`{"op": "replace", "path": "/webhooks/0/namespaceSelector", "value": {}}`)
	finds(1, "selects the namespace kube-system", "the injector cannot start again")

	// With no rule left, the API server never dials the Service, which is about to stop pointing at this machine.
	patch(`{"op": "remove", "path": "/webhooks/1"}, {"op": "replace", "path": "/webhooks/0/rules", "value": []}`)
	r.kubectl(t, "delete", "validatingwebhookconfiguration", r.Name)
	finds(1, "no namespace was found whose pods reach the injector")
	r.kubectl(t, "-n", r.Namespace, "delete", "service", r.Name)
	finds(1, "the Service "+r.Name+" is missing")
	r.kubectl(t, "-n", r.Namespace, "create", "service", "clusterip", r.Name, "--clusterip=None")
	finds(1, "no replica is ready")

	r.kubectl(t, "delete", "mutatingwebhookconfiguration", r.Name)
	finds(1, "there is no MutatingWebhookConfiguration")
}
