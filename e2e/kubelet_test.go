package e2e

import (
	"context"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// playKubelet reports a namespace's pods as ready, those for which starts is true, until the test ends.
func (c *cluster) playKubelet(t *testing.T, namespace string, starts func(*corev1.Pod) bool) {
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	t.Cleanup(func() { stop(); running.Wait() })
	running.Go(func() {
		ticker := time.NewTicker(100 * time.Millisecond)
		defer ticker.Stop()
		for ; ctx.Err() == nil; <-ticker.C {
			// What fails, as on a conflict, is tried again in the next round.
			var pods corev1.PodList
			_ = c.api.List(ctx, &pods, client.InNamespace(namespace))
			for _, pod := range pods.Items {
				if pod.Status.Phase == corev1.PodPending && starts(&pod) {
					pod.Status.Phase = corev1.PodRunning
					pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
					_ = c.api.Status().Update(ctx, &pod)
				}
			}
		}
	})
}
