package e2e

import (
	"fmt"
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestDoctor(t *testing.T) {
	t.Parallel()
	r := ownCluster(t).installRelease(t, templateFlag(t, "logs", shipperAt("1")))
	finds := func(status int, parts ...string) {
		t.Helper()
		eventually(t, strings.Join(parts, " and "), func() error {
			out, got := r.command(t, "doctor")
			return contains(fmt.Sprint(out.stdout, out.stderr, "status ", got), append(parts, fmt.Sprint("status ", status))...)
		})
	}
	patch := func(operation string) {
		t.Helper()
		r.kubectl(t, "patch", "mutatingwebhookconfiguration", r.Name, "--type=json", "-p", "["+operation+"]")
	}
	healthy := r.injector(t, "doctor")
	same(t, "checks that pass", strings.Count("\n"+healthy, "\nok "), 7)
	same(t, "lines", strings.Count(healthy, "\n"), 7)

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
