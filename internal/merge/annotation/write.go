package annotation

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// Add lists what was done to a container, or to the object if container is "".
// Each is added once. It keeps the lists, unless the container before had the same.
func (e *Entry) Add(container string, items []*Item, was []EmptyValue) {
	if len(items)+len(was) == 0 {
		return
	}
	if container == "" {
		e.Own = Group{Items: items, Was: was}
		return
	}
	if len(e.Apps) == 0 || !e.Apps[len(e.Apps)-1].equals(items, was) {
		e.Apps = append(e.Apps, &Group{Items: items, Was: was})
	}
	last := e.Apps[len(e.Apps)-1]
	last.Containers = append(last.Containers, container)
}

func (g *Group) equals(items []*Item, was []EmptyValue) bool {
	return slices.Equal(g.Was, was) && slices.EqualFunc(g.Items, items, func(a, b *Item) bool { return a == b || *a == *b })
}

// IsEmpty reports whether the entry lists nothing.
func (e *Entry) IsEmpty() bool { return len(e.Own.Items) == 0 && len(e.Apps) == 0 }

// Encode returns the text of the annotation.
func (s *Status) Encode() string {
	w := writer{out: make([]byte, 0, 512)}
	w.raw(`{"v":1,"templates":[`)
	for _, e := range s.Entries {
		w.entry(e)
	}
	w.end(']')
	w.end('}')
	return string(w.out[:len(w.out)-1])
}

// A writer follows every value with a comma, and end takes the last one back.
type writer struct{ out []byte }

func (w *writer) raw(text string) { w.out = append(w.out, text...) }

func (w *writer) key(name string) { w.out = append(jsontree.AppendString(w.out, name), ':') }

func (w *writer) text(value string) { w.out = append(jsontree.AppendString(w.out, value), ',') }

func (w *writer) number(name string, value int) {
	w.key(name)
	w.out = append(strconv.AppendInt(w.out, int64(value), 10), ',')
}

// member writes nothing for an empty text.
func (w *writer) member(name, value string) {
	if value != "" {
		w.key(name)
		w.text(value)
	}
}

func (w *writer) end(bracket byte) {
	if w.out[len(w.out)-1] == ',' {
		w.out = w.out[:len(w.out)-1]
	}
	w.out = append(w.out, bracket, ',')
}

func (w *writer) entry(e *Entry) {
	w.raw("{")
	w.member("name", e.Name)
	w.member("hash", e.Hash)
	w.member("edits", e.Edits)
	w.member("reads", e.Reads)
	w.raw(`"added":{`)
	w.group(&e.Own)
	if len(e.Apps) > 0 {
		w.raw(`"apps":[`)
		for _, group := range e.Apps {
			w.raw(`{"in":[`)
			for _, name := range group.Containers {
				w.text(name)
			}
			w.end(']')
			w.group(group)
			w.end('}')
		}
		w.end(']')
	}
	w.end('}')
	w.end('}')
}

func (w *writer) group(g *Group) {
	written := make([]*podspec.Field, 0, 8)
	for first, item := range g.Items {
		if !slices.Contains(written, item.Field) {
			written = append(written, item.Field)
			w.field(item.Field, g.Items[first:])
		}
	}
	if len(g.Was) == 0 {
		return
	}
	w.key(wasKey)
	w.raw("{")
	for _, empty := range g.Was {
		w.key(empty.Path)
		w.raw(empty.JSON + ",")
	}
	w.end('}')
}

// field writes those of the items that are in a field.
func (w *writer) field(f *podspec.Field, items []*Item) {
	hasDigests := false
	w.key(cmp.Or(f.Name, wholeFieldsKey))
	w.raw("[")
	for _, item := range items {
		if item.Field == f {
			w.item(item)
			hasDigests = hasDigests || item.Digest != ""
		}
	}
	w.end(']')
	if !hasDigests {
		return
	}
	w.key(f.Name + digestsSuffix)
	w.raw("[")
	for _, item := range items {
		if item.Field == f {
			w.text(item.Digest)
		}
	}
	w.end(']')
}

func (w *writer) item(item *Item) {
	if item.IsAdded() {
		w.text(item.Key)
		return
	}
	w.raw("{")
	w.member("key", item.Key)
	w.member("replaced", item.Replaced)
	if item.Replaced == "" {
		w.number("at", item.Text.At)
		w.number("length", item.Text.Length)
		w.member("digest", strconv.FormatUint(uint64(item.Text.Sum), 16))
		w.member("over", string(item.Text.Over))
		w.member("was", item.Text.Was)
	}
	w.end('}')
}
