package templates

import (
	"cmp"

	"github.com/injector/injector/internal/jsontree"
)

// Namespace is the namespace that an object is created in.
type Namespace struct {
	Name        string
	Labels      map[string]string
	Annotations map[string]string
	// Assumed are labels that a namespaceSelector sees where Labels lacks the key.
	// They are made up, as for a namespace that is not at hand, so .Namespace does not show them.
	Assumed map[string]string
}

// ServiceAccount is the account that a pod runs as. One that does not exist has only its name.
type ServiceAccount struct {
	Name        string
	Labels      map[string]string
	Annotations map[string]string
}

// Workload is what a pod belongs to, such as a Deployment.
type Workload struct {
	Kind string
	Name string
}

// Input is what a template is rendered for. Rendering does not change it.
type Input struct {
	Object    *jsontree.Node
	Namespace Namespace
	Workload  Workload
	// ServiceAccount is empty for an object that is not a pod.
	ServiceAccount ServiceAccount
	// Settings are the parameters that annotations set. Of two with one name, the first counts.
	Settings []Setting
}

// reads is the part of some data that a template can see.
type reads struct {
	all   bool
	under map[string]*reads
}

func readsOf(uses []Use) *reads {
	root := &reads{}
	for _, use := range uses {
		at := root
		for i, key := range use.Path {
			if i == 0 && key == "Pod" {
				key = "Object"
			}
			if at.under == nil {
				at.under = map[string]*reads{}
			}
			if at.under[key] == nil {
				at.under[key] = &reads{}
			}
			at = at.under[key]
		}
		at.all = true
	}
	return root
}

// of returns what is read under a key: nil if nothing.
func (r *reads) of(key string) *reads {
	if r == nil || r.all {
		return r
	}
	return r.under[key]
}

func (r *reads) pick(n *jsontree.Node) any {
	if r.all || n.Kind() != jsontree.KindObject {
		return jsonValue(n)
	}
	return r.members(n, nil)
}

// members picks from an object's members, less the one given.
func (r *reads) members(n, except *jsontree.Node) map[string]any {
	picked := map[string]any{}
	for _, member := range n.Items() {
		if inner := r.of(member.Key()); inner != nil && member != except && member.Kind() != jsontree.KindNull {
			picked[member.Key()] = inner.pick(member)
		}
	}
	return picked
}

func (r *reads) object(in Input) map[string]any {
	stored := in.Object.Get("metadata")
	object := r.members(in.Object, stored)
	if r = r.of("metadata"); r == nil {
		return object
	}
	metadata := r.members(stored, stored.Get("managedFields"))
	if r.of("namespace") != nil {
		metadata["namespace"] = in.Namespace.Name
	}
	for _, key := range []string{"labels", "annotations"} {
		if r.of(key) != nil && metadata[key] == nil {
			metadata[key] = map[string]any{}
		}
	}
	object["metadata"] = metadata
	return object
}

// data returns as much of a template's data as it reads.
func (t *Template) data(in Input, params map[string]any) map[string]any {
	data := map[string]any{"Values": t.values, "Params": params}
	if r := t.reads.of("Object"); r != nil {
		data["Object"] = r.object(in)
		if t.match.pods {
			data["Pod"] = data["Object"]
		}
	}
	if r := t.reads.of("Namespace"); r != nil {
		data["Namespace"] = r.named(in.Namespace)
	}
	if r := t.reads.of("ServiceAccount"); r != nil {
		account := in.ServiceAccount
		if account.Name == "" && t.match.pods {
			account.Name = cmp.Or(in.Object.Get("spec", "serviceAccountName").Str(), "default")
		}
		data["ServiceAccount"] = r.named(Namespace{Name: account.Name, Labels: account.Labels, Annotations: account.Annotations})
	}
	if t.ReadsWorkload() {
		data["Workload"] = map[string]any{"kind": in.Workload.Kind, "name": in.Workload.Name}
	}
	return data
}

func (r *reads) named(n Namespace) map[string]any {
	data := map[string]any{"name": n.Name}
	if r.of("labels") != nil {
		data["labels"] = mapOf(n.Labels)
	}
	if r.of("annotations") != nil {
		data["annotations"] = mapOf(n.Annotations)
	}
	return data
}

func (r *reads) digest(in Input) string {
	var read []any
	add := func(r *reads, entries map[string]string) {
		if r != nil {
			seen := map[string]string{}
			for key, value := range entries {
				if r.of(key) != nil {
					seen[key] = value
				}
			}
			read = append(read, seen)
		}
	}
	add(r.of("Namespace").of("labels"), in.Namespace.Labels)
	add(r.of("Namespace").of("annotations"), in.Namespace.Annotations)
	add(r.of("ServiceAccount").of("labels"), in.ServiceAccount.Labels)
	add(r.of("ServiceAccount").of("annotations"), in.ServiceAccount.Annotations)
	if read == nil {
		return ""
	}
	return digest(read...)[:12]
}
