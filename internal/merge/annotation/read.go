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
	wasKey        = "was"
	// wholeFieldsKey lists the members of a container itself, whose row has no name.
	wholeFieldsKey = "fields"
)

// Read returns the status in an object's annotation. It returns nil for one that is absent or unreadable, and reports the latter.
func Read(object *jsontree.Node, key string) (s *Status, unreadable bool) {
	annotation := object.Get("metadata", "annotations", key)
	if annotation == nil {
		return nil, false
	}
	root, err := jsontree.ParseAll(annotation.Str())
	written, _ := root.Get("v").Int()
	if err != nil || written != version || root.Get("templates").Kind() != jsontree.KindArray {
		return nil, true
	}
	s = &Status{byName: map[string]*Entry{}, created: map[string]map[itemKey]bool{}}
	for _, listed := range root.Get("templates").Items() {
		e := readEntry(listed)
		if s.byName[e.Name] == nil {
			s.byName[e.Name] = e
			s.Entries = append(s.Entries, e)
		}
	}
	if !s.fits(object) {
		return nil, true
	}
	s.budget = baseBudget + budgetPerByte*object.Size() + budgetPerItem*s.itemCount()
	return s, false
}

// A short text can list many containers with many items each. Each item that we
// write takes two bytes of the object or more, so a status that lists more is not ours.
const (
	freeItems    = 1 << 14
	bytesPerItem = 2

	baseBudget    = 1 << 20
	budgetPerByte = 16
	budgetPerItem = 16 * lookUpCost
)

// fits reports whether an object is large enough to have all that the status lists.
func (s *Status) fits(object *jsontree.Node) bool {
	count := s.itemCount()
	return count <= freeItems || count <= freeItems+len(object.JSON())/bytesPerItem
}

func (s *Status) itemCount() int {
	count := 0
	for _, e := range s.Entries {
		for _, group := range e.Apps {
			count += len(group.Containers) * (len(group.Items) + len(group.Was))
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
			item := readItem(f, n)
			if at < len(digests) {
				item.Digest = digests[at]
			}
			for _, part := range partsOf(item) {
				if isPossible(part) {
					group.Items = append(group.Items, part)
				}
			}
		}
	}
	for _, empty := range listed.Get(wasKey).Items() {
		if IsEmptyValue(table, SplitPath(table, empty.Key()), empty) {
			group.Was = append(group.Was, EmptyValue{Path: empty.Key(), JSON: string(empty.JSON())})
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

func readItem(f *podspec.Field, listed *jsontree.Node) *Item {
	if listed.Kind() != jsontree.KindObject {
		return &Item{Field: f, Key: listed.Str()}
	}
	item := &Item{Field: f, Key: listed.StrAt("key"), Replaced: listed.StrAt("replaced")}
	if item.Replaced != "" {
		return item
	}
	at, _ := listed.Get("at").Int()
	length, _ := listed.Get("length").Int()
	sum, _ := strconv.ParseUint(listed.StrAt("digest"), 16, 32)
	item.Text = Span{At: int(at), Length: int(length), Sum: uint32(sum), Over: Base(listed.StrAt("over")), Was: listed.StrAt("was")}
	if item.Text.Length <= 0 {
		item.Key = "" // It would pass for an item that was added.
	}
	return item
}

// partsOf returns an item as it is listed today. Release 0.1 lists an affinity as one, under spec.
func partsOf(item *Item) []*Item {
	affinity := podspec.PodFields().Named("spec.affinity")
	if item.Field != affinity.Parent || item.Key != "affinity" || !item.IsWhole() {
		return []*Item{item}
	}
	var parts []*Item
	for _, key := range affinity.Type.Names() {
		parts = append(parts, &Item{Field: affinity, Key: key, Replaced: item.Replaced})
	}
	return parts
}

// isPossible refuses an item that would take more out of an object than a template can put in, such as all of spec.containers.
func isPossible(item *Item) bool {
	row := item.Field.Row(item.Key)
	return item.Key != "" && (row == nil || row.Strategy == podspec.Whole) && (item.Field != podspec.ContainerFields().Root || item.Key != "name")
}

// SplitPath returns the keys in the Path of an EmptyValue. A map's key may have dots of its own, so
// spec.nodeSelector.kubernetes.io/os has three: spec, nodeSelector and kubernetes.io/os.
func SplitPath(table *podspec.Table, path string) []string {
	var keys []string
	parent := table.Root.Type
	for {
		key, rest, hasMore := strings.Cut(path, ".")
		if !hasMore || (parent != nil && parent.Kind == podspec.Map) {
			return append(keys, path)
		}
		keys = append(keys, key)
		parent, path = parent.At(key), rest
	}
}

// maxEmptyValue is more than any empty value needs. It keeps a group from multiplying a long one by its containers.
const maxEmptyValue = 128

// IsEmptyValue reports whether a value says no more than its absence would: it is empty, zero, or a word that may be a default.
func IsEmptyValue(table *podspec.Table, path []string, value *jsontree.Node) bool {
	const maxPath = 6
	if len(path) > maxPath || value.Size() > maxEmptyValue {
		return false
	}
	row := table.Named(strings.Join(path, "."))
	mayBeDefault := row != nil && row.Default != nil && value.Kind() < jsontree.KindArray
	return mayBeDefault || value.IsEmpty() || table.Root.Type.At(path...).IsZero(value)
}
