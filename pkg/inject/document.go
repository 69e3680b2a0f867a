package inject

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

// A document is an object with its items found by key.
type document struct {
	root       *jsontree.Node
	places     []*collection
	containers []*container
	byName     map[string]*container // once there are many
}

// A container is one of a pod's, from either list.
type container struct {
	name                 string
	node                 *jsontree.Node
	list                 *place
	env, envFrom, mounts collection
	merging
}

func newDocument(root *jsontree.Node, isPod bool) *document {
	d := &document{root: root, places: make([]*collection, 0, 8)}
	if !isPod {
		return d
	}
	lists := containerLists()
	count := root.Get(lists[0].path...).Len() + root.Get(lists[1].path...).Len()
	all := make([]container, count)
	if d.containers = make([]*container, 0, count+1); count > maxScans {
		d.byName = make(map[string]*container, count+1)
	}
	for _, list := range lists {
		for _, node := range root.Get(list.path...).Items() {
			d.adopt(&all[len(d.containers)], list, node.Get("name").Str(), node)
		}
	}
	return d
}

func (d *document) adopt(c *container, list *place, name string, node *jsontree.Node) {
	c.name, c.list = name, list
	c.edit(node)
	if d.containers = append(d.containers, c); d.byName != nil {
		d.byName[name] = c
	} else if len(d.containers) > maxScans {
		d.byName = map[string]*container{}
		for _, c := range d.containers {
			d.byName[c.name] = c
		}
	}
}

// container returns the one with a name, or nil.
func (d *document) container(name string) *container {
	if d.byName != nil {
		return d.byName[name]
	}
	for _, c := range slices.Backward(d.containers) {
		if c.name == name {
			return c
		}
	}
	return nil
}

// edit makes node the one that the container's collections read and change.
func (c *container) edit(node *jsontree.Node) {
	t := places()
	c.node = node
	c.env = collection{place: t.env, parent: node, container: c.name}
	c.envFrom = collection{place: t.envFrom, parent: node, container: c.name}
	c.mounts = collection{place: t.mounts, parent: node, container: c.name}
}

func (d *document) in(p *place) *collection {
	for _, c := range d.places {
		if c.place == p {
			return c
		}
	}
	d.places = append(d.places, &collection{place: p, parent: d.root})
	return d.places[len(d.places)-1]
}

// holder returns the collection that an item belongs in, or nil if its container is gone.
func (d *document) holder(i item) *collection {
	t := places()
	if i.place != t.env && i.place != t.envFrom && i.place != t.mounts {
		return d.in(i.place)
	}
	switch c := d.container(i.container); {
	case c == nil:
		return nil
	case i.place == t.env:
		return &c.env
	case i.place == t.envFrom:
		return &c.envFrom
	default:
		return &c.mounts
	}
}

// find returns an item, or nil.
func (d *document) find(i item) *jsontree.Node {
	if c := d.holder(i); c != nil {
		return c.find(i.key)
	}
	return nil
}

// A collection is a place within one object or container.
type collection struct {
	place     *place
	parent    *jsontree.Node
	container string
	index     map[string]*jsontree.Node
	scans     int
}

// maxScans is how many keys are looked for before a collection is indexed. A
// scan passes over most items unopened, while an index opens them all.
const maxScans = 8

func (c *collection) item(key string) item {
	return item{place: c.place, container: c.container, key: key}
}

// node returns the list or map, or nil if the object has none.
func (c *collection) node() *jsontree.Node { return c.parent.Get(c.place.path...) }

// find returns the item with a key, the last if there are several, or nil.
func (c *collection) find(key string) *jsontree.Node {
	if c.index != nil {
		return c.index[key]
	}
	items, isList := c.node().Items(), c.place.typ.IsList()
	if c.scans++; len(items) > 0 && (c.scans > maxScans || (isList && c.place.keyField == "")) {
		c.index = make(map[string]*jsontree.Node, len(items))
		for _, n := range items {
			c.index[c.place.keyOf(n)] = n
		}
		return c.index[key]
	}
	clue := c.place.clue(key)
	for _, n := range slices.Backward(items) {
		is, known := n.IsNamed(key)
		if !known || c.place.keyField != "name" {
			is = (!isList || n.MayHold(clue)) && c.place.keyOf(n) == key
		}
		if is {
			return n
		}
	}
	return nil
}

// check refuses a collection that is there with the wrong type.
func (c *collection) check() *Problem {
	if c.place.typ.IsList() {
		if !is(c.node(), jsontree.KindArray) {
			return malformed(c.place.name, "a list")
		}
	} else if !is(c.node(), jsontree.KindObject) {
		return malformed(c.place.name, "a map")
	}
	return nil
}

// ensure returns the list or map, adding it if the object has none.
func (c *collection) ensure() *jsontree.Node {
	n := c.parent
	for i, step := range c.place.path {
		kind := jsontree.KindObject
		if i == len(c.place.path)-1 && c.place.typ.IsList() {
			kind = jsontree.KindArray
		}
		n = n.Ensure(step, kind)
	}
	return n
}

func (c *collection) insert(at int, key string, n *jsontree.Node) {
	c.ensure().Insert(at, n.As(key))
	c.indexed(key, n)
}

// put adds an item last, or puts it in the place of old.
func (c *collection) put(key string, old, n *jsontree.Node) {
	if old == nil {
		c.insert(c.node().Len(), key, n)
		return
	}
	c.node().Replace(old, n)
	c.indexed(key, n)
}

func (c *collection) remove(key string, n *jsontree.Node) {
	c.node().Remove(n)
	if delete(c.index, key); c.place.repeats {
		c.index, c.scans = nil, 0
	}
}

func (c *collection) indexed(key string, n *jsontree.Node) {
	if c.index != nil {
		c.index[key] = n
	}
}
