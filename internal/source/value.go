// Helm lays each values file over the ones before it: two maps are merged key by key, and anything else is replaced.
// So {a: {b: 1, c: [1]}} and then {a: {c: [2]}} give {a: {b: 1, c: [2]}}. A value remembers which file it came from,
// so that an error can still name a line.

package source

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// A value is a part of some Helm values. nil stands for one that is absent.
type value struct {
	path string
	node *manifest.Node
	// members is not nil if the value is a map. Use it and not node's, which has those of one file only.
	members map[string]*value
	// files is set in the place of node if the value stands for a file that was read from a folder or a ConfigMap.
	// It has two if the folder has one name twice, which loading reports.
	files []templates.File
}

func valueOf(path string, node *manifest.Node) *value {
	v := &value{path: path, node: node}
	if node.IsMap() {
		v.members = map[string]*value{}
		for _, key := range node.Keys() {
			v.members[key] = valueOf(path, node.Get(key))
		}
	}
	return v
}

// layered returns over laid on under, and changes neither.
func layered(under, over *value) *value {
	if over == nil {
		return under
	}
	if !under.isMap() || !over.isMap() {
		return over
	}
	both := &value{path: over.path, node: over.node, members: maps.Clone(under.members)}
	for key, member := range over.members {
		both.members[key] = layered(under.members[key], member)
	}
	return both
}

func (v *value) get(path ...string) *value {
	for _, key := range path {
		if v == nil {
			return nil
		}
		v = v.members[key]
	}
	return v
}

// keys returns a map's keys, sorted.
func (v *value) keys() []string {
	if v == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(v.members))
}

// children returns a map's members or a list's items.
func (v *value) children() []*value {
	var children []*value
	for _, key := range v.keys() {
		children = append(children, v.get(key))
	}
	for _, item := range v.node.Items() {
		children = append(children, valueOf(v.path, item))
	}
	return children
}

func (v *value) isMap() bool { return v != nil && v.members != nil }

// isText is true for a string, and for a file.
func (v *value) isText() bool { return v != nil && (v.files != nil || v.node.IsString()) }

func (v *value) isNull() bool {
	return v == nil || (v.members == nil && v.files == nil && v.node.IsNull())
}

// plain returns the value as Helm holds it.
func (v *value) plain() any {
	switch {
	case v.isNull():
		return nil
	case v.files != nil:
		return string(v.files[0].Text)
	case v.isMap():
		members := helmMap{}
		for key, member := range v.members {
			members[key] = member.plain()
		}
		return members
	}
	var plain any
	_ = json.Unmarshal(v.node.JSON(), &plain) // Only a number that is too large fails, and inexactNumber finds that.
	return plain
}

func (v *value) text() string {
	text, _ := v.plain().(string)
	return text
}

// texts returns the strings of a list. The chart's schema reports any other item.
func (v *value) texts() []string {
	texts := []string{}
	if !v.isNull() {
		_ = json.Unmarshal(v.node.JSON(), &texts)
	}
	return texts
}

// errorf returns an error at the value's line.
func (v *value) errorf(format string, args ...any) *manifest.Error {
	return errorAt(v.path, v.node, format, args...)
}

// nearest returns the value at a path, or else the last one on the way to it.
func (v *value) nearest(path []string) *value {
	for _, key := range path {
		next := v.get(key)
		if next == nil {
			break
		}
		v = next
	}
	return v
}
