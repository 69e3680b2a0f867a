// Package annotation reads and writes the status annotation, which lists what each template did to an object.
//
// Anyone can write that annotation, so a status only ever explains items that
// the object has, and costs no more than its own text and the object's.
package annotation

import (
	"iter"

	"github.com/injector/injector/internal/podspec"
)

// A Status is the content of the annotation. A nil Status lists nothing.
type Status struct {
	Entries []*Entry

	byName map[string]*Entry
	// listings and created are by container, and are built when they are first needed.
	listings map[string][]Listing
	created  map[string]map[itemKey]bool
	// budget is how many more bytes may be read only because the status says so.
	budget int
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
	Items      []*Item
	Was        []EmptyValue

	index map[itemKey][]*Item
}

type itemKey struct {
	field *podspec.Field
	key   string
}

// An Item is a member of a map or an element of a list that a template added, replaced or extended.
type Item struct {
	Field *podspec.Field
	Key   string
	// Digest tells the item from others with its key.
	Digest string
	// Replaced is a digest of the value that ours replaced, too short to give that value away.
	Replaced string
	// Text is the part of the value that we wrote, if the rest is the author's.
	Text Span
}

// IsWhole reports whether the item was added or replaced, and not extended.
func (item *Item) IsWhole() bool { return item.Text == Span{} }

// IsAdded reports whether the whole item is ours.
func (item *Item) IsAdded() bool { return item.Replaced == "" && item.IsWhole() }

// An EmptyValue is an empty or default value that we filled, such as env: [], for undo to put back.
type EmptyValue struct {
	Path string // with dots, from the object or the container
	JSON string
}

// A Listing is an entry's group for one container.
type Listing struct {
	Entry *Entry
	*Group
}

// Entry returns a template's entry, or nil.
func (s *Status) Entry(name string) *Entry {
	if s == nil {
		return nil
	}
	return s.byName[name]
}

// All returns the entries.
func (s *Status) All() []*Entry {
	if s == nil {
		return nil
	}
	return s.Entries
}

// IsEmpty reports whether the status lists no template.
func (s *Status) IsEmpty() bool { return s == nil || len(s.Entries) == 0 }

// In returns every template's group for a container, or for the object if container is "".
func (s *Status) In(container string) []Listing {
	if s.IsEmpty() {
		return nil
	}
	if s.listings == nil {
		s.listings = map[string][]Listing{}
		for _, e := range s.Entries {
			for name, group := range e.Groups() {
				s.listings[name] = append(s.listings[name], Listing{e, group})
			}
		}
	}
	return s.listings[container]
}

// Created reports whether any template lists an item as one that the object or container lacked.
func (s *Status) Created(container string, f *podspec.Field, key string) bool {
	if len(s.In(container)) == 0 {
		return false
	}
	if s.created[container] == nil {
		s.created[container] = createdItems(s.In(container))
	}
	return s.created[container][itemKey{f, f.Listed(key)}]
}

func createdItems(listings []Listing) map[itemKey]bool {
	created := map[itemKey]bool{}
	for _, listing := range listings {
		for _, item := range listing.Items {
			if item.IsAdded() || item.Text.Over.IsNew() {
				created[itemKey{item.Field, item.Key}] = true
			}
			if item.Text.Over.HasOriginal() {
				created[itemKey{item.Field, item.Key + OriginalSuffix}] = true
			}
		}
	}
	return created
}

// lookUpCost is what a look into a map counts for, in bytes read.
const lookUpCost = 16

// Spend counts bytes that are about to be read only because the status says so.
func (s *Status) Spend(bytes int) { s.budget -= bytes + lookUpCost }

// IsSpent reports whether the status has cost more than any that we write would: one that lists
// 10,000 texts to look for in a variable of 100 KB, for example. It then explains no more items.
func (s *Status) IsSpent() bool { return s.budget < 0 }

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

// AllItems returns the group's items. A nil group has none.
func (g *Group) AllItems() []*Item {
	if g == nil {
		return nil
	}
	return g.Items
}

// About returns what the group lists under one key, oldest first. A nil group lists nothing.
func (g *Group) About(f *podspec.Field, key string) []*Item {
	if g == nil {
		return nil
	}
	if g.index == nil {
		g.index = make(map[itemKey][]*Item, len(g.Items))
		for _, item := range g.Items {
			id := itemKey{item.Field, item.Key}
			g.index[id] = append(g.index[id], item)
		}
	}
	return g.index[itemKey{f, f.Listed(key)}]
}
