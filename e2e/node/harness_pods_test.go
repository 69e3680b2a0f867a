//go:build node

package node_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/testbed/node"
	"github.com/injector/injector/internal/testbed/programs"
)

// plainPod has one container, which idles.
const plainPod = `{apiVersion: v1, kind: Pod, metadata: {generateName: plain-}, spec: {containers: [{name: app, image: "` + appImage + `"}]}}`

// push builds an image and puts it in the node's registry, which tests share: give it a name of your own.
func push(t *testing.T, reference string, image node.Image) {
	t.Helper()
	must(t, cluster.Push(t.Context(), reference, image))
}

// namespace is the name of a namespace, with the ways to run pods in it.
type namespace string

// create creates the object of a manifest, and returns its name.
func (ns namespace) create(t *testing.T, manifest string) string {
	t.Helper()
	object := ns.decode(t, manifest)
	must(t, api.Create(t.Context(), object))
	return object.GetName()
}

// dryRun returns, as JSON, what the API server would store for a manifest.
func (ns namespace) dryRun(t *testing.T, manifest string) (string, error) {
	t.Helper()
	object := ns.decode(t, manifest)
	if err := api.Create(t.Context(), object, client.DryRunAll); err != nil {
		return "", err
	}
	text, err := object.MarshalJSON()
	return string(text), err
}

func (ns namespace) decode(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	var object unstructured.Unstructured
	must(t, yaml.UnmarshalStrict([]byte(manifest), &object))
	object.SetNamespace(string(ns))
	return &object
}

// start creates a pod and returns it once it is ready.
func (ns namespace) start(t *testing.T, manifest string) *corev1.Pod {
	t.Helper()
	return ns.awaitPod(t, ns.create(t, manifest), "be ready", isReady)
}

// run creates a pod whose restartPolicy is Never, waits for it to succeed, and returns what its first container printed.
func (ns namespace) run(t *testing.T, manifest string) string {
	t.Helper()
	pod := ns.awaitPod(t, ns.create(t, manifest), "end", hasEnded)
	if pod.Status.Phase != corev1.PodSucceeded {
		t.Fatalf("the pod %s failed", pod.Name)
	}
	return ns.logs(t, pod.Name, pod.Spec.Containers[0].Name)
}

// awaitPod waits until a pod is as wanted, and returns it.
func (ns namespace) awaitPod(t *testing.T, name, what string, wanted func(*corev1.Pod) bool) *corev1.Pod {
	t.Helper()
	var pod *corev1.Pod
	eventually(t, "the pod "+name+" to "+what, func() error {
		pod = &corev1.Pod{}
		if err := api.Get(t.Context(), client.ObjectKey{Namespace: string(ns), Name: name}, pod); err != nil {
			return err
		}
		if !wanted(pod) {
			return fmt.Errorf("it is %s", pod.Status.Phase)
		}
		return nil
	})
	return pod
}

// awaitReady waits until exactly count pods have the label app=NAME and all are ready, and returns them. Pods that are being deleted do not count.
func (ns namespace) awaitReady(t *testing.T, app string, count int) []corev1.Pod {
	t.Helper()
	var pods []corev1.Pod
	eventually(t, fmt.Sprintf("%d ready pods of %s", count, app), func() error {
		pods = ns.pods(t, client.MatchingLabels{"app": app})
		if len(pods) != count || slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return !isReady(&pod) }) {
			return fmt.Errorf("there are %d, ready or not", len(pods))
		}
		return nil
	})
	return pods
}

// pods returns the pods that have the labels and are not being deleted.
func (ns namespace) pods(t *testing.T, labels client.MatchingLabels) []corev1.Pod {
	t.Helper()
	var list corev1.PodList
	must(t, api.List(t.Context(), &list, client.InNamespace(ns), labels))
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// logs returns what a container has printed so far.
func (ns namespace) logs(t *testing.T, pod, container string) string {
	t.Helper()
	text, err := ns.tryLogs(t.Context(), pod, container)
	must(t, err)
	return text
}

// awaitLogs waits until a container has printed all the parts, and returns what it has printed.
func (ns namespace) awaitLogs(t *testing.T, pod, container string, parts ...string) string {
	t.Helper()
	var text string
	eventually(t, "the output of "+pod+"/"+container, func() (err error) {
		if text, err = ns.tryLogs(t.Context(), pod, container); err != nil {
			return err
		}
		return contains(text, parts...)
	})
	return text
}

func (ns namespace) tryLogs(ctx context.Context, pod, container string) (string, error) {
	text, err := cluster.Client.CoreV1().Pods(string(ns)).GetLogs(pod, &corev1.PodLogOptions{Container: container}).DoRaw(ctx)
	return string(text), err
}

// exec runs a shell script in a running container, which must succeed, and returns its standard output.
func (ns namespace) exec(t *testing.T, pod, container, script string) string {
	t.Helper()
	return kubectl(t, "exec", "--namespace="+string(ns), pod, "--container="+container, "--", "sh", "-ec", script)
}

// describeOnFailure logs the namespace's pods, its warnings and the end of each container's output.
func (ns namespace) describeOnFailure(t *testing.T) {
	t.Helper()
	if !t.Failed() {
		return
	}
	// Whatever cannot be read is left out: the test has failed already.
	overview, _ := try(programs.Kubectl, "get", "pods", "--namespace="+string(ns))
	warnings, _ := try(programs.Kubectl, "get", "events", "--field-selector=type=Warning,reason!=MissingClusterDNS", "--namespace="+string(ns))
	report := []string{"namespace " + string(ns), overview, warnings}
	var pods corev1.PodList
	_ = api.List(context.Background(), &pods, client.InNamespace(ns))
	for _, pod := range pods.Items {
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			if text, _ := ns.tryLogs(context.Background(), pod.Name, container.Name); text != "" {
				report = append(report, pod.Name+"/"+container.Name+":", text[max(0, len(text)-2000):])
			}
		}
	}
	t.Log(strings.Join(report, "\n"))
}
