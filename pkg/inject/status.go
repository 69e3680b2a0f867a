package inject

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/injector/injector/internal/jsontree"
)

// The status annotation, format 1:
//
//	{"v":1,"templates":[{"name":"logs","hash":"9f2c41d07a3be655","added":{
//	  "spec.initContainers":["shipper"],
//	  "spec":[{"key":"terminationGracePeriodSeconds","replaced":"624b"}],
//	  "apps":[{"in":["web","worker"],"volumeMounts":["/logs"],
//	    "env":["LOG_DIR",{"key":"OPTS","at":6,"length":7,"digest":"5d1f03c2","over":"value"}]}]}}]}
//
// Under each place are the keys of the items that were added, and a map for each
// item that was replaced or extended. Containers with the same edits share an entry.
const statusVersion = 1

// maxRecord bounds the marks of a record, since a short annotation can list many
// containers with many items each. Looking for a span's text counts for more.
const (
	maxRecord  = 1 << 18
	maxEntries = 2000
	spanWeight = 64
)

// Recorded is a template that an object's status annotation lists.
type Recorded struct {
	Name string `json:"name"`
	Hash string `json:"hash"`
	// Edits is a digest of what the template rendered for the pod. It is empty in the status of an older release.
	Edits string `json:"edits,omitempty"`
	// Reads is a digest of the namespace's and the account's values that the template read, or empty if it reads none.
	Reads string `json:"reads,omitempty"`
}

// Status returns the templates that an object's status annotation lists, as far
// as the object has anything of theirs.
func (i Injector) Status(object *jsontree.Node) []Recorded {
	r, _ := readRecord(object, i.StatusKey())
	d := newDocument(object, true)
	var listed []Recorded
	for _, e := range r {
		if slices.ContainsFunc(e.all(), d.has) {
			listed = append(listed, Recorded{Name: strings.Clone(e.name), Hash: strings.Clone(e.hash)})
		}
	}
	return listed
}

// readRecord returns no record for an annotation that is absent or unreadable, and reports the latter.
func readRecord(object *jsontree.Node, key string) (r record, unreadable bool) {
	annotation := object.Get("metadata", "annotations", key)
	if annotation == nil {
		return nil, false
	}
	status, err := jsontree.ParseText(annotation.Str(), statusShape())
	if version, _ := status.Get("v").Int(); err != nil || version != statusVersion || status.Get("templates").Kind() != jsontree.KindArray {
		return nil, true
	}
	entries := status.Get("templates").Items()
	if len(entries) > maxEntries {
		return nil, true
	}
	// What is not known is passed over, since a later release may have written it.
	room := maxRecord
	for _, listed := range entries {
		e := &entry{name: listed.Get("name").Str(), hash: listed.Get("hash").Str(), unread: listed.Get("added", "apps")}
		for _, list := range listed.Get("added").Items() {
			e.marks = readList(e.marks, places().byName[list.Key()], "", list)
		}
		if room -= len(e.marks) + countApps(e.unread); room < 0 {
			return nil, true
		}
		if r.entry(e.name) == nil {
			r = append(r, e)
		}
	}
	return r, false
}

var statusShape = sync.OnceValue(func() jsontree.Shape {
	added := jsontree.Shape{}
	for name := range places().byName {
		added[name] = nil
	}
	return jsontree.Shape{"templates": {"added": added}}
})

// countApps weighs the marks that readApps would give. A short text cannot give many.
func countApps(apps *jsontree.Node) (count int) {
	const short = 512
	if apps == nil {
		return 0
	} else if apps.Size() <= short {
		return apps.Size() * apps.Size() / 64 // half of it names and half keys, each of four bytes
	}
	for _, group := range apps.Items() {
		each := 0
		for _, list := range group.Items() {
			if each++; list.Key() != "in" {
				each += list.Len() + spanWeight*bytes.Count(list.JSON(), []byte("{"))
			}
		}
		count += group.Get("in").Len() * each
	}
	return count
}

func readApps(marks []mark, apps *jsontree.Node) []mark {
	apps.OpenAll()
	for _, group := range apps.Items() {
		for _, name := range group.Get("in").Items() {
			for _, list := range group.Items() {
				if name.Str() != "" {
					marks = readList(marks, places().inApp[list.Key()], name.Str(), list)
				}
			}
		}
	}
	return marks
}

func readList(marks []mark, p *place, container string, list *jsontree.Node) []mark {
	if p == nil {
		return marks
	}
	for _, listed := range list.Items() {
		m := mark{item: item{place: p, container: container, key: listed.Str()}}
		if listed.Kind() == jsontree.KindObject {
			m.key, m.replaced = listed.Get("key").Str(), listed.Get("replaced").Str()
			if m.replaced == "" {
				m.text = readSpan(listed)
			}
		}
		if m.key != "" && (m.text == nil || p == places().env) && (p.typ.IsList() || p.within(m.key) == nil) {
			marks = append(marks, m)
		}
	}
	return marks
}

func readSpan(listed *jsontree.Node) *span {
	at, _ := listed.Get("at").Int()
	length, _ := listed.Get("length").Int()
	sum, _ := strconv.ParseUint(listed.Get("digest").Str(), 16, 32)
	return &span{at: int(at), length: int(length), sum: uint32(sum), over: base(listed.Get("over").Str())}
}

func (r record) encode() []byte {
	out := append(make([]byte, 0, 512), `{"v":1,"templates":[`...)
	for _, e := range r {
		out = jsontree.AppendString(append(out, `{"name":`...), e.name)
		out = jsontree.AppendString(append(out, `,"hash":`...), e.hash)
		out = append(appendAdded(append(out, `,"added":{`...), e.marks), "},"...)
	}
	return append(closeWith(out, ']'), '}')
}

// closeWith ends a list or map in which every item was followed by a comma.
func closeWith(out []byte, end byte) []byte {
	if out[len(out)-1] == ',' {
		out = out[:len(out)-1]
	}
	return append(out, end)
}

func appendAdded(out []byte, marks []mark) []byte {
	var own []mark
	var runs [][]mark // each of one container
	for start, end := 0, 0; start < len(marks); start = end {
		for end < len(marks) && marks[end].container == marks[start].container {
			end++
		}
		if marks[start].container == "" {
			own = append(own, marks[start:end]...)
		} else {
			runs = append(runs, marks[start:end])
		}
	}
	if out = appendPlaces(out, own); len(runs) == 0 {
		return closeWith(out, '}')
	}
	out = append(out, `"apps":[`...)
	for len(runs) > 0 {
		out = append(out, `{"in":[`...)
		first := runs[0]
		for ; len(runs) > 0 && slices.EqualFunc(first, runs[0], sameEdit); runs = runs[1:] {
			out = append(jsontree.AppendString(out, runs[0][0].container), ',')
		}
		out = append(closeWith(appendPlaces(append(closeWith(out, ']'), ','), first), '}'), ',')
	}
	return append(closeWith(out, ']'), '}')
}

func sameEdit(a, b mark) bool {
	return a.place == b.place && a.key == b.key && a.replaced == b.replaced &&
		(a.text == b.text || (a.text != nil && b.text != nil && *a.text == *b.text))
}

func appendPlaces(out []byte, marks []mark) []byte {
	written := make([]*place, 0, 8)
	for first, m := range marks {
		if slices.Contains(written, m.place) {
			continue
		}
		written = append(written, m.place)
		out = append(jsontree.AppendString(out, m.place.name), ":["...)
		for _, other := range marks[first:] {
			if other.place == m.place {
				out = append(other.appendJSON(out), ',')
			}
		}
		out = append(closeWith(out, ']'), ',')
	}
	return out
}

func (m *mark) appendJSON(out []byte) []byte {
	if m.added() {
		return jsontree.AppendString(out, m.key)
	}
	out = jsontree.AppendString(append(out, `{"key":`...), m.key)
	if m.text == nil {
		return append(jsontree.AppendString(append(out, `,"replaced":`...), m.replaced), '}')
	}
	out = strconv.AppendInt(append(out, `,"at":`...), int64(m.text.at), 10)
	out = strconv.AppendInt(append(out, `,"length":`...), int64(m.text.length), 10)
	out = strconv.AppendUint(append(out, `,"digest":"`...), uint64(m.text.sum), 16)
	return append(jsontree.AppendString(append(out, `","over":`...), string(m.text.over)), '}')
}
