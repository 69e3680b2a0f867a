package inject

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

// A record is the content of the status annotation. Anyone can write that, so a
// record only ever explains items that the object has.
type record []*entry

// An entry is what one template did.
type entry struct {
	name, hash string
	// marks lacks those of app containers while they are in unread. Most second calls never need them.
	marks  []mark
	unread *jsontree.Node
	index  map[item][]*mark
}

// all returns every mark.
func (e *entry) all() []mark {
	if e.unread != nil {
		e.marks, e.unread, e.index = readApps(e.marks, e.unread), nil, nil
	}
	return e.marks
}

// A mark is an item that a template added, unless it says otherwise.
type mark struct {
	item
	// replaced is a digest of the value that ours replaced, too short to give that value away.
	replaced string
	// text is set if the item is a variable to which we added text.
	text *span
}

func (m *mark) added() bool { return m.replaced == "" && m.text == nil }

func (r record) entry(name string) *entry {
	if at := slices.IndexFunc(r, func(e *entry) bool { return e.name == name }); at >= 0 {
		return r[at]
	}
	return nil
}

// adder returns the entry that lists an item as added, or nil.
func (r record) adder(i item) *entry {
	for _, e := range r {
		if slices.ContainsFunc(e.about(i), (*mark).added) {
			return e
		}
	}
	return nil
}

// about returns the marks of an item. A nil entry has none.
func (e *entry) about(i item) []*mark {
	if e == nil {
		return nil
	}
	if i.container != "" {
		e.all()
	}
	if len(e.marks) <= maxScans {
		var found []*mark
		for at := range e.marks {
			if e.marks[at].item == i {
				found = append(found, &e.marks[at])
			}
		}
		return found
	}
	if e.index == nil {
		e.index = make(map[item][]*mark, len(e.marks))
		for at := range e.marks {
			m := &e.marks[at]
			e.index[m.item] = append(e.index[m.item], m)
		}
	}
	return e.index[i]
}

// has reports whether the object has what a mark lists. Text is looked for only
// by Undo, since another template's text may lie within it.
func (d *document) has(m mark) bool { return d.find(m.item) != nil }
