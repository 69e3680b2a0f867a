package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// Standing returns the entries of a record of which the object has anything.
func Standing(object *jsontree.Node, record *annotation.Record) []*annotation.Entry {
	if record.IsEmpty() {
		return nil
	}
	d := newDocument(object, nil, true)
	var standing []*annotation.Entry
	for _, e := range record.Entries {
		for id, group := range e.Groups() {
			h := d.holder(id)
			if h != nil && slices.ContainsFunc(group.Marks, func(mark *annotation.Mark) bool { return h.has(record, mark) }) {
				standing = append(standing, e)
				break
			}
		}
	}
	return standing
}

// earlierMarks returns what the status annotation lists of an edit's item, for the edit's template.
// A merge that works out a container afresh has no record, though its templates have their entries.
func (m *Merge) earlierMarks(h *holder, e *Edit) []*annotation.Mark {
	if m.job.Record.IsEmpty() {
		return nil
	}
	return e.By.Recorded.In(h.id).About(e.Field, e.Key)
}

// has reports whether a holder still has something of what a mark lists.
func (h *holder) has(record *annotation.Record, mark *annotation.Mark) bool {
	return strategies[mark.Field.Strategy].has(h.in(mark.Field), record, mark)
}

// listed returns the item that a mark is about, or nil. Ours was the only one with
// its key when it was added, so of several that cannot be told apart it is the first.
func (c *collection) listed(record *annotation.Record, mark *annotation.Mark, gone map[*jsontree.Node]bool) *jsontree.Node {
	candidates := c.all(mark.Key)
	isAlone := len(candidates) == 1 && c.field.Repeats != podspec.Freely
	for _, n := range candidates {
		switch {
		case !record.Spend(0):
			return nil
		case gone[n]:
		case mark.Digest == "" || isAlone:
			return n
		case record.Spend(n.Size()) && itemDigest(c.field, n) == mark.Digest:
			return n
		}
	}
	return nil
}
