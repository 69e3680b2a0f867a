// A required variable holds only if the program will see it. So it is not repeated, it stands after the
// required variables that it refers to, and its text is not within a reference of the author's.

package merge

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

func (variables) holds(m *Merge, in *collection, items []item) {
	required := make(map[string]bool, len(items))
	for _, edits := range items {
		required[edits[0].Key] = true
	}
	position := positions(in.node().Items())
	m.eachRequired(in, items, func(e *Edit, later item) bool {
		if e.extension != nil && e.extension.lackedBy("") == "" {
			return true // It has no text.
		}
		return m.isAlone(in, e, e.Key) && m.hasValue(in, e, later) && m.followsTargets(in, e, required, position)
	})
}

// isAlone reports whether a container has a variable once. An earlier one of its name would be what later references expand to.
func (m *Merge) isAlone(in *collection, e *Edit, name string) bool {
	count := len(in.all(name))
	if count > 1 {
		m.fail(e.By, Problemf(ReasonRequired, "%s is required, but the pod repeats it; remove it from the pod", in.holder.nameOf(e.Field, name)))
	}
	return count == 1
}

func (m *Merge) hasValue(in *collection, e *Edit, later item) bool {
	have := in.find(e.Key)
	if have.Get("valueFrom") != nil {
		return e.extension == nil && m.equal(e, have) && m.extended(e, later) == ""
	}
	value := have.Get("value").Text()
	if e.extension != nil {
		if !m.spendOn(e.By, costOfSearch(e, value, later)) {
			return false
		}
		value = m.withoutAuthorsReferences(value, e)
		return e.extension.isIn(value, later) && !e.extension.isContradictedBy(value)
	}
	expected := m.extended(e, later)
	switch {
	case expected == "":
		return m.equal(e, have)
	case e.Want.Get("valueFrom") == nil:
		return value == expected
	}
	name := e.Key + originalSuffix
	original := e.Want.With("name", jsontree.String(name))
	env := in.node().Items()
	return value == expected && m.isAlone(in, e, name) && e.Field.Equal("", in.find(name), original) &&
		m.spendOn(e.By, len(env)) && slices.Index(env, in.find(name)) < slices.Index(env, have)
}

// extended returns the value that the later edits make of the one that an edit sets, or "" if they add nothing.
func (m *Merge) extended(e *Edit, later item) string {
	start, _ := textOf(e.Key, e.Want)
	value := start
	for at, next := range later {
		x := next.extension
		if x == nil || !m.spendOn(e.By, costOfSearch(next, value, later[at+1:])) || x.isIn(value, later[at+1:]) {
			continue
		}
		addition, where := x.join(value, x.lackedBy(value))
		value = value[:where] + addition + value[where:]
	}
	if value == start {
		return ""
	}
	return value
}

// withoutAuthorsReferences blanks out each reference that is not in an edit's own text, since the kubelet may put anything in its place.
func (m *Merge) withoutAuthorsReferences(value string, e *Edit) string {
	own := map[string]bool{}
	for _, name := range references(e.extension.text) {
		own[name] = true
	}
	blanked := []byte(value)
	for at, name := range references(value) {
		if !own[name] && strings.Contains(name, e.extension.separator) {
			clear(blanked[at : at+len(reference(name))])
		}
	}
	return string(blanked)
}

func (m *Merge) followsTargets(in *collection, e *Edit, required map[string]bool, position map[string]int) bool {
	for _, target := range references(e.Want.StrAt("value")) {
		if required[target] && position[target] > position[e.Key] {
			m.fail(e.By, Problemf(ReasonRequired, "%s is required, but it stands before %s, which it refers to; remove both from the pod",
				in.holder.nameOf(e.Field, e.Key), Clip(target)))
			return false
		}
	}
	return true
}
