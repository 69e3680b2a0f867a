package imagekubelet

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func TestEachContainerGetsItsPartOfTheRecording(t *testing.T) {
	plain := func(name, tag string) corev1.Container {
		return corev1.Container{Name: name, Image: "example.com/" + name + ":" + tag}
	}
	native := func(name, tag string) corev1.Container {
		container := plain(name, tag)
		container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		return container
	}
	for name, test := range map[string]struct {
		spec corev1.PodSpec
		want []string
	}{
		"all is well": {
			corev1.PodSpec{InitContainers: []corev1.Container{native("proxy", "1"), plain("migrate", "1")}, Containers: []corev1.Container{plain("web", "1")}},
			[]string{"Running", "proxy: ready", "migrate: Completed", "web: ready"},
		},
		"a sidecar crashes": {
			corev1.PodSpec{Containers: []corev1.Container{plain("web", "1"), plain("logs", Crashing)}},
			[]string{"Running", "web: ready", "logs: CrashLoopBackOff"},
		},
		"a native sidecar holds the application up": {
			corev1.PodSpec{InitContainers: []corev1.Container{native("proxy", Missing)}, Containers: []corev1.Container{plain("web", "1")}},
			[]string{"Pending", "proxy: ImagePullBackOff", "web: PodInitializing"},
		},
		"the application's own image is missing": {
			corev1.PodSpec{Containers: []corev1.Container{plain("web", Missing), plain("logs", "1")}},
			[]string{"Pending", "web: ImagePullBackOff", "logs: ready"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			frames, err := framesFor(&corev1.Pod{Spec: test.spec})
			if err != nil {
				t.Fatal(err)
			}
			last := frames[len(frames)-1].Status
			got := []string{string(last.Phase)}
			for _, status := range slices.Concat(last.InitContainerStatuses, last.ContainerStatuses) {
				got = append(got, fmt.Sprintf("%s: %s", status.Name, stateOf(status)))
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func stateOf(status corev1.ContainerStatus) string {
	switch {
	case status.State.Waiting != nil:
		return status.State.Waiting.Reason
	case status.State.Terminated != nil:
		return status.State.Terminated.Reason
	case status.Ready:
		return "ready"
	default:
		return "running"
	}
}
