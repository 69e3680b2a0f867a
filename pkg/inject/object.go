package inject

import (
	"errors"
	"fmt"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge"
)

// Shape names the parts of an object that most injections read, for a caller
// that parses it as part of a larger document.
func Shape() jsontree.Shape {
	container := jsontree.Shape{"env": nil, "volumeMounts": nil}
	return jsontree.Shape{
		"metadata": {"labels": nil, "annotations": nil},
		"spec":     {"containers": container, "initContainers": container, "volumes": nil},
	}
}

// Parse reads an object from JSON.
func Parse(object []byte) (*jsontree.Node, error) {
	root, err := jsontree.Parse(object, Shape())
	if err != nil {
		return nil, fmt.Errorf("not valid JSON: %w", err)
	}
	if root.Kind() != jsontree.KindObject {
		return nil, errors.New("not a JSON object")
	}
	return root, nil
}

func is(n *jsontree.Node, kind jsontree.Kind) bool { return n == nil || n.Kind() == kind }

// allAre reports whether n is absent, or is of one kind with items of another.
func allAre(n *jsontree.Node, kind, items jsontree.Kind) bool {
	if !is(n, kind) {
		return false
	}
	for _, item := range n.Items() {
		if item.Kind() != items && (item.Kind() != jsontree.KindNull || items != jsontree.KindString) {
			return false
		}
	}
	return true
}

// checkObject refuses an object in which what every injection reads has the
// wrong type. The other lists and maps are checked when a template touches them.
func checkObject(object *jsontree.Node, isPod bool) *Problem {
	metadata := object.Get("metadata")
	switch {
	case object.Kind() != jsontree.KindObject:
		return merge.Malformed("it", "a map")
	case !is(metadata, jsontree.KindObject):
		return merge.Malformed("metadata", "a map")
	case !allAre(metadata.Get("labels"), jsontree.KindObject, jsontree.KindString):
		return merge.Malformed("metadata.labels", "a map of strings")
	case !allAre(metadata.Get("annotations"), jsontree.KindObject, jsontree.KindString):
		return merge.Malformed("metadata.annotations", "a map of strings")
	case isPod:
		return checkSpec(object.Get("spec"))
	}
	return nil
}

func checkSpec(spec *jsontree.Node) *Problem {
	if !is(spec, jsontree.KindObject) {
		return merge.Malformed("spec", "a map")
	}
	for _, list := range [...]string{"initContainers", "containers", "volumes"} {
		if !allAre(spec.Get(list), jsontree.KindArray, jsontree.KindObject) {
			return merge.Malformed("spec."+list, "a list of maps")
		}
	}
	for _, list := range [...]string{"initContainers", "containers"} {
		for i, container := range spec.Get(list).Items() {
			for _, field := range container.Items() {
				if expected := expectedInContainer(field); expected != "" {
					return merge.Malformed(fmt.Sprintf("spec.%s[%d].%s", list, i, field.Key()), expected)
				}
			}
		}
	}
	return nil
}

// expectedInContainer returns what a field must be, if it is not.
func expectedInContainer(field *jsontree.Node) string {
	switch key := field.Key(); {
	case field.Kind() == jsontree.KindNull:
	case (key == "name" || key == "image") && field.Kind() != jsontree.KindString:
		return "a string"
	case (key == "env" || key == "envFrom" || key == "volumeMounts") && !allAre(field, jsontree.KindArray, jsontree.KindObject):
		return "a list of maps"
	}
	return ""
}
