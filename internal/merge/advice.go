// An edit can be made and still do harm, or be dropped where its author would not expect that. Each adviser reads the ledger for one such case.

package merge

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// Advise warns of what the edits do to the pod as a whole.
func Advise(m *Merge) {
	if !m.job.IsPod {
		return
	}
	for _, advise := range [...]func(*Ledger, *document){adviseOnSpec, adviseOnLabels, adviseOnFinishing, adviseOnPorts, adviseOnQoS} {
		advise(m.Ledger, m.doc)
	}
}

func adviseOnSpec(l *Ledger, doc *document) {
	for entry := range l.entriesOf(podField("spec")) {
		dropped := entry.Action == Kept && !entry.isOurs && !outranks(entry.Owner, entry.By)
		switch {
		case entry.Key == "affinity" && dropped:
			l.warn(entry.By, Problemf(ReasonConflict, "spec.affinity is left out, as %s has one; for both to hold, list it under combine",
				whose(entry.Owner)).under("dropped-affinity"))
		case entry.Key == "priorityClassName" && dropped:
			l.warn(entry.By, Problemf(ReasonConflict, "spec.priorityClassName is left out, as %s has another class, which may be the cluster's default; to beat that, list it under override",
				whose(entry.Owner)).under("priority-class"))
		case entry.Key == "automountServiceAccountToken" && entry.Changed() && !entry.Want.Bool() && hasTokenMount(doc):
			l.warn(entry.By, Problemf(ReasonConflict, "automountServiceAccountToken is set to false after the token was mounted, and the pod's containers keep it; set it on the service account").under("late-automount"))
		}
	}
}

func whose(owner *Template) string {
	if owner == nil {
		return "the pod"
	}
	return "template " + Quote(owner.Name)
}

func hasTokenMount(doc *document) bool {
	return slices.ContainsFunc(doc.containers, func(c *scope) bool { return strings.HasPrefix(tokenMountOf(c).StrAt("name"), tokenVolumePrefix) })
}

// adviseOnLabels cannot see the controller's selector. If that has the label, the controller disowns each pod and makes another, without end.
func adviseOnLabels(l *Ledger, doc *document) {
	isController := func(owner *jsontree.Node) bool { return owner.Get("controller").Bool() }
	for entry := range l.entriesOf(podField("metadata.labels")) {
		if entry.Action == Replaced && slices.ContainsFunc(doc.root.node.Get("metadata", "ownerReferences").Items(), isController) {
			l.warn(entry.By, Problemf(ReasonConflict, "%s is replaced; if the pod's controller selects on it, that will make new pods without end, so take it out of override",
				entry.Item()).under("replaced-label"))
		}
	}
}

func adviseOnFinishing(l *Ledger, doc *document) {
	for _, c := range doc.containers {
		if c.isNew && !c.isInit() && podspec.Finishes(doc.root.node) {
			l.warn(c.owner, Problemf(ReasonPlainSidecar, "the pod cannot finish while container %s runs; make that an init container with restartPolicy: Always",
				Quote(c.id)).under("plain-sidecar"))
		}
	}
}

// An addedPort is one that a template gave to a container, or that came with its container.
type addedPort struct {
	by        *Template
	container *scope
	port      *jsontree.Node
}

// adviseOnPorts is about containers that run together: they share a network, and a Service takes the first port with a name.
func adviseOnPorts(l *Ledger, doc *document) {
	ports := containerField("ports")
	var added []addedPort
	for _, c := range doc.containers {
		if c.isNew {
			for _, port := range c.wanted.Get("ports").Items() {
				added = append(added, addedPort{c.owner, c, port})
			}
		}
	}
	for entry := range l.entriesOf(ports) {
		if entry.Changed() {
			added = append(added, addedPort{entry.By, entry.scope, entry.Want})
		}
	}
	if len(added) == 0 {
		return
	}
	users := portUsers(doc, ports)
	for _, a := range added {
		for _, key := range portKeys(ports, a.port) {
			at := slices.IndexFunc(users[key], func(other *scope) bool { return other != a.container })
			// Of two containers of ours, only the later is told.
			if at >= 0 && !a.container.runsToCompletion() && (at == 0 || !users[key][at].isNew) {
				l.warn(a.by, Problemf(ReasonConflict, "container %s gets the %s, which container %s has too; give one of them another",
					Quote(a.container.id), key, Quote(users[key][at].id)).under("port-conflict"))
			}
		}
	}
}

// portUsers returns the containers with each port, by number and by name.
func portUsers(doc *document, ports *podspec.Field) map[string][]*scope {
	users := map[string][]*scope{}
	for _, c := range doc.containers {
		for _, port := range c.node.Get("ports").Items() {
			for _, key := range portKeys(ports, port) {
				if !c.runsToCompletion() && len(users[key]) < 2 && !slices.Contains(users[key], c) {
					users[key] = append(users[key], c)
				}
			}
		}
	}
	return users
}

func portKeys(ports *podspec.Field, port *jsontree.Node) []string {
	keys := []string{"port " + Clip(ports.KeyOf(port))}
	if name := port.StrAt("name"); name != "" {
		keys = append(keys, "port name "+Quote(name))
	}
	return keys
}
