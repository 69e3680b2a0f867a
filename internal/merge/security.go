// A container's securityContext merges by key. A key that the pod's own securityContext sets counts as the
// container's, since the container inherits it, and a value of ours in the container would take its place.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

type security struct{ keyed }

func (security) apply(m *Merge, in *collection, items []item) {
	m.eachEdit(in, items, func(s *slot, e *Edit) {
		action := s.decide(e)
		inherited, setBy := m.inherited(e.Key)
		switch {
		case action != Added || inherited == nil || (setBy != nil && !outranks(setBy, e.By)):
		case s.equal(e, inherited):
			action = Present
		case setBy != nil || !e.replaces:
			action, s.owner = Kept, setBy
		}
		s.carryOut(e, action, last)
	})
}

// inherited returns the value of a key in the pod's securityContext, and the template that wants that value there, if one does.
func (m *Merge) inherited(key string) (value *jsontree.Node, setBy *Template) {
	f := podspec.PodFields().Named("spec.securityContext")
	value = m.root.in(f).node().Get(key)
	if value.IsEmpty() {
		return nil, nil
	}
	edits := m.own.edits(f, key)
	if at := slices.IndexFunc(edits, func(e *Edit) bool { return m.equal(e, value) }); at >= 0 {
		return value, edits[at].By
	}
	return value, nil
}

func (security) holds(m *Merge, in *collection, items []item) {
	m.eachRequired(in, items, func(e *Edit, _ item) bool {
		have := in.node().Get(e.Key)
		if have == nil {
			have, _ = m.inherited(e.Key)
		}
		return have != nil && m.equal(e, have)
	})
}

// holdPodSecurity reports a container that undoes a required key of the pod's securityContext. Only its template may do that.
func (m *Merge) holdPodSecurity(c *holder, required plan) {
	s := required.step(podspec.PodFields().Named("spec.securityContext"))
	if s == nil {
		return
	}
	f := podspec.ContainerFields().Named("securityContext")
	for _, edits := range s.items {
		e := edits[0]
		have := c.node.Get("securityContext", e.Key)
		if have == nil || m.equal(e, have) {
			continue
		}
		if !m.isInjected(c, e.By) || !f.Equal(e.Key, have, m.asInjected(c).Get("securityContext", e.Key)) {
			m.fail(e.By, Problemf(ReasonRequired, "%s is required, but %s contradicts it; remove that from the pod", m.root.nameOf(e.Field, e.Key), c.nameOf(f, e.Key)))
		}
	}
}
