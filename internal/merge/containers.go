// A container is the same container if it has the same name, in either list. If a template adds shipper and the
// pod has a shipper already, the pod's is left as it is, and is no app container. New containers go
// first or last in their list, in the order of their templates.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

type containers struct{ keyed }

func (containers) apply(ed *editor, _ *collection, items []itemEdits) {
	before := len(ed.doc.containers)
	for _, edits := range items {
		for _, e := range ed.ledger.pending(edits) {
			decideContainer(ed, e)
		}
	}
	if len(ed.doc.containers) == before {
		return
	}
	for _, list := range containerLists() {
		placeContainers(ed, ed.doc.root.in(list))
	}
}

// decideContainer adds a new container to the document. Its place in the list is decided later.
func decideContainer(ed *editor, e *Edit) {
	c := ed.doc.byID[e.Key]
	if c == nil {
		ed.doc.addContainer(&scope{id: e.Key, node: e.Want.Copy(), list: e.Field, owner: e.By, wanted: e.Want, isNew: true})
		return
	}
	entry := Entry{Edit: e, Action: Present, scope: ed.doc.root}
	entry.isOurs = len(e.By.Recorded.In("").About(c.list, c.id)) > 0
	switch {
	case c.owner != nil && e.Field.Equal("", c.wanted, e.Want):
	case c.owner != nil:
		entry.Action = Kept
		if !ed.isListed(c) {
			ed.ledger.leaveOut(e, Problemf(ReasonConflict, "%s is left out, as template %s has a container of that name", entry.Item(), Quote(c.owner.Name)))
		}
	case ed.isListed(c):
		restoreRestartPolicy(ed, c, e)
	case !e.By.Required: // For a required one, Enforce compares the two.
		entry.Action = Kept
		ed.ledger.warn(e.By, Problemf(ReasonConflict, "the pod has a container named %s, which is left as it is", Quote(e.Key)))
	}
	if c.owner == nil {
		c.owner, c.wanted = e.By, e.Want
	}
	ed.ledger.enter(entry)
}

// restoreRestartPolicy keeps a sidecar one. A webhook that was built on the types of Kubernetes 1.27
// drops the field, and the pod would then wait for ever for its sidecar to finish.
func restoreRestartPolicy(ed *editor, c *scope, e *Edit) {
	policy := e.Want.Get("restartPolicy")
	if !c.isInit() || policy.Str() != "Always" || c.node.Get("restartPolicy") != nil {
		return
	}
	restore := &Edit{By: e.By, Field: containerField(""), Key: policy.Key(), Want: policy}
	ed.write(c.in(restore.Field), Entry{Edit: restore, Action: Added}, c.node.Member(restore.Key), policy.Copy(), last)
}

// placeContainers puts the new containers in a list. It goes by priority alone, so that a required template can follow an optional one.
func placeContainers(ed *editor, in *collection) {
	front := 0
	ahead := map[*jsontree.Node]bool{} // the containers of the templates so far that go first
	for _, report := range ed.ledger.Reports {
		t := report.Template
		goesFirst, at := t.goesFirst(in.field), front
		if goesFirst && len(t.Position.After) > 0 && in.field == initList() {
			ed.budget.spend(t, len(t.Position.After)*in.node().Size()/bytesPerStep)
			at = max(at, indexAfter(ed, t.Position.After, in.node().Items(), ahead))
		}
		isAtFront := at == front
		for _, e := range ed.ledger.pending(t.own) {
			c := ed.doc.byID[e.Key]
			switch {
			case e.Field != in.field || c == nil || c.owner != t || c.list != in.field:
			case c.isNew && !goesFirst:
				ed.add(in, e, c.node, last)
			case c.isNew:
				ed.add(in, e, c.node, at)
				ahead[c.node] = true
				at++
			case goesFirst && ed.isListed(c):
				ed.budget.spendBytes(t, in.node().Len())
				ahead[c.node] = true
				at = max(at, slices.Index(in.node().Items(), c.node)+1)
			}
		}
		if isAtFront {
			front = at
		}
	}
}

// indexAfter returns the index behind the last of the pod's init containers that position.after
// names, and behind those that earlier templates have put there. It is 0 if the pod has none.
func indexAfter(ed *editor, after []string, list []*jsontree.Node, ahead map[*jsontree.Node]bool) int {
	at := 0
	for i, node := range list {
		name := node.StrAt("name")
		c := ed.doc.byID[name]
		isPods := c != nil && !c.isNew && !ed.isListed(c)
		if (isPods && matchesAny(after, name)) || (at > 0 && at == i && ahead[node]) {
			at = i + 1
		}
	}
	return at
}

func (t *Template) goesFirst(list *podspec.Field) bool {
	if list == initList() {
		return !t.InitContainersLast()
	}
	return t.ContainersFirst()
}

const defaultContainerKey = "kubectl.kubernetes.io/default-container"

// keepDefaultContainer tells kubectl which container was first, if one of ours now is.
func keepDefaultContainer(ed *editor) {
	all := ed.doc.root.node.Get("spec", "containers").Items()
	if len(all) == 0 {
		return
	}
	first := ed.doc.byID[all[0].StrAt("name")]
	annotations := ed.doc.root.in(podField("metadata.annotations"))
	if first == nil || !first.isNew || annotations.find(defaultContainerKey) != nil {
		return
	}
	for _, c := range ed.doc.containers {
		name := c.node.StrAt("name")
		if c.list == mainList() && c.owner == nil && name != "" && !ed.isListed(c) {
			e := &Edit{By: first.owner, Field: annotations.field, Key: defaultContainerKey, Want: jsontree.String(name)}
			ed.add(annotations, e, e.Want, last)
			return
		}
	}
}

// check leaves containers to the enforcer, since what one must be depends on the other templates' edits to it.
func (containers) check(*checker, *collection, []itemEdits) {}

func (containers) undo(u *undoer, in *collection, items []listedItem) {
	for _, listed := range items {
		if listed.IsAdded() {
			u.undoWhole(in, listed, func(e *Edit, have *jsontree.Node) bool { return runsAlike(have, e.Want) })
		}
	}
}
