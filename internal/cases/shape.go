package cases

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/pkg/manifest"
)

// A shape is what a value of a test's document must look like. A null fits any shape, and any value fits the zero one.
type shape struct {
	// name is such as "a list".
	name string
	fits func(*manifest.Node) bool
	// fields are all the keys that a map may have. each is for a list's items, or the values of a map with free keys.
	fields map[string]shape
	each   *shape
}

func testShape() shape {
	text := shape{name: "a string; put it in quotes", fits: (*manifest.Node).IsString}
	texts := shape{name: "a map", fits: (*manifest.Node).IsMap, each: &text}
	metadata := mapOf(map[string]shape{"name": text, "labels": texts, "annotations": texts})
	metadata.name = "a map with name, labels or annotations"
	return mapOf(map[string]shape{
		"kind": text, "name": text, "namespace": metadata, "serviceAccount": metadata, "input": {},
		"templates": {name: "a string with one path", fits: text.fits},
		"expect": mapOf(map[string]shape{
			"denied":    {name: "a string with a part of the message", fits: text.fits},
			"unchanged": {name: "true or false", fits: isSwitch},
			"warnings":  {name: "a list", fits: isList, each: &text},
			"object":    {},
			"contains":  {},
		}),
	})
}

func mapOf(fields map[string]shape) shape {
	return shape{name: "a map", fits: (*manifest.Node).IsMap, fields: fields}
}

func isSwitch(n *manifest.Node) bool {
	return string(n.JSON()) == "true" || string(n.JSON()) == "false"
}

func isList(n *manifest.Node) bool { return strings.HasPrefix(string(n.JSON()), "[") }

// check returns the first value that does not fit and why, or nil and "".
func (s shape) check(path string, n *manifest.Node) (at *manifest.Node, cause string) {
	if s.fits == nil || n.IsNull() {
		return nil, ""
	}
	if !s.fits(n) {
		return n, path + ": expected " + s.name
	}
	for i, item := range n.Items() {
		if at, cause := s.each.check(fmt.Sprintf("%s[%d]", path, i), item); cause != "" {
			return at, cause
		}
	}
	for _, key := range n.Keys() {
		inner, isKnown := s.fields[key]
		if s.each != nil {
			inner = *s.each
		} else if !isKnown {
			return n.Get(key), key + ": unknown field" + message.DidYouMean(key, slices.Collect(maps.Keys(s.fields)))
		}
		if at, cause := inner.check(strings.TrimPrefix(path+"."+key, "."), n.Get(key)); cause != "" {
			return at, cause
		}
	}
	return nil, ""
}
