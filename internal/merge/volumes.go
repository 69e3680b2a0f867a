// If a template adds the volume {name: logs, emptyDir: {}} and the pod has {name: logs, emptyDir: {sizeLimit: 1Gi}},
// the pod's is used, since it has all that the template sets. Any other volume of that name fails the
// template: mounting it would hand our containers the application's data, or the other way round.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

type volumes struct{ keyed }

func (volumes) apply(ed *editor, in *collection, items []itemEdits) {
	eachEdit(ed, in, items, func(it *item, e *Edit) {
		action := it.decide(e)
		if action == Added || action == Present {
			it.carryOut(ed, e, action, last)
			return
		}
		have, want := withSource(it.have), withSource(e.Want)
		const shortestItem = 32 // Covers compares each item of a list with each of the other.
		ed.budget.spend(e.By, it.have.Size()/shortestItem*(len(want.JSON())/shortestItem))
		ed.budget.spend(e.By, stepsPerEdit*len(ed.earlier.All()))
		// A template that shared a volume of ours on an earlier call still does, though another webhook has edited it since.
		wasShared := e.By.Recorded != nil && ed.earlier.Created("", e.Field, e.Key) && (it.owner == nil || it.putBy != nil)
		switch {
		case e.Field.Equal("", have, want):
			it.carryOut(ed, e, Present, last)
		case action == Replaced:
			it.carryOut(ed, e, Replaced, last)
		case wasShared || wasMoved(ed.earlier, e.Key) || e.Field.Type.At("").Covers(have, want):
			it.carryOut(ed, e, Present, last)
		case it.owner != nil:
			ed.ledger.failBlocked(e.By, it.owner, problemf(ReasonConflict, "template %s has a different volume named %s", Quote(it.owner.Name), Quote(e.Key)))
		default:
			ed.ledger.fail(e.By, problemf(ReasonConflict, "the pod has a different volume named %s; rename it", Quote(e.Key)))
		}
	})
}

// withSource spells out that a volume with no source is an emptyDir.
func withSource(volume *jsontree.Node) *jsontree.Node {
	if slices.ContainsFunc(volume.Items(), func(n *jsontree.Node) bool { return n.Kind() == jsontree.KindObject }) {
		return volume
	}
	return volume.With("emptyDir", jsontree.Object())
}

func (volumes) check(ck *checker, in *collection, items []itemEdits) {
	isWanted := func(e *Edit, have *jsontree.Node) bool {
		return e.isStoredAs(have, ck.doc.root.node) || e.Field.Equal("", withSource(have), withSource(e.Want))
	}
	ck.require(in, items, func(e *Edit, _ itemEdits) bool { return hasOnly(in, e, isWanted) })
}

// failForMissingVolumes looks for the volumes of a container that a template has just added.
func failForMissingVolumes(l *Ledger, doc *document, c *scope) {
	if !c.isNew {
		return
	}
	for _, list := range [...]string{"volumeMounts", "volumeDevices"} {
		for _, use := range c.wanted.Get(list).Items() {
			if name := use.StrAt("name"); doc.volume(name) == nil {
				l.fail(c.owner, missingVolume(doc.root.nameOf(c.list, c.id), name))
			}
		}
	}
}

func missingVolume(user, name string) *Problem {
	return problemf(ReasonConflict, "%s needs the volume %s, which neither the pod nor a template has", user, Quote(name))
}
