package imagekubelet

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The tags of images that do not work. An image with any other tag behaves as Good.
const (
	Good         = "good"         // starts and is ready
	Missing      = "no-such-tag"  // cannot be pulled
	NoProgram    = "no-program"   // lacks the program that it is told to run
	Crashing     = "crashes"      // exits with status 1 at once
	CrashingLate = "crashes-late" // is ready for 15 s, and then exits with status 1
	Exiting      = "exits"        // exits with status 0 at once
	Hanging      = "never-ready"  // runs, and fails its readiness probe
)

// Tags returns the tags that have recordings.
func Tags() []string {
	return []string{Good, Missing, NoProgram, Crashing, CrashingLate, Exiting, Hanging}
}

// Place says where a container is in its pod.
type Place string

// The places that have recordings.
const (
	Plain  Place = "plain"  // in containers
	Native Place = "native" // in initContainers, with restartPolicy: Always
)

// The containers of a recorded pod.
const (
	SetupContainer = "setup" // a plain init container that succeeds, first of all
	SideContainer  = "side"  // the one whose image has the tag
	AppContainer   = "app"   // a container that works
)

// Frame is one status that a real kubelet gave a pod.
type Frame struct {
	// After is the time from the pod's creation until this status.
	After metav1.Duration `json:"after"`
	// Status has its times as if the pod had been created at epoch.
	Status corev1.PodStatus `json:"status"`
}

// epoch is when every recorded pod was created.
func epoch() time.Time { return time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC) }

// The node tests write these files, one frame to a line: see docs/development.md.
//
//go:embed recorded
var recorded embed.FS

// RecordingFile returns the path of a recording, from this package's folder.
func RecordingFile(tag string, place Place) string {
	return fmt.Sprintf("recorded/%s.%s.jsonl", tag, place)
}

// Recording returns the statuses that a real kubelet gave a pod, in order. The
// pod's restartPolicy was Always, and its SideContainer had the tag and the place.
func Recording(tag string, place Place) ([]Frame, error) {
	file, err := recorded.Open(RecordingFile(tag, place))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var frames []Frame
	for decoder := json.NewDecoder(file); ; {
		var frame Frame
		err := decoder.Decode(&frame)
		if errors.Is(err, io.EOF) {
			return frames, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", RecordingFile(tag, place), err)
		}
		frames = append(frames, frame)
	}
}

// NewFrame keeps of a pod's status what does not depend on its node or its spec.
func NewFrame(pod *corev1.Pod, after time.Duration) Frame {
	from := pod.Status.DeepCopy()
	status := corev1.PodStatus{
		Phase: from.Phase, StartTime: from.StartTime, Conditions: from.Conditions,
		InitContainerStatuses: from.InitContainerStatuses, ContainerStatuses: from.ContainerStatuses,
	}
	for _, container := range containersOf(&status) {
		container.Resources, container.AllocatedResources, container.VolumeMounts, container.User = nil, nil, nil, nil
	}
	retime(&status, func(t time.Time) time.Time { return epoch().Add(t.Sub(pod.CreationTimestamp.Time)) })
	return Frame{After: metav1.Duration{Duration: after.Round(100 * time.Millisecond)}, Status: status}
}

// Container returns the status of one of the frame's containers, which is empty if it has none yet.
func (f Frame) Container(name string) corev1.ContainerStatus {
	for _, status := range slices.Concat(f.Status.InitContainerStatuses, f.Status.ContainerStatuses) {
		if status.Name == name {
			return *status.DeepCopy()
		}
	}
	return corev1.ContainerStatus{}
}

func containersOf(status *corev1.PodStatus) []*corev1.ContainerStatus {
	var all []*corev1.ContainerStatus
	for _, list := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// retime changes every time in a status. It leaves those that mean "never": the
// zero time, and 1970, which is the start of a container whose program was not found.
func retime(status *corev1.PodStatus, change func(time.Time) time.Time) {
	times := []*metav1.Time{status.StartTime}
	for i := range status.Conditions {
		times = append(times, &status.Conditions[i].LastTransitionTime)
	}
	for _, container := range containersOf(status) {
		for _, state := range []corev1.ContainerState{container.State, container.LastTerminationState} {
			if state.Running != nil {
				times = append(times, &state.Running.StartedAt)
			}
			if state.Terminated != nil {
				times = append(times, &state.Terminated.StartedAt, &state.Terminated.FinishedAt)
			}
		}
	}
	for _, t := range times {
		if t != nil && t.Unix() > 0 {
			t.Time = change(t.Time)
		}
	}
}
