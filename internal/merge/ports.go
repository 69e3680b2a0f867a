// Containers that run together share a network, and a Service takes the first port with a name. So a sidecar
// that declares port 8080, or a port named http, fails its template if the application has one too.
// Of two templates with one port, the later fails, and a required one counts as the earlier.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

// An addedPort is one that a template gave to a container, or that came with its container.
type addedPort struct {
	by        *Template
	container *scope
	// keys are the port's number and name, as a message has them.
	keys []string
}

// A portUse is a container's port, by one of its keys.
type portUse struct {
	container *scope
	key       string
}

func failForTakenPorts(l *Ledger, doc *document) {
	added := addedPorts(l, doc)
	if len(added) == 0 {
		return
	}
	users := ownPorts(doc, added)
	for _, port := range added {
		l.budget.spend(port.by, stepsPerEdit)
		for _, key := range port.keys {
			at := slices.IndexFunc(users[key], func(other addedPort) bool {
				return other.container != port.container && (other.by == nil || other.by == port.by || !l.hasFailed(other.by))
			})
			if at >= 0 && !port.by.Accepts("port-conflict") {
				other := users[key][at]
				l.failBlocked(port.by, other.by, problemf(ReasonConflict, "container %s would get the %s, which container %s has too; give one of them another",
					Quote(port.container.id), key, Quote(other.container.id)).under("port-conflict"))
			}
			if at < 0 {
				users[key] = append(users[key], port)
			}
		}
	}
}

// addedPorts returns the ports that this merge has added to containers that keep running, in the order of their templates.
func addedPorts(l *Ledger, doc *document) []addedPort {
	var added []addedPort
	for _, c := range doc.containers {
		if c.isNew {
			for _, port := range c.wanted.Get("ports").Items() {
				added = append(added, addedPort{c.owner, c, portKeys(port)})
			}
		}
	}
	for entry := range l.entriesOf(containerField("ports")) {
		switch entry.Action {
		case Added:
			added = append(added, addedPort{entry.By, entry.scope, portKeys(entry.Want)})
		case Replaced: // The container had the number already.
			added = append(added, addedPort{entry.By, entry.scope, portKeys(entry.Want)[1:]})
		default:
		}
	}
	added = slices.DeleteFunc(added, func(port addedPort) bool { return port.container.runsToCompletion() })
	slices.SortStableFunc(added, func(a, b addedPort) int { return compareOrder(a.by, b.by) })
	return added
}

// ownPorts returns, by key, the ports that the pod came with. They have no template.
func ownPorts(doc *document, added []addedPort) map[string][]addedPort {
	isAdded := map[portUse]bool{}
	for _, port := range added {
		for _, key := range port.keys {
			isAdded[portUse{port.container, key}] = true
		}
	}
	users := map[string][]addedPort{}
	for _, c := range doc.containers {
		if c.isNew || c.runsToCompletion() {
			continue
		}
		for _, port := range c.node.Get("ports").Items() {
			for _, key := range portKeys(port) {
				// Two containers are enough for any other to find one.
				if known := users[key]; !isAdded[portUse{c, key}] && (len(known) == 0 || (len(known) == 1 && known[0].container != c)) {
					users[key] = append(known, addedPort{container: c})
				}
			}
		}
	}
	return users
}

func portKeys(port *jsontree.Node) []string {
	keys := []string{"port " + Clip(containerField("ports").KeyOf(port))}
	if name := port.StrAt("name"); name != "" {
		keys = append(keys, "port name "+Quote(name))
	}
	return keys
}
