package drift

// A stored pod's sidecars have been through the API server, and those of the
// same pod made again have not. What the API server would do once more is no
// difference: its defaults, the token mount, a LimitRange's resources and the priority.

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// differencesFromStored lists what a stored pod would gain and lose if it were made again.
func differencesFromStored(stored, remade *jsontree.Node, statusKey string) []Difference {
	stored, remade = stored.Copy(), remade.Copy()
	podspec.FillDefaults(stored)
	podspec.FillDefaults(remade)
	comesBack := append(limitRangePaths(stored), "spec.priority", "spec.preemptionPolicy")
	for _, container := range Containers(stored) {
		dropTokenMount(container)
	}
	for _, container := range Containers(remade) {
		dropTokenMount(container)
	}
	return slices.DeleteFunc(Differences(stored, remade, statusKey), func(d Difference) bool {
		return d.After == nil && slices.Contains(comesBack, d.Path)
	})
}

func dropTokenMount(container *jsontree.Node) {
	mounts := container.Get("volumeMounts")
	for _, mount := range slices.Clone(mounts.Items()) {
		if strings.HasPrefix(mount.Get("name").Str(), podspec.TokenVolumePrefix) {
			mounts.Remove(mount)
		}
	}
}

// limitRangePaths reads the API server's note of what a LimitRange has set, such as
//
//	LimitRanger plugin set: cpu, memory request for container app; cpu limit for init container shipper
func limitRangePaths(pod *jsontree.Node) []string {
	note := pod.Get("metadata", "annotations", "kubernetes.io/limit-ranger").Str()
	var paths []string
	for clause := range strings.SplitSeq(strings.TrimPrefix(note, "LimitRanger plugin set: "), "; ") {
		what, where, _ := strings.Cut(clause, " for ")
		words := strings.Fields(strings.ReplaceAll(what, ",", ""))
		if len(words) < 2 {
			continue
		}
		list := "containers"
		if strings.HasPrefix(where, "init ") {
			list = "initContainers"
		}
		name := where[strings.LastIndexByte(where, ' ')+1:]
		for _, resource := range words[:len(words)-1] {
			paths = append(paths, "spec."+list+"["+name+"].resources."+words[len(words)-1]+"s."+resource)
		}
	}
	return paths
}
