package inject

import (
	"context"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

// mergeFields adds the metadata of the step at work, and its spec but for the containers.
func (m *merger) mergeFields(ctx context.Context) *Problem {
	if m.idle() {
		return nil
	}
	if m.step.Body.Get("metadata", "annotations", m.statusKey) != nil {
		return m.fail(ReasonRender, "a template cannot set the annotation %s", m.statusKey)
	}
	for _, p := range [...]*place{places().labels, places().annotations, places().spec} {
		if problem := m.mergePlace(ctx, p, m.step.Body.Get(p.path...)); problem != nil {
			return problem
		}
	}
	return nil
}

func (m *merger) mergePlace(ctx context.Context, p *place, wanted *jsontree.Node) *Problem {
	if wanted == nil || p.holdsContainers() {
		return nil
	}
	in := m.in(p)
	if problem := in.check(); problem != nil {
		return problem
	}
	for _, want := range wanted.Items() {
		var problem *Problem
		if inner := p.within(want.Key()); inner != nil && !p.typ.IsList() {
			problem = m.mergePlace(ctx, inner, want)
		} else if want.Kind() != jsontree.KindObject || want.Len() > 0 {
			problem = m.mergeItem(in, want)
		}
		if problem != nil {
			return problem
		}
	}
	return m.overdue(ctx)
}

func (m *merger) mergeItem(in *collection, want *jsontree.Node) *Problem {
	i := in.item(in.place.keyOf(want))
	have, typ, inList := in.find(i.key), in.place.typ.At(i.key), in.place.typ.IsList()
	if in.place == places().volumes && have != nil {
		have, want = withSource(have), withSource(want)
	} else if in.place.repeats && have != nil {
		have = m.counterpart(in, i, have, want)
	}
	switch {
	case have == nil && (inList || !typ.IsZero(want)):
		m.add(in, i, nil, want)
	case i.equal(have, want):
		m.claim(i, nil)
		m.note(ActionPresent, i, nil)
	case !inList && typ.IsZero(have) && m.claims.holder(m.document, i) == nil:
		m.add(in, i, have, want)
	case m.step.Required && m.IsPod():
		return m.standIn(i)
	case m.overrides(i):
		if m.mayReplace(i, have) {
			in.put(i.key, in.find(i.key), want.Copy())
			m.claim(i, nil)
			m.did(ActionReplaced, mark{item: i, replaced: replacedDigest(i, have)})
		}
	case in.place == places().volumes:
		return m.shareVolume(i, have, want)
	default:
		m.leave(i, have, want)
		if m.claim(i, want); m.step.Required {
			m.warn(ReasonRequired, "%s has another value, which stays", i)
		}
	}
	return nil
}

// counterpart returns the item to hold a wanted one against, where several may
// have its key. A template's own earlier item does not stand in for its next.
func (m *merger) counterpart(in *collection, i item, last, want *jsontree.Node) *jsontree.Node {
	items := in.node().Items()
	if at := slices.IndexFunc(items, func(n *jsontree.Node) bool { return in.place.keyOf(n) == i.key && i.equal(n, want) }); at >= 0 {
		return items[at]
	} else if slices.Contains(m.step.marks, mark{item: i}) {
		return nil
	}
	return last
}

func (m *merger) add(in *collection, i item, old, want *jsontree.Node) {
	in.put(i.key, old, want.Copy())
	m.claim(i, nil)
	m.did(ActionAdded, mark{item: i})
}

// overrides reports whether the step at work lists an item, or what it is in, under override.
func (m *merger) overrides(i item) bool {
	return slices.ContainsFunc(m.step.Override, func(path string) bool {
		return path == i.place.name || path == i.place.name+"."+i.key || strings.HasPrefix(i.place.name, path+".")
	})
}

// withSource spells out that a volume with no source is an emptyDir.
func withSource(volume *jsontree.Node) *jsontree.Node {
	if slices.ContainsFunc(volume.Items(), func(n *jsontree.Node) bool { return n.Kind() == jsontree.KindObject }) {
		return volume
	}
	volume = volume.Copy()
	volume.Set("emptyDir", jsontree.Object())
	return volume
}

// shareVolume uses a volume that is there under our name. Mounting just any
// would hand our containers the application's data, or the other way round.
func (m *merger) shareVolume(i item, have, want *jsontree.Node) *Problem {
	by := m.claims.holder(m.document, i)
	listed := len(m.step.recorded.about(i)) > 0 || (m.step.recorded != nil && m.record.adder(i) != nil)
	switch {
	case places().volumes.typ.At("").Covers(have, want) || (listed && !m.addedNow(i)):
		m.claim(i, nil)
		m.note(ActionPresent, i, nil)
		return nil
	case by != nil:
		return m.fail(ReasonConflict, "template %s has a different volume named %s", quote(by.Name), quote(i.key))
	}
	return m.fail(ReasonConflict, "the pod has a different volume named %s; rename it", quote(i.key))
}

func (m *merger) addedNow(i item) bool {
	return slices.ContainsFunc(m.steps, func(s *step) bool { return slices.Contains(s.marks, mark{item: i}) })
}
