// Package imagekubelet plays kubelet on a control plane that has none. It runs
// nothing: it reports of each container what its image's tag says.
package imagekubelet

import (
	"context"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
)

// The tags of images that do not work. Any other starts at once, and is ready.
const (
	Missing  = "no-such-tag"
	Crashing = "crashes"
	Hanging  = "never-ready"
)

// Play reports on the new pods that a label selector matches until ctx ends. seen, if set, is told of each first.
func Play(ctx context.Context, client kubernetes.Interface, selector string, seen func(*corev1.Pod)) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		// What fails, as on a conflict or while the API server is down, is tried again in the next round.
		_ = StartPods(ctx, client, selector, seen)
	}, 200*time.Millisecond)
}

// StartPods is one round of Play.
func StartPods(ctx context.Context, client kubernetes.Interface, selector string, seen func(*corev1.Pod)) error {
	pods, err := client.CoreV1().Pods("").List(ctx, metav1.ListOptions{LabelSelector: selector, FieldSelector: "status.phase=Pending"})
	if err != nil {
		return err
	}
	var failures []error
	for _, pod := range pods.Items {
		if seen != nil {
			seen(&pod)
		}
		start(&pod)
		_, err = client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, &pod, metav1.UpdateOptions{})
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

func start(pod *corev1.Pod) {
	ready := corev1.ConditionTrue
	pod.Status.Phase = corev1.PodRunning
	statuses := func(containers []corev1.Container) []corev1.ContainerStatus {
		var all []corev1.ContainerStatus
		for _, container := range containers {
			status := statusOf(container)
			if !status.Ready {
				ready = corev1.ConditionFalse
			}
			all = append(all, status)
		}
		return all
	}
	pod.Status.InitContainerStatuses = statuses(pod.Spec.InitContainers)
	pod.Status.ContainerStatuses = statuses(pod.Spec.Containers)
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: metav1.Now()}}
}

func statusOf(container corev1.Container) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: container.Name, Image: container.Image}
	switch tag := container.Image[strings.LastIndexByte(container.Image, ':')+1:]; tag {
	case Missing:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}
	case Crashing:
		status.State.Waiting, status.RestartCount = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}, 3
	default:
		status.State.Running, status.Ready = &corev1.ContainerStateRunning{StartedAt: metav1.Now()}, tag != Hanging
	}
	return status
}
