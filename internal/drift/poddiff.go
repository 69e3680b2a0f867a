package drift

// Two injections of one pod are compared by path and not by line, so that
// unlike workloads with the same change get the same text.

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/inject"
)

// Difference is one value that two pods disagree on.
type Difference struct {
	// Path is such as spec.initContainers[shipper].image.
	Path string
	// Before or After is nil where that pod has no value. Both are for a list whose order changes.
	Before, After *jsontree.Node
}

// Differences lists the differences between two pods, but for their status annotations.
func Differences(before, after *jsontree.Node, statusKey string) []Difference {
	d := differ{ignored: []string{"metadata.annotations." + statusKey, "metadata.annotations." + inject.TeamStatusKey(statusKey)}}
	d.value("", podspec.PodType(), before, after)
	return d.found
}

type differ struct {
	ignored []string
	found   []Difference
}

func (d *differ) value(path string, typ *podspec.Type, before, after *jsontree.Node) {
	kind := max(before.Kind(), after.Kind())
	isWholeItem := strings.HasSuffix(path, "]") && (before == nil || after == nil)
	switch {
	case slices.Contains(d.ignored, path) || bytes.Equal(before.JSON(), after.JSON()):
	case kind == jsontree.KindObject && !isWholeItem && before.Len()+after.Len() > 0:
		for _, key := range distinct(slices.Concat(before.Items(), after.Items()), (*jsontree.Node).Key) {
			d.value(strings.TrimPrefix(path+"."+key, "."), typ.At(key), before.Get(key), after.Get(key))
		}
	case kind == jsontree.KindArray && !isCommandLine(path):
		d.list(path, typ.At(""), before, after)
	case !typ.Equal(before, after):
		d.found = append(d.found, Difference{Path: path, Before: before, After: after})
	}
}

// isCommandLine knows the lists whose items mean nothing alone.
func isCommandLine(path string) bool { return fieldOf(path) == "args" || fieldOf(path) == "command" }

func fieldOf(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

// list pairs items by their keys. An item with no key is known by its whole value, and its path ends in [].
func (d *differ) list(path string, typ *podspec.Type, before, after *jsontree.Node) {
	field := fieldOf(path)
	nameOf := func(item *jsontree.Node) string {
		if item == nil || !podspec.IsKeyed(field) {
			return ""
		}
		return podspec.ItemKey(field, item)
	}
	keyOf := func(item *jsontree.Node) string { return cmp.Or(nameOf(item), string(typ.Canonical(item))) }
	was, is := index(before, keyOf), index(after, keyOf)
	for _, key := range distinct(slices.Concat(before.Items(), after.Items()), keyOf) {
		name := cmp.Or(nameOf(was[key]), nameOf(is[key]))
		d.value(path+"["+name+"]", typ, was[key], is[key])
	}
	if field != "containers" && field != "initContainers" {
		return
	}
	shared := func(list *jsontree.Node) []string {
		return slices.DeleteFunc(distinct(list.Items(), keyOf), func(key string) bool { return was[key] == nil || is[key] == nil })
	}
	if !slices.Equal(shared(before), shared(after)) {
		d.found = append(d.found, Difference{Path: path})
	}
}

func index(list *jsontree.Node, keyOf func(*jsontree.Node) string) map[string]*jsontree.Node {
	items := make(map[string]*jsontree.Node, list.Len())
	for _, item := range list.Items() {
		items[keyOf(item)] = item
	}
	return items
}

// distinct returns the keys of items, each once and in order.
func distinct(items []*jsontree.Node, keyOf func(*jsontree.Node) string) []string {
	var keys []string
	seen := map[string]bool{}
	for _, item := range items {
		key := keyOf(item)
		if !seen[key] {
			seen[key] = true
			keys = append(keys, key)
		}
	}
	return keys
}
