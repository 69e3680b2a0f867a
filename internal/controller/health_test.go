package controller

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/staging"
	"github.com/injector/injector/internal/testbed/imagekubelet"
)

// troubleIn sums up the trouble of a pod to which the template has added the container side and the volume scratch.
func troubleIn(status *corev1.PodStatus, nativeSidecars ...string) string {
	pod := cachedPod{health: healthOf(status, time.Time{}, nativeSidecars)}
	trouble := pod.trouble(additions{containers: []string{imagekubelet.SideContainer}, volumes: []string{"scratch"}})
	if trouble == nil {
		return "none"
	}
	symptoms := map[staging.Symptom]string{staging.NotReady: "unready", staging.Restarts: "restarts", staging.CannotPull: "pull", staging.CannotSchedule: "no node", staging.CannotRun: "fails"}
	return fmt.Sprint(map[bool]string{true: "added ", false: "other "}[trouble.Added], symptoms[trouble.Symptom])
}

func TestWhoseTroubleAStatusShows(t *testing.T) {
	const (
		ready   = "conditions: [{type: Ready, status: 'True'}], "
		pulling = "state: {waiting: {reason: ErrImagePull}}"
		failed  = "state: {terminated: {exitCode: 1}}"
		lost    = "state: {terminated: {exitCode: 255, reason: Unknown}}"
		// A pod that became unready in June has a container that last restarted in May.
		unreadyLately = "conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-06-01T00:00:00Z'}], "
		oldRestarts   = "ready: true, restartCount: 2, state: {running: {startedAt: '2026-05-01T00:00:00Z'}}"
	)
	for status, want := range map[string]string{
		ready + "containerStatuses: [{name: side, restartCount: 1}]":                                           "none",
		ready + "containerStatuses: [{name: side, restartCount: 2}]":                                           "added restarts",
		ready + "containerStatuses: [{name: app, restartCount: 2}]":                                            "other restarts",
		"containerStatuses: [{name: side, state: {waiting: {reason: ContainerCreating}}}]":                     "other unready",
		"containerStatuses: [{name: side, state: {running: {}}}]":                                              "added unready",
		"containerStatuses: [{name: side, state: {running: {}}}, {name: app, state: {running: {}}}]":           "other unready",
		"containerStatuses: [{name: app, " + failed + "}, {name: side, restartCount: 2}]":                      "added restarts",
		"containerStatuses: [{name: side, " + pulling + "}]":                                                   "added pull",
		"containerStatuses: [{name: side, " + pulling + "}, {name: app, " + pulling + "}]":                     "other pull",
		"conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]":                           "other no node",
		"phase: Failed, containerStatuses: [{name: side, " + failed + "}]":                                     "added fails",
		"phase: Failed, containerStatuses: [{name: app, " + failed + "}]":                                      "other fails",
		"phase: Failed, reason: Evicted, containerStatuses: [{name: side, " + failed + "}]":                    "other fails",
		"phase: Failed, reason: Evicted, message: 'Container side exceeded its local ephemeral storage limit'": "added fails",
		`phase: Failed, reason: Evicted, message: 'Usage of EmptyDir volume "scratch" exceeds the limit'`:      "added fails",
		`phase: Failed, reason: Evicted, message: 'Usage of EmptyDir volume "own" exceeds the limit'`:          "other fails",

		unreadyLately + "containerStatuses: [{name: side, " + oldRestarts + "}]":                              "other unready",
		unreadyLately + "containerStatuses: [{name: side, " + oldRestarts + "}, {name: app, " + failed + "}]": "other fails",
		"containerStatuses: [{name: side, " + lost + "}, {name: app, " + lost + "}]":                          "other unready",
		"phase: Failed, containerStatuses: [{name: side, " + lost + "}, {name: app, " + lost + "}]":           "other fails",
	} {
		var parsed corev1.PodStatus
		err := yaml.UnmarshalStrict([]byte("{"+status+"}"), &parsed)
		if err != nil {
			t.Fatal(err)
		}
		if got := troubleIn(&parsed); got != want {
			t.Errorf("%s: got %s, want %s", status, got, want)
		}
	}
}

func TestANativeSidecarHasFailedOnlyIfItEndedBeforeItsJob(t *testing.T) {
	ended := func(name string, exitCode int32, second int64) []corev1.ContainerStatus {
		end := &corev1.ContainerStateTerminated{ExitCode: exitCode, FinishedAt: metav1.Unix(second, 0)}
		return []corev1.ContainerStatus{{Name: name, State: corev1.ContainerState{Terminated: end}}}
	}
	for second, want := range map[int64]string{9: "added fails", 10: "none", 11: "none"} {
		status := corev1.PodStatus{Phase: corev1.PodSucceeded, InitContainerStatuses: ended("side", 137, second), ContainerStatuses: ended("app", 0, 10)}
		if got := troubleIn(&status, "side"); got != want {
			t.Errorf("at second %d: got %s, want %s", second, got, want)
		}
	}
}

func TestATroubleIsAsOldAsItsOwnContainersFaults(t *testing.T) {
	start := time.Now()
	before := podHealth{state: staging.PodReady, since: start, faults: []fault{{container: "app", symptom: staging.Restarts}}}.after(nil, start)
	for _, c := range []struct {
		container      string
		later, wantAge time.Duration
	}{{"app", time.Minute, time.Minute}, {"side", time.Minute, 0}, {"app", time.Hour, 0}} {
		now := start.Add(c.later)
		crashed := podHealth{faults: []fault{{container: c.container, symptom: staging.CannotRun}}}.after(&before, now)
		if age := now.Sub(crashed.faults[0].since); age != c.wantAge {
			t.Errorf("a crash of %s, %s after the restarts of app, is %s old", c.container, c.later, age)
		}
	}
}

// A real kubelet shows a crash loop in many ways, one after another. The trouble must not seem to pass between them.
func TestWhatARealKubeletSaysOfABadSidecarStaysItsTrouble(t *testing.T) {
	for _, tag := range []string{imagekubelet.Missing, imagekubelet.NoProgram, imagekubelet.Crashing, imagekubelet.CrashingLate} {
		for _, place := range []imagekubelet.Place{imagekubelet.Plain, imagekubelet.Native} {
			frames, err := imagekubelet.Recording(tag, place)
			if err != nil {
				t.Fatal(err)
			}
			for _, frame := range frames[len(frames)-2:] {
				if got := troubleIn(&frame.Status); got != "added fails" && got != "added pull" && got != "added restarts" {
					t.Errorf("%s, %s, after %s: got %s", tag, place, frame.After, got)
				}
			}
		}
	}
}
