package e2e

// A stand-in for Argo's controller, which does what that one does for a restart.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	argoHash = "6c9f7d8b5"
	// argoRelease is an annotation by which a test says that a Rollout is releasing the version with this hash.
	argoRelease = "test.example.com/release"
)

var argoKind = schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Rollout"}

type argoObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas    *int32                  `json:"replicas"`
		Template    corev1.PodTemplateSpec  `json:"template"`
		WorkloadRef *corev1.ObjectReference `json:"workloadRef"`
		RestartAt   *metav1.Time            `json:"restartAt"`
	} `json:"spec"`
}

// argoRollout is as workload, for an Argo Rollout.
func argoRollout(name, more string) string {
	return fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: %[1]s}, spec: {%[2]s selector: {matchLabels: {app: %[1]s}},
		template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: %[1]s, image: "example.com/app:1"}]}}}}`, name, more)
}

// playArgo installs the Rollout API, and runs a namespace's Rollouts until the test ends.
func (c *cluster) playArgo(t *testing.T, namespace string) {
	t.Helper()
	c.kubectl(t, "apply", "--server-side", "-f", tempFile(t, "crd.yaml", readFile(t, "e2e/testdata/argo-rollout-crd.yaml")))
	rollouts := &unstructured.UnstructuredList{}
	rollouts.SetGroupVersionKind(argoKind)
	eventually(t, "the Rollout API", func() error { return c.api.List(t.Context(), rollouts) })

	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	t.Cleanup(func() { stop(); running.Wait() })
	running.Go(func() {
		ticker := time.NewTicker(200 * time.Millisecond)
		defer ticker.Stop()
		for ; ctx.Err() == nil; <-ticker.C {
			// What fails is tried again in the next round.
			_ = c.api.List(ctx, rollouts, client.InNamespace(namespace))
			for i := range rollouts.Items {
				_ = c.runRollout(ctx, &rollouts.Items[i])
			}
		}
	})
}

func (c *cluster) runRollout(ctx context.Context, object *unstructured.Unstructured) error {
	var rollout argoObject
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &rollout); err != nil {
		return err
	}
	set, err := c.replicaSetOf(ctx, &rollout)
	if err != nil {
		return err
	}
	var pods corev1.PodList
	if err := c.api.List(ctx, &pods, client.InNamespace(set.Namespace), client.MatchingLabels(set.Spec.Selector.MatchLabels)); err != nil {
		return err
	}
	running := int32(0)
	for _, pod := range pods.Items {
		if pod.Status.Phase == corev1.PodRunning {
			running++
		}
	}
	status := fmt.Sprintf(`"observedGeneration": "%d", "replicas": %d, "updatedReplicas": %[2]d, "availableReplicas": %d, "stableRS": %q, "currentPodHash": %q`,
		rollout.Generation, len(pods.Items), running, argoHash, cmp.Or(rollout.Annotations[argoRelease], argoHash))

	if at := rollout.Spec.RestartAt; at != nil && at.Time.Before(time.Now()) {
		old := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !pod.CreationTimestamp.Before(at) })
		if len(old) > 0 && running >= *set.Spec.Replicas {
			if err := c.api.Delete(ctx, &old[0]); err != nil {
				return err
			}
			old = old[1:]
		}
		// Argo says so with the last eviction, before that pod has a successor.
		if len(old) == 0 {
			status += fmt.Sprintf(`, "restartedAt": %q`, at.UTC().Format(time.RFC3339))
		}
	}
	return c.api.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"status": {`+status+`}}`)))
}

// replicaSetOf makes a Rollout's ReplicaSet if it is not there.
func (c *cluster) replicaSetOf(ctx context.Context, rollout *argoObject) (*appsv1.ReplicaSet, error) {
	set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: rollout.Namespace, Name: rollout.Name + "-" + argoHash}}
	if err := c.api.Get(ctx, client.ObjectKeyFromObject(set), set); err == nil {
		return set, nil
	}
	template := rollout.Spec.Template
	if ref := rollout.Spec.WorkloadRef; ref != nil {
		var source appsv1.Deployment
		if err := c.api.Get(ctx, client.ObjectKey{Namespace: rollout.Namespace, Name: ref.Name}, &source); err != nil {
			return nil, err
		}
		template = source.Spec.Template
	}
	template.Labels["rollouts-pod-template-hash"] = argoHash
	set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(rollout, argoKind)}
	set.Spec = appsv1.ReplicaSetSpec{Replicas: rollout.Spec.Replicas, Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: template}
	return set, c.api.Create(ctx, set)
}
