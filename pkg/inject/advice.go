package inject

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/injector/injector/internal/core/apitype"
	"github.com/injector/injector/internal/jsontree"
)

// advise warns of what the new containers do to the pod as a whole.
func (m *merger) advise() {
	first := slices.IndexFunc(m.containers, func(c *container) bool { return c.fresh })
	if first < 0 {
		return
	}
	own, fresh := m.containers[:first], m.containers[first:]
	if apitype.Finishes(m.root) {
		for _, c := range fresh {
			if m.step = c.owner; c.list == places().containers {
				m.warn(ReasonPlainSidecar, "the pod cannot finish while container %s runs; make that an init container with restartPolicy: Always", quote(c.name))
			}
		}
	}
	if whole := m.root.Get("spec", "resources"); whole.Get("requests").Len()+whole.Get("limits").Len() > 0 {
		m.adviseOnPodResources(whole, fresh) // They decide the QoS class too.
	} else {
		m.adviseOnQoS(own, fresh)
	}
}

const (
	bestEffort = "BestEffort"
	burstable  = "Burstable"
	guaranteed = "Guaranteed"
)

func (m *merger) adviseOnQoS(own, fresh []*container) {
	before := ""
	for _, c := range own {
		class := qos(c.node)
		if class == burstable || (before != "" && class != before) {
			return
		}
		before = class
	}
	// A LimitRange that gave the pod's containers defaults will give them to ours, after this call.
	defaulted := m.root.Get("metadata", "annotations", "kubernetes.io/limit-ranger") != nil
	for _, c := range fresh {
		class := qos(c.wanted)
		if defaulted && class == bestEffort {
			continue
		}
		if m.step = c.owner; before != "" && class != before {
			m.warn(ReasonResources, "container %s changes the pod's QoS class from %s to %s", quote(c.name), before, burstable)
			return
		}
	}
}

// qos returns the class of a pod that has only this container.
func qos(container *jsontree.Node) string {
	resources := container.Get("resources")
	if resources.OpenAll(); !isSet(resources.Get("requests", "cpu")) && !isSet(resources.Get("requests", "memory")) &&
		!isSet(resources.Get("limits", "cpu")) && !isSet(resources.Get("limits", "memory")) {
		return bestEffort
	}
	if !isSet(resources.Get("limits", "cpu")) || !isSet(resources.Get("limits", "memory")) {
		return burstable
	}
	for _, name := range [...]string{"cpu", "memory"} {
		if requested := request(resources, name); requested.Cmp(amount(resources.Get("limits", name))) != 0 {
			return burstable
		}
	}
	return guaranteed
}

// isSet reports whether a quantity is there and is not zero.
func isSet(quantity *jsontree.Node) bool {
	rest := strings.TrimLeft(quantity.Text(), "+0.")
	return rest != "" && rest[0] >= '1' && rest[0] <= '9'
}

// amount is zero for what is absent or not a quantity.
func amount(n *jsontree.Node) resource.Quantity {
	if n == nil {
		return resource.Quantity{}
	}
	parsed, _ := apitype.ParseQuantity(n.Text())
	return parsed
}

// request defaults to the limit, as it does in the API server.
func request(resources *jsontree.Node, name string) resource.Quantity {
	if stated := resources.Get("requests", name); stated != nil {
		return amount(stated)
	}
	return amount(resources.Get("limits", name))
}

// adviseOnPodResources names the cause of a refusal that the API server would blame on the pod.
func (m *merger) adviseOnPodResources(whole *jsontree.Node, fresh []*container) {
	for _, c := range fresh {
		m.step = c.owner
		resources := c.wanted.Get("resources")
		for _, stated := range slices.Concat(whole.Get("requests").Items(), whole.Get("limits").Items()) {
			name := stated.Key()
			ours, needed := request(resources, name), m.podRequest(name)
			limit := amount(resources.Get("limits", name))
			if (!ours.IsZero() && needed.Cmp(request(whole, name)) > 0) ||
				(whole.Get("limits", name) != nil && limit.Cmp(amount(whole.Get("limits", name))) > 0) {
				m.warn(ReasonResources, "container %s overruns the pod-level resources for %s", quote(c.name), quote(name))
			}
		}
	}
}

// podRequest returns the most of a resource that the containers request at any one time.
func (m *merger) podRequest(name string) resource.Quantity {
	var running, peak resource.Quantity
	for _, list := range containerLists() {
		for _, c := range m.root.Get(list.path...).Items() {
			now := running.DeepCopy()
			if now.Add(request(c.Get("resources"), name)); now.Cmp(peak) > 0 {
				peak = now
			}
			if list == places().containers || isSidecar(c) {
				running = now
			}
		}
	}
	return peak
}
