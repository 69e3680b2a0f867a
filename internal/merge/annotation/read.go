package annotation

import (
	"slices"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// Format 1:
//
//	{"v":1,"templates":[{"name":"logs","hash":"9f2c41d07a3be655","edits":"0c6f1e2a77b3","added":{
//	  "spec.initContainers":["shipper"],
//	  "spec":[{"key":"terminationGracePeriodSeconds","replaced":"624b"}],
//	  "was":{"spec.initContainers":[]},
//	  "apps":[{"in":["web","worker"],"volumeMounts":["/logs"],
//	    "env":["LOG_DIR",{"key":"OPTS","at":6,"length":7,"digest":"5d1f03c2","over":"value"}],
//	    "env.digests":["81c0",""]}]}}]}
//
// Under each field are the keys of the items that were added, and a map for each item that was
// replaced or extended. Containers with the same edits share a group. A reader passes over the keys
// that it does not know, so whatever is new goes under a new key, and the version stays.
const (
	version = 1

	digestsSuffix = ".digests"
	blanksKey     = "was"
	// wholeFieldsKey lists the members of a container itself, whose row has no name.
	wholeFieldsKey = "fields"
)

// Read returns the record in an object's annotation. It returns nil for one that is absent or unreadable, and reports the latter.
func Read(object *jsontree.Node, key string) (r *Record, unreadable bool) {
	annotation := object.Get("metadata", "annotations", key)
	if annotation == nil {
		return nil, false
	}
	root, err := jsontree.ParseAll(annotation.Str())
	written, _ := root.Get("v").Int()
	if err != nil || written != version || root.Get("templates").Kind() != jsontree.KindArray {
		return nil, true
	}
	r = &Record{byName: map[string]*Entry{}}
	for _, listed := range root.Get("templates").Items() {
		e := readEntry(listed)
		if r.byName[e.Name] == nil {
			r.byName[e.Name] = e
			r.Entries = append(r.Entries, e)
		}
	}
	if !r.fits(object) {
		return nil, true
	}
	r.budget = baseBudget + budgetPerByte*object.Size() + budgetPerClaim*r.claims()
	return r, false
}

// A short text can list many containers with many items each. Each item that we
// write takes two bytes of the object or more, so a record that claims more is not ours.
const (
	freeClaims    = 1 << 14
	bytesPerClaim = 2

	baseBudget     = 1 << 20
	budgetPerByte  = 16
	budgetPerClaim = 16 * lookUpCost
)

// fits reports whether an object is large enough to have all that the record lists.
func (r *Record) fits(object *jsontree.Node) bool {
	claims := r.claims()
	return claims <= freeClaims || claims <= freeClaims+len(object.JSON())/bytesPerClaim
}

func (r *Record) claims() int {
	count := 0
	for _, e := range r.Entries {
		for _, group := range e.Apps {
			count += len(group.Containers) * (len(group.Marks) + len(group.Blanks))
		}
	}
	return count
}

func readEntry(listed *jsontree.Node) *Entry {
	e := &Entry{Name: listed.StrAt("name"), Hash: listed.StrAt("hash"), Edits: listed.StrAt("edits"), Reads: listed.StrAt("reads")}
	e.Own = readGroup(podspec.PodFields(), listed.Get("added"))
	for _, app := range listed.Get("added", "apps").Items() {
		group := readGroup(podspec.ContainerFields(), app)
		if e.byContainer == nil {
			e.byContainer = make(map[string]*Group, app.Get("in").Len())
		}
		for _, name := range app.Get("in").Texts() {
			if name != "" && e.byContainer[name] == nil {
				e.byContainer[name] = &group
				group.Containers = append(group.Containers, name)
			}
		}
		e.Apps = append(e.Apps, &group)
	}
	return e
}

func readGroup(table *podspec.Table, listed *jsontree.Node) Group {
	var group Group
	var seen []*podspec.Field
	for _, list := range listed.Items() {
		f := fieldNamed(table, list.Key())
		if f == nil || slices.Contains(seen, f) {
			continue
		}
		seen = append(seen, f)
		var digests []string
		if f.Repeats != podspec.Never {
			digests = listed.Get(list.Key() + digestsSuffix).Texts()
		}
		for at, n := range list.Items() {
			m := readMark(f, n)
			if at < len(digests) {
				m.Digest = digests[at]
			}
			if isPossible(m) {
				group.Marks = append(group.Marks, m)
			}
		}
	}
	for _, blank := range listed.Get(blanksKey).Items() {
		if IsBlank(table, strings.Split(blank.Key(), "."), blank) {
			group.Blanks = append(group.Blanks, Blank{Path: blank.Key(), JSON: string(blank.JSON())})
		}
	}
	return group
}

// fieldNamed returns the row whose items are listed under a key, or nil.
func fieldNamed(table *podspec.Table, key string) *podspec.Field {
	if key == wholeFieldsKey && table == podspec.ContainerFields() {
		return table.Root
	}
	f := table.Named(key)
	if f == nil || f == table.Root || f.Strategy == podspec.Whole || key == "metadata" {
		return nil
	}
	return f
}

func readMark(f *podspec.Field, listed *jsontree.Node) *Mark {
	if listed.Kind() != jsontree.KindObject {
		return &Mark{Field: f, Key: listed.Str()}
	}
	m := &Mark{Field: f, Key: listed.StrAt("key"), Replaced: listed.StrAt("replaced")}
	if m.Replaced != "" {
		return m
	}
	at, _ := listed.Get("at").Int()
	length, _ := listed.Get("length").Int()
	sum, _ := strconv.ParseUint(listed.StrAt("digest"), 16, 32)
	m.Text = Span{At: int(at), Length: int(length), Sum: uint32(sum), Over: Base(listed.StrAt("over")), Was: listed.StrAt("was")}
	if m.Text.Length <= 0 {
		m.Key = "" // It would pass for an item that was added.
	}
	return m
}

// isPossible refuses a mark that would take more out of an object than a template can put in, such as all of spec.containers.
func isPossible(m *Mark) bool {
	row := m.Field.Row(m.Key)
	return m.Key != "" && (row == nil || row.Strategy == podspec.Whole) && (m.Field != podspec.ContainerFields().Root || m.Key != "name")
}

// maxBlank is more than any blank needs. It keeps a group from multiplying a long one by its containers.
const maxBlank = 128

// IsBlank reports whether a value says no more than its absence would: it is empty, zero, or a word that may be a default.
func IsBlank(table *podspec.Table, path []string, value *jsontree.Node) bool {
	const maxPath = 6
	if len(path) > maxPath || value.Size() > maxBlank {
		return false
	}
	row := table.Named(strings.Join(path, "."))
	mayBeDefault := row != nil && row.Default != nil && value.Kind() < jsontree.KindArray
	return mayBeDefault || value.IsEmpty() || table.Root.Type.At(path...).IsZero(value)
}
