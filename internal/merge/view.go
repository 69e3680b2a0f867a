package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// A View is an object without what its status annotation lists, so that
// selectors and templates see on a second call what they saw on the first.
type View struct {
	job       *Job
	witnesses map[string]*witness
	// The parts are made when they are first read.
	withMetadata, withSpec *jsontree.Node
}

// View returns the job's object as its author is said to have written it.
func (j *Job) View() *View {
	v := &View{job: j}
	if j.Object.Get("metadata", "annotations", j.StatusKey) == nil {
		v.withMetadata, v.withSpec = j.Object, j.Object
	}
	return v
}

// CheckedView is View, but hides only the items that the job's templates would add. The pod's author
// could otherwise keep any part of the pod from a required template, by listing it as injected.
func (j *Job) CheckedView() *View {
	v := j.View()
	v.witnesses = map[string]*witness{}
	for _, t := range j.Templates {
		v.witnesses[t.Name] = newWitness(t)
	}
	return v
}

// Metadata returns the metadata of the view.
func (v *View) Metadata() *jsontree.Node { return v.Object(false).Get("metadata") }

// Object returns the view, which is only for reading. Unless spec is asked for, only its metadata is right.
func (v *View) Object(spec bool) *jsontree.Node {
	if v.withMetadata == nil {
		v.withMetadata = v.undone(v.job.Object, "metadata")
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
func (v *View) undone(object *jsontree.Node, part string) *jsontree.Node {
	members := slices.Clone(object.Items())
	for i, member := range members {
		if member.Key() == part {
			members[i] = editable(member)
		}
	}
	object = jsontree.Object(members...)
	u := undoer{document: newDocument(object, nil, part == "spec"), record: v.job.Record, statusKey: v.job.StatusKey, part: part, witnesses: v.witnesses}
	u.undoAll()
	return object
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

// A witness is all the edits of one template, whichever containers they are for.
type witness struct{ own, apps plan }

func newWitness(t *Template) *witness {
	t.read()
	w := &witness{}
	for _, e := range t.own {
		w.own.add(e)
	}
	for _, entry := range t.apps {
		for _, e := range entry.edits {
			w.apps.add(e)
		}
	}
	return w
}

// believes reports whether a claim is to be undone. accounts says whether an edit to its item would have done what it claims.
func (u *undoer) believes(c claim, key string, accounts func(*Edit) bool) bool {
	if u.witnesses == nil {
		return true
	}
	w := u.witnesses[c.entry.Name]
	if w == nil {
		return false
	}
	if c.Field == podspec.PodFields().Named("metadata.annotations") && key == defaultContainerKey {
		return true
	}
	edits := w.own.edits(c.Field, key)
	if c.container != "" {
		edits = w.apps.edits(c.Field, key)
	}
	return slices.ContainsFunc(edits, func(e *Edit) bool { return e.Field == c.Field && u.record.Spend(e.Want.Size()) && accounts(e) })
}
