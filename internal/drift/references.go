package drift

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

// Reference names a ConfigMap or Secret in a pod's namespace.
type Reference struct{ Kind, Name string }

func (r Reference) String() string { return "the " + r.Kind + " " + r.Name }

// AddedReferences returns the ConfigMaps and Secrets without which a pod cannot start only once it is injected.
func AddedReferences(own, injected *jsontree.Node) []Reference {
	before := referencesOf(own)
	return slices.DeleteFunc(referencesOf(injected), func(r Reference) bool { return slices.Contains(before, r) })
}

// referencesOf leaves out optional ones, and pull secrets, whose absence the kubelet passes over.
func referencesOf(pod *jsontree.Node) []Reference {
	var found []Reference
	add := func(kind string, source *jsontree.Node, nameKey string) {
		r := Reference{Kind: kind, Name: strings.Clone(source.Get(nameKey).Str())}
		if r.Name != "" && !source.Get("optional").Bool() && !slices.Contains(found, r) {
			found = append(found, r)
		}
	}
	for _, volume := range pod.Get("spec", "volumes").Items() {
		add("ConfigMap", volume.Get("configMap"), "name")
		add("Secret", volume.Get("secret"), "secretName")
		for _, source := range volume.Get("projected", "sources").Items() {
			add("ConfigMap", source.Get("configMap"), "name")
			add("Secret", source.Get("secret"), "name")
		}
	}
	for _, container := range Containers(pod) {
		for _, variable := range container.Get("env").Items() {
			add("ConfigMap", variable.Get("valueFrom", "configMapKeyRef"), "name")
			add("Secret", variable.Get("valueFrom", "secretKeyRef"), "name")
		}
		for _, source := range container.Get("envFrom").Items() {
			add("ConfigMap", source.Get("configMapRef"), "name")
			add("Secret", source.Get("secretRef"), "name")
		}
	}
	return found
}
