package validity

// Resources at the level of the pod are cpu, memory and huge pages. They must
// cover what the containers request together, and no container's limit may be
// above the pod's.

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

var podResources = object(members{
	"limits":   dictionary(podAmount),
	"requests": dictionary(podAmount),
	"claims":   scalar(refused("only a container can have claims")),
}).about(aboutResources)

func podAmount(name string) *shape {
	if name == "cpu" || name == "memory" || isHugePages(name) {
		return containerAmount(name)
	}
	return scalar(refused("a pod as a whole can have only cpu, memory and huge pages"))
}

func podLevelResources(p pod) *conflict {
	resources, owner := p.spec.Get("resources"), podField("spec.resources")
	if resources == nil {
		return nil
	}
	found := requestsFitLimits(resources, owner)
	if found != nil {
		return found
	}
	// A request that the pod leaves out becomes the containers' total, so the limit must cover that too. It comes first, as the author has surely written it.
	total := podspec.TotalRequests(p.spec)
	for _, side := range []string{"limits", "requests"} {
		for _, have := range resources.Get(side).Items() {
			name := have.Key()
			wanted := total[name]
			if wanted.Cmp(podspec.Amount(have)) > 0 {
				parties := append(largestAddedRequest(p, name), owner.below(side, name))
				found := clash("the containers together would request more than the pod has in spec.resources."+side, parties...)
				return found.because(fmt.Sprintf("they request %s of %s, and it has %s", wanted.String(), name, have.Text()))
			}
		}
	}
	_, hasCPU := total["cpu"]
	_, hasMemory := total["memory"]
	if !hasCPU && !hasMemory && !hasCPUOrMemory(resources) {
		found = hugePagesAlone(resources, owner)
	}
	if found != nil {
		return found
	}
	return limitsFitPod(p, byKey(resources.Get("limits")))
}

func limitsFitPod(p pod, podLimits map[string]*jsontree.Node) *conflict {
	for _, node := range p.spec.Get("containers").Items() {
		for _, limit := range node.Get("resources", "limits").Items() {
			name, own := limit.Key(), podspec.Amount(limit)
			if podLimits[name] != nil && own.Cmp(podspec.Amount(podLimits[name])) > 0 {
				found := clash("a container's limit would be above the pod's in spec.resources.limits",
					container{Node: node}.party("resources.limits").below(name), podField("spec.resources.limits").below(name))
				return found.because(fmt.Sprintf("they are %s and %s", limit.Text(), podLimits[name].Text()))
			}
		}
	}
	return nil
}

// largestAddedRequest chooses whom to blame for a total, so that a small sidecar does not fail for a large one.
func largestAddedRequest(p pod, name string) []party {
	changed := map[string]bool{}
	for _, change := range p.changes {
		switch {
		case change.Place == "spec.containers" || change.Place == "spec.initContainers":
			changed[change.Value.Get("name").Str()] = true
		case change.isInContainer() && change.Topics()&aboutResources != 0:
			changed[change.Container] = true
		}
	}
	var parties []party
	var largest resource.Quantity
	for c := range p.containers() {
		request := podspec.Amount(podspec.RequestsOf(c.Node)[name])
		if changed[c.name()] && request.Cmp(largest) > 0 {
			largest = request
			parties = []party{c.party("resources.requests").below(name), c.party("resources.limits").below(name)}
		}
	}
	return parties
}
