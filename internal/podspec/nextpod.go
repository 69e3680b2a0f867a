package podspec

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

// PodTemplate is an object that makes pods from one pod template.
type PodTemplate struct {
	Group, Kind, Name string
	// Object is the whole workload. Nothing here changes it.
	Object *jsontree.Node
	// Path leads from Object to the pod template, by keys and list indexes.
	Path []string
	// Within leads to Object from the object that FindTemplates was given, if that holds a whole workload.
	Within []string
}

// TemplateOf returns an object that keeps its pod template where its kind usually does.
// FindTemplates is for objects that may keep one elsewhere, or several, or none.
func TemplateOf(group, kind string, object *jsontree.Node) PodTemplate {
	w := PodTemplate{Group: group, Kind: kind, Name: NameOf(object), Object: object}
	w.Path = w.controller().path
	return w
}

// NameOf returns an object's name or, if the API server is to make one up, the start of it.
func NameOf(object *jsontree.Node) string {
	metadata := object.Get("metadata")
	return cmp.Or(metadata.Get("name").Str(), strings.TrimSuffix(metadata.Get("generateName").Str(), "-"))
}

// Follow follows a path of keys and list indexes. It returns nil if that leads nowhere.
func Follow(n *jsontree.Node, path []string) *jsontree.Node {
	for _, step := range path {
		if n.Kind() != jsontree.KindArray {
			n = n.Get(step)
			continue
		}
		index, err := strconv.Atoi(step)
		if err != nil || index < 0 || index >= n.Len() {
			return nil
		}
		n = n.Items()[index]
	}
	return n
}

// Template returns the pod template as it is written, or nil.
func (w PodTemplate) Template() *jsontree.Node { return Follow(w.Object, w.Path) }

// Pod returns the next pod. What the controller generates, such as the label
// pod-template-hash, is there with a made-up value.
func (w PodTemplate) Pod() *jsontree.Node {
	pod := w.start()
	pod.unset("metadata", "name") // A controller takes no name from its pod template.
	if generate := w.controller().generated; generate != nil {
		generate(w, pod)
	}
	return withDefaults(pod)
}

// CommonPod returns the next pod without what the controller generates. It is for a
// result that is written back into the pod template, where a made-up hash must not end up.
// A name that the pod template has stands in for the generated one.
func (w PodTemplate) CommonPod() *jsontree.Node { return withDefaults(w.start()) }

// BarePod returns a copy of a pod that has no workload, as it reaches the webhook.
func BarePod(pod *jsontree.Node) *jsontree.Node { return withDefaults(podBuilder{pod.Copy()}) }

// start returns the pod template with what all pods of the workload gain.
func (w PodTemplate) start() podBuilder {
	pod := podBuilder{jsontree.Object()}
	if template := w.Template(); template.Kind() == jsontree.KindObject {
		pod = podBuilder{template.Copy()}
	}
	pod.Set("apiVersion", jsontree.String("v1"))
	pod.Set("kind", jsontree.String("Pod"))
	pod.set("metadata", "generateName", jsontree.String(w.Name+"-"))
	if add := w.controller().common; add != nil {
		add(w, pod)
	}
	return pod
}

// withDefaults returns a copy, so that a patch starts from the finished pod.
func withDefaults(pod podBuilder) *jsontree.Node {
	FillDefaults(pod.Node)
	return pod.Copy()
}

// A podBuilder is a pod in the making. Its methods pass over a part that is
// malformed, since that is for the injector to refuse.
type podBuilder struct{ *jsontree.Node }

// part returns the map or list at a path, which it makes if need be, or nil if something else is there.
func (b podBuilder) part(kind jsontree.Kind, path ...string) *jsontree.Node {
	n := b.Node
	for i, key := range path {
		wanted := jsontree.KindObject
		if i == len(path)-1 {
			wanted = kind
		}
		n = n.Ensure(key, wanted)
		if n.Kind() != wanted {
			return nil
		}
	}
	return n
}

func (b podBuilder) set(section, key string, value *jsontree.Node) {
	if parent := b.part(jsontree.KindObject, section); parent != nil {
		parent.Set(key, value)
	}
}

func (b podBuilder) unset(section, key string) {
	if parent := b.Get(section); parent != nil {
		parent.Delete(key)
	}
}

// setMetadata sets one of the labels or annotations.
func (b podBuilder) setMetadata(section, key, value string) {
	if parent := b.part(jsontree.KindObject, "metadata", section); parent != nil {
		parent.Set(key, jsontree.String(value))
	}
}

func (b podBuilder) label(key, value string) { b.setMetadata("labels", key, value) }

// put adds an item to one of the spec's lists, or puts it in the place of the first that is alike.
func (b podBuilder) put(list string, item *jsontree.Node, alike func(*jsontree.Node) bool) {
	items := b.part(jsontree.KindArray, "spec", list)
	if items == nil {
		return
	}
	if at := slices.IndexFunc(items.Items(), alike); at >= 0 {
		items.Replace(items.Items()[at], item)
		return
	}
	items.Insert(items.Len(), item)
}

// ownBy names the pod's controller, which also gives the pod the start of its name.
func (b podBuilder) ownBy(apiVersion, kind, name, uid string) {
	owner := jsontree.Object(textMember("apiVersion", apiVersion), textMember("kind", kind), textMember("name", name), jsontree.Bool(true).As("controller"))
	if uid != "" {
		owner.Set("uid", jsontree.String(uid))
	}
	b.set("metadata", "ownerReferences", jsontree.Array(owner))
	b.set("metadata", "generateName", jsontree.String(name+"-"))
}

func textMember(key, value string) *jsontree.Node { return jsontree.String(value).As(key) }
