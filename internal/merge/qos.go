package merge

import (
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

const (
	bestEffort = "BestEffort"
	burstable  = "Burstable"
	guaranteed = "Guaranteed"
)

// warnOfQoS warns of a new container that takes the pod out of its class. Pod-level resources decide the class by themselves.
func warnOfQoS(l *Ledger, doc *document) {
	hasNew := len(doc.containers) > 0 && doc.containers[len(doc.containers)-1].isNew
	if !hasNew || !doc.root.node.Get("spec", "resources").IsEmpty() {
		return
	}
	// A LimitRange that gave the pod's containers defaults will give them to ours, after this call.
	defaulted := doc.root.node.Get("metadata", "annotations", "kubernetes.io/limit-ranger") != nil
	before := ""
	for _, c := range doc.containers {
		class := qos(c.node)
		differs := before != "" && class != before
		switch {
		case !c.isNew && (class == burstable || differs):
			return
		case !c.isNew:
			before = class
		case differs && (!defaulted || class != bestEffort):
			l.warn(c.owner, problemf(ReasonResources, "container %s changes the pod's QoS class from %s to %s", Quote(c.id), before, burstable))
			return
		}
	}
}

// qos returns the class of a pod that has only this container.
func qos(container *jsontree.Node) string {
	resources := container.Get("resources")
	resources.OpenAll()
	anySet, allEqual := false, true
	for _, name := range [...]string{"cpu", "memory"} {
		request, limit := resources.Get("requests", name), resources.Get("limits", name)
		anySet = anySet || isSet(request) || isSet(limit)
		// With no request, the API server makes one of the limit.
		allEqual = allEqual && isSet(limit) && (request == nil || compare(request, limit) == 0)
	}
	switch {
	case allEqual:
		return guaranteed
	case anySet:
		return burstable
	}
	return bestEffort
}

// isSet reports whether a quantity is there and is not zero.
func isSet(quantity *jsontree.Node) bool {
	rest := strings.TrimLeft(quantity.Text(), "+0.")
	return rest != "" && rest[0] >= '1' && rest[0] <= '9'
}
