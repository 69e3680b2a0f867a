package imagekubelet

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// framesFor fits a recording to a pod. The pod's first container with the tag
// of a fault chooses the recording, and gets the statuses of its SideContainer.
// A plain init container with such a tag is played as a native sidecar.
func framesFor(pod *corev1.Pod) ([]Frame, error) {
	all := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	faulty := slices.IndexFunc(all, func(c corev1.Container) bool { return tagOf(c) != Good })
	tag, place := Good, Plain
	if faulty >= 0 {
		tag = tagOf(all[faulty])
	}
	if faulty >= 0 && faulty < len(pod.Spec.InitContainers) {
		place = Native
	}
	frames, err := Recording(tag, place)
	if err != nil {
		return nil, err
	}
	for i, frame := range frames {
		statuses := make([]corev1.ContainerStatus, len(all))
		for j, container := range all {
			statuses[j] = frame.Container(AppContainer)
			isPlainInit := j < len(pod.Spec.InitContainers) && container.RestartPolicy == nil
			switch {
			case j == faulty:
				statuses[j] = frame.Container(SideContainer)
			case isPlainInit:
				statuses[j] = frame.Container(SetupContainer)
			}
			statuses[j].Name, statuses[j].Image = container.Name, container.Image
		}
		frames[i].Status.InitContainerStatuses = statuses[:len(pod.Spec.InitContainers)]
		frames[i].Status.ContainerStatuses = statuses[len(pod.Spec.InitContainers):]
	}
	return frames, nil
}

func tagOf(container corev1.Container) string {
	tag := container.Image[strings.LastIndexByte(container.Image, ':')+1:]
	if slices.Contains(Tags(), tag) {
		return tag
	}
	return Good
}
