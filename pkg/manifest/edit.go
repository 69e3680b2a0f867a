package manifest

import (
	"maps"
	"slices"
)

// editor works out the splices that make a document's text mean a new value.
// It visits the text in order, so it knows what each alias will stand for.
type editor struct {
	layout
	text    string
	anchors map[string]*Node // the edited value of each anchor that remains
	// hasAnchors is false if no value can depend on another, so that an unchanged one needs no visit.
	hasAnchors bool
	splices    []splice
}

// step is one entry of an edited collection: kept, removed or added.
type step struct {
	old  int // index among the old entries, or none if added
	want int // index among the wanted values, or none
	keep bool
}

const none = -1

// edit changes n in place if it can. Otherwise it changes nothing and reports
// false, and the caller writes the value anew.
func (ed *editor) edit(n, want *Node) bool {
	if n.alias != "" {
		return equal(ed.anchors[n.alias], want)
	}
	if !ed.hasAnchors && equal(n, want) {
		return true
	}
	var done bool
	switch {
	case n.kind != want.kind || len(n.entries) == 0 || n.unbraced:
		done = equal(n, want)
	case n.kind == mapKind:
		done = ed.rearrange(n, want, ed.editMembers(n, want))
	default:
		done = ed.rearrange(n, want, ed.editItems(n, want))
	}
	if done && n.anchor != "" {
		ed.anchors[n.anchor] = want
	}
	return done
}

func (ed *editor) editEntry(parent *Node, e entry, want *Node) {
	if !ed.edit(e.value, want) {
		ed.replace(parent, e, want)
	}
}

// editMembers edits the members that stay and plans the rest. New members go
// last, where they also beat whatever a merge key brings.
func (ed *editor) editMembers(n, want *Node) []step {
	current, wanted := n.members(), want.members()
	have := map[string]*Node{}
	steps := make([]step, 0, len(n.entries))
	for i, e := range n.entries {
		value, keep := wanted[e.key]
		switch {
		case e.merge:
			keep = ed.inherit(n, e, wanted, have)
		case keep:
			if current[e.key] != e.value { // A later entry hides this one.
				value = e.value
			}
			ed.editEntry(n, e, value)
			have[e.key] = value
		}
		steps = append(steps, step{old: i, want: none, keep: keep})
	}
	for i, key := range want.keys {
		if !equal(have[key], want.values[i]) {
			steps = append(steps, step{old: none, want: i})
		}
	}
	return steps
}

// inherit adds to have what a merge key will bring. It reports false if the
// key has to go, because its anchor is gone or brings a member not wanted.
func (ed *editor) inherit(parent *Node, e entry, wanted, have map[string]*Node) bool {
	inherited := map[string]*Node{}
	for _, source := range mergeSources(e.value) {
		if source.alias != "" {
			source = ed.anchors[source.alias]
		}
		if !source.IsMap() {
			return false
		}
		maps.Copy(inherited, source.members())
	}
	for key := range inherited {
		if wanted[key] == nil {
			return false
		}
	}
	maps.Copy(have, inherited)
	if e.value.alias == "" && e.value.IsMap() { // Written out here, perhaps with anchors.
		ed.editEntry(parent, e, e.value)
	}
	return true
}

func (ed *editor) editItems(n, want *Node) []step {
	steps := ed.align(n, want)
	for _, s := range steps {
		if s.keep {
			ed.editEntry(n, n.entries[s.old], want.values[s.want])
		}
	}
	return steps
}

// rearrange removes and adds the entries of a collection, unless none stays.
func (ed *editor) rearrange(n, want *Node, steps []step) bool {
	first := slices.IndexFunc(steps, func(s step) bool { return s.keep })
	switch {
	case first < 0:
		return false
	case n.isFlow():
		ed.rearrangeFlow(n, want, steps, n.entries[steps[first].old])
	default:
		ed.rearrangeBlock(n, want, steps)
	}
	return true
}
