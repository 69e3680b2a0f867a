// A node must match one of a pod's required node terms, and all that is in that term. So for both the pod's rules and the
// template's to hold, the template's one term joins each of the pod's: "zone=a or zone=b", with the
// template's "spot", becomes "zone=a and spot, or zone=b and spot". An empty term matches no node, and stays so.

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

// wholeTerm is the key of an edit, and the one under which the status annotation lists a term that we added. A requirement that
// joined a term is listed under the name of its list, with the digest of the term as that left it: undo goes back along these.
const wholeTerm = "term"

// placeSeparator puts a term's index after its digest, as in "81c0@2", since joining can make two terms equal.
const placeSeparator = "@"

func (nodeTerms) read(r *reader, f *podspec.Field, wanted *jsontree.Node) {
	for _, term := range wanted.Items() {
		r.add(f, wholeTerm, term)
	}
}

func (nodeTerms) apply(ed *editor, in *collection, items []itemEdits) {
	for _, e := range ed.ledger.pending(items[0]) {
		if in.node().Len() == 0 {
			ed.add(in, e, e.Want.Copy(), last)
			continue
		}
		joined := 0
		for at := range in.node().Len() {
			joined += joinTerm(ed, in, e, at)
		}
		if joined == 0 {
			isOurs := slices.ContainsFunc(e.By.Recorded.In("").AllItems(), func(listed *annotation.Item) bool { return listed.Field == e.Field })
			ed.ledger.enter(Entry{Edit: e, Action: Present, scope: in.scope, isOurs: isOurs})
		}
	}
}

// joinTerm gives the term at an index the edit's requirements, and returns how many it lacked.
func joinTerm(ed *editor, in *collection, e *Edit, at int) int {
	term := in.node().Items()[at]
	ed.budget.spend(e.By, stepsOfLacked(term, e))
	lacked := lackedRequirements(term, e)
	for _, requirement := range lacked {
		list := term.Ensure(requirement.list, jsontree.KindArray)
		list.Insert(list.Len(), requirement.value.Copy())
		listed := &annotation.Item{Field: e.Field, Key: requirement.list, Digest: itemDigest(e.Field, term) + placeSeparator + strconv.Itoa(at)}
		ed.budget.grow(e.By, requirement.value.Size()+operationSize+len(e.Field.Name))
		ed.ledger.enter(Entry{Edit: e, Action: Extended, scope: in.scope, listed: listed})
	}
	return len(lacked)
}

type requirement struct {
	list  string // matchExpressions or matchFields
	value *jsontree.Node
}

// stepsOfLacked returns the most work that lackedRequirements does, with a digest of the term for each that it finds.
func stepsOfLacked(term *jsontree.Node, e *Edit) (steps int) {
	for _, list := range e.Want.Items() {
		steps += list.Len()*term.Size() + list.Size()*(term.Get(list.Key()).Len()+list.Len())
	}
	return steps
}

// lackedRequirements returns the requirements of an edit's term that one of the pod's lacks.
func lackedRequirements(term *jsontree.Node, e *Edit) []requirement {
	if term.Kind() != jsontree.KindObject || term.IsEmpty() {
		return nil
	}
	var lacked []requirement
	for _, list := range e.Want.Items() {
		typ := e.Field.Type.At("", list.Key(), "")
		for _, want := range list.Items() {
			if !slices.ContainsFunc(term.Get(list.Key()).Items(), func(have *jsontree.Node) bool { return typ.Equal(have, want) }) {
				lacked = append(lacked, requirement{list.Key(), want})
			}
		}
	}
	return lacked
}

func (nodeTerms) check(ck *checker, in *collection, items []itemEdits) {
	terms := in.node().Items()
	for _, e := range items[0] {
		for _, term := range terms {
			ck.budget.spend(e.By, stepsOfLacked(term, e))
		}
	}
	ck.require(in, items, func(e *Edit, _ itemEdits) bool {
		return len(terms) > 0 && !slices.ContainsFunc(terms, func(term *jsontree.Node) bool { return len(lackedRequirements(term, e)) > 0 })
	})
}

func (nodeTerms) has(in *collection, _ *annotation.Status, _ *annotation.Item) bool {
	return in.node().Len() > 0
}

// undo looks for each term in its place first, and then anywhere, since others may have put terms before it.
func (nodeTerms) undo(u *undoer, in *collection, items []listedItem) {
	terms := in.node().Items()
	digests := make([]string, len(terms))
	for at, term := range terms {
		digests[at] = itemDigest(in.field, term)
	}
	takeOut := func(listed listedItem, at int) bool {
		u.status.Spend(terms[at].Size())
		if u.status.IsSpent() || u.gone[terms[at]] {
			return false
		}
		undone := takeOutOfTerm(u, in, listed, terms[at])
		digests[at] = itemDigest(in.field, terms[at])
		return undone
	}
	items = u.tryInAnyOrder(items, func(listed listedItem) bool {
		digest, place, _ := strings.Cut(listed.Digest, placeSeparator)
		at, _ := strconv.Atoi(place) // A whole term has none, and was the first.
		if at < 0 || at >= len(terms) || digests[at] != digest {
			return false
		}
		return takeOut(listed, at)
	})
	u.undoInAnyOrder(items, func(listed listedItem) bool {
		digest, _, _ := strings.Cut(listed.Digest, placeSeparator)
		u.status.Spend(len(terms))
		at := slices.Index(digests, digest)
		if at < 0 {
			return false
		}
		return takeOut(listed, at)
	})
}

// takeOutOfTerm undoes an item in the term that has its digest, and reports whether it did. A requirement of ours is the last of its list by then.
func takeOutOfTerm(u *undoer, in *collection, listed listedItem, term *jsontree.Node) bool {
	if listed.Key == wholeTerm {
		mayUndo := u.confirm(listed, wholeTerm, 0, func(e *Edit) bool { return e.equals(term) })
		if mayUndo {
			u.remove(in, term)
		}
		return mayUndo
	}
	list := term.Get(listed.Key)
	if list.Kind() != jsontree.KindArray || list.Len() == 0 {
		return false
	}
	ours, typ := list.Items()[list.Len()-1], in.field.Type.At("", listed.Key, "")
	mayUndo := u.confirm(listed, wholeTerm, 0, func(e *Edit) bool {
		return slices.ContainsFunc(e.Want.Get(listed.Key).Items(), func(want *jsontree.Node) bool { return typ.Equal(ours, want) })
	})
	if !mayUndo {
		return false
	}
	list.Remove(ours)
	if list.Len() == 0 {
		term.Delete(listed.Key)
	}
	return true
}
