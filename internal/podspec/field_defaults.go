package podspec

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

func constant(text string) func(*jsontree.Node) *jsontree.Node {
	value, err := jsontree.ParseAll(text)
	if err != nil {
		panic("podspec: a default does not parse: " + err.Error())
	}
	value.Seal()
	return func(*jsontree.Node) *jsontree.Node { return value.Copy() }
}

func pullPolicy(container *jsontree.Node) *jsontree.Node {
	return jsontree.String(PullPolicy(container.Get("image").Str()))
}

// DefaultOf returns what the API server sets for a member of a spec or container that lacks it, or nil.
func (f *Field) DefaultOf(parent *jsontree.Node, key string) *jsontree.Node {
	if row := f.rows[key]; row != nil && row.Default != nil {
		return row.Default(parent)
	}
	return nil
}

// IsDefaulted reports whether every pod has a value at a path, such as spec.dnsPolicy or
// appContainers.imagePullPolicy, by the time that it reaches us.
func IsDefaulted(path string) bool {
	table, name := tableOf(path)
	f := table.Named(name)
	return f != nil && f.Strategy == Whole && f.Default != nil
}

// appContainers starts the path of a container's field, in override and in messages.
const appContainers = "appContainers"

func tableOf(path string) (table *Table, name string) {
	first, rest, _ := strings.Cut(path, ".")
	if first == appContainers {
		return ContainerFields(), rest
	}
	return PodFields(), path
}

// FillDefaults gives a pod the defaults that are the same in every cluster.
func FillDefaults(pod *jsontree.Node) {
	spec := pod.Get("spec")
	if alias := spec.Get("serviceAccount").Str(); alias != "" {
		setIfAbsent(spec, "serviceAccountName", jsontree.String(alias))
	}
	PodFields().fillDefaults(pod)
	setIfAbsent(spec, "serviceAccount", jsontree.String(spec.Get("serviceAccountName").Str()))
	for _, container := range slices.Concat(spec.Get("initContainers").Items(), spec.Get("containers").Items()) {
		ContainerFields().fillDefaults(container)
		for _, port := range container.Get("ports").Items() {
			setIfAbsent(port, "protocol", jsontree.String("TCP"))
		}
		resources := container.Get("resources")
		for _, limit := range resources.Get("limits").Items() {
			setIfAbsent(resources, "requests", jsontree.Object())
			setIfAbsent(resources.Get("requests"), limit.Key(), limit.Copy())
		}
	}
}

func (t *Table) fillDefaults(root *jsontree.Node) {
	for _, f := range t.Rows {
		if f.Default != nil {
			parent := root.Get(f.Parent.Path...)
			setIfAbsent(parent, f.Path[len(f.Path)-1], f.Default(parent))
		}
	}
}

// setIfAbsent sets a member that is absent. What is malformed is for the merge to refuse.
func setIfAbsent(object *jsontree.Node, key string, value *jsontree.Node) {
	if object.Kind() == jsontree.KindObject && object.Get(key) == nil {
		object.Set(key, value)
	}
}
