package merge

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// A collection is a list or map of one holder, with its items found by key.
type collection struct {
	holder *holder
	field  *podspec.Field
	next   *collection // of the same holder

	// index has the items by the key that the status annotation lists, in their order.
	index map[string][]*jsontree.Node
	scans int
	// wasAbsent is known once written is set.
	written, wasAbsent bool
}

// maxScans is how many keys are looked for, or how many are held, before there is an index.
// A scan allocates nothing, and most pods and templates need only a few.
const maxScans = 8

// node returns the list or map, or nil if the holder has none.
func (c *collection) node() *jsontree.Node { return c.holder.node.Get(c.field.Path...) }

// all returns the items that the status annotation would list under a key. The caller must not keep or change the result.
func (c *collection) all(key string) []*jsontree.Node {
	key = c.field.Listed(key)
	items := c.node().Items()
	c.scans++
	isHashed := c.field.IsList() && c.field.Key == nil
	if c.index == nil && len(items) > 0 && (c.scans > maxScans || isHashed) {
		c.makeIndex(items)
	}
	if c.index != nil {
		return c.index[key]
	}
	var found []*jsontree.Node
	for at, n := range items {
		switch {
		case c.listedKey(n) != key:
		case found == nil:
			found = items[at : at+1 : at+1]
		default:
			found = append(found, n)
		}
	}
	return found
}

func (c *collection) listedKey(n *jsontree.Node) string { return c.field.Listed(c.field.KeyOf(n)) }

func (c *collection) makeIndex(items []*jsontree.Node) {
	items = slices.Clone(items)
	c.index = make(map[string][]*jsontree.Node, len(items))
	for at, n := range items {
		key := c.listedKey(n)
		if same := c.index[key]; same != nil {
			c.index[key] = append(same, n)
		} else {
			c.index[key] = items[at : at+1 : at+1]
		}
	}
}

// find returns the item with a key, or nil. Of several it returns the last, which is the one that counts.
func (c *collection) find(key string) *jsontree.Node {
	for _, n := range slices.Backward(c.all(key)) {
		if c.field.Repeats != podspec.Freely || c.field.KeyOf(n) == key {
			return n
		}
	}
	return nil
}

// put puts a value before the item at an index, or else in the place of old, or else last.
func (c *collection) put(key string, old, value *jsontree.Node, at int) {
	list := c.ensure()
	value = value.As(key)
	switch {
	case at != last:
		list.Insert(at, value)
	case old != nil:
		list.Replace(old, value)
	default:
		list.Insert(list.Len(), value)
	}
	if c.index == nil {
		return
	}
	key = c.field.Listed(key)
	if same := slices.Index(c.index[key], old); same >= 0 {
		c.index[key][same] = value
	} else {
		c.index[key] = append(c.index[key], value)
	}
}

// ensure returns the list or map, adding it if the holder has none.
func (c *collection) ensure() *jsontree.Node {
	n := c.holder.node
	for i, step := range c.field.Path {
		kind := jsontree.KindObject
		if i == len(c.field.Path)-1 && c.field.IsList() {
			kind = jsontree.KindArray
		}
		n = n.Ensure(step, kind)
	}
	return n
}

// sizeInPatch returns about how much an item adds to the patch. In a new collection it needs no operation of its own.
func (c *collection) sizeInPatch(key string, value *jsontree.Node) int {
	size := value.Size() + 1
	if !c.field.IsList() {
		size += len(key)
	}
	if !c.wasAbsent && !c.holder.isNew {
		size += operationSize + len(c.field.Name)
	}
	return size
}

// check refuses a collection that is there with the wrong type, or within something of the wrong type.
func (c *collection) check() *Problem {
	n := c.holder.node
	for i, step := range c.field.Path {
		kind, expected := jsontree.KindObject, "a map"
		if i == len(c.field.Path)-1 && c.field.IsList() {
			kind, expected = jsontree.KindArray, "a list"
		}
		n = n.Get(step)
		if n != nil && c.field.Type != nil && n.Kind() != kind {
			return Malformed(strings.Join(c.field.Path[:i+1], "."), expected)
		}
	}
	return nil
}

// blank returns what the author wrote where a value is about to go, if undo could not
// tell that from nothing at all: env: [], hostname: "" or a default that is spelt out.
func (c *collection) blank(key string, old *jsontree.Node) *annotation.Blank {
	path := c.field.Path
	switch {
	case old != nil && !c.field.IsList():
		path = append(slices.Clip(path), key)
	case c.written:
		return nil
	}
	if !c.written {
		c.written, c.wasAbsent = true, c.node() == nil
	}
	parent, deepest, depth := c.holder.written, c.holder.written, 0
	for depth < len(path) && deepest.Member(path[depth]) != nil {
		parent, deepest = deepest, deepest.Member(path[depth])
		depth++
	}
	isItem := depth > len(c.field.Path)
	if depth == 0 || (!isItem && deepest.Len() > 0) || !c.holder.isBlank(parent, path[:depth], deepest) {
		return nil
	}
	return &annotation.Blank{Path: strings.Join(path[:depth], "."), JSON: string(deepest.JSON())}
}

// isBlank reports whether a member of parent says no more than its absence would.
func (h *holder) isBlank(parent *jsontree.Node, path []string, value *jsontree.Node) bool {
	if !annotation.IsBlank(h.table(), path, value) {
		return false
	}
	row := h.table().Named(strings.Join(path, "."))
	return row == nil || row.Default == nil || value.IsEmpty() || row.Type.IsZero(value) || row.Type.Equal(value, row.Default(parent))
}
