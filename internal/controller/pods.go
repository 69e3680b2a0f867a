package controller

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

// cachedPod is what the cache keeps of a pod: a summary of its status, and the rest as
// compressed JSON, which is needed only to judge it. A typed pod takes ten times as much.
type cachedPod struct {
	metav1.PartialObjectMetadata
	podHealth
	// Stamp is its restart annotation.
	Stamp string

	owner drift.ID
	text  packed
}

// podHealth is what a pod's status says.
type podHealth struct {
	Ready bool
	// Since is when it last became ready or unready.
	Since time.Time
	// Crashed is when a container that has crashed more than once last did so.
	Crashed time.Time
	// Troubles are of the containers that cannot be pulled, configured or kept running.
	Troubles []containerTrouble
	// Unready names the containers that run and are not ready.
	Unready []string
}

// containerTrouble is why a container does not run.
type containerTrouble struct{ Container, Reason string }

func (t containerTrouble) String() string { return "container " + t.Container + ": " + t.Reason }

// Object unpacks the pod, which has no status.
func (p *cachedPod) Object() (*jsontree.Node, error) { return p.text.object() }

func stripPod(pod *corev1.Pod) (*cachedPod, error) {
	bare := corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
	bare.APIVersion, bare.Kind = "v1", drift.KindPod.Name
	bare.ManagedFields = nil
	text, err := json.Marshal(&bare)
	if err != nil {
		return nil, fmt.Errorf("encoding the pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	object, err := jsontree.Parse(text, nil)
	if err != nil {
		return nil, fmt.Errorf("reading the pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	return &cachedPod{
		PartialObjectMetadata: identityOf(pod), podHealth: healthOf(pod),
		Stamp: pod.Annotations[drift.RestartAnnotation], owner: ownerOf(object), text: pack(text),
	}, nil
}

// ownerOf tells a ReplicaSet's Deployment and a Job's CronJob by name, as the webhook must, so neither is watched.
func ownerOf(pod *jsontree.Node) drift.ID {
	owner, isOwned := drift.ControllerOf(pod)
	if !isOwned {
		return drift.IDOf(drift.KindPod.Name, pod)
	}
	if owner.Kind == drift.KindReplicaSet.Name || owner.Kind == drift.KindJob.Name {
		req := drift.Creation(pod, templates.Namespace{})
		whole := req.Input(nil).Workload
		owner.Kind, owner.Name = strings.Clone(whole.Kind), strings.Clone(whole.Name)
	}
	return owner
}

func healthOf(pod *corev1.Pod) podHealth {
	health := podHealth{Since: pod.CreationTimestamp.Time}
	for _, condition := range pod.Status.Conditions {
		if condition.Type != corev1.PodReady {
			continue
		}
		health.Ready = condition.Status == corev1.ConditionTrue
		if !condition.LastTransitionTime.IsZero() {
			health.Since = condition.LastTransitionTime.Time
		}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		reason := troubleOf(status)
		if reason != "" {
			health.Troubles = append(health.Troubles, containerTrouble{status.Name, reason})
		}
		if status.State.Running != nil && !status.Ready {
			health.Unready = append(health.Unready, status.Name)
		}
		last := status.LastTerminationState.Terminated
		if status.RestartCount > 1 && last != nil && last.FinishedAt.After(health.Crashed) {
			health.Crashed = last.FinishedAt.Time
		}
	}
	return health
}

// troubleOf returns why a container cannot be pulled, configured or kept running, or "".
func troubleOf(status corev1.ContainerStatus) string {
	// Between two crashes, a kubelet may show the last one in place of the back-off.
	ended := status.State.Terminated
	if ended != nil && ended.ExitCode != 0 && status.RestartCount > 1 {
		return fmt.Sprintf("it keeps exiting with status %d", ended.ExitCode)
	}
	if status.State.Waiting == nil {
		return ""
	}
	switch reason := status.State.Waiting.Reason; reason {
	case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "ImageInspectError":
		return reason + " (" + status.Image + ")"
	case "CreateContainerConfigError", "CreateContainerError", "RunContainerError", "CrashLoopBackOff":
		return reason
	}
	return ""
}

// identityOf returns the metadata that the cache and a precondition need.
func identityOf(object metav1.Object) metav1.PartialObjectMetadata {
	return metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
		ResourceVersion: object.GetResourceVersion(), Generation: object.GetGeneration(),
		CreationTimestamp: object.GetCreationTimestamp(), DeletionTimestamp: object.GetDeletionTimestamp(),
	}}
}

// packed is an object's JSON, compressed.
type packed []byte

// pack copies the result, since the encoder's buffer has room for the whole text.
func pack(text []byte) packed { return slices.Clone(s2.EncodeBetter(nil, text)) }

func (p packed) object() (*jsontree.Node, error) {
	text, err := s2.Decode(nil, p)
	if err != nil {
		return nil, fmt.Errorf("unpacking a cached object: %w", err)
	}
	return jsontree.Parse(text, nil)
}
