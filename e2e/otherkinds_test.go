package e2e

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	markExample = "config/examples/mark-mutated.yaml"
	markKey     = "example.com/status"
)

func TestMarkExample(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, "--values=../"+markExample)
	const (
		deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {generateName: web-, annotations: {%s}}, spec: {replicas: 0,
			selector: {matchLabels: {app: x}}, template: {metadata: {labels: {app: x}}, spec: {containers: [{name: app, image: app}]}}}}`
		service = `{apiVersion: v1, kind: Service, metadata: {generateName: web-, annotations: {%s}}, spec: {ports: [{port: 80}]}}`
	)
	for kind, manifest := range map[string]string{"Deployment": deployment, "Service": service} {
		for name, test := range map[string]struct{ annotations, want string }{
			"with no annotations":  {"", "mutated"},
			"with others":          {"team: shop", "mutated"},
			"with its own value":   {markKey + ": mine", "mine"},
			"with its own opt-out": {`example.com/mutate: "off"`, ""},
			"with our opt-out":     {`sidecar.injector/inject: "false"`, ""},
			"with skip":            {"sidecar.injector/skip: mark", ""},
		} {
			t.Run(kind+" "+name, func(t *testing.T) {
				// Offline, the status annotation would also record an empty map, for undo to put back.
				text := strings.Replace(fmt.Sprintf(manifest, test.annotations), ", annotations: {}", "", 1)
				got := r.create(t, r.apps, text).GetAnnotations()
				same(t, markKey, got[markKey], test.want)
				for key, value := range decode[unstructured.Unstructured](t, text).GetAnnotations() {
					same(t, key, got[key], value)
				}

				offline, err := r.tryInjector(t, "inject", "--templates", markExample, "-n", r.apps, "-f", tempFile(t, "object.yaml", text))
				must(t, err)
				same(t, "annotations offline", decode[unstructured.Unstructured](t, offline.stdout).GetAnnotations(), got)
			})
		}
	}

	t.Run("not in an unlabelled namespace", func(t *testing.T) {
		same(t, "annotations", r.create(t, r.newNamespace(t, nil), fmt.Sprintf(service, "")).GetAnnotations(), nil)
	})
}

func TestMarkingADeploymentStartsNoRolloutAndNoLoop(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, "--values=../"+markExample)

	// settled waits for the controller to catch up with the Deployment.
	settled := func(t *testing.T, namespace string) *appsv1.Deployment {
		t.Helper()
		var web appsv1.Deployment
		eventually(t, "the Deployment to settle", func() error {
			must(t, r.api.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "web"}, &web))
			if web.Status.ObservedGeneration != web.Generation || web.Status.UpdatedReplicas != *web.Spec.Replicas {
				return fmt.Errorf("generation %d has the status %+v", web.Generation, web.Status)
			}
			return nil
		})
		return &web
	}
	// check takes a marked Deployment through updates. A loop would add generations of its own.
	check := func(t *testing.T, namespace string) {
		t.Helper()
		before := settled(t, namespace)
		same(t, markKey, before.Annotations[markKey], "mutated")
		same(t, "the pod template's annotations", before.Spec.Template.Annotations, nil)

		r.kubectl(t, "-n", namespace, "apply", "-f", "config/examples/deployment.yaml")
		r.kubectl(t, "-n", namespace, "annotate", "deployment", "web", markKey+"-")
		same(t, "generation after updates that change nothing", settled(t, namespace).Generation, before.Generation)

		r.kubectl(t, "-n", namespace, "scale", "deployment", "web", "--replicas=2")
		after := settled(t, namespace)
		same(t, "generation after scaling", after.Generation, before.Generation+1)
		same(t, "annotations", after.Annotations, before.Annotations)

		var replicaSets appsv1.ReplicaSetList
		must(t, r.api.List(t.Context(), &replicaSets, client.InNamespace(namespace)))
		same(t, "ReplicaSets", len(replicaSets.Items), 1)
	}

	t.Run("on CREATE", func(t *testing.T) {
		r.kubectl(t, "-n", r.apps, "apply", "-f", "config/examples/deployment.yaml")
		same(t, "generation", settled(t, r.apps).Generation, 1)
		check(t, r.apps)
	})

	t.Run("on UPDATE", func(t *testing.T) {
		namespace := r.newNamespace(t, nil)
		r.kubectl(t, "-n", namespace, "apply", "-f", "config/examples/deployment.yaml")
		same(t, markKey, settled(t, namespace).Annotations[markKey], "")
		r.kubectl(t, "label", "namespace", namespace, r.label+"=enabled")
		eventually(t, "an update to be marked", func() error {
			return contains(r.kubectl(t, "-n", namespace, "label", "--overwrite", "deployment", "web", "try="+uniqueName("x"), "-o=yaml"), markKey)
		})
		check(t, namespace)
	})
}

func TestTestNamespaceExample(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, "--values=../config/examples/test-namespace.yaml")
	r.createNamespace(t, metav1.ObjectMeta{Name: "test"})

	own := plainPod("test")
	own.Labels = map[string]string{"team": "shop"}
	onHost := plainPod("test")
	onHost.Spec.HostNetwork = true
	r.admit(t, "test", own)
	r.admit(t, "test", onHost)
	r.kubectl(t, "-n", "test", "apply", "-f", "config/examples/deployment.yaml")

	for _, pod := range r.awaitPods(t, "test", nil, 3) {
		same(t, pod.Name+"'s label", pod.Labels["foo/bar"], "true")
		same(t, pod.Name+"'s annotation", pod.Annotations["foo/bar"], "true")
	}
	same(t, "the pod's own label", own.Labels["team"], "shop")
	for _, elsewhere := range []string{r.apps, r.newNamespace(t, nil)} {
		same(t, "labels elsewhere", r.admit(t, elsewhere, plainPod(elsewhere)).Labels, nil)
	}
}

func TestClusterScopedExample(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, "--values=../config/examples/tenant-namespaces.yaml")
	create := func(labels map[string]string) map[string]string {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: uniqueName("tenant"), Labels: labels}}
		must(t, r.api.Create(t.Context(), namespace, client.DryRunAll))
		return namespace.Labels
	}
	const enforce = "pod-security.kubernetes.io/enforce"
	same(t, "a tenant's", create(map[string]string{"example.com/tenant": "shop"})[enforce], "restricted")
	same(t, "a tenant's own", create(map[string]string{"example.com/tenant": "shop", enforce: "baseline"})[enforce], "baseline")
	same(t, "another's", create(nil)[enforce], "")
}
