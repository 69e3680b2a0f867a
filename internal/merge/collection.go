package merge

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// A collection is one list or map of a scope, with its items found by key.
type collection struct {
	scope *scope
	field *podspec.Field

	// index has the items by the key that the status annotation lists, in their order. It is nil until it is worth making.
	index map[string][]*jsontree.Node
	scans int
	// wasAbsent is known once written is set.
	written, wasAbsent bool
}

// node returns the list or map, or nil if the scope has none.
func (c *collection) node() *jsontree.Node { return c.scope.node.Get(c.field.Path...) }

// maxScans is how many keys are looked for before there is an index. Most templates look for one or two in each list,
// and a scan allocates nothing: in BenchmarkInject, an index from the start takes a tenth more allocations.
const maxScans = 8

// all returns the items that the status annotation would list under a key. The caller must not keep or change the result.
func (c *collection) all(key string) []*jsontree.Node {
	key = c.field.Listed(key)
	if c.index != nil {
		return c.index[key]
	}
	items := c.node().Items()
	c.scans++
	if keysAreDigests := c.field.IsList() && c.field.Key == nil; len(items) > 0 && (c.scans > maxScans || keysAreDigests) {
		c.makeIndex()
		return c.index[key]
	}
	var found []*jsontree.Node
	for at, n := range items {
		switch {
		case c.field.Listed(c.field.KeyOf(n)) != key:
		case found == nil:
			found = items[at : at+1 : at+1]
		default:
			found = append(found, n)
		}
	}
	return found
}

func (c *collection) makeIndex() {
	items := slices.Clone(c.node().Items())
	c.index = make(map[string][]*jsontree.Node, len(items))
	for at, n := range items {
		key := c.field.Listed(c.field.KeyOf(n))
		if same := c.index[key]; same != nil {
			c.index[key] = append(same, n)
		} else {
			c.index[key] = items[at : at+1 : at+1] // This saves an allocation for each item.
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

// removeFunc takes out the items that match.
func (c *collection) removeFunc(matches func(*jsontree.Node) bool) {
	c.node().RemoveFunc(matches)
	c.index = nil
}

// takeOut is removeFunc that also deletes a list which that leaves empty.
func (c *collection) takeOut(matches func(*jsontree.Node) bool) {
	if !slices.ContainsFunc(c.node().Items(), matches) {
		return
	}
	c.removeFunc(matches)
	if path := c.field.Path; c.node().Len() == 0 {
		c.scope.node.Get(path[:len(path)-1]...).Delete(path[len(path)-1])
	}
}

// dropDerived takes out what the API server has worked out from a member, so that it does that again: priority for priorityClassName.
func (c *collection) dropDerived(key string) {
	if derived := c.field.ItemRow(key).Derives; len(derived) > 0 {
		c.removeFunc(func(n *jsontree.Node) bool { return slices.Contains(derived, n.Key()) })
	}
}

// ensure returns the list or map, adding it if the scope has none.
func (c *collection) ensure() *jsontree.Node {
	n := c.scope.node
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
	if !c.wasAbsent && !c.scope.isNew {
		size += operationSize + len(c.field.Name)
	}
	return size
}

// abortIfMalformed refuses a collection that is there with the wrong type, or within something of the wrong type.
func (c *collection) abortIfMalformed() {
	n := c.scope.node
	for i, step := range c.field.Path {
		kind, expected := jsontree.KindObject, "a map"
		if i == len(c.field.Path)-1 && c.field.IsList() {
			kind, expected = jsontree.KindArray, "a list"
		}
		n = n.Get(step)
		if n != nil && c.field.Type != nil && n.Kind() != kind {
			abort(Malformed(strings.Join(c.field.Path[:i+1], "."), expected))
		}
	}
}

// beginWrite comes before each put of an edit. It returns what the author wrote where the value is about to go,
// if undo could not tell that from nothing at all: env: [], hostname: "" or a default that is spelt out.
func (c *collection) beginWrite(key string, old *jsontree.Node) *annotation.EmptyValue {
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
	parent, deepest, depth := c.scope.written, c.scope.written, 0
	for depth < len(path) && deepest.Member(path[depth]) != nil {
		parent, deepest = deepest, deepest.Member(path[depth])
		depth++
	}
	isItem := depth > len(c.field.Path)
	if depth == 0 || (!isItem && deepest.Len() > 0) || !c.scope.isEmptyValue(parent, path[:depth], deepest) {
		return nil
	}
	return &annotation.EmptyValue{Path: strings.Join(path[:depth], "."), JSON: string(deepest.JSON())}
}

// isEmptyValue reports whether a member of parent says no more than its absence would.
func (s *scope) isEmptyValue(parent *jsontree.Node, path []string, value *jsontree.Node) bool {
	if !annotation.IsEmptyValue(s.table(), path, value) {
		return false
	}
	row := s.table().Named(strings.Join(path, "."))
	return row == nil || row.Default == nil || value.IsEmpty() || row.Type.IsZero(value) || row.Type.Equal(value, row.Default(parent))
}
