package podspec

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/injector/injector/internal/jsontree"
)

// Amounts are quantities by the name of their resource.
type Amounts map[string]resource.Quantity

// Is reports whether a value is the amount of a resource.
func (a Amounts) Is(name string, value *jsontree.Node) bool {
	amount, found := a[name]
	return found && amount.Cmp(Amount(value)) == 0
}

// Amount is zero for a quantity that is absent or malformed.
func Amount(value *jsontree.Node) resource.Quantity {
	quantity, _ := ParseQuantity(value.Text())
	quantity.RoundUp(resource.Milli) // as the API server does
	return quantity
}

// RequestsOf returns a container's requests. A limit stands for a request that is left out, as it will for the API server.
func RequestsOf(container *jsontree.Node) map[string]*jsontree.Node {
	requests := limitsOf(container)
	for _, request := range container.Get("resources", "requests").Items() {
		requests[request.Key()] = request
	}
	return requests
}

func limitsOf(container *jsontree.Node) map[string]*jsontree.Node {
	limits := map[string]*jsontree.Node{}
	for _, limit := range container.Get("resources", "limits").Items() {
		limits[limit.Key()] = limit
	}
	return limits
}

// TotalRequests returns the most that a pod's containers request at any time: either all
// those that keep running, or one init container with the sidecars before it.
func TotalRequests(spec *jsontree.Node) Amounts { return total(spec, RequestsOf) }

func total(spec *jsontree.Node, amountsOf func(container *jsontree.Node) map[string]*jsontree.Node) Amounts {
	running, most := Amounts{}, Amounts{}
	for _, list := range [...]string{"initContainers", "containers"} {
		for _, container := range spec.Get(list).Items() {
			for name, value := range amountsOf(container) {
				sum := Amount(value)
				sum.Add(running[name])
				if list == "containers" || container.StrAt("restartPolicy") == "Always" {
					running[name] = sum
				}
				if sum.Cmp(most[name]) >= 0 {
					most[name] = sum
				}
			}
		}
	}
	return most
}

// BeforeDerivedResources returns copies of a final pod as it may have left the last mutating webhook, if that may have been otherwise.
//
// From Kubernetes 1.37 the API server completes spec.resources after that webhook. A request that is left out becomes
// the containers' total, or else the limit. A limit that is left out becomes the containers' total or the
// request, whichever is more, if every container has one. Nothing tells such a value from one that the author wrote.
func BeforeDerivedResources(pod *jsontree.Node) []*jsontree.Node {
	spec := pod.Get("spec")
	requests, limits := spec.Get("resources", "requests"), spec.Get("resources", "limits")
	if requests.Len()+limits.Len() == 0 {
		return nil
	}
	totalRequests, totalLimits := TotalRequests(spec), total(spec, limitsOf)
	containers := slices.Concat(spec.Get("initContainers").Items(), spec.Get("containers").Items())
	var derived [][2]string
	for _, name := range [...]string{"cpu", "memory"} {
		request, limit := requests.Get(name), limits.Get(name)
		_, isRequested := totalRequests[name]
		if request != nil && (totalRequests.Is(name, request) || (!isRequested && limit != nil && Amount(request).Equal(Amount(limit)))) {
			derived = append(derived, [2]string{"requests", name})
		}
		isUnlimited := slices.ContainsFunc(containers, func(c *jsontree.Node) bool { return c.Get("resources", "limits", name) == nil })
		if limit != nil && !isUnlimited && (totalLimits.Is(name, limit) || Amount(request).Equal(Amount(limit))) {
			derived = append(derived, [2]string{"limits", name})
		}
	}
	// Each of the four at most may be the author's or not. The API server derives nothing for a pod that has none of its own.
	var pods []*jsontree.Node
	for chosen := 1; chosen < 1<<len(derived); chosen++ {
		before := pod.Copy()
		resources := before.Get("spec", "resources")
		for at, path := range derived {
			if chosen&(1<<at) != 0 {
				resources.Get(path[0]).Delete(path[1])
			}
		}
		resources.RemoveFunc((*jsontree.Node).IsEmpty)
		if resources.Len() > 0 {
			pods = append(pods, before)
		}
	}
	return pods
}
