package drift

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// IsLive reports whether a pod has neither finished nor begun to terminate.
func IsLive(pod *jsontree.Node) bool {
	phase := pod.Get("status", "phase").Str()
	return phase != "Succeeded" && phase != "Failed" && !isGoing(pod)
}

// IsReady reports whether a pod's Ready condition is true.
func IsReady(pod *jsontree.Node) bool { return holds(pod, "Ready") }

// Containers returns a pod's init containers and then its containers.
func Containers(pod *jsontree.Node) []*jsontree.Node {
	return slices.Concat(pod.Get("spec", "initContainers").Items(), pod.Get("spec", "containers").Items())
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
	if metadata := pod.Get("metadata"); metadata != nil {
		for _, key := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
			metadata.Delete(key)
		}
		if !o.named && hasGeneratedName(metadata) {
			metadata.Delete("name")
		}
	}
	if spec := pod.Get("spec"); spec != nil {
		spec.Delete("ephemeralContainers")
		if o.scheduled {
			spec.Delete("nodeName")
		}
	}
	return pod
}

// hasGeneratedName reports whether the API server has made the name of generateName, which it does after admission.
func hasGeneratedName(metadata *jsontree.Node) bool {
	const longestStem, randomLetters = 58, 5
	stem := metadata.Get("generateName").Str()
	suffix, found := strings.CutPrefix(metadata.Get("name").Str(), stem[:min(len(stem), longestStem)])
	return stem != "" && found && len(suffix) == randomLetters
}
