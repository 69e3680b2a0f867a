package controller

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/staging"
)

// podHealth is what a pod's status says.
type podHealth struct {
	state staging.PodState
	// since is when it came into that state, or when a container last restarted.
	since  time.Time
	faults []fault
	// unready names the containers that run and are not ready.
	unready []string
}

// A fault is why a container does not work. It has no container if it is the whole pod's.
type fault struct {
	container string
	symptom   staging.Symptom
	reason    string
	// since is when it was first seen. The inventory sets it.
	since time.Time
}

func (h podHealth) hasEnded() bool {
	return h.state == staging.PodSucceeded || h.state == staging.PodFailed
}

func healthOf(status *corev1.PodStatus, created time.Time, nativeSidecars []string) podHealth {
	health := podHealth{since: created}
	for _, condition := range status.Conditions {
		switch {
		case condition.Type == corev1.PodReady:
			health.since = latest(health.since, condition.LastTransitionTime.Time)
			if condition.Status == corev1.ConditionTrue {
				health.state = staging.PodReady
			}
		case condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable:
			health.faults = append(health.faults, fault{symptom: staging.CannotSchedule, reason: "it cannot be scheduled: " + condition.Message})
		}
	}
	switch status.Phase {
	case corev1.PodSucceeded:
		health.state = staging.PodSucceeded
	case corev1.PodFailed:
		health.state = staging.PodFailed
	case corev1.PodPending, corev1.PodRunning, corev1.PodUnknown:
	}

	for _, container := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		// The kubelet kills the containers of a pod that it evicts, and the native sidecars that outlive the others.
		wasKilled := health.hasEnded() && (status.Reason != "" || (slices.Contains(nativeSidecars, container.Name) && !endedEarly(container, status)))
		if found, isFaulty := faultOf(container, wasKilled); isFaulty && !hasLongRun(container, health.since) {
			health.faults = append(health.faults, found)
		}
		if container.State.Running != nil && !container.Ready {
			health.unready = append(health.unready, container.Name)
		}
		if last := container.LastTerminationState.Terminated; last != nil && health.state != staging.PodUnready {
			health.since = latest(health.since, last.FinishedAt.Time)
		}
	}
	if health.state == staging.PodFailed {
		reason := strings.TrimSuffix(cmp.Or(status.Reason, "it has failed")+": "+status.Message, ": ")
		health.faults = append(health.faults, fault{symptom: staging.CannotRun, reason: reason})
	}
	return health
}

// endedEarly reports whether a container ended before one of the pod's plain containers did.
func endedEarly(container corev1.ContainerStatus, pod *corev1.PodStatus) bool {
	ended := container.State.Terminated
	return ended != nil && slices.ContainsFunc(pod.ContainerStatuses, func(other corev1.ContainerStatus) bool {
		return other.State.Terminated != nil && ended.FinishedAt.Before(&other.State.Terminated.FinishedAt)
	})
}

// hasLongRun reports whether a container's restarts were long past at some moment. Two reboots of a node give every container two.
func hasLongRun(status corev1.ContainerStatus, at time.Time) bool {
	var start metav1.Time
	switch state := status.State; {
	case state.Running != nil:
		start = state.Running.StartedAt
	case state.Terminated != nil && state.Terminated.ExitCode == 0:
		start = state.Terminated.StartedAt
	}
	return !start.IsZero() && at.Sub(start.Time) > staging.CrashMemory
}

func faultOf(status corev1.ContainerStatus, wasKilled bool) (found fault, isFaulty bool) {
	waiting, ended := status.State.Waiting, status.State.Terminated
	faulty := func(symptom staging.Symptom, reason string) (fault, bool) {
		return fault{container: status.Name, symptom: symptom, reason: reason}, true
	}
	if waiting != nil {
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "RegistryUnavailable":
			return faulty(staging.CannotPull, waiting.Reason+" ("+status.Image+")")
		case "ErrImageNeverPull", "InvalidImageName", "ImageInspectError", "SignatureValidationFailed":
			return faulty(staging.CannotRun, waiting.Reason+" ("+status.Image+")")
		case "CreateContainerConfigError", "CreateContainerError", "RunContainerError", "PostStartHookError", "CrashLoopBackOff":
			return faulty(staging.CannotRun, waiting.Reason)
		}
	}
	switch {
	// The container was gone when the kubelet came back, as after a reboot. Its exit status is made up.
	case ended != nil && (ended.Reason == "Unknown" || ended.Reason == "ContainerStatusUnknown"):
	// Between two crashes, a kubelet shows the last one in place of the back-off.
	case ended != nil && ended.ExitCode != 0 && !wasKilled:
		return faulty(staging.CannotRun, fmt.Sprintf("%s (exit status %d)", cmp.Or(ended.Reason, "Error"), ended.ExitCode))
	case status.RestartCount >= 2:
		return faulty(staging.Restarts, fmt.Sprintf("it has restarted %d times", status.RestartCount))
	}
	return fault{}, false
}

// after dates the faults of a pod, given its earlier health or nil. The status has no such times, but a pod
// that is new to us has probably had its faults for as long as it has been in its state.
func (h podHealth) after(before *podHealth, now time.Time) podHealth {
	h.faults = slices.Clone(h.faults)
	for i := range h.faults {
		h.faults[i].since = h.since
		if before != nil {
			h.faults[i].since = before.troubledSince(h.faults[i].container, now)
		}
	}
	return h
}

// troubledSince returns when a container's trouble began, which is now if it had none. A crash loop has many symptoms, and is one trouble.
func (h podHealth) troubledSince(container string, now time.Time) time.Time {
	at := slices.IndexFunc(h.faults, func(f fault) bool { return f.container == container })
	if at < 0 || (h.state == staging.PodReady && now.Sub(h.since) > staging.CrashMemory) {
		return now
	}
	return h.faults[at].since
}

// isCrashing reports whether the pod is down, and a container of it has failed or keeps restarting.
func (h podHealth) isCrashing() bool {
	return h.state == staging.PodUnready && slices.ContainsFunc(h.faults, func(f fault) bool {
		return f.symptom == staging.CannotRun || f.symptom == staging.Restarts
	})
}

// additions are the containers and volumes that a pod has from the templates of a change.
type additions struct{ containers, volumes []string }

// causes reports whether a fault is in what was added. The kubelet names what has outgrown its storage limit when it evicts a pod for that.
func (a additions) causes(f fault) bool {
	if f.container != "" {
		return slices.Contains(a.containers, f.container)
	}
	return slices.ContainsFunc(a.containers, func(name string) bool { return strings.Contains(f.reason, "Container "+name+" exceeded") }) ||
		slices.ContainsFunc(a.volumes, func(name string) bool { return strings.Contains(f.reason, `volume "`+name+`" exceeds`) })
}

// trouble returns a pod's worst, or nil. A fault of what was added comes first, since it may be the cause of the others.
func (p *cachedPod) trouble(added additions) *staging.Trouble {
	health := p.health
	if len(health.faults) == 0 && health.state != staging.PodUnready {
		return nil
	}
	if len(health.faults) == 0 {
		// A proxy is often unready for as long as the application behind it is.
		isOwn := func(container string) bool { return !slices.Contains(added.containers, container) }
		if len(health.unready) > 0 && !slices.ContainsFunc(health.unready, isOwn) {
			return &staging.Trouble{Symptom: staging.NotReady, Added: true, Message: "container " + health.unready[0] + " was not ready", Since: health.since}
		}
		return &staging.Trouble{Symptom: staging.NotReady, Message: "it was not ready", Since: health.since}
	}
	worst := slices.MaxFunc(health.faults, func(a, b fault) int { return cmp.Compare(health.weigh(a, added), health.weigh(b, added)) })
	trouble := &staging.Trouble{Symptom: worst.symptom, Added: health.isAdded(worst, added), Message: worst.reason, Since: worst.since}
	if worst.container != "" {
		trouble.Message = "container " + worst.container + ": " + worst.reason
	}
	return trouble
}

func (h podHealth) weigh(f fault, added additions) int {
	weight := 0
	if h.isAdded(f, added) {
		weight += 2
	}
	if f.symptom != staging.Restarts {
		weight++
	}
	return weight
}

// isAdded does not hold a failed pull against an added container if one of the pod's own has that too: then the node cannot pull at all.
func (h podHealth) isAdded(f fault, added additions) bool {
	isOwnPull := func(other fault) bool { return other.symptom == staging.CannotPull && !added.causes(other) }
	return added.causes(f) && (f.symptom != staging.CannotPull || !slices.ContainsFunc(h.faults, isOwnPull))
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
