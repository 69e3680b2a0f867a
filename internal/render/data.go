package render

import (
	"cmp"
	"encoding/json"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/render/value"
)

// Data is what a request gives a template to read. The JSON names are those that a template
// writes, as in .Workload.name, and the check for misspelt names is derived from them.
// A new name is a field here and a line in Engine.dot.
type Data struct {
	// Object is .Object, and for a pod also .Pod.
	Object    *jsontree.Node `json:"-"`
	Namespace Namespace      `json:"Namespace"`
	Workload  Workload       `json:"Workload"`
	// ServiceAccount is empty for an object that is not a pod.
	ServiceAccount ServiceAccount `json:"-"`
}

// Namespace is the namespace that an object is created in.
type Namespace struct {
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	// Assumed are labels that a namespaceSelector sees where Labels lacks the key.
	// They are made up, as for a namespace that is not at hand, so .Namespace does not show them.
	Assumed map[string]string `json:"-"`
}

// ServiceAccount is the account that a pod runs as. One that does not exist has only its name.
type ServiceAccount struct {
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// Workload is what a pod belongs to, such as a Deployment.
type Workload struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// These two add the names that depend on the template. Only their shape is used, and a json.RawMessage can be anything.
type (
	namesForAnyKind struct {
		Data
		Object   json.RawMessage `json:"Object"`
		Params   json.RawMessage `json:"Params"`
		Values   json.RawMessage `json:"Values"`
		Required bool            `json:"Required"`
	}
	namesForPods[Object any] struct {
		namesForAnyKind
		Pod            Object         `json:"Pod"`
		Object         Object         `json:"Object"`
		ServiceAccount ServiceAccount `json:"ServiceAccount"`
	}
)

var podDataType = sync.OnceValue(podspec.TypeOf[namesForPods[corev1.Pod]])

// dataType returns the names that a template for these kinds can read.
func (k Kinds) dataType() *podspec.Type {
	switch {
	case !k.Others:
		return podDataType()
	case k.Pods:
		return podspec.TypeOf[namesForPods[json.RawMessage]]()
	}
	return podspec.TypeOf[namesForAnyKind]()
}

// dot returns what a template starts from. It has only as much as the text may read,
// since making values of a whole pod costs more than a render.
func (e *Engine) dot(in *Input, t *tracker) map[string]any {
	all := map[string]any{"Values": e.values, "Params": t.markParams(in.Params, in.FreeParams)}
	if r := e.reads.of("Object"); r != nil {
		object := r.object(in)
		t.markMetadata(object["metadata"], "the pod's")
		all["Object"] = object
		if e.kinds.Pods {
			all["Pod"] = object
		}
	}
	if r := e.reads.of("Namespace"); r != nil {
		all["Namespace"] = r.metadata(in.Namespace.Name, in.Namespace.Labels, in.Namespace.Annotations)
		t.markMetadata(all["Namespace"], "the namespace's")
	}
	if r := e.reads.of("ServiceAccount"); r != nil && e.kinds.Pods {
		account := &in.ServiceAccount
		name := cmp.Or(account.Name, in.Object.Get("spec", "serviceAccountName").Str(), "default")
		all["ServiceAccount"] = r.metadata(name, account.Labels, account.Annotations)
		t.markMetadata(all["ServiceAccount"], "the service account's")
	}
	if e.reads.of("Required") != nil {
		all["Required"] = e.options.Required
	}
	if e.reads.of("Workload") != nil {
		// The API server takes any text for the kind and the name of a pod's owner.
		kind, _ := t.mark(in.Workload.Kind, value.Source{Owner: "the workload's", Kind: "field", Name: "kind"})
		name, _ := t.mark(in.Workload.Name, value.Source{Owner: "the workload's", Kind: "field", Name: "name"})
		all["Workload"] = map[string]any{"kind": kind, "name": name}
	}
	return all
}
