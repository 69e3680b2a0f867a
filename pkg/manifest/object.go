package manifest

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Object is a Kubernetes object in a file.
type Object struct {
	File string
	Line int
	// The items of a typed list, such as a PodList, may take these from it.
	APIVersion, Kind string
	Name, Namespace  string

	value *Node
	// replacement is the JSON that Set was given. It stands in for value.
	replacement string
}

// Objects returns the file's objects in order, with Lists opened. It fails
// with an *Error if a document is something else.
func (f *File) Objects() ([]*Object, error) {
	var all []*Object
	for _, d := range f.documents {
		if d.root != nil && d.objects == nil {
			objects, err := f.objectsIn(d.root, nil)
			if err != nil {
				return nil, err
			}
			d.objects = objects
		}
		all = append(all, d.objects...)
	}
	return all, nil
}

func (f *File) objectsIn(n, list *Node) ([]*Object, error) {
	if !isList(n) {
		o, err := f.newObject(n, list)
		return []*Object{o}, err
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
		return nil, &Error{f.Name, n.line, "not a Kubernetes object: it has no kind"}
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
	o.value, o.replacement = o.current(), ""
	return o.value.Get(path...)
}

// Set replaces the object with a JSON object.
func (o *Object) Set(object []byte) error {
	value := jsontext.Value(object)
	if value.Kind() != '{' || !value.IsValid(jsonOptions) {
		return errors.New("the new value is not one JSON object")
	}
	o.replacement = string(object)
	return nil
}

// current does not keep the nodes of a replacement, which take twenty times the room of its text.
func (o *Object) current() *Node {
	if o.replacement == "" {
		return o.value
	}
	documents, _ := parseJSON(o.replacement) // Set has checked it.
	return documents[0].root
}
