package merge

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
)

// Undo takes out of an object what a status lists, and the annotation under statusKey. It names the items
// that stay: those that replaced the object's own, which a status does not hold, and those that were edited since.
func Undo(object *jsontree.Node, status *annotation.Status, statusKey string) (unrestored []string) {
	u := &undoer{doc: newDocument(object, nil, true), status: status}
	u.undoAll(statusKey)
	after := newDocument(object, nil, true)
	seen := map[string]bool{}
	for _, left := range u.left {
		s := after.scope(left.container)
		if s == nil || !s.has(status, left.Item) {
			continue
		}
		if name := s.nameOf(left.Field, left.Key); !seen[name] {
			seen[name] = true
			unrestored = append(unrestored, name)
		}
	}
	return unrestored
}

// A listedItem is an item of the status annotation, with the template and container that it is listed under.
type listedItem struct {
	*annotation.Item
	entry     *annotation.Entry
	container string
}

// An undoer is what a strategy has to undo its edits with.
type undoer struct {
	doc    *document
	status *annotation.Status
	// part is "metadata" or "spec" when that part of a View is being made.
	part string
	// templates is set for a CheckedView. An item is then undone only if its template has an edit that explains it.
	templates map[string]templateEdits

	// Items are taken out together, since one at a time would move a long list again and again.
	gone   map[*jsontree.Node]bool
	shrunk []*collection
	// left has the items that could not be undone.
	left []listedItem
}

// undoAll does the containers first: one of ours is known by its image and command, before other templates changed those.
func (u *undoer) undoAll(statusKey string) {
	u.gone = map[*jsontree.Node]bool{}
	for _, c := range u.doc.containers {
		u.undoScope(c)
	}
	annotations := u.doc.root.in(podField("metadata.annotations"))
	if status := annotations.find(statusKey); status != nil && u.part != "spec" {
		u.remove(annotations, status)
	}
	u.undoScope(u.doc.root)
}

func (u *undoer) undoScope(s *scope) {
	listings := u.status.In(s.id)
	for _, items := range u.itemsByField(s, listings) {
		f := items[0].Field
		strategies[f.Strategy].undo(u, s.in(f), items)
		u.sweep()
	}
	u.sweep()
	for _, listing := range listings {
		for _, was := range listing.Was {
			u.restoreEmptyValue(s, was)
		}
	}
}

// isInPart reports whether a path within a scope is in the part that is being undone.
func (u *undoer) isInPart(s *scope, path []string) bool {
	return u.part == "" || s.isContainer() || path[0] == u.part
}

// itemsByField returns the listed items with the latest first, and those within a whole value before that value.
func (u *undoer) itemsByField(s *scope, listings []annotation.Listing) [][]listedItem {
	var byField [][]listedItem
	for _, listing := range slices.Backward(listings) {
		for _, listed := range slices.Backward(listing.Items) {
			if !u.isInPart(s, listed.Field.Path) {
				continue
			}
			at := slices.IndexFunc(byField, func(items []listedItem) bool { return items[0].Field == listed.Field })
			if at < 0 {
				at, byField = len(byField), append(byField, nil)
			}
			byField[at] = append(byField[at], listedItem{Item: listed, entry: listing.Entry, container: s.id})
		}
	}
	slices.SortStableFunc(byField, func(a, b []listedItem) int { return phase(b[0].Field) - phase(a[0].Field) })
	return byField
}

// undoWhole undoes an item that was added or replaced. explains says whether an edit would have given the item.
func (u *undoer) undoWhole(in *collection, listed listedItem, explains func(e *Edit, have *jsontree.Node) bool) {
	have := in.findListed(u.status, listed.Item, u.gone)
	if have == nil {
		u.leave(listed)
		return
	}
	mayUndo := u.confirm(listed, in.field.KeyOf(have), have.Size(), func(e *Edit) bool { return explains(e, have) })
	switch {
	case !mayUndo:
	case !listed.IsAdded():
		u.undoReplacement(in, listed, have)
	default:
		u.remove(in, have)
		if u.part == "" {
			in.dropDerived(listed.Key)
		}
	}
}

// leave notes an item that could not be undone.
func (u *undoer) leave(listed listedItem) {
	if u.part == "" {
		u.left = append(u.left, listed)
	}
}

// undoInAnyOrder tries items until none more can be undone, and leaves the rest. A status has its templates by priority,
// while the required ones made their edits first. So of two that moved one image, either may have to be undone first.
func (u *undoer) undoInAnyOrder(items []listedItem, try func(listedItem) bool) {
	for _, listed := range slices.Backward(u.tryInAnyOrder(items, try)) {
		u.leave(listed)
	}
}

// tryInAnyOrder returns the items that are left. try undoes one if it can, and reports whether it did.
func (u *undoer) tryInAnyOrder(items []listedItem, try func(listedItem) bool) []listedItem {
	for {
		var left []listedItem
		for at, listed := range items {
			u.status.Spend(0)
			if u.status.IsSpent() {
				return append(left, items[at:]...)
			}
			undone := try(listed)
			if !undone {
				left = append(left, listed)
			}
		}
		if len(left) == len(items) {
			return left
		}
		items = left
	}
}

// undoReplacement can bring back only one of the API server's defaults, since the status does not hold the old value.
func (u *undoer) undoReplacement(in *collection, listed listedItem, have *jsontree.Node) {
	usual := in.field.DefaultOf(in.node(), listed.Key)
	switch {
	case usual == nil || listed.Replaced != replacedDigest(in.field, listed.Key, usual):
		u.leave(listed)
	// A status has the default under "was" if the object spelt it out. One with no digest of its edits is older than that key.
	case u.part != "" || (listed.entry.Edits == "" && isStored(u.doc.root.node.Get("spec"))):
		in.put(listed.Key, have, usual, last)
	default:
		u.remove(in, have)
	}
}

// isStored tells a pod that has been through the API server from one in a manifest.
func isStored(spec *jsontree.Node) bool {
	return spec.Get("dnsPolicy") != nil && spec.Get("schedulerName") != nil && spec.Get("terminationGracePeriodSeconds") != nil
}

func (u *undoer) remove(in *collection, n *jsontree.Node) {
	u.gone[n] = true
	if !slices.Contains(u.shrunk, in) {
		u.shrunk = append(u.shrunk, in)
	}
}

// sweep takes out the removed items, and the lists and maps that this leaves empty.
func (u *undoer) sweep() {
	for _, in := range u.shrunk {
		in.removeFunc(func(n *jsontree.Node) bool { return u.gone[n] })
		for path := in.field.Path; len(path) > 0 && in.scope.node.Get(path...).Len() == 0; path = path[:len(path)-1] {
			row := in.scope.table().Named(strings.Join(path, "."))
			if u.part != "" && row != nil && row.Default != nil {
				break // The first call saw it, since the API server always sends it.
			}
			in.scope.node.Get(path[:len(path)-1]...).Delete(path[len(path)-1])
		}
	}
	u.shrunk = u.shrunk[:0]
}

// restoreEmptyValue puts back a value such as env: [], unless something else is in its place.
func (u *undoer) restoreEmptyValue(s *scope, was annotation.EmptyValue) {
	path := annotation.SplitPath(s.table(), was.Path)
	if !u.isInPart(s, path) || (u.part == "metadata" && !strings.HasSuffix(was.Path, "labels") && !strings.HasSuffix(was.Path, "annotations")) {
		return
	}
	parent := s.node
	for at, key := range path {
		u.status.Spend(parent.Len())
		if u.status.IsSpent() || parent.Kind() != jsontree.KindObject {
			return
		}
		if at < len(path)-1 {
			parent = parent.Ensure(key, jsontree.KindObject)
		}
	}
	value, _ := jsontree.ParseAll(was.JSON) // It was parsed with the status.
	if key := path[len(path)-1]; parent.Member(key) == nil && s.isEmptyValue(parent, path, value) {
		parent.Set(key, value)
	}
}
