// A new toleration goes last. But the API server has given most pods 300 seconds on a node that is not ready or
// is unreachable, and eviction takes the first toleration that matches. So ours for one of those taints goes
// before that default, unless this would put it before one of the author's own.

package merge

import (
	"github.com/injector/injector/internal/jsontree"
)

type tolerations struct{ keyed }

func (tolerations) apply(ed *editor, in *collection, items []itemEdits) {
	eachEdit(ed, in, items, func(it *item, e *Edit) {
		action, at := it.decide(e), last
		taint := e.Want.StrAt("key")
		isDefaulted := taint == "node.kubernetes.io/not-ready" || taint == "node.kubernetes.io/unreachable"
		if action == Added && isDefaulted && tolerates(e.Want, taint) {
			ed.budget.spend(e.By, stepsPerEdit*in.node().Len())
			at = placeOfDefault(in.node().Items(), taint)
		}
		it.carryOut(ed, e, action, at)
	})
}

// placeOfDefault returns the index of the API server's toleration of a taint, if no other follows it.
func placeOfDefault(all []*jsontree.Node, taint string) int {
	const defaultSeconds = 300
	at := last
	for i, toleration := range all {
		if !tolerates(toleration, taint) {
			continue
		}
		seconds, _ := toleration.Get("tolerationSeconds").Int()
		at = last
		if seconds == defaultSeconds && toleration.StrAt("key") == taint && toleration.StrAt("operator") == "Exists" && toleration.StrAt("effect") == "NoExecute" {
			at = i
		}
	}
	return at
}

// tolerates reports whether a toleration has a say in the eviction for a taint.
func tolerates(toleration *jsontree.Node, taint string) bool {
	key, effect := toleration.StrAt("key"), toleration.StrAt("effect")
	return (key == taint || key == "") && (effect == "NoExecute" || effect == "")
}
