// A node must match one of a pod's required node terms, and all that is in that term. So for both the pod's
// rules and the template's to hold, the template's one term joins each of the pod's. An empty term matches no node, and stays so.

package merge

import (
	"slices"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

type nodeTerms struct{}

// wholeTerm is the key of an edit, and of the mark of a term that we added. The mark of a requirement that joined a term
// has the name of its list, and the digest of the term as that left it: undo goes back along these.
const wholeTerm = "term"

// placeSeparator puts a term's index after its digest, as in "81c0@2", since joining can make two terms equal.
const placeSeparator = "@"

func (nodeTerms) read(r *reader, f *podspec.Field, wanted *jsontree.Node) {
	for _, term := range wanted.Items() {
		r.add(f, wholeTerm, term)
	}
}

func (nodeTerms) apply(m *Merge, in *collection, items []item) {
	for _, e := range items[0] {
		if !m.proceed(e) {
			continue
		}
		if in.node().Len() == 0 {
			m.write(in, Entry{Edit: e, Action: Added, mark: e.addedMark()}, nil, e.Want.Copy(), last)
			continue
		}
		changed := false
		for at := range in.node().Len() {
			changed = m.joinTerm(in, e, at) || changed
		}
		if !changed {
			isOurs := slices.ContainsFunc(e.By.Recorded.In("").AllMarks(), func(mark *annotation.Mark) bool { return mark.Field == e.Field })
			m.note(Entry{Edit: e, Action: Present, holder: m.root, isOurs: isOurs})
		}
	}
}

func (m *Merge) joinTerm(in *collection, e *Edit, at int) (changed bool) {
	term := in.node().Items()[at]
	for _, requirement := range m.lackedBy(term, e) {
		list := term.Ensure(requirement.list, jsontree.KindArray)
		list.Insert(list.Len(), requirement.value.Copy())
		mark := &annotation.Mark{Field: e.Field, Key: requirement.list, Digest: itemDigest(e.Field, term) + placeSeparator + strconv.Itoa(at)}
		m.grow(e.By, requirement.value.Size()+operationSize+len(e.Field.Name))
		m.note(Entry{Edit: e, Action: Extended, holder: in.holder, mark: mark})
		changed = true
	}
	return changed
}

type requirement struct {
	list  string // matchExpressions or matchFields
	value *jsontree.Node
}

// lackedBy returns the requirements of an edit's term that one of the pod's lacks.
func (m *Merge) lackedBy(term *jsontree.Node, e *Edit) []requirement {
	if term.Kind() != jsontree.KindObject || term.IsEmpty() {
		return nil
	}
	var lacked []requirement
	for _, list := range e.Want.Items() {
		typ := e.Field.Type.At("", list.Key(), "")
		for _, want := range list.Items() {
			if !m.spend(e.By, term.Size()+want.Size()*(term.Get(list.Key()).Len()+len(lacked))) {
				return nil
			}
			if !slices.ContainsFunc(term.Get(list.Key()).Items(), func(have *jsontree.Node) bool { return typ.Equal(have, want) }) {
				lacked = append(lacked, requirement{list.Key(), want})
			}
		}
	}
	return lacked
}

func (nodeTerms) holds(m *Merge, in *collection, items []item) {
	m.eachRequired(in, items, func(e *Edit, _ item) bool {
		terms := in.node().Items()
		return len(terms) > 0 && !slices.ContainsFunc(terms, func(term *jsontree.Node) bool { return len(m.lackedBy(term, e)) > 0 })
	})
}

func (nodeTerms) has(in *collection, _ *annotation.Record, _ *annotation.Mark) bool {
	return in.node().Len() > 0
}

// undo looks for each term in its place first, and then anywhere, since others may have put terms before it.
func (nodeTerms) undo(u *undoer, in *collection, claims []claim) {
	terms := in.node().Items()
	digests := make([]string, len(terms))
	for at, term := range terms {
		digests[at] = itemDigest(in.field, term)
	}
	takeOut := func(c claim, at int) bool {
		if !u.record.Spend(terms[at].Size()) || u.gone[terms[at]] || !u.takeOutOfTerm(in, c, terms[at]) {
			return false
		}
		digests[at] = itemDigest(in.field, terms[at])
		return true
	}
	claims = u.tryInAnyOrder(claims, func(c claim) bool {
		digest, place, _ := strings.Cut(c.Digest, placeSeparator)
		at, _ := strconv.Atoi(place) // A whole term has none, and was the first.
		return at >= 0 && at < len(terms) && digests[at] == digest && takeOut(c, at)
	})
	u.undoInAnyOrder(claims, func(c claim) bool {
		digest, _, _ := strings.Cut(c.Digest, placeSeparator)
		if !u.record.Spend(len(terms)) {
			return false
		}
		at := slices.Index(digests, digest)
		return at >= 0 && takeOut(c, at)
	})
}

// takeOutOfTerm undoes a claim on the term that has its digest. A requirement of ours is the last of its list by then.
func (u *undoer) takeOutOfTerm(in *collection, c claim, term *jsontree.Node) bool {
	if c.Key == wholeTerm {
		believed := u.believes(c, wholeTerm, func(e *Edit) bool { return e.Field.Equal("", term, e.Want) })
		if believed {
			u.remove(in, term)
		}
		return believed
	}
	list := term.Get(c.Key)
	if list.Kind() != jsontree.KindArray || list.Len() == 0 {
		return false
	}
	ours, typ := list.Items()[list.Len()-1], in.field.Type.At("", c.Key, "")
	if !u.believes(c, wholeTerm, func(e *Edit) bool {
		return slices.ContainsFunc(e.Want.Get(c.Key).Items(), func(want *jsontree.Node) bool { return typ.Equal(ours, want) })
	}) {
		return false
	}
	list.Remove(ours)
	if list.Len() == 0 {
		term.Delete(c.Key)
	}
	return true
}
