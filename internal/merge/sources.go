// New items of envFrom go first, in the order of their templates, since a later source wins and the container's own must.

package merge

type sources struct{ keyed }

func (sources) apply(m *Merge, in *collection, items []item) {
	front := 0
	m.eachEdit(in, items, func(s *slot, e *Edit) {
		action := s.decide(e)
		s.carryOut(e, action, front)
		if action == Added {
			front++
		}
	})
}
