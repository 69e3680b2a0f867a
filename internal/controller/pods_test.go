package controller

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestWhichContainersAreInTrouble(t *testing.T) {
	for status, want := range map[string]string{
		`state: {waiting: {reason: ContainerCreating}}`:             "[] []",
		`state: {waiting: {reason: PodInitializing}}`:               "[] []",
		`state: {running: {}}, ready: true, restartCount: 5`:        "[] []",
		`state: {terminated: {exitCode: 0}}, restartCount: 2`:       "[] []",
		`state: {terminated: {exitCode: 1}}`:                        "[] []",
		`state: {running: {}}`:                                      "[] [side]",
		`state: {waiting: {reason: ErrImagePull}}, image: "side:9"`: "[container side: ErrImagePull (side:9)] []",
		`state: {waiting: {reason: CreateContainerConfigError}}`:    "[container side: CreateContainerConfigError] []",
		`state: {waiting: {reason: CrashLoopBackOff}}`:              "[container side: CrashLoopBackOff] []",
		`state: {terminated: {exitCode: 137}}, restartCount: 2`:     "[container side: it keeps exiting with status 137] []",
	} {
		for _, list := range []string{"containerStatuses", "initContainerStatuses"} {
			var pod corev1.Pod
			err := yaml.UnmarshalStrict(fmt.Appendf(nil, "status: {%s: [{name: side, %s}]}", list, status), &pod)
			if err != nil {
				t.Fatal(err)
			}
			health := healthOf(&pod)
			got := fmt.Sprint(health.Troubles, health.Unready)
			if got != want {
				t.Errorf("%s with %s: got %s, want %s", list, status, got, want)
			}
		}
	}
}
