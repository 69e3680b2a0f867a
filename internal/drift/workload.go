package drift

// A workload is a controller such as a Deployment, or a pod that has no controller.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// ID names a workload.
type ID struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
}

func (id ID) String() string { return id.Namespace + "/" + id.Short() }

// Short is the name that kubectl takes, such as deployment/web.
func (id ID) Short() string { return strings.ToLower(id.Kind) + "/" + id.Name }

// Compare orders by namespace, kind and name.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Kind, other.Kind), cmp.Compare(id.Name, other.Name))
}

// IDOf names an object. It copies the texts, so that an ID does not keep the whole object in memory.
func IDOf(kind string, object *jsontree.Node) ID {
	metadata := object.Get("metadata")
	return ID{Namespace: strings.Clone(metadata.Get("namespace").Str()), Kind: kind, Name: strings.Clone(metadata.Get("name").Str())}
}

// Workload is something that runs pods, in its namespace.
type Workload struct {
	ID
	// Object is the controller. It is nil for a bare pod, and for a controller that is none of ControllerKinds or could not be read.
	Object *jsontree.Node
	// Pod stands in for the pod template where there is no Object.
	Pod           *jsontree.Node
	NamespaceData templates.Namespace
}

// NewWorkload returns the workload of a controller of one of ControllerKinds.
func NewWorkload(kind string, object *jsontree.Node, namespace templates.Namespace) Workload {
	return Workload{ID: IDOf(kind, object), Object: object, NamespaceData: namespace}
}

// WorkloadOfPod returns a workload that is known only by one of its pods.
func WorkloadOfPod(id ID, pod *jsontree.Node, namespace templates.Namespace) Workload {
	return Workload{ID: id, Pod: pod, NamespaceData: namespace}
}

func (w Workload) podTemplate() podspec.PodTemplate {
	return podspec.TemplateOf(KindNamed(w.Kind).Group, w.Kind, w.Object)
}

// Template returns the controller's pod template, or nil.
func (w Workload) Template() *jsontree.Node {
	if w.Object == nil {
		return nil
	}
	return w.podTemplate().Template()
}

// NextPod returns the request that the workload's next pod will cause, with made-up hashes and ids.
func (w Workload) NextPod(injector inject.Injector) inject.Request {
	if w.Object == nil {
		req, _ := w.Origin().Remake(injector, w.Pod)
		return req
	}
	return Creation(w.podTemplate().Pod(), w.NamespaceData)
}

// Disowns says why the controller's selector would not match a pod that it has made, or returns "".
func (w Workload) Disowns(pod *jsontree.Node) string {
	if w.Object == nil {
		return ""
	}
	return w.podTemplate().Disowns(pod)
}

// Creation returns the request that creates a pod.
func Creation(pod *jsontree.Node, namespace templates.Namespace) inject.Request {
	isNode := func(owner *jsontree.Node) bool { return owner.Get("kind").Str() == "Node" }
	fromNode := slices.ContainsFunc(pod.Get("metadata", "ownerReferences").Items(), isNode)
	return inject.Request{Object: pod.Copy(), Kind: KindPod.Name, Operation: "CREATE", Namespace: namespace, FromNode: fromNode}
}
