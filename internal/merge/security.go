// A container's securityContext merges by key, and a key that the pod's own securityContext sets counts as the
// container's. So in a pod with runAsUser: 1000, a template's runAsUser: 65532 for each container is not added:
// the container inherits the pod's value, and ours would take its place.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

type security struct{ keyed }

func (security) apply(ed *editor, in *collection, items []itemEdits) {
	eachEdit(ed, in, items, func(it *item, e *Edit) {
		action := it.decide(e)
		inherited := inheritedValue(ed.doc, e.Key)
		if action == Added && inherited != nil {
			wanted := ed.doc.plan.edits(podField("spec.securityContext"), e.Key)
			ed.budget.spendBytes(e.By, (1+len(wanted))*(inherited.Size()+e.Want.Size()))
			switch setBy := firstToWant(wanted, inherited); {
			case setBy != nil && !outranks(setBy, e.By): // A template's value for the pod is only a default.
			case e.equals(inherited):
				action = Present
			case setBy != nil || !e.replaces:
				action, it.owner = Kept, setBy
			}
		}
		it.carryOut(ed, e, action, last)
	})
}

// inheritedValue returns the value of a key in the pod's securityContext, or nil.
func inheritedValue(doc *document, key string) *jsontree.Node {
	value := doc.root.node.Get("spec", "securityContext", key)
	if value.IsEmpty() {
		return nil
	}
	return value
}

// firstToWant returns the template of the first edit that wants a value, or nil.
func firstToWant(edits itemEdits, value *jsontree.Node) *Template {
	if at := slices.IndexFunc(edits, func(e *Edit) bool { return e.equals(value) }); at >= 0 {
		return edits[at].By
	}
	return nil
}

func (security) check(ck *checker, in *collection, items []itemEdits) {
	for _, edits := range items {
		ck.budget.spendBytes(edits[0].By, len(edits)*inheritedValue(ck.doc, edits[0].Key).Size())
	}
	ck.require(in, items, func(e *Edit, _ itemEdits) bool {
		have := in.node().Get(e.Key)
		if have == nil {
			have = inheritedValue(ck.doc, e.Key)
		}
		return have != nil && e.equals(have)
	})
}
