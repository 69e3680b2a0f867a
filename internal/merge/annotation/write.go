package annotation

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// Add lists what was done to a container, or to the object if container is "".
// Each is added once. The lists are copied, unless the container before had the same.
func (e *Entry) Add(container string, marks []*Mark, blanks []Blank) {
	if len(marks)+len(blanks) == 0 {
		return
	}
	if container == "" {
		e.Own = Group{Marks: slices.Clone(marks), Blanks: slices.Clone(blanks)}
		return
	}
	if len(e.Apps) == 0 || !e.Apps[len(e.Apps)-1].equals(marks, blanks) {
		e.Apps = append(e.Apps, &Group{Marks: slices.Clone(marks), Blanks: slices.Clone(blanks)})
	}
	last := e.Apps[len(e.Apps)-1]
	last.Containers = append(last.Containers, container)
}

func (g *Group) equals(marks []*Mark, blanks []Blank) bool {
	return slices.Equal(g.Blanks, blanks) && slices.EqualFunc(g.Marks, marks, func(a, b *Mark) bool { return a == b || *a == *b })
}

// IsEmpty reports whether the entry lists nothing.
func (e *Entry) IsEmpty() bool { return len(e.Own.Marks) == 0 && len(e.Apps) == 0 }

// Encode returns the text of the annotation.
func (r *Record) Encode() string {
	w := writer{out: make([]byte, 0, 512)}
	w.raw(`{"v":1,"templates":[`)
	for _, e := range r.Entries {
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
	for first, m := range g.Marks {
		if !slices.Contains(written, m.Field) {
			written = append(written, m.Field)
			w.field(m.Field, g.Marks[first:])
		}
	}
	if len(g.Blanks) == 0 {
		return
	}
	w.key(blanksKey)
	w.raw("{")
	for _, blank := range g.Blanks {
		w.key(blank.Path)
		w.raw(blank.JSON + ",")
	}
	w.end('}')
}

// field writes those of the marks that are in a field.
func (w *writer) field(f *podspec.Field, marks []*Mark) {
	hasDigests := false
	w.key(cmp.Or(f.Name, wholeFieldsKey))
	w.raw("[")
	for _, m := range marks {
		if m.Field == f {
			w.mark(m)
			hasDigests = hasDigests || m.Digest != ""
		}
	}
	w.end(']')
	if !hasDigests {
		return
	}
	w.key(f.Name + digestsSuffix)
	w.raw("[")
	for _, m := range marks {
		if m.Field == f {
			w.text(m.Digest)
		}
	}
	w.end(']')
}

func (w *writer) mark(m *Mark) {
	if m.IsAdded() {
		w.text(m.Key)
		return
	}
	w.raw("{")
	w.member("key", m.Key)
	w.member("replaced", m.Replaced)
	if m.Replaced == "" {
		w.number("at", m.Text.At)
		w.number("length", m.Text.Length)
		w.member("digest", strconv.FormatUint(uint64(m.Text.Sum), 16))
		w.member("over", string(m.Text.Over))
		w.member("was", m.Text.Was)
	}
	w.end('}')
}
