package merge

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// Undo takes out of an object what a record lists, and the annotation under statusKey. It names the items
// that stay: those that replaced the object's own, which a record does not hold, and those that were edited since.
func Undo(object *jsontree.Node, record *annotation.Record, statusKey string) (unrestored []string) {
	u := &undoer{document: newDocument(object, nil, true), record: record, statusKey: statusKey}
	u.undoAll()
	after := newDocument(object, nil, true)
	seen := map[string]bool{}
	for _, left := range u.left {
		h := after.holder(left.container)
		if h == nil || !h.has(record, left.Mark) {
			continue
		}
		if name := h.nameOf(left.Field, left.Key); !seen[name] {
			seen[name] = true
			unrestored = append(unrestored, name)
		}
	}
	return unrestored
}

// A claim is a mark, and the entry that has it.
type claim struct {
	*annotation.Mark
	entry     *annotation.Entry
	container string
}

type undoer struct {
	*document
	record    *annotation.Record
	statusKey string
	// part is "metadata" or "spec" when that part of a View is being made.
	part string
	// witnesses, if set, are the templates that must bear each claim out.
	witnesses map[string]*witness

	// Items are taken out together, since one at a time would move a long list again and again.
	gone   map[*jsontree.Node]bool
	shrunk []*collection
	left   []claim
}

// undoAll does the containers first: one of ours is known by its image and command, before other templates changed those.
func (u *undoer) undoAll() {
	u.gone = map[*jsontree.Node]bool{}
	for _, c := range u.containers {
		u.undoHolder(c)
	}
	annotations := u.root.in(podspec.PodFields().Named("metadata.annotations"))
	if annotation := annotations.find(u.statusKey); annotation != nil && u.part != "spec" {
		u.remove(annotations, annotation)
	}
	u.undoHolder(u.root)
}

func (u *undoer) undoHolder(h *holder) {
	listings := u.record.In(h.id)
	for _, claims := range u.claimsByField(h, listings) {
		f := claims[0].Field
		strategies[f.Strategy].undo(u, h.in(f), claims)
		u.sweep()
	}
	u.sweep()
	for _, listing := range listings {
		for _, blank := range listing.Blanks {
			u.restoreBlank(h, blank)
		}
	}
}

// isInPart reports whether a path within a holder is in the part that is being undone.
func (u *undoer) isInPart(h *holder, path []string) bool {
	return u.part == "" || h != u.root || path[0] == u.part
}

// claimsByField returns the claims with the latest first, and those within a whole value before that value's.
func (u *undoer) claimsByField(h *holder, listings []annotation.Listing) [][]claim {
	var byField [][]claim
	for _, listing := range slices.Backward(listings) {
		for _, mark := range slices.Backward(listing.Marks) {
			if !u.isInPart(h, mark.Field.Path) {
				continue
			}
			at := slices.IndexFunc(byField, func(claims []claim) bool { return claims[0].Field == mark.Field })
			if at < 0 {
				at, byField = len(byField), append(byField, nil)
			}
			byField[at] = append(byField[at], claim{Mark: mark, entry: listing.Entry, container: h.id})
		}
	}
	slices.SortStableFunc(byField, func(a, b []claim) int { return phase(b[0].Field) - phase(a[0].Field) })
	return byField
}

// undoItem undoes a claim on a whole item. same says whether an edit accounts for the item.
func (u *undoer) undoItem(in *collection, c claim, same func(e *Edit, have *jsontree.Node) bool) {
	have := in.listed(u.record, c.Mark, u.gone)
	if have != nil && !u.believes(c, in.field.KeyOf(have), func(e *Edit) bool { return u.record.Spend(have.Size()) && same(e, have) }) {
		return
	}
	switch {
	case have != nil && c.IsAdded():
		u.remove(in, have)
		if u.part == "" {
			in.dropDerived(c.Key)
		}
	case have == nil || !u.restoreDefault(in, c, have):
		u.leave(c)
	}
}

// leave notes a claim that could not be undone.
func (u *undoer) leave(c claim) {
	if u.part == "" {
		u.left = append(u.left, c)
	}
}

// undoInAnyOrder tries claims until none more can be undone. A record has its
// templates by priority, while the required ones made their edits first.
func (u *undoer) undoInAnyOrder(claims []claim, try func(claim) bool) {
	for _, c := range slices.Backward(u.tryInAnyOrder(claims, try)) {
		u.leave(c)
	}
}

// tryInAnyOrder returns the claims that are left.
func (u *undoer) tryInAnyOrder(claims []claim, try func(claim) bool) []claim {
	for before := -1; len(claims) != before; {
		before = len(claims)
		claims = slices.DeleteFunc(claims, func(c claim) bool { return u.record.Spend(0) && try(c) })
	}
	return claims
}

// restoreDefault undoes the replacement of one of the API server's defaults, and reports whether it was that.
func (u *undoer) restoreDefault(in *collection, c claim, have *jsontree.Node) bool {
	usual := in.field.DefaultOf(in.node(), c.Key)
	if usual == nil || c.Replaced != replacedDigest(in.field, c.Key, usual) {
		return false
	}
	// A record has the default as a blank if the object spelt it out. The first release's has no blanks, and no digest of its edits.
	if u.part != "" || (c.entry.Edits == "" && isStored(u.root.node.Get("spec"))) {
		in.put(c.Key, have, usual, last)
	} else {
		u.remove(in, have)
	}
	return true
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
		in.node().RemoveFunc(func(n *jsontree.Node) bool { return u.gone[n] })
		in.index = nil
		for path := in.field.Path; len(path) > 0 && in.holder.node.Get(path...).Len() == 0; path = path[:len(path)-1] {
			row := in.holder.table().Named(strings.Join(path, "."))
			if u.part != "" && row != nil && row.Default != nil {
				break // The first call saw it, since the API server always sends it.
			}
			in.holder.node.Get(path[:len(path)-1]...).Delete(path[len(path)-1])
		}
	}
	u.shrunk = u.shrunk[:0]
}

// restoreBlank puts a blank back, unless something else is in its place.
func (u *undoer) restoreBlank(h *holder, blank annotation.Blank) {
	path := strings.Split(blank.Path, ".")
	if !u.isInPart(h, path) || (u.part == "metadata" && !strings.HasSuffix(blank.Path, "labels") && !strings.HasSuffix(blank.Path, "annotations")) {
		return
	}
	parent, key := h.node, path[len(path)-1]
	for _, step := range path[:len(path)-1] {
		if !u.record.Spend(parent.Len()) || parent.Kind() != jsontree.KindObject {
			return
		}
		parent = parent.Ensure(step, jsontree.KindObject)
	}
	value, _ := jsontree.ParseAll(blank.JSON) // It was parsed with the record.
	if u.record.Spend(parent.Len()) && parent.Kind() == jsontree.KindObject && parent.Member(key) == nil && h.isBlank(parent, path, value) {
		parent.Set(key, value)
	}
}
