// Package annotation reads and writes the status annotation, which lists what each template did to an object.
//
// Anyone can write that annotation, so a record only ever explains items that
// the object has, and costs no more than its own text and the object's.
package annotation

import (
	"iter"

	"github.com/injector/injector/internal/podspec"
)

// A Record is the content of the annotation. A nil Record lists nothing.
type Record struct {
	Entries []*Entry

	byName map[string]*Entry
	// listings and own are built when they are first needed.
	listings map[string][]Listing
	own      *Group
	budget   int
}

// An Entry is what one template did.
type Entry struct {
	Name string
	// Hash identifies the template, Edits what it did to this object, and Reads what it read outside of it.
	Hash, Edits, Reads string
	// Own is about the object itself, and Apps about its containers.
	Own  Group
	Apps []*Group

	byContainer map[string]*Group
}

// A Group is what a template did to the object, or to each of some containers.
type Group struct {
	Containers []string
	Marks      []*Mark
	Blanks     []Blank

	index map[item][]*Mark
}

type item struct {
	field *podspec.Field
	key   string
}

// A Mark is an item that a template added, unless it has Replaced or Text.
type Mark struct {
	Field *podspec.Field
	Key   string
	// Digest tells the item from others with its key.
	Digest string
	// Replaced is a digest of the value that ours replaced, too short to give that value away.
	Replaced string
	// Text is the part of the value that we wrote, if the rest is the author's.
	Text Span
}

// IsAdded reports whether the whole item is ours.
func (m *Mark) IsAdded() bool { return m.Replaced == "" && m.Text == Span{} }

// A Blank is an empty or default value that we filled, such as env: [], for undo to put back.
type Blank struct {
	Path string // with dots, from the object or the container
	JSON string
}

// A Listing is an entry's group for one container.
type Listing struct {
	Entry *Entry
	*Group
}

// Entry returns a template's entry, or nil.
func (r *Record) Entry(name string) *Entry {
	if r == nil {
		return nil
	}
	return r.byName[name]
}

// All returns the entries.
func (r *Record) All() []*Entry {
	if r == nil {
		return nil
	}
	return r.Entries
}

// IsEmpty reports whether the record lists no template.
func (r *Record) IsEmpty() bool { return r == nil || len(r.Entries) == 0 }

// In returns every template's group for a container, or for the object if container is "".
func (r *Record) In(container string) []Listing {
	if r.IsEmpty() {
		return nil
	}
	if r.listings == nil {
		r.listings = map[string][]Listing{}
		for _, e := range r.Entries {
			for name, group := range e.Groups() {
				r.listings[name] = append(r.listings[name], Listing{e, group})
			}
		}
	}
	return r.listings[container]
}

// Created reports whether any template lists an item as one that the object or container lacked.
func (r *Record) Created(container string, f *podspec.Field, key string) bool {
	if r.IsEmpty() {
		return false
	}
	if container == "" {
		return r.allOwn().created(f, key)
	}
	for _, listing := range r.In(container) {
		if r.Spend(lookUpCost) && listing.created(f, key) {
			return true
		}
	}
	return false
}

func (r *Record) allOwn() *Group {
	if r.own == nil {
		r.own = &Group{}
		for _, e := range r.Entries {
			r.own.Marks = append(r.own.Marks, e.Own.Marks...)
		}
	}
	return r.own
}

func (g *Group) created(f *podspec.Field, key string) bool {
	marks := g.About(f, key)
	return len(marks) > 0 && (marks[0].IsAdded() || marks[0].Text.Over == OverNothing)
}

// lookUpCost is what a look into a map counts for, in bytes read.
const lookUpCost = 16

// Spend accounts for bytes that are read only because the record says so, and reports whether they
// may be. A record that we wrote never runs out. One that does explains no more items.
func (r *Record) Spend(bytes int) bool {
	r.budget -= bytes + lookUpCost
	return r.budget >= 0
}

// In returns the entry's group for a container, or for the object if container is "". It may be nil.
func (e *Entry) In(container string) *Group {
	switch {
	case e == nil:
		return nil
	case container == "":
		return &e.Own
	}
	return e.byContainer[container]
}

// Groups yields the entry's group for the object, under "", and then that for each container.
func (e *Entry) Groups() iter.Seq2[string, *Group] {
	return func(yield func(string, *Group) bool) {
		if !yield("", &e.Own) {
			return
		}
		for _, group := range e.Apps {
			for _, name := range group.Containers {
				if !yield(name, group) {
					return
				}
			}
		}
	}
}

// AllMarks returns the group's marks. A nil group has none.
func (g *Group) AllMarks() []*Mark {
	if g == nil {
		return nil
	}
	return g.Marks
}

// maxScan is the longest list of marks that is searched without an index.
const maxScan = 8

// About returns the marks of an item, oldest first. A nil group has none.
func (g *Group) About(f *podspec.Field, key string) []*Mark {
	if g == nil {
		return nil
	}
	key = f.Listed(key)
	if len(g.Marks) <= maxScan {
		var found []*Mark
		for _, m := range g.Marks {
			if m.Field == f && m.Key == key {
				found = append(found, m)
			}
		}
		return found
	}
	if g.index == nil {
		g.index = make(map[item][]*Mark, len(g.Marks))
		for _, m := range g.Marks {
			g.index[item{m.Field, m.Key}] = append(g.index[item{m.Field, m.Key}], m)
		}
	}
	return g.index[item{f, key}]
}
