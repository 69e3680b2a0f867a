package drift

// How far the kubelet has come with a patch, as the pod's status tells it.

import (
	"fmt"
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

// Waiting says what a patch that has begun is waiting for. It returns "" once each of its containers has a new ID
// and is ready. A pod that was ready must be so again, since a new proxy can be well itself and still cut the application off.
func (p PodPatch) Waiting(pod *jsontree.Node) string {
	for _, change := range p.Images {
		status := containerStatus(pod, change.Container)
		id, state := status.Get("containerID").Str(), status.Get("state")
		switch {
		case isYetToStart(pod, status):
		case state.Get("waiting") != nil:
			return change.Container + " is waiting: " + state.Get("waiting", "reason").Str()
		case id == change.ContainerID && state.Get("terminated") != nil:
			// In a pod that may end, this is all that the status says of a failed pull.
			return change.Container + " has stopped, and has not started with the new image; the pod's events say whether that can be pulled"
		case id == "" || change.isAwaitedBy(status):
			return change.Container + " has not been replaced yet"
		case state.Get("terminated") != nil:
			return fmt.Sprintf("%s has exited with the status %s", change.Container, state.Get("terminated", "exitCode").Text())
		case !status.Get("ready").Bool():
			return change.Container + " is not ready"
		}
	}
	if p.wasReady && !IsReady(pod) {
		return "the pod has not become ready again"
	}
	return ""
}

// isAwaitedBy reports whether a container's status is still of the old image.
//
// A new ID is usually proof of the new image. But if envoy:1 is in a crash loop, the kubelet may start it
// once more before it sees envoy:2. Only then does the name in the status count, since the runtime
// also gives the old name to a new tag with the same content.
func (c ImageChange) isAwaitedBy(status *jsontree.Node) bool {
	hasOldName := sameVersion(c.From, imageOf(status)) && !sameVersion(c.To, imageOf(status))
	return status.Get("containerID").Str() == c.ContainerID || (c.WasFailing && hasOldName)
}

// isDown reports whether a container has run, and does not run now.
func isDown(status *jsontree.Node) bool {
	return status.Get("containerID") != nil && (status.Get("state", "waiting") != nil || status.Get("state", "terminated") != nil)
}

// isYetToStart reports whether the kubelet has not come to a container, as in a pod that has no node. Nothing is there to be replaced.
func isYetToStart(pod, status *jsontree.Node) bool {
	isPending := pod.Get("status", "phase").Str() == "Pending"
	// The kubelet gives the first reason in a pod that has init containers, and the second in one that has none.
	isUntried := slices.Contains([]string{"PodInitializing", "ContainerCreating"}, status.Get("state", "waiting", "reason").Str())
	return isPending && (status == nil || (status.Get("containerID") == nil && isUntried))
}

// ContainerIDs returns those of the patch's containers, as far as they have started. A new one means a restart.
func (p PodPatch) ContainerIDs(pod *jsontree.Node) []string {
	var ids []string
	for _, change := range p.Images {
		if id := containerStatus(pod, change.Container).Get("containerID").Str(); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}
