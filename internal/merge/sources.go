// New items of envFrom go first, in the order of their templates, since a later source wins and the container's own must.

package merge

type sources struct{ keyed }

func (sources) apply(ed *editor, in *collection, items []itemEdits) {
	front := 0
	eachEdit(ed, in, items, func(it *item, e *Edit) {
		action := it.decide(e)
		it.carryOut(ed, e, action, front)
		if action == Added {
			front++
		}
	})
}
