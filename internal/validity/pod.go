package validity

import (
	"iter"
	"math"

	"github.com/injector/injector/internal/jsontree"
)

// podShape is the root of all shapes.
var podShape = object(members{
	"metadata": object(members{
		"labels":      dictionary(func(string) *shape { return nil }).about(aboutLabelKeys),
		"annotations": dictionary(annotationShape),
	}),
	"spec": object(members{
		"containers":     list(containerShape(false)),
		"initContainers": list(containerShape(true)),
		"volumes":        list(volume),

		"affinity":                  affinity,
		"nodeName":                  scalar(unlessEmpty(dnsSubdomain)).about(aboutNode),
		"priorityClassName":         scalar(unlessEmpty(dnsSubdomain)),
		"schedulingGates":           list(object(members{"name": scalar(labelKey)})).about(aboutNode),
		"tolerations":               list(toleration),
		"topologySpreadConstraints": list(spreadConstraint),

		"dnsConfig":         dnsConfig,
		"dnsPolicy":         anything.about(aboutDNS),
		"hostAliases":       list(hostAlias),
		"hostnameOverride":  hostnameOverride,
		"setHostnameAsFQDN": anything.about(aboutNamespaces),

		"hostIPC":               anything.about(aboutNamespaces),
		"hostNetwork":           anything.about(aboutHostNetwork),
		"hostPID":               anything.about(aboutNamespaces),
		"hostUsers":             anything.about(aboutNamespaces),
		"os":                    object(members{"name": scalar(oneOf("linux", "windows"))}, needs("name")).about(aboutOS),
		"securityContext":       podSecurityContext,
		"shareProcessNamespace": anything.about(aboutNamespaces),

		"resourceClaims": list(podClaim).about(aboutClaims),
		"resources":      podResources,

		"activeDeadlineSeconds":         scalar(between(1, math.MaxInt32)),
		"readinessGates":                list(object(members{"conditionType": scalar(labelKey)})),
		"restartPolicy":                 anything.about(aboutResizing),
		"terminationGracePeriodSeconds": anything.about(aboutDeadlines),
	}),
})

// A pod is what a relation reads.
type pod struct {
	object, spec *jsontree.Node
	changes      []EditedValue // none for the pod as it came
}

func newPod(object *jsontree.Node, changes []EditedValue) pod {
	return pod{object: object, spec: object.Get("spec"), changes: changes}
}

// A lazyPod is read at most once.
type lazyPod struct {
	read func() *jsontree.Node
	pod  pod
}

func (l *lazyPod) get() pod {
	if l.pod.object == nil {
		l.pod = newPod(l.read(), nil)
	}
	return l.pod
}

func (p pod) annotations() *jsontree.Node { return p.object.Get("metadata", "annotations") }

// containers yields the init containers, in the order in which they start, and then the others.
func (p pod) containers() iter.Seq[container] {
	return func(yield func(container) bool) {
		for _, node := range p.spec.Get("initContainers").Items() {
			if !yield(container{Node: node, isInit: true}) {
				return
			}
		}
		for _, node := range p.spec.Get("containers").Items() {
			if !yield(container{Node: node}) {
				return
			}
		}
	}
}

func (p pod) eachContainer(check func(container) *conflict) *conflict {
	for c := range p.containers() {
		found := check(c)
		if found != nil {
			return found
		}
	}
	return nil
}

// container returns the zero value if there is none of that name.
func (p pod) container(name string) container {
	for c := range p.containers() {
		if c.name() == name {
			return c
		}
	}
	return container{}
}

// byName indexes a list such as the volumes.
func byName(items *jsontree.Node) map[string]*jsontree.Node {
	named := make(map[string]*jsontree.Node, items.Len())
	for _, item := range items.Items() {
		named[item.Get("name").Str()] = item
	}
	return named
}
