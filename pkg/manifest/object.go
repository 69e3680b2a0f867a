package manifest

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// NoKind is the Cause of the Error for a map that has no kind.
const NoKind = "not a Kubernetes object: it has no kind"

// Object is a Kubernetes object in a file.
type Object struct {
	File string
	Line int
	// The items of a typed list, such as a PodList, may take these from it.
	APIVersion, Kind string
	Name, Namespace  string

	document *document
	// It has its current value as JSON, as nodes, or as both. isSet says that this is from Set.
	json  string
	isSet bool
	value *Node
}

// Objects returns the file's objects in order, with Lists opened. It fails
// with an *Error if a document is something else.
func (f *File) Objects() ([]*Object, error) {
	var all []*Object
	for _, d := range f.documents {
		if d.notObjects != nil {
			return nil, d.notObjects
		}
		all = append(all, d.objects...)
	}
	return all, nil
}

func (f *File) objectsIn(n, list *Node) ([]*Object, error) {
	if !isList(n) {
		o, err := f.newObject(n, list)
		if err != nil {
			return nil, err
		}
		return []*Object{o}, nil
	}
	items := n.Get("items")
	if !items.IsNull() && !items.is(listKind) {
		return nil, &Error{f.Name, items.line, "items: expected a list"}
	}
	var all []*Object
	for _, item := range items.Items() {
		objects, err := f.objectsIn(item, n)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

func isList(n *Node) bool {
	name := n.Get("kind").Str()
	return name == "List" || strings.HasSuffix(name, "List") && n.Get("items").is(listKind)
}

func (f *File) newObject(n, list *Node) (*Object, error) {
	if !n.IsMap() {
		return nil, &Error{f.Name, n.line, "not a Kubernetes object: expected a map with apiVersion and kind"}
	}
	if metadata := n.Get("metadata"); !metadata.IsNull() && !metadata.IsMap() {
		return nil, &Error{f.Name, metadata.line, "metadata: expected a map"}
	}
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}} {
		if field := n.Get(path...); !field.IsNull() && !field.IsString() {
			return nil, &Error{f.Name, field.line, strings.Join(path, ".") + ": expected a string; put it in quotes"}
		}
	}
	o := &Object{
		File: f.Name, Line: n.line, value: n,
		APIVersion: n.Get("apiVersion").Str(), Kind: n.Get("kind").Str(),
		Name: n.Get("metadata", "name").Str(), Namespace: n.Get("metadata", "namespace").Str(),
	}
	if o.Kind == "" && o.APIVersion == "" {
		o.APIVersion, o.Kind = list.Get("apiVersion").Str(), strings.TrimSuffix(list.Get("kind").Str(), "List")
	}
	if o.Kind == "" {
		return nil, &Error{f.Name, n.line, NoKind}
	}
	return o, nil
}

// Group returns the object's API group, which is "" for the core group.
func (o *Object) Group() string {
	if group, _, ok := strings.Cut(o.APIVersion, "/"); ok {
		return group
	}
	return ""
}

// Get returns the current value under a path of keys; no path gives the whole
// object. Lines mean nothing in a value that Set has replaced.
func (o *Object) Get(path ...string) *Node {
	switch {
	case o.value != nil:
	case o.isSet:
		o.value = o.current()
	case o.document != nil:
		o.document.keep()
	}
	return o.value.Get(path...)
}

// JSON is Get().JSON(), and takes less time and memory.
func (o *Object) JSON() []byte {
	if o.json == "" {
		return o.value.JSON()
	}
	return []byte(o.json)
}

// Set replaces the object with a JSON object.
func (o *Object) Set(object []byte) error {
	value := jsontext.Value(object)
	if value.Kind() != '{' || !value.IsValid(jsonOptions) {
		return errors.New("the new value is not one JSON object")
	}
	o.json, o.isSet, o.value = string(object), true, nil
	return nil
}

// current is Get for a caller that needs no lines. It does not keep the nodes.
func (o *Object) current() *Node {
	if o.value != nil {
		return o.value
	}
	root, _ := parseJSON(o.json, 0) // An object that did not come from a file has none.
	return root
}
