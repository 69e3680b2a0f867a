package drift

// Two injections of one pod are compared by path and not by line, so that
// unlike workloads with the same change get the same text.

import (
	"bytes"
	"slices"
	"strconv"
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
		for _, key := range distinct(slices.Concat(keysOf(before), keysOf(after))) {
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

// list pairs items by their keys, such as a container's name.
func (d *differ) list(path string, typ *podspec.Type, before, after *jsontree.Node) {
	field := fieldOf(path)
	wasKeys, was := index(field, typ, before)
	isKeys, is := index(field, typ, after)
	for _, key := range distinct(slices.Concat(wasKeys, isKeys)) {
		d.value(path+key.String(), typ, was[key], is[key])
	}
	isInOne := func(key itemKey) bool { return was[key] == nil || is[key] == nil }
	wasKeys, isKeys = slices.DeleteFunc(wasKeys, isInOne), slices.DeleteFunc(isKeys, isInOne)
	if slices.Equal(wasKeys, isKeys) {
		return
	}
	if isOrdered(field) || (field == "env" && referenceMoves(wasKeys, isKeys, is)) {
		d.found = append(d.found, Difference{Path: path})
	}
}

// isOrdered knows the lists whose order has a meaning. Of two envFrom sources that have one variable, the later wins.
func isOrdered(field string) bool {
	return slices.Contains([]string{"containers", "initContainers", "envFrom", "nameservers", "searches"}, field)
}

// referenceMoves reports whether a variable changes places with one that its value refers to.
// The kubelet expands $(A) only in the variables that come after A.
func referenceMoves(before, after []itemKey, variables map[itemKey]*jsontree.Node) bool {
	for i, user := range after {
		value := variables[user].Get("value").Str()
		if !strings.Contains(value, "$(") {
			continue
		}
		for j, used := range after {
			if !strings.Contains(value, "$("+used.name+")") {
				continue
			}
			if cameFirst := slices.Index(before, used) < slices.Index(before, user); cameFirst != (j < i) {
				return true
			}
		}
	}
	return false
}

// An itemKey is what an item of one list is paired by with an item of the other.
type itemKey struct {
	// An item that has no name is known by its whole value, and its path ends in [].
	name, value string
	// repeat counts the earlier items of this name. A variable that gives way to envFrom is there twice: env[TZ] and env[TZ][2].
	repeat int
}

func (k itemKey) String() string {
	if k.repeat == 0 {
		return "[" + k.name + "]"
	}
	return "[" + k.name + "][" + strconv.Itoa(k.repeat+1) + "]"
}

// index returns the keys of a list's items in their order, and the items by key.
func index(field string, typ *podspec.Type, list *jsontree.Node) ([]itemKey, map[itemKey]*jsontree.Node) {
	keys := make([]itemKey, 0, list.Len())
	items := make(map[itemKey]*jsontree.Node, list.Len())
	repeats := map[string]int{}
	for _, item := range list.Items() {
		var key itemKey
		if podspec.IsKeyed(field) {
			key.name = podspec.ItemKey(field, item)
		}
		if key.name == "" {
			key.value = string(typ.Canonical(item))
		} else {
			key.repeat = repeats[key.name]
			repeats[key.name]++
		}
		keys, items[key] = append(keys, key), item
	}
	return keys, items
}

// distinct returns keys, each once and in order.
func distinct[K comparable](keys []K) []K {
	seen := make(map[K]bool, len(keys))
	var first []K
	for _, key := range keys {
		if !seen[key] {
			first = append(first, key)
		}
		seen[key] = true
	}
	return first
}

func keysOf(object *jsontree.Node) []string {
	keys := make([]string, 0, object.Len())
	for _, member := range object.Items() {
		keys = append(keys, member.Key())
	}
	return keys
}
