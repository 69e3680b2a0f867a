// Package nextpod fills in what a pod has gained by the time that it reaches the webhook.
package nextpod

import (
	"slices"

	"github.com/injector/injector/internal/core/apitype"
	"github.com/injector/injector/internal/jsontree"
)

// AsController makes a pod of a workload's pod template. claims are a StatefulSet's volumeClaimTemplates.
func AsController(pod *jsontree.Node, kind, name string, claims *jsontree.Node) {
	fill(pod, "apiVersion", jsontree.String("v1"))
	fill(pod, "kind", jsontree.String("Pod"))
	fill(pod, "metadata", jsontree.Object())
	fill(pod.Get("metadata"), "generateName", jsontree.String(name+"-"))
	if kind != "StatefulSet" {
		return
	}
	fill(pod.Get("metadata"), "name", jsontree.String(name+"-0"))
	for _, claim := range claims.Items() {
		claimName := claim.Get("metadata", "name").Str()
		fill(pod.Get("spec"), "volumes", jsontree.Array())
		isClaim := func(volume *jsontree.Node) bool { return volume.Get("name").Str() == claimName }
		if volumes := pod.Get("spec", "volumes"); volumes.Kind() == jsontree.KindArray && !slices.ContainsFunc(volumes.Items(), isClaim) {
			volumes.Insert(volumes.Len(), jsontree.Object(
				jsontree.String(claimName).As("name"),
				jsontree.Object(jsontree.String(claimName+"-"+name+"-0").As("claimName")).As("persistentVolumeClaim"),
			))
		}
	}
}

// AsAPIServer sets the defaults that are the same in every cluster.
func AsAPIServer(pod *jsontree.Node) {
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
