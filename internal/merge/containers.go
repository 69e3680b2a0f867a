// A container is the same container if it has the same name, in either list. One that the pod has is left
// as it is, and is no app container. New ones go first or last in their list, in the order of their templates.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

type containers struct{ keyed }

func (containers) apply(m *Merge, _ *collection, items []item) {
	anyNew := false
	for _, edits := range items {
		for _, e := range edits {
			if m.proceed(e) {
				anyNew = m.decideContainer(e) || anyNew
			}
		}
	}
	if anyNew {
		m.placeContainers()
	}
}

// decideContainer reports whether the container is new. Its place in the list is decided later.
func (m *Merge) decideContainer(e *Edit) bool {
	c := m.container(e.Key)
	if c == nil {
		m.adopt(&holder{id: e.Key, node: e.Want.Copy(), list: e.Field, owner: e.By, wanted: e.Want, isNew: true})
		return true
	}
	entry := Entry{Edit: e, Action: Present, Owner: c.owner, holder: m.root}
	entry.isOurs = len(e.By.Recorded.In("").About(c.list, c.id)) > 0
	switch {
	case c.owner != nil && !e.Field.Equal("", c.wanted, e.Want):
		entry.Action = Kept
		if !m.isListed(c) {
			m.leaveOut(e, Problemf(ReasonConflict, "%s is left out, as template %s has a container of that name", entry.Item(), Quote(c.owner.Name)))
		}
		entry.Owner = nil // The warning has named it.
	case c.owner != nil:
	case m.isListed(c):
		c.owner, c.wanted = e.By, e.Want
		m.restoreRestartPolicy(c, e)
	default:
		c.owner, c.wanted = e.By, e.Want
		entry.Action = m.ownContainer(e)
	}
	m.note(entry)
	return false
}

// isListed reports whether the status annotation lists a container as any template's.
func (m *Merge) isListed(c *holder) bool { return m.job.Record.Created("", c.list, c.id) }

// restoreRestartPolicy keeps a sidecar one. A webhook that was built on the types of Kubernetes 1.27
// drops the field, and the pod would then wait for ever for its sidecar to finish.
func (m *Merge) restoreRestartPolicy(c *holder, e *Edit) {
	policy := e.Want.Get("restartPolicy")
	if !c.isInit() || policy.Str() != "Always" || c.node.Get("restartPolicy") != nil {
		return
	}
	root := podspec.ContainerFields().Root
	restore := &Edit{By: e.By, Field: root, Key: policy.Key(), Want: policy}
	m.write(c.in(root), Entry{Edit: restore, Action: Added}, c.node.Member(restore.Key), policy.Copy(), last)
}

// placeContainers goes by priority alone, so that a required template can follow an optional one.
func (m *Merge) placeContainers() {
	for _, list := range containerLists() {
		in, front := m.root.in(list), 0
		ahead := map[*jsontree.Node]bool{} // the containers of the templates so far that go first
		for _, t := range m.job.Templates {
			goesFirst, at := t.goesFirst(list), front
			if goesFirst && len(t.Position.After) > 0 && list == containerLists()[0] {
				at = max(at, m.placeAfter(t, in.node().Items(), ahead))
			}
			isAtFront := at == front
			for _, e := range t.own {
				c := m.container(e.Key)
				if e.Field != list || c == nil || c.owner != t || c.list != list || !m.proceed(e) {
					continue
				}
				switch {
				case c.isNew && goesFirst:
					m.write(in, Entry{Edit: e, Action: Added, mark: e.addedMark()}, nil, c.node, at)
					ahead[c.node] = true
					at++
				case c.isNew:
					m.write(in, Entry{Edit: e, Action: Added, mark: e.addedMark()}, nil, c.node, last)
				case goesFirst && m.isListed(c) && m.spendOn(t, in.node().Len()):
					ahead[c.node] = true
					at = max(at, slices.Index(in.node().Items(), c.node)+1)
				}
			}
			if isAtFront {
				front = at
			}
		}
	}
}

// placeAfter returns the index behind the last of the pod's init containers that position.after
// names, and behind those that earlier templates have put there. It is 0 if the pod has none.
func (m *Merge) placeAfter(t *Template, list []*jsontree.Node, ahead map[*jsontree.Node]bool) int {
	at := 0
	for i, node := range list {
		name := node.StrAt("name")
		if !m.spend(t, len(t.Position.After)*(2+len(name))) {
			break
		}
		c := m.container(name)
		isPods := c != nil && !c.isNew && !m.isListed(c)
		if (isPods && matchesAny(t.Position.After, name)) || (at > 0 && at == i && ahead[node]) {
			at = i + 1
		}
	}
	return at
}

func (t *Template) goesFirst(list *podspec.Field) bool {
	if list == containerLists()[0] {
		return !t.InitContainersLast()
	}
	return t.ContainersFirst()
}

const defaultContainerKey = "kubectl.kubernetes.io/default-container"

// keepDefaultContainer tells kubectl which container was first, if one of ours now is.
func (m *Merge) keepDefaultContainer() {
	list := containerLists()[1]
	all := m.root.in(list).node().Items()
	if !m.job.IsPod || len(all) == 0 {
		return
	}
	first := m.container(all[0].StrAt("name"))
	annotations := m.root.in(podspec.PodFields().Named("metadata.annotations"))
	if first == nil || !first.isNew || annotations.find(defaultContainerKey) != nil {
		return
	}
	for _, c := range m.containers {
		name := c.node.StrAt("name")
		if c.list == list && c.owner == nil && name != "" && !m.isListed(c) {
			e := &Edit{By: first.owner, Field: annotations.field, Key: defaultContainerKey, Want: jsontree.String(name)}
			m.write(annotations, Entry{Edit: e, Action: Added, mark: e.addedMark()}, nil, e.Want, last)
			return
		}
	}
}

// needOwnVolumes looks for the volumes of a container that a template has just added.
func (m *Merge) needOwnVolumes(c *holder) {
	if !c.isNew {
		return
	}
	for _, list := range [...]string{"volumeMounts", "volumeDevices"} {
		for _, use := range c.wanted.Get(list).Items() {
			if name := use.StrAt("name"); !m.hasVolume(name) {
				m.failForVolume(c.owner, m.root.nameOf(c.list, c.id), name)
			}
		}
	}
}

func (containers) holds(m *Merge, _ *collection, items []item) {
	for _, edits := range items {
		for _, e := range edits {
			if m.proceed(e) {
				m.holdContainer(e)
			}
		}
	}
}

func (m *Merge) holdContainer(e *Edit) {
	c, name := m.container(e.Key), m.root.nameOf(e.Field, e.Key)
	switch {
	case c == nil:
		m.lacks(e, name)
	case c.list != e.Field || !e.Field.Equal("", c.wanted, e.Want):
		m.differs(e, name, c.owner)
	default:
		if cause := m.difference(c, e.By); cause != "" {
			m.fail(e.By, Problemf(ReasonRequired, "%s is required, but the pod's container of that name differs in %s", name, cause))
		}
	}
}

func (containers) undo(u *undoer, in *collection, claims []claim) {
	for _, c := range claims {
		if c.IsAdded() {
			u.undoItem(in, c, func(e *Edit, have *jsontree.Node) bool { return runsAlike(have, e.Want) })
		}
	}
}

// runsAlike reports whether two containers run the same program.
func runsAlike(a, b *jsontree.Node) bool {
	root := podspec.ContainerFields().Root
	return podspec.SameImage(a.Get("image").Str(), b.Get("image").Str()) &&
		root.Equal("command", a.Get("command"), b.Get("command")) &&
		root.Equal("args", a.Get("args"), b.Get("args"))
}
