// The usual rule, for the members of a map and the items of a list. Say a template wants the label team: platform.
// A pod without that label gets it. A pod with team: shop keeps its own, unless the template
// overrides it. If an earlier template has set the label, that value stays whatever this one overrides.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

type keyed struct{}

func (keyed) read(r *reader, f *podspec.Field, wanted *jsontree.Node) {
	if f.IsList() {
		r.items(f, wanted)
	} else {
		r.members(f, wanted)
	}
}

func (keyed) apply(ed *editor, in *collection, items []itemEdits) {
	eachEdit(ed, in, items, func(it *item, e *Edit) { it.carryOut(ed, e, it.decide(e), last) })
}

// An item is one member or element of a collection, while the edits to it are decided.
type item struct {
	in *collection
	// have is its value as it now stands, or nil.
	have *jsontree.Node
	// owner is the first template whose value it has, or nil.
	owner *Template
	// putBy is the template that, by the status annotation, put it there on an earlier call.
	putBy *Template
}

// eachEdit visits the edits to each item in their order. It pays for comparing the item with each.
func eachEdit(ed *editor, in *collection, items []itemEdits, visit func(*item, *Edit)) {
	var it item
	for _, edits := range items {
		it = findItem(ed, in, edits)
		for _, e := range ed.ledger.pending(edits) {
			ed.budget.spendComparison(e, it.have)
			visit(&it, e)
		}
	}
}

// findItem returns the item that some edits are for. One that an earlier call added or replaced stays its template's,
// though the template or another webhook has changed since, unless it has once more the value that we replaced.
func findItem(ed *editor, in *collection, edits itemEdits) item {
	it := item{in: in, have: in.find(edits[0].Key)}
	if it.have == nil || ed.earlier.IsEmpty() {
		return it
	}
	for _, e := range edits {
		listed := ed.listedFor(in.scope, e)
		if e.Field != in.field || len(listed) == 0 {
			continue
		}
		ed.budget.spend(e.By, len(listed)+it.have.Size()/bytesPerStep)
		at := slices.IndexFunc(listed, (*annotation.Item).IsWhole)
		if at >= 0 && (listed[at].IsAdded() || listed[at].Replaced != replacedDigest(e.Field, e.Key, it.have)) {
			it.putBy = e.By
			break
		}
	}
	if believesStatus(edits[0]) {
		it.owner = it.putBy
	}
	return it
}

// decide applies the usual rule.
func (it *item) decide(e *Edit) Action {
	isMember := !e.Field.IsList()
	switch {
	case it.have == nil && e.wantsNothing():
		return Present
	case it.have == nil:
		return Added
	case e.equals(it.have), it.owner == e.By && it.putBy == e.By:
		return Present
	case it.owner != nil:
		return Kept
	case isMember && (it.have.IsEmpty() || e.Field.Type.At(e.Key).IsZero(it.have)):
		return Added
	case e.replaces || replacesDefault(e, it.in, it.have):
		return Replaced
	}
	return Kept
}

// carryOut does what was decided, and enters it. at is where a new item goes in a list.
func (it *item) carryOut(ed *editor, e *Edit, action Action, at int) {
	entry := Entry{Edit: e, Action: action, Owner: it.owner, scope: it.in.scope}
	switch action {
	case Added:
		entry.listed = e.listAsAdded()
	case Replaced:
		entry.listed, at = e.listAsReplacing(it.have), last
	default:
		entry.isOurs = it.putBy == e.By || (action == Present && e.replaces)
	}
	if it.owner == nil && takesOwnership(e, action) {
		it.owner = e.By
	}
	if !entry.Changed() {
		ed.ledger.enter(entry)
		return
	}
	value := e.Want.Copy()
	ed.write(it.in, entry, it.have, value, at)
	it.have = value
	it.in.dropDerived(e.Key)
}

// check needs every item with the key to be the wanted one, since which of them counts is not up to us.
func (keyed) check(ck *checker, in *collection, items []itemEdits) {
	isWanted := func(e *Edit, have *jsontree.Node) bool { return e.isStoredAs(have, ck.doc.root.node) }
	ck.require(in, items, func(e *Edit, _ itemEdits) bool { return hasOnly(in, e, isWanted) })
}

// hasOnly reports whether a collection has an edit's item, and no other with its key.
func hasOnly(in *collection, e *Edit, isWanted func(*Edit, *jsontree.Node) bool) bool {
	found := false
	for _, have := range in.all(e.Key) {
		if e.Field.Repeats == podspec.Freely && e.Field.KeyOf(have) != e.Key {
			continue
		}
		if !isWanted(e, have) {
			return false
		}
		found = true
	}
	return found || e.wantsNothing()
}

func (keyed) has(in *collection, _ *annotation.Status, listed *annotation.Item) bool {
	return len(in.all(listed.Key)) > 0
}

func (keyed) undo(u *undoer, in *collection, items []listedItem) {
	for _, listed := range items {
		u.undoWhole(in, listed, func(e *Edit, have *jsontree.Node) bool { return e.isStoredAs(have, u.doc.root.node) })
	}
}
