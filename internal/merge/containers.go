// A container is the same container if it has the same name, in either list. If a template adds shipper and the
// pod has a shipper already, the pod's is left as it is, and is no app container.

package merge

import "github.com/injector/injector/internal/jsontree"

type containers struct{ keyed }

func (containers) apply(ed *editor, _ *collection, items []itemEdits) {
	before := len(ed.doc.containers)
	for _, edits := range items {
		for _, e := range ed.ledger.pending(edits) {
			decideContainer(ed, e)
		}
	}
	if !ed.earlier.IsEmpty() {
		followLateContainers(ed, ed.doc.root.in(initList()))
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
			ed.ledger.leaveOut(e, problemf(ReasonConflict, "%s is left out, as template %s has a container of that name", entry.Item(), Quote(c.owner.Name)))
		}
	case ed.isListed(c):
		restoreRestartPolicy(ed, c, e)
	case !e.By.Required: // For a required one, Enforce compares the two.
		entry.Action = Kept
		ed.ledger.warn(e.By, problemf(ReasonConflict, "the pod has a container named %s, which is left as it is", Quote(e.Key)))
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

// check leaves containers to the enforcer, since what one must be depends on the other templates' edits to it.
func (containers) check(*checker, *collection, []itemEdits) {}

func (containers) undo(u *undoer, in *collection, items []listedItem) {
	for _, listed := range items {
		if listed.IsAdded() {
			u.undoWhole(in, listed, func(e *Edit, have *jsontree.Node) bool { return runsAlike(have, e.Want) })
		}
	}
}
