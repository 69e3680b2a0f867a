// Package imagekubelet plays kubelet on a control plane that has none. It runs
// nothing: it replays the statuses that a real kubelet gave a pod with such an
// image, and an image's tag says which recording that is.
package imagekubelet

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
)

// Speed is how many times faster than life a recording is played.
const Speed = 5

// Play reports on the new pods that a label selector matches until ctx ends. seen, if set, is told of each first.
// A pod gets every frame of its recording, however slow the machine is, and then keeps the last.
func Play(ctx context.Context, client kubernetes.Interface, selector string, seen func(*corev1.Pod)) {
	p := player{client: client, seen: seen, playbacks: map[types.UID]*playback{}}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		// What fails, as on a conflict or while the API server is down, is tried again in the next round.
		_ = p.round(ctx, selector)
	}, 100*time.Millisecond)
}

type player struct {
	client    kubernetes.Interface
	seen      func(*corev1.Pod)
	playbacks map[types.UID]*playback
}

// playback is how far one pod has got.
type playback struct {
	start time.Time
	left  []Frame
}

func (p player) round(ctx context.Context, selector string) error {
	running := metav1.ListOptions{LabelSelector: selector, FieldSelector: "status.phase!=Failed,status.phase!=Succeeded"}
	pods, err := p.client.CoreV1().Pods("").List(ctx, running)
	if err != nil {
		return err
	}
	var failures []error
	for _, pod := range pods.Items {
		failures = append(failures, p.advance(ctx, &pod))
	}
	return errors.Join(failures...)
}

// advance gives a pod its next frame, if that is due.
func (p player) advance(ctx context.Context, pod *corev1.Pod) error {
	if p.playbacks[pod.UID] == nil && pod.Status.Phase == corev1.PodPending {
		frames, err := framesFor(pod)
		if err != nil {
			return err
		}
		p.playbacks[pod.UID] = &playback{start: time.Now(), left: frames}
		if p.seen != nil {
			p.seen(pod)
		}
	}
	b := p.playbacks[pod.UID]
	if b == nil || len(b.left) == 0 || time.Since(b.start) < b.left[0].After.Duration/Speed {
		return nil
	}
	if err := report(ctx, p.client, pod, b.left[0], b.start); err != nil {
		return err
	}
	b.left = b.left[1:]
	return nil
}

// StartPods gives each Pending pod the last frame of its recording at once. It is for fleets too large to play.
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
		frames, err := framesFor(&pod)
		if err != nil {
			return err
		}
		last := frames[len(frames)-1]
		failures = append(failures, report(ctx, client, &pod, last, time.Now().Add(-last.After.Duration/Speed)))
	}
	return errors.Join(failures...)
}

// report writes a frame as the status of a pod whose playback began at start.
func report(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod, frame Frame, start time.Time) error {
	status := frame.Status.DeepCopy()
	retime(status, func(t time.Time) time.Time { return start.Add(t.Sub(epoch()) / Speed) })
	status.QOSClass = pod.Status.QOSClass
	pod.Status = *status
	_, err := client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}
