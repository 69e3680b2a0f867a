//go:build node

package node_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/testbed/imagekubelet"
	"github.com/injector/injector/internal/testbed/node"
)

var record = flag.Bool("record", false, "write the pod statuses that the stand-in kubelet replays")

// behaviour is a real image for one of the stand-in kubelet's tags.
type behaviour struct {
	// entrypoint is the image's. Without one, there is no such image.
	entrypoint []string
	// waiting and restarts say when the container has shown all that it will: an empty reason means that it runs.
	waiting  string
	restarts int32
}

// readyProbe passes in every image but the one that hangs.
const readyProbe = `readinessProbe: {exec: {command: [test, "!", -e, /hangs]}, periodSeconds: 5}`

func shell(script string) []string { return []string{"sh", "-c", script} }

func behaviours() map[string]behaviour {
	const backOff = "CrashLoopBackOff"
	return map[string]behaviour{
		imagekubelet.Good:         {entrypoint: shell(node.Idle)},
		imagekubelet.Hanging:      {entrypoint: shell(node.Idle)},
		imagekubelet.Missing:      {waiting: "ImagePullBackOff"},
		imagekubelet.NoProgram:    {[]string{"/no-such-program"}, backOff, 3},
		imagekubelet.Crashing:     {shell("exit 1"), backOff, 3},
		imagekubelet.Exiting:      {shell("exit 0"), backOff, 3},
		imagekubelet.CrashingLate: {shell(`trap "exit 0" TERM; sleep 15 & wait; exit 1`), backOff, 2},
	}
}

// pushBehaviours pushes an image to a repository for each of the stand-in kubelet's tags.
func pushBehaviours(t *testing.T, repository string) {
	t.Helper()
	for tag, b := range behaviours() {
		image := node.Image{Entrypoint: b.entrypoint}
		if tag == imagekubelet.Hanging {
			image.Files = map[string]string{"/hangs": ""}
		}
		if b.entrypoint != nil {
			push(t, repository+":"+tag, image)
		}
	}
}

// The faster tests are only as good as the stand-in kubelet's recordings. This holds them to a real kubelet.
func TestRecordingsAreWhatTheKubeletReports(t *testing.T) {
	t.Parallel()
	pushBehaviours(t, "example.com/side")
	ns := newNamespace(t, uniqueName("recording"), nil)
	t.Cleanup(func() { ns.describeOnFailure(t) })

	// All the pods run at once, and each has a watch that keeps its statuses until they are read.
	var takes []*take
	for _, tag := range imagekubelet.Tags() {
		for _, place := range []imagekubelet.Place{imagekubelet.Plain, imagekubelet.Native} {
			take := startTake(t, ns, tag, place)
			takes = append(takes, take)
			if *record {
				// Pods that start together are slow to, and every faster test would wait as long.
				ns.awaitPod(t, take.pod, "be set up", func(pod *corev1.Pod) bool {
					return len(pod.Status.InitContainerStatuses) > 0 && pod.Status.InitContainerStatuses[0].Ready
				})
			}
		}
	}
	for _, take := range takes {
		file := imagekubelet.RecordingFile(take.tag, take.place)
		select {
		case <-take.done:
		case <-time.After(patience):
			t.Fatalf("the pod %s never came to rest", take.pod)
		}
		must(t, take.err)
		if *record {
			writeFrames(t, filepath.Join(repository, "internal/testbed/imagekubelet", file), take.frames)
			continue
		}
		kept, err := imagekubelet.Recording(take.tag, take.place)
		must(t, err)
		// The frames on the way depend on when the kubelet happens to look.
		same(t, "the end of "+file, outcome(kept), outcome(take.frames))
	}
}

// take is one pod that is being recorded. Its frames and err may be read once done is closed.
type take struct {
	pod    string
	tag    string
	place  imagekubelet.Place
	frames []imagekubelet.Frame
	err    error
	done   chan struct{}
}

func startTake(t *testing.T, ns namespace, tag string, place imagekubelet.Place) *take {
	t.Helper()
	name := tag + "-" + string(place)
	changes, err := cluster.Client.CoreV1().Pods(string(ns)).Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=" + name, ResourceVersion: "0"})
	must(t, err)
	side := fmt.Sprintf(`name: %s, image: "example.com/side:%s", %s`, imagekubelet.SideContainer, tag, readyProbe)
	native, plain := "", "{"+side+"}"
	if place == imagekubelet.Native {
		native, plain = "{"+side+", restartPolicy: Always}", ""
	}
	ns.create(t, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {
		initContainers: [{name: %s, image: %q, command: ["true"]}, %s], containers: [{name: %s, image: %[3]q}, %[6]s]}}`,
		name, imagekubelet.SetupContainer, appImage, native, imagekubelet.AppContainer, plain))
	created := time.Now()

	k := &take{pod: name, tag: tag, place: place, done: make(chan struct{})}
	go func() {
		defer close(k.done)
		defer changes.Stop()
		for change := range changes.ResultChan() {
			pod, isPod := change.Object.(*corev1.Pod)
			if !isPod || pod.Status.StartTime == nil {
				continue
			}
			frame := imagekubelet.NewFrame(pod, time.Since(created))
			k.frames = append(k.frames, frame)
			if k.hasComeToRest(frame) {
				return
			}
		}
		k.err = fmt.Errorf("the watch of %s ended", name)
	}()
	return k
}

func (k *take) hasComeToRest(frame imagekubelet.Frame) bool {
	b, side := behaviours()[k.tag], frame.Container(imagekubelet.SideContainer)
	switch {
	case side.RestartCount < b.restarts:
		return false
	case k.tag == imagekubelet.Exiting && k.place == imagekubelet.Native:
		// The kubelet backs off here too, but does not say so in the status.
		return side.State.Terminated != nil
	case b.waiting != "":
		return side.State.Waiting != nil && side.State.Waiting.Reason == b.waiting
	case k.tag == imagekubelet.Good:
		return isReady(&corev1.Pod{Status: frame.Status})
	default:
		// A native sidecar holds the application up until it has started, not until it is ready.
		return side.State.Running != nil && frame.Container(imagekubelet.AppContainer).Ready
	}
}

// outcome describes how the side container is left.
func outcome(frames []imagekubelet.Frame) string {
	last := frames[len(frames)-1]
	side := last.Container(imagekubelet.SideContainer)
	text := fmt.Sprintf("pod ready: %t, container ready: %t", isReady(&corev1.Pod{Status: last.Status}), side.Ready)
	if waiting := side.State.Waiting; waiting != nil {
		text += ", waiting: " + waiting.Reason
	}
	if ended := side.LastTerminationState.Terminated; ended != nil {
		text += fmt.Sprintf(", last ended: %s with status %d", ended.Reason, ended.ExitCode)
	}
	return text
}

func writeFrames(t *testing.T, path string, frames []imagekubelet.Frame) {
	t.Helper()
	var lines bytes.Buffer
	for _, frame := range frames {
		must(t, json.NewEncoder(&lines).Encode(frame))
	}
	must(t, os.WriteFile(path, lines.Bytes(), 0o600))
}
