package offline

import (
	"bytes"
	"slices"

	"github.com/injector/injector/internal/apitype"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/manifest"
)

// A pod reaches the webhook with more than its manifest says. Templates can
// read those fields and must not replace them without override, so they are
// filled in for the injector and withdrawn from its result.

// completeAsController makes a pod of a workload's pod template.
func completeAsController(pod *jsontree.Node, workload *manifest.Object) {
	fill(pod, "apiVersion", jsontree.String("v1"))
	fill(pod, "kind", jsontree.String("Pod"))
	fill(pod, "metadata", jsontree.Object())
	name := workloadName(workload)
	fill(pod.Get("metadata"), "generateName", jsontree.String(name+"-"))
	if workload.Kind != "StatefulSet" {
		return
	}
	fill(pod.Get("metadata"), "name", jsontree.String(name+"-0"))
	for _, claim := range workload.Get("spec", "volumeClaimTemplates").Items() {
		claimName := claim.Get("metadata", "name").Str()
		fill(pod.Get("spec"), "volumes", jsontree.Array())
		if volumes := pod.Get("spec", "volumes"); volumes.Kind() == jsontree.KindArray && named(volumes, claimName) < 0 {
			volumes.Insert(volumes.Len(), jsontree.Object(
				jsontree.String(claimName).As("name"),
				jsontree.Object(jsontree.String(claimName+"-"+name+"-0").As("claimName")).As("persistentVolumeClaim"),
			))
		}
	}
}

// completeAsAPIServer sets the defaults that are the same in every cluster.
func completeAsAPIServer(pod *jsontree.Node) {
	spec := pod.Get("spec")
	if alias := spec.Get("serviceAccount").Str(); alias != "" {
		fill(spec, "serviceAccountName", jsontree.String(alias))
	}
	for _, field := range apitype.SpecDefaults().Items() {
		fill(spec, field.Key(), field)
	}
	fill(spec, "serviceAccount", jsontree.String(spec.Get("serviceAccountName").Str()))
	fill(spec, "securityContext", jsontree.Object())
	for _, container := range slices.Concat(spec.Get("initContainers").Items(), spec.Get("containers").Items()) {
		fill(container, "imagePullPolicy", jsontree.String(apitype.PullPolicy(container.Get("image").Str())))
		fill(container, "terminationMessagePath", jsontree.String("/dev/termination-log"))
		fill(container, "terminationMessagePolicy", jsontree.String("File"))
		fill(container, "resources", jsontree.Object())
		for _, port := range container.Get("ports").Items() {
			fill(port, "protocol", jsontree.String("TCP"))
		}
		completeResources(container.Get("resources"))
	}
}

func completeResources(resources *jsontree.Node) {
	for _, limit := range resources.Get("limits").Items() {
		fill(resources, "requests", jsontree.Object())
		fill(resources.Get("requests"), limit.Key(), limit.Copy())
	}
}

// fill sets a member that is absent. What is malformed is the injector's to refuse.
func fill(object *jsontree.Node, key string, value *jsontree.Node) {
	if object.Kind() == jsontree.KindObject && object.Get(key) == nil {
		object.Set(key, value)
	}
}

// withdraw returns result without what was sent but not written, as far as
// injection has left that alone. Nil stands for an absent value.
func withdraw(result, sent, written *jsontree.Node) *jsontree.Node {
	switch {
	case same(result, sent):
		return written
	case result.Kind() != sent.Kind():
	case sent.Kind() == jsontree.KindObject:
		for _, was := range sent.Items() {
			key := was.Key()
			if value := withdraw(member(result, key), was, member(written, key)); value != nil {
				result.Set(key, value.Copy())
			} else {
				result.Delete(key)
			}
		}
	case sent.Kind() == jsontree.KindArray:
		items := slices.Clone(result.Items())
		for i, was := range sent.Items() {
			var asWritten *jsontree.Node
			if i < written.Len() {
				asWritten = written.Items()[i]
			}
			if at := named(result, was.Get("name").Str()); at >= 0 && items[at] != nil && !same(was, asWritten) {
				items[at] = withdraw(items[at], was, asWritten)
			}
		}
		return jsontree.Array(slices.DeleteFunc(items, func(n *jsontree.Node) bool { return n == nil })...)
	}
	return result
}

func same(a, b *jsontree.Node) bool { return bytes.Equal(a.JSON(), b.JSON()) }

// member is Get, except that it tells null from absent.
func member(object *jsontree.Node, key string) *jsontree.Node {
	for _, value := range object.Items() {
		if value.Key() == key {
			return value
		}
	}
	return nil
}

func named(list *jsontree.Node, name string) int {
	return slices.IndexFunc(list.Items(), func(item *jsontree.Node) bool { return item.Get("name").Str() == name })
}
