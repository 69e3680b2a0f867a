// Finding in an object the items that its status annotation lists.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// Standing returns the entries of a status annotation of which the object has anything.
func Standing(object *jsontree.Node, status *annotation.Status) []*annotation.Entry {
	if status.IsEmpty() {
		return nil
	}
	d := newDocument(object, nil, true)
	var standing []*annotation.Entry
	for _, e := range status.Entries {
		for id, group := range e.Groups() {
			s := d.scope(id)
			if s != nil && slices.ContainsFunc(group.Items, func(listed *annotation.Item) bool { return s.has(status, listed) }) {
				standing = append(standing, e)
				break
			}
		}
	}
	return standing
}

// has reports whether the scope still has something of a listed item.
func (s *scope) has(status *annotation.Status, listed *annotation.Item) bool {
	return strategies[listed.Field.Strategy].has(s.in(listed.Field), status, listed)
}

// findListed returns the item that the status annotation means, or nil. Ours was the only one
// with its key when it was added, so of several that cannot be told apart it is the first.
func (c *collection) findListed(status *annotation.Status, listed *annotation.Item, gone map[*jsontree.Node]bool) *jsontree.Node {
	candidates := c.all(listed.Key)
	isAlone := len(candidates) == 1 && c.field.Repeats != podspec.Freely
	needsDigest := listed.Digest != "" && !isAlone
	for _, n := range candidates {
		status.Spend(0)
		if needsDigest && !gone[n] {
			status.Spend(n.Size())
		}
		switch {
		case status.IsSpent():
			return nil
		case !gone[n] && (!needsDigest || itemDigest(c.field, n) == listed.Digest):
			return n
		}
	}
	return nil
}
