package inject

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

// A view is an object without what its status lists, so that selectors and
// templates see on a second call what they saw on the first.
type view struct {
	root      *jsontree.Node
	record    record
	statusKey string
	// The parts are made when they are first read.
	withMetadata, withSpec *jsontree.Node
}

func (r record) view(object *jsontree.Node, statusKey string) *view {
	v := &view{root: object, record: r, statusKey: statusKey}
	if object.Get("metadata", "annotations", statusKey) == nil {
		v.withMetadata, v.withSpec = object, object
	}
	return v
}

func (v *view) metadata() *jsontree.Node { return v.object(false).Get("metadata") }

// object returns the view. Unless spec is asked for, only its metadata is right.
func (v *view) object(spec bool) *jsontree.Node {
	if v.withMetadata == nil {
		v.withMetadata = v.undone(v.root, "metadata")
	}
	if !spec {
		return v.withMetadata
	}
	if v.withSpec == nil {
		v.withSpec = v.undone(v.withMetadata, "spec")
	}
	return v.withSpec
}

// undone returns an object that shares all but one part with the given one.
func (v *view) undone(object *jsontree.Node, part string) *jsontree.Node {
	members := slices.Clone(object.Items())
	for i, member := range members {
		if member.Key() == part {
			members[i] = editable(member)
		}
	}
	within := &entry{}
	for _, e := range v.record {
		if part == "spec" {
			e.all()
		}
		for _, m := range e.marks {
			if (m.place.path[0] == "metadata") == (part == "metadata") {
				within.marks = append(within.marks, m)
			}
		}
	}
	u := undoer{document: newDocument(jsontree.Object(members...), part == "spec"), inView: true}
	u.undo(record{within}, v.statusKey)
	return u.root
}

// editable copies what undoing can change in a part of an object, and shares the rest.
func editable(part *jsontree.Node) *jsontree.Node {
	if part.Key() != "metadata" {
		return part.Clone()
	}
	members := slices.Clone(part.Items())
	for i, member := range members {
		if key := member.Key(); key == "labels" || key == "annotations" {
			members[i] = jsontree.Object(slices.Clone(member.Items())...).As(key)
		}
	}
	return jsontree.Object(members...).As(part.Key())
}

// asCreated hides what the API server adds to a pod between its mutating and
// its validating webhooks, so that a required template renders the same for both.
func asCreated(pod *jsontree.Node) *jsontree.Node {
	metadata, hidden := pod.Get("metadata"), []string{"uid", "creationTimestamp", "generation", "resourceVersion"}
	if isGenerated(metadata) {
		hidden = append(hidden, "name")
	}
	return jsontree.Object(append(without(pod, "metadata", "status").Items(), without(metadata, hidden...).As("metadata"))...)
}
