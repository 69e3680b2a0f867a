// What a template refers to must be there, in each namespace or in the pod.

package lint

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

// namespaceObjects finds the ConfigMaps and Secrets without which a pod cannot start.
func namespaceObjects(s *sample, warn warnAt) {
	need := func(kind string, path []string, reference *jsontree.Node) {
		name := reference.Get("name").Str() + reference.Get("secretName").Str()
		if name != "" && !reference.Get("optional").Bool() && name != "kube-root-ca.crt" && !s.IsMadeUp(name) {
			warn(path, "every namespace that gets this template must have the %s %q, or its pods do not start", kind, name)
		}
	}
	either := func(path []string, n *jsontree.Node, suffix string) {
		need("ConfigMap", under(path, "configMap"+suffix), n.Get("configMap"+suffix))
		need("Secret", under(path, "secret"+suffix), n.Get("secret"+suffix))
	}
	for path, volume := range itemsAt(s.Body, nil, "spec", "volumes") {
		either(path, volume, "")
		for path, source := range itemsAt(volume, path, "projected", "sources") {
			either(path, source, "")
		}
	}
	for path, c := range s.containersAndEdits() {
		for path, variable := range itemsAt(c, path, "env") {
			either(under(path, "valueFrom"), variable.Get("valueFrom"), "KeyRef")
		}
		for path, source := range itemsAt(c, path, "envFrom") {
			either(path, source, "Ref")
		}
	}
}

// undefinedVolumes finds mounts of a volume that no template has. On the user's own pods that is a denial instead.
func undefinedVolumes(s *sample, all []*sample, warn warnAt) {
	isOwnPod := func(other *sample) bool { return other.template == s.template && other.pod != nil }
	if s.pod != nil || s.template.ReadsSpec() || slices.ContainsFunc(all, isOwnPod) {
		return // It may mount only what it finds in the pod.
	}
	for path, c := range s.containersAndEdits() {
		for path, mount := range chain(itemsAt(c, path, "volumeMounts"), itemsAt(c, path, "volumeDevices")) {
			name := mount.Get("name").Str()
			if !s.IsMadeUp(name) && !slices.ContainsFunc(all, func(other *sample) bool { return other.hasVolume(name) }) {
				warn(path, "no template has the volume %q, so a pod without it is denied", name)
			}
		}
	}
}

func (s *sample) hasVolume(name string) bool {
	return slices.ContainsFunc(s.Body.Get("spec", "volumes").Items(), func(volume *jsontree.Node) bool {
		return volume.Get("name").Str() == name
	})
}
