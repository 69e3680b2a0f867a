package inject

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

// claims are the items that templates have wanted so far. Between templates the
// first value stays, so one that would replace a value first asks whose it is.
type claims struct {
	list []claim
	// index is built when it is first needed, since most merges never ask.
	index   map[item][]claim
	indexed int
}

type claim struct {
	item
	by *step
	// want is nil if the claim holds whatever the item's value is.
	want *jsontree.Node
}

// claim notes that the step at work wants an item. With a value, the claim holds only if the item has it.
func (m *merger) claim(i item, want *jsontree.Node) {
	if len(m.steps) > 1 {
		m.claims.list = append(m.claims.list, claim{item: i, by: m.step, want: want})
	}
}

// holder returns the first template whose value an item has, or nil if it has the object's own.
func (c *claims) holder(d *document, i item) *step {
	if c.index == nil && len(c.list) > 0 {
		c.index = map[item][]claim{}
	}
	for ; c.indexed < len(c.list); c.indexed++ {
		next := c.list[c.indexed]
		c.index[next.item] = append(c.index[next.item], next)
	}
	for _, held := range c.index[i] {
		if held.want == nil || held.by.Required || len(held.by.recorded.about(i)) > 0 || i.equal(d.find(i), held.want) {
			return held.by
		}
	}
	return nil
}

// replacedDigest identifies a value that ours replaced.
func replacedDigest(i item, value *jsontree.Node) string {
	return digest(i.place.typ.At(i.key).Canonical(value), 2)
}

// editedSince reports whether an item that we would replace is one that we set
// on an earlier call, and that another webhook has changed since. The status
// alone cannot say so, since it may be a copy: the rest of the template must be
// there, and the value must not be the one that we replaced.
func (m *merger) editedSince(i item, have *jsontree.Node) bool {
	listed := m.step.recorded
	about := listed.about(i)
	if m.step.Required || len(about) == 0 || about[0].replaced == replacedDigest(i, have) {
		return false
	}
	return slices.ContainsFunc(listed.all(), func(other mark) bool { return other.added() && other.item != i }) &&
		!slices.ContainsFunc(listed.all(), func(other mark) bool { return !m.has(other) && !m.isPending(other.item) }) &&
		!slices.ContainsFunc(m.step.marks, func(fresh mark) bool { return len(listed.about(fresh.item)) > 0 })
}

// mayReplace reports whether the step at work may put its value in the place of another.
func (m *merger) mayReplace(i item, have *jsontree.Node) bool {
	if by := m.claims.holder(m.document, i); by != nil && by != m.step {
		m.yield(i, by)
		return false
	}
	if m.editedSince(i, have) {
		m.claim(i, nil)
		m.note(ActionPresent, i, nil)
		return false
	}
	return true
}
