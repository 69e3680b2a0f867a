// A running pod can change in two ways that templates care about. An update can give a container another image, as
// kubectl set image does, or a second kubectl apply that puts the manifest's image back. And kubectl debug adds a
// debug container. imageRewrite reaches both, and an entry of appContainers with include: [debug] reaches the latter in full.
//
// Nothing else is edited, since the API server would refuse that. It does not store a change to the status
// annotation beside a debug container, but a second call for the same request sees it.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

func debugList() *podspec.Field { return podField("spec.ephemeralContainers") }

// Updated returns the names of the containers to which an update gives a new image, or that it adds for debugging.
func Updated(pod, old *jsontree.Node) map[string]bool {
	updated := map[string]bool{}
	for _, list := range [...]*podspec.Field{initList(), mainList(), debugList()} {
		before := map[string]*jsontree.Node{}
		for _, container := range old.Get(list.Path...).Items() {
			before[container.StrAt("name")] = container
		}
		for _, container := range pod.Get(list.Path...).Items() {
			name := container.StrAt("name")
			isNew := before[name] == nil
			if isNew == (list == debugList()) && container.StrAt("image") != before[name].StrAt("image") {
				updated[name] = true
			}
		}
	}
	return updated
}

// FindDebugContainers adds to the document the debug containers among those that Updated has named.
func FindDebugContainers(updated map[string]bool) Stage {
	return func(m *Merge) {
		for _, node := range m.doc.root.node.Get(debugList().Path...).Items() {
			if name := node.StrAt("name"); updated[name] && m.doc.byID[name] == nil {
				m.doc.addContainer(&scope{id: name, node: node, written: node, list: debugList()})
			}
		}
	}
}

// ApplyToUpdated is Apply for the containers that Updated has named.
func ApplyToUpdated(updated map[string]bool) Stage {
	return func(m *Merge) {
		FindOwners(m)
		FindDebugContainers(updated)(m)
		ch := m.chooser()
		for _, c := range m.doc.containers {
			if updated[c.id] {
				ch.editor.applyPlan(c, ch.planForUpdated(c, m.order))
			}
		}
	}
}

// EnforceOnDebug fails a required template whose edits to a new debug container do not hold.
func EnforceOnDebug(m *Merge) {
	en := newEnforcer(m)
	for _, c := range m.doc.containers {
		if c.isDebug() {
			en.checkContainer(c, en.chooser.planForUpdated(c, en.required))
		}
	}
	en.failForLacking(en.required)
}

// EnforceOnNewImages fails a required template whose imageRewrite does not hold for the containers that Updated has named.
func EnforceOnNewImages(updated map[string]bool) Stage {
	return func(m *Merge) {
		en := newEnforcer(m)
		for _, c := range m.doc.containers {
			if updated[c.id] {
				en.checkPlan(c, en.chooser.planForUpdated(c, en.required))
			}
		}
		en.failForLacking(en.required)
	}
}

func (s *scope) isDebug() bool { return s.list == debugList() }

// planForUpdated returns the edits that a container can still get.
func (ch *chooser) planForUpdated(c *scope, templates []*Template) plan {
	var p plan
	for _, entry := range ch.entriesFor(c, templates, ch.staysInjected) {
		edits := entry.imageRules
		if c.isDebug() && entry.debug {
			edits = entry.edits
		}
		for _, e := range edits {
			if fitsDebugContainer(e) {
				p.add(e)
			}
		}
	}
	p.sort()
	return p
}

// staysInjected is isInjected for an update, in which a sidecar with a new tag is still its template's.
func (ch *chooser) staysInjected(c *scope, by *Template) bool {
	if by.Required {
		return c.owner != nil && podspec.SameRepository(c.node.StrAt("image"), c.wanted.StrAt("image"))
	}
	return ch.isInjected(c, by)
}

// fitsDebugContainer reports whether the API server lets a debug container have an edit's item.
func fitsDebugContainer(e *Edit) bool {
	key := e.Key
	if len(e.Field.Path) > 0 {
		key = e.Field.Path[0]
	}
	switch key {
	case "ports", "resources", "resizePolicy", "restartPolicyRules", "lifecycle", "livenessProbe", "readinessProbe", "startupProbe":
		return false
	case "volumeMounts":
		return e.Want.StrAt("subPath") == "" && e.Want.StrAt("subPathExpr") == ""
	}
	return true
}

// withDebugAsPlain returns a pod, only for reading, that has its debug containers among the others. The API server's rules for their fields are the same.
func withDebugAsPlain(pod *jsontree.Node) *jsontree.Node {
	spec := pod.Get("spec")
	if spec.Get("ephemeralContainers").Len() == 0 {
		return pod
	}
	all := slices.Concat(spec.Get("containers").Items(), spec.Get("ephemeralContainers").Items())
	return pod.With("spec", spec.With("containers", jsontree.Array(all...)))
}
