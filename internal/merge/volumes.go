// A volume that the pod has under our name is used if it has all that the template sets. Any other is an
// error: mounting it would hand our containers the application's data, or the other way round.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

type volumes struct{ keyed }

func (volumes) apply(m *Merge, in *collection, items []item) {
	m.eachEdit(in, items, func(s *slot, e *Edit) {
		action := s.decide(e)
		if action == Added || action == Present {
			s.carryOut(e, action, last)
			return
		}
		have, want := withSource(s.have), withSource(e.Want)
		switch {
		case e.Field.Equal("", have, want):
			s.carryOut(e, Present, last)
		case action == Replaced:
			s.carryOut(e, Replaced, last)
		case s.covers(e, have, want) || s.isFromEarlierCall(e):
			s.carryOut(e, Present, last)
		case s.owner != nil:
			s.failBeside(s.owner, e.By, Problemf(ReasonConflict, "template %s has a different volume named %s", Quote(s.owner.Name), Quote(e.Key)))
		default:
			s.fail(e.By, Problemf(ReasonConflict, "the pod has a different volume named %s; rename it", Quote(e.Key)))
		}
	})
}

// covers compares each item of a list with each of the other.
func (s *slot) covers(e *Edit, have, want *jsontree.Node) bool {
	const shortestItem = 32
	return s.spend(e.By, have.Size()/shortestItem*(len(want.JSON())/shortestItem)) && e.Field.Type.At("").Covers(have, want)
}

// isFromEarlierCall reports whether the template shared a volume of ours before, which another webhook may have edited since.
func (s *slot) isFromEarlierCall(e *Edit) bool {
	return e.By.Recorded != nil && s.job.Record.Created("", e.Field, e.Key) && (s.owner == nil || s.listed != nil)
}

// withSource spells out that a volume with no source is an emptyDir.
func withSource(volume *jsontree.Node) *jsontree.Node {
	if slices.ContainsFunc(volume.Items(), func(n *jsontree.Node) bool { return n.Kind() == jsontree.KindObject }) {
		return volume
	}
	return volume.With("emptyDir", jsontree.Object())
}

func (volumes) holds(m *Merge, in *collection, items []item) {
	same := func(e *Edit, have *jsontree.Node) bool {
		return m.equalAsStored(e, have) || e.Field.Equal("", withSource(have), withSource(e.Want))
	}
	m.eachRequired(in, items, func(e *Edit, _ item) bool { return m.hasOnly(in, e, same) })
}

func (m *Merge) volume(name string) *jsontree.Node {
	return m.root.in(podspec.PodFields().Named("spec.volumes")).find(name)
}

func (m *Merge) hasVolume(name string) bool { return m.volume(name) != nil }

func (m *Merge) failForVolume(t *Template, user, name string) {
	m.fail(t, Problemf(ReasonConflict, "%s needs the volume %s, which neither the pod nor a template has", user, Quote(name)))
}
