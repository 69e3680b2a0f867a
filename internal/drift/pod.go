package drift

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// IsLive reports whether a pod has neither finished nor begun to terminate.
func IsLive(pod *jsontree.Node) bool {
	phase := pod.Get("status", "phase").Str()
	return phase != "Succeeded" && phase != "Failed" && !isGoing(pod)
}

// HasFailed reports whether a pod has ended badly. One that is being deleted may do so on its way out, which does not count.
func HasFailed(pod *jsontree.Node) bool {
	return pod.Get("status", "phase").Str() == "Failed" && !isGoing(pod)
}

// IsReady reports whether a pod's Ready condition is true.
func IsReady(pod *jsontree.Node) bool { return holds(pod, "Ready") }

// isOnLostNode reports whether the node controller has marked a pod unready because its node is silent. That changes only
// the condition Ready, and gives no reason. A kubelet gives one, even if it is only a readiness gate that fails.
func isOnLostNode(pod *jsontree.Node) bool {
	ready := condition(pod, "Ready")
	return ready.StrAt("status") == "False" && ready.StrAt("reason") == "" && holds(pod, "ContainersReady")
}

// Containers returns a pod's init containers and then its containers.
func Containers(pod *jsontree.Node) []*jsontree.Node {
	return slices.Concat(pod.Get("spec", "initContainers").Items(), pod.Get("spec", "containers").Items())
}

// NativeSidecars names the init containers of a pod that keep running.
func NativeSidecars(pod *jsontree.Node) []string {
	var names []string
	for _, container := range pod.Get("spec", "initContainers").Items() {
		if container.Get("restartPolicy").Str() == "Always" {
			names = append(names, strings.Clone(container.Get("name").Str()))
		}
	}
	return names
}

// IsNativeSidecar reports whether a container is one of a pod's NativeSidecars.
func IsNativeSidecar(pod *jsontree.Node, name string) bool {
	return slices.Contains(NativeSidecars(pod), name)
}

// Origin is the little of a workload that it takes to make its pods again. It
// can be kept for thousands of workloads, whose objects cannot.
type Origin struct {
	namespace templates.Namespace
	// named and scheduled say that the controller names its pods, and that the scheduler chooses their node.
	named, scheduled bool
}

// Origin returns what the workload's pods come from.
func (w Workload) Origin() Origin {
	return Origin{
		namespace: w.NamespaceData,
		named:     w.Kind == KindStatefulSet.Name,
		scheduled: w.Object != nil && w.Template().Get("spec", "nodeName") == nil,
	}
}

// Remake returns the request that would make a stored pod again: the pod without its injection.
func (o Origin) Remake(injector inject.Injector, stored *jsontree.Node) (inject.Request, inject.Undone) {
	req := Creation(o.AsAdmitted(stored), o.namespace)
	undone := injector.Undo(req.Object)
	return req, undone
}

// AsAdmitted returns a copy of a stored pod without what it has gained since admission.
func (o Origin) AsAdmitted(stored *jsontree.Node) *jsontree.Node {
	pod := stored.Copy()
	pod.Delete("status")
	for _, section := range []string{"metadata", "spec"} {
		if part := pod.Get(section); part != nil {
			gained := o.gained(pod, section)
			part.RemoveFunc(func(member *jsontree.Node) bool { return slices.Contains(gained, member.Key()) })
		}
	}
	return pod
}

// gained returns the keys of a stored pod's metadata or spec that it did not have at admission.
func (o Origin) gained(pod *jsontree.Node, section string) []string {
	if section == "spec" && o.scheduled {
		return []string{"ephemeralContainers", "nodeName"}
	}
	if section == "spec" {
		return []string{"ephemeralContainers"}
	}
	keys := []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"}
	if !o.named && podspec.HasGeneratedName(pod.Get("metadata")) {
		keys = append(keys, "name")
	}
	return keys
}

// A likeness is a digest of a pod as it was admitted, but for the random name of its token's volume. The pods
// of a ReplicaSet mostly have the same one, so that a workload is judged once and not once for each of its pods.
type likeness [sha256.Size]byte

func (o Origin) likenessOf(stored *jsontree.Node) likeness {
	var text []byte
	for _, section := range []string{"metadata", "spec"} {
		gained := o.gained(stored, section)
		for _, member := range stored.Get(section).Items() {
			if !slices.Contains(gained, member.Key()) {
				text = member.AppendJSON(jsontree.AppendString(text, member.Key()))
			}
		}
	}
	for _, volume := range stored.Get("spec", "volumes").Items() {
		if name := volume.Get("name").Str(); strings.HasPrefix(name, podspec.TokenVolumePrefix) {
			text = bytes.ReplaceAll(text, []byte(`"name":"`+name+`"`), []byte(`"name":"`+podspec.TokenVolumePrefix+`"`))
		}
	}
	return sha256.Sum256(text)
}
