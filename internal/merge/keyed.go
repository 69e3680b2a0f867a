// The usual rule, for the members of a map and the items of a list: an item that the object lacks is
// added. One that it has stays, unless the template overrides it. Between templates the first value stays.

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

func (keyed) apply(m *Merge, in *collection, items []item) {
	m.eachEdit(in, items, func(s *slot, e *Edit) { s.carryOut(e, s.decide(e), last) })
}

// A slot is one item of a collection while the edits to it are decided.
type slot struct {
	*Merge
	in *collection
	// have is the item as it now stands, or nil.
	have *jsontree.Node
	// owner is the first template whose value it has, or nil.
	owner *Template
	// listed is the template that, by the status annotation, put it there on an earlier call.
	listed *Template
}

// eachEdit visits the edits to each item in their order.
func (m *Merge) eachEdit(in *collection, items []item, visit func(*slot, *Edit)) {
	s := new(slot)
	for _, edits := range items {
		*s = m.openSlot(in, edits)
		for _, e := range edits {
			if m.proceed(e) {
				visit(s, e)
			}
		}
	}
}

func (m *Merge) openSlot(in *collection, edits item) slot {
	s := slot{Merge: m, in: in}
	if m.halted {
		return s
	}
	s.have = in.find(edits[0].Key)
	if s.have == nil || m.job.Record.IsEmpty() {
		return s
	}
	at := slices.IndexFunc(edits, func(e *Edit) bool { return e.Field == in.field && s.wasPutBy(e) })
	if at >= 0 {
		s.listed = edits[at].By
	}
	if believesStatus(edits) {
		s.owner = s.listed
	}
	return s
}

// wasPutBy reports whether the item is one that an earlier call added or replaced for an edit's template. It
// then stays, though the template or another webhook has changed since, unless it is once more what we replaced.
func (s *slot) wasPutBy(e *Edit) bool {
	marks := s.earlierMarks(s.in.holder, e)
	s.spend(e.By, len(marks))
	at := slices.IndexFunc(marks, func(mark *annotation.Mark) bool { return mark.Text == annotation.Span{} })
	if at < 0 {
		return false
	}
	return marks[at].IsAdded() || (s.spendOn(e.By, s.have.Size()) && marks[at].Replaced != replacedDigest(e.Field, e.Key, s.have))
}

// equal compares an item with what an edit wants.
func (m *Merge) equal(e *Edit, have *jsontree.Node) bool {
	return m.spendOn(e.By, have.Size()+e.Want.Size()) && e.Field.Equal(e.Key, have, e.Want)
}

// decide applies the usual rule.
func (s *slot) decide(e *Edit) Action {
	isMember := !e.Field.IsList()
	switch {
	case s.have == nil && isMember && e.Field.Type.At(e.Key).IsZero(e.Want):
		return Present
	case s.have == nil:
		return Added
	case s.equal(e, s.have), s.owner == e.By && s.listed == e.By:
		return Present
	case s.owner != nil:
		return Kept
	case isMember && (s.have.IsEmpty() || e.Field.Type.At(e.Key).IsZero(s.have)):
		return Added
	case e.replaces || s.yieldsDefault(e):
		return Replaced
	}
	return Kept
}

// carryOut does what was decided, and enters it. at is where a new item goes in a list.
func (s *slot) carryOut(e *Edit, action Action, at int) {
	entry := Entry{Edit: e, Action: action, Owner: s.owner, holder: s.in.holder}
	switch action {
	case Added:
		entry.mark = e.addedMark()
	case Replaced:
		entry.mark, at = e.replacedMark(s.have), last
	default:
		entry.isOurs = s.listed == e.By || (action == Present && e.replaces)
	}
	if s.owner == nil && takesOwnership(e, action) {
		s.owner = e.By
	}
	if !entry.Changed() {
		s.note(entry)
		return
	}
	value := e.Want.Copy()
	s.write(s.in, entry, s.have, value, at)
	s.have = value
	s.in.dropDerived(e.Key)
}

// dropDerived takes out what the API server has worked out from a member, so that it does that again.
func (c *collection) dropDerived(key string) {
	for _, derived := range c.field.ItemRow(key).Derives {
		c.node().Delete(derived)
	}
}

// holds needs every item with the key to be the wanted one, since which of them counts is not up to us.
func (keyed) holds(m *Merge, in *collection, items []item) {
	m.eachRequired(in, items, func(e *Edit, _ item) bool { return m.hasOnly(in, e, m.equalAsStored) })
}

func (m *Merge) hasOnly(in *collection, e *Edit, same func(*Edit, *jsontree.Node) bool) bool {
	found := false
	for _, have := range in.all(e.Key) {
		if e.Field.Repeats == podspec.Freely && e.Field.KeyOf(have) != e.Key {
			continue
		}
		if !same(e, have) {
			return false
		}
		found = true
	}
	return found || (!e.Field.IsList() && e.Field.Type.At(e.Key).IsZero(e.Want))
}

// equalAsStored is equal for an item to which the API server may have added since.
func (m *Merge) equalAsStored(e *Edit, have *jsontree.Node) bool {
	return m.spendOn(e.By, have.Size()+e.Want.Size()) && e.Field.IsStoredAs(e.Key, have, e.Want, m.root.node)
}

func (keyed) has(in *collection, _ *annotation.Record, mark *annotation.Mark) bool {
	return len(in.all(mark.Key)) > 0
}

func (keyed) undo(u *undoer, in *collection, claims []claim) {
	for _, c := range claims {
		u.undoItem(in, c, func(e *Edit, have *jsontree.Node) bool { return e.Field.IsStoredAs(e.Key, have, e.Want, u.root.node) })
	}
}
