package merge

import (
	"strconv"
	"sync"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// A document is an object with its containers found by name.
type document struct {
	root *holder
	// containers has the init containers, then the others, and then those that a merge adds.
	containers []*holder
	byID       map[string]*holder // once there are many
}

// A holder is what edits are made to: the object itself, or one of its containers.
type holder struct {
	// id is empty for the object. A container's is its name, or #1, #2 and so on if it has no name of its own.
	id   string
	node *jsontree.Node
	// written is the same as its author wrote it, or nil if the author did not.
	written *jsontree.Node
	// list is the one that a container is in.
	list        *podspec.Field
	collections *collection // the first of a chain

	// owner is the first template that has a container of this name, and wanted is that container.
	owner  *Template
	wanted *jsontree.Node
	// isNew means that this merge added it.
	isNew bool
	// These remember what the methods asInjected and runsAsInjected have worked out.
	injected       *jsontree.Node
	runsAsInjected *bool
}

var containerLists = sync.OnceValue(func() [2]*podspec.Field {
	return [...]*podspec.Field{podspec.PodFields().Named("spec.initContainers"), podspec.PodFields().Named("spec.containers")}
})

func newDocument(object, written *jsontree.Node, isPod bool) *document {
	d := &document{root: &holder{node: object, written: object}}
	if isPod {
		d.readContainers()
	}
	if written == nil {
		return d
	}
	original := newDocument(written, nil, isPod)
	d.root.written = written
	for _, c := range d.containers {
		c.written = nil
		if same := original.container(c.id); same != nil {
			c.written = same.node
		}
	}
	return d
}

func (d *document) readContainers() {
	count, nameless := 0, 0
	for _, list := range containerLists() {
		count += d.root.node.Get(list.Path...).Len()
	}
	all := make([]holder, 0, count)
	d.containers = make([]*holder, 0, count+1)
	for _, list := range containerLists() {
		for _, node := range d.root.node.Get(list.Path...).Items() {
			id := node.StrAt("name")
			if id == "" || d.container(id) != nil {
				nameless++
				id = "#" + strconv.Itoa(nameless)
			}
			all = append(all, holder{id: id, node: node, written: node, list: list})
			d.adopt(&all[len(all)-1])
		}
	}
}

func (d *document) adopt(c *holder) {
	d.containers = append(d.containers, c)
	switch {
	case d.byID != nil:
		d.byID[c.id] = c
	case len(d.containers) > maxScans:
		d.byID = make(map[string]*holder, cap(d.containers))
		for _, c := range d.containers {
			d.byID[c.id] = c
		}
	}
}

// holder returns the object for the id "", and otherwise a container or nil.
func (d *document) holder(id string) *holder {
	if id == "" {
		return d.root
	}
	return d.container(id)
}

// container returns the one with an id, or nil.
func (d *document) container(id string) *holder {
	if d.byID != nil {
		return d.byID[id]
	}
	for _, c := range d.containers {
		if c.id == id {
			return c
		}
	}
	return nil
}

// in returns one of the holder's lists or maps, which it need not have yet.
func (h *holder) in(f *podspec.Field) *collection {
	for c := h.collections; c != nil; c = c.next {
		if c.field == f {
			return c
		}
	}
	h.collections = &collection{holder: h, field: f, next: h.collections}
	return h.collections
}

func (h *holder) table() *podspec.Table {
	if h.list == nil {
		return podspec.PodFields()
	}
	return podspec.ContainerFields()
}

// nameOf spells one of the holder's items for a message.
func (h *holder) nameOf(f *podspec.Field, key string) string {
	if f.Type == nil {
		f, key = podspec.ContainerFields().Root, f.Within // It is no field of the API, but a way to edit one.
	}
	name := f.ItemName(Clip(key))
	if h.list == nil {
		return name
	}
	return "containers[" + Clip(h.id) + "]." + name
}

func (h *holder) isInit() bool { return h.list == containerLists()[0] }

// runsToCompletion reports whether a container is an init container and no sidecar.
func (h *holder) runsToCompletion() bool {
	return h.isInit() && h.node.StrAt("restartPolicy") != "Always"
}
