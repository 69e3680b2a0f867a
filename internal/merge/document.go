package merge

import (
	"strconv"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// A document is an object with its containers found by name.
type document struct {
	root *scope
	// containers has the init containers, then the others, and then those that a merge adds.
	containers []*scope
	byID       map[string]*scope
	// plan has the edits to the object itself. It is nil outside of a merge.
	plan plan
}

// A scope is what edits are made to: the object itself, or one of its containers.
type scope struct {
	// id is empty for the object. A container's is its name, or #1, #2 and so on if it has no name of its own.
	id   string
	node *jsontree.Node
	// written is the same as its author wrote it, or nil if the author did not.
	written     *jsontree.Node
	collections []*collection

	// The rest is for containers.

	list *podspec.Field // the one that it is in
	// owner is the first template that has a container of this name, and wanted is that container.
	owner  *Template
	wanted *jsontree.Node
	// isNew means that this merge added it.
	isNew bool
}

func initList() *podspec.Field { return podField("spec.initContainers") }

func mainList() *podspec.Field { return podField("spec.containers") }

func containerLists() [2]*podspec.Field { return [...]*podspec.Field{initList(), mainList()} }

// newDocument finds an object's containers, if it is a pod. written may be nil, if the object is as its author wrote it.
func newDocument(object, written *jsontree.Node, isPod bool) *document {
	d := &document{root: &scope{node: object, written: object}, byID: map[string]*scope{}}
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
		if same := original.byID[c.id]; same != nil {
			c.written = same.node
		}
	}
	return d
}

func (d *document) readContainers() {
	nameless := 0
	for _, list := range containerLists() {
		for _, node := range d.root.node.Get(list.Path...).Items() {
			id := node.StrAt("name")
			if id == "" || d.byID[id] != nil {
				nameless++
				id = "#" + strconv.Itoa(nameless)
			}
			d.addContainer(&scope{id: id, node: node, written: node, list: list})
		}
	}
}

func (d *document) addContainer(c *scope) {
	d.containers = append(d.containers, c)
	d.byID[c.id] = c
}

// scope returns the object for the id "", and otherwise a container or nil.
func (d *document) scope(id string) *scope {
	if id == "" {
		return d.root
	}
	return d.byID[id]
}

// volume returns the one with a name, or nil.
func (d *document) volume(name string) *jsontree.Node {
	return d.root.in(podField("spec.volumes")).find(name)
}

// in returns one of the scope's lists or maps, which it need not have yet.
func (s *scope) in(f *podspec.Field) *collection {
	for _, c := range s.collections {
		if c.field == f {
			return c
		}
	}
	c := &collection{scope: s, field: f}
	s.collections = append(withRoom(s.collections), c)
	return c
}

func (s *scope) isContainer() bool { return s.list != nil }

func (s *scope) table() *podspec.Table {
	if s.isContainer() {
		return podspec.ContainerFields()
	}
	return podspec.PodFields()
}

// nameOf spells one of the scope's items for a message.
func (s *scope) nameOf(f *podspec.Field, key string) string {
	if f.Type == nil {
		f, key = containerField(""), f.Within // It is no field of the API, but a way to edit one.
	}
	name := f.ItemName(Clip(key))
	if s.isContainer() {
		return "containers[" + Clip(s.id) + "]." + name
	}
	return name
}

func (s *scope) isInit() bool { return s.list == initList() }

// runsToCompletion reports whether a container is an init container and no sidecar.
func (s *scope) runsToCompletion() bool {
	return s.isInit() && s.node.StrAt("restartPolicy") != "Always"
}
