package inject

import (
	"context"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

// An appEdit is one entry of a body's appContainers.
type appEdit struct {
	names, exclude      []string
	all, init, injected bool
	env                 []variable
	envFrom, mounts     []keyed
}

// keyed is an item that many containers may be given.
type keyed struct {
	key  string
	want *jsontree.Node // sealed, so that a copy need not encode it again
}

func newKeyed(p *place, want *jsontree.Node) keyed {
	return keyed{key: p.keyOf(want), want: want.Seal()}
}

func texts(list *jsontree.Node) []string {
	var all []string
	for _, n := range list.Items() {
		all = append(all, n.Str())
	}
	return all
}

func readAppEdit(n *jsontree.Node) *appEdit {
	include := texts(n.Get("include"))
	e := &appEdit{
		all:   n.Get("names") == nil,
		names: texts(n.Get("names")), exclude: texts(n.Get("exclude")),
		init: slices.Contains(include, "init"), injected: slices.Contains(include, "injected"),
		env: make([]variable, n.Get("env").Len()),
	}
	for at, want := range n.Get("env").Items() {
		e.env[at] = readVariable(want)
	}
	for _, want := range n.Get("envFrom").Items() {
		e.envFrom = append(e.envFrom, newKeyed(places().envFrom, want))
	}
	for _, want := range n.Get("volumeMounts").Items() {
		e.mounts = append(e.mounts, newKeyed(places().mounts, want))
	}
	return e
}

// editApps makes the edits of the step at work to the containers that they choose.
func (m *merger) editApps(ctx context.Context) *Problem {
	if m.idle() {
		return nil
	}
	var edits []*appEdit
	for _, n := range m.step.Body.Get("appContainers").Items() {
		edits = append(edits, readAppEdit(n))
	}
	for _, c := range m.containers {
		if problem := m.checkOwnMounts(c); problem != nil {
			return problem
		}
		for _, e := range edits {
			if !m.chooses(e, c) {
				continue
			}
			if problem := m.editApp(ctx, e, c); problem != nil {
				return problem
			}
		}
	}
	return nil
}

func (m *merger) chooses(e *appEdit, c *container) bool {
	if c.owner == m.step || (!e.all && !templates.MatchesGlob(e.names, c.name)) || templates.MatchesGlob(e.exclude, c.name) {
		return false
	}
	injected := m.injected(c)
	if m.step.Required {
		// A name proves nothing: the pod's author chooses names, and can write the status.
		injected = c.fresh || (c.owner != nil && runsAlike(c.node, c.wanted))
	}
	// A template's sidecar is reached in whichever list that template put it.
	init := c.list == places().initContainers && (!injected || !isSidecar(c.node))
	if (injected && !e.injected) || (init && !e.init) {
		return false
	}
	if c.owner != nil && c.owner.Required && !m.step.Required {
		m.yield(c.item(), c.owner)
		return false
	}
	return true
}

// isSidecar reports whether an init container keeps running beside the others.
func isSidecar(container *jsontree.Node) bool {
	return container.Get("restartPolicy").Str() == "Always"
}

func (m *merger) editApp(ctx context.Context, e *appEdit, c *container) *Problem {
	for at := range e.env {
		if problem := m.mergeVariable(c, &e.env[at]); problem != nil {
			return problem
		}
	}
	for _, source := range e.envFrom {
		i := c.envFrom.item(source.key)
		if have := c.envFrom.find(source.key); have != nil {
			m.note(ActionPresent, i, nil)
			continue
		}
		c.envFrom.insert(c.sources, source.key, source.want.Copy())
		c.sources++
		m.did(ActionAdded, mark{item: i})
	}
	for _, mount := range e.mounts {
		if problem := m.mergeMount(c, mount); problem != nil {
			return problem
		}
	}
	return m.overdue(ctx)
}

func (m *merger) mergeMount(c *container, mount keyed) *Problem {
	i, volume := c.mounts.item(mount.key), mount.want.Get("name").Str()
	if problem := m.needVolume(i, volume); problem != nil {
		return problem
	}
	have := c.mounts.find(mount.key)
	switch {
	case have == nil:
		c.mounts.put(mount.key, nil, mount.want.Copy())
		m.claim(i, nil)
		m.did(ActionAdded, mark{item: i})
		return nil
	case m.step.Required:
		// The API server takes /a and /a/ for two paths, so there may be several.
		for _, other := range c.mounts.node().Items() {
			if i.place.keyOf(other) == mount.key && !sameMount(other, mount.want) {
				return m.standIn(i)
			}
		}
	case have.Get("name").Str() != volume && len(m.step.recorded.about(i)) == 0:
		m.warn(ReasonConflict, "container %s has the volume %s at %s, so %s is not mounted there",
			quote(c.name), quote(have.Get("name").Str()), quote(mount.key), quote(volume))
	}
	m.leave(i, have, mount.want)
	m.claim(i, mount.want)
	return nil
}

// sameMount compares two mounts but for the spelling of their path.
func sameMount(a, b *jsontree.Node) bool {
	return places().mounts.typ.At("").Equal(without(a, "mountPath"), without(b, "mountPath"))
}

// checkOwnMounts looks for the volumes of a container that the step at work added.
func (m *merger) checkOwnMounts(c *container) *Problem {
	if !c.fresh || c.owner != m.step {
		return nil
	}
	for _, list := range [...]string{"volumeMounts", "volumeDevices"} {
		for _, use := range c.wanted.Get(list).Items() {
			if problem := m.needVolume(c.item(), use.Get("name").Str()); problem != nil {
				return problem
			}
		}
	}
	return nil
}

func (m *merger) needVolume(user item, name string) *Problem {
	if m.in(places().volumes).find(name) != nil {
		return nil
	}
	return m.fail(ReasonConflict, "%s needs the volume %s, which neither the pod nor a template has", user, quote(name))
}
