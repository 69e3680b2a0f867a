package inject

import (
	"context"
	"slices"

	"github.com/injector/injector/internal/core/apitype"
	"github.com/injector/injector/internal/jsontree"
)

const defaultContainerKey = "kubectl.kubernetes.io/default-container"

// merging is what a merge knows of a container.
type merging struct {
	// owner is the first template that has a container of this name, and wanted is that container.
	owner  *step
	wanted *jsontree.Node
	fresh  bool // this call added it
	// actual is set while node is a shadow of it: see shadow.
	actual *jsontree.Node
	// sources counts the envFrom items that this call put first.
	sources int
	pending pendingVariables
}

func containerLists() [2]*place { return [...]*place{places().initContainers, places().containers} }

// nameContainers finds or makes each container of the step at work.
func (m *merger) nameContainers(context.Context) *Problem {
	for _, list := range containerLists() {
		for _, want := range m.step.Body.Get(list.path...).Items() {
			if problem := m.nameContainer(list, want); problem != nil {
				return problem
			}
		}
	}
	return nil
}

func (m *merger) nameContainer(list *place, want *jsontree.Node) *Problem {
	i := item{place: list, key: want.Get("name").Str()}
	c := m.container(i.key)
	switch {
	case c == nil && m.idle():
	case c == nil:
		c = &container{merging: merging{owner: m.step, wanted: want, fresh: true}}
		m.adopt(c, list, i.key, want.Copy())
		m.did(ActionAdded, mark{item: i})
	case c.owner != nil && m.step.Required && !sameContainer(want, c.wanted):
		return m.fail(ReasonRequired, "%s is required, but template %s has a different container of that name", i, quote(c.owner.Name))
	case c.owner != nil:
		if m.note(ActionKept, i, c.owner); m.record.adder(c.item()) == nil {
			m.warn(ReasonConflict, "%s is left out, as template %s has a container of that name", i, quote(c.owner.Name))
		}
	case m.step.Required:
		c.owner, c.wanted = m.step, want
		if m.note(ActionPresent, i, nil); c.list != list {
			return m.standIn(i)
		}
		m.shadow(c)
	case m.record.adder(c.item()) != nil:
		c.owner, c.wanted = m.step, want
		m.note(ActionPresent, i, nil)
	default:
		c.owner, c.wanted = m.step, want
		m.note(ActionKept, i, nil)
		m.warn(ReasonConflict, "the pod has a container named %s, which is left as it is", quote(i.key))
	}
	return nil
}

func (c *container) item() item { return item{place: c.list, key: c.name} }

func containerType() *apitype.Type { return places().containers.typ.At("") }

func sameContainer(a, b *jsontree.Node) bool { return containerType().Equal(a, b) }

// placeContainers puts the new containers in their lists, in the order of their templates.
func (m *merger) placeContainers() {
	if !m.changed() {
		return
	}
	for _, list := range containerLists() {
		in, front := m.in(list), 0
		for _, s := range m.steps {
			first := s.ContainersFirst
			if list == places().initContainers {
				first = !s.InitContainersLast
			}
			for _, want := range s.Body.Get(list.path...).Items() {
				switch c := m.container(want.Get("name").Str()); {
				case c == nil || c.owner != s || c.list != list:
				case c.fresh && first:
					in.insert(front, c.name, c.node)
					front++
				case c.fresh:
					in.put(c.name, nil, c.node)
				case first && m.record.adder(c.item()) != nil:
					front = max(front, slices.Index(in.node().Items(), in.find(c.name))+1)
				}
			}
		}
	}
}

// keepDefaultContainer tells kubectl which container was first, if one of ours now is.
func (m *merger) keepDefaultContainer() {
	containers := m.root.Get(places().containers.path...).Items()
	if !m.IsPod() || m.auditing || len(containers) == 0 {
		return
	}
	first := m.container(containers[0].Get("name").Str())
	annotations := m.in(places().annotations)
	if !first.fresh || annotations.find(defaultContainerKey) != nil {
		return
	}
	for _, c := range m.containers {
		if c.list == places().containers && !m.injected(c) {
			annotations.put(defaultContainerKey, nil, jsontree.String(c.name))
			m.step = first.owner
			m.did(ActionAdded, mark{item: annotations.item(defaultContainerKey)})
			return
		}
	}
}

// injected reports whether a container is a template's and not the application's.
func (m *merger) injected(c *container) bool {
	return c.owner != nil || m.record.adder(c.item()) != nil
}
