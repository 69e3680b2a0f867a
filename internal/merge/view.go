package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

// A View is an object without what its status annotation lists, so that
// selectors and templates see on a second call what they saw on the first.
type View struct {
	job *Job
	// templates is set if the view is checked.
	templates map[string]templateEdits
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
	v.templates = map[string]templateEdits{}
	finishes := j.willFinish()
	for _, t := range j.Templates {
		t.read(finishes)
		v.templates[t.Name] = editsOf(t)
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
	u := undoer{doc: newDocument(object, nil, part == "spec"), status: v.job.Status, part: part, templates: v.templates}
	u.undoAll(v.job.StatusKey)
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

// templateEdits are all the edits of one template, whichever containers they are for.
type templateEdits struct{ own, apps plan }

func editsOf(t *Template) templateEdits {
	var all templateEdits
	for _, e := range t.own {
		all.own.add(e)
	}
	for _, entry := range t.apps {
		for _, e := range entry.edits {
			all.apps.add(e)
		}
	}
	return all
}

// confirm returns whether a listed item is to be undone. It always is, except in a CheckedView: there its template must have an
// edit to the key of which explains is true. size is how much of the object explains reads, which confirm spends for each edit.
func (u *undoer) confirm(listed listedItem, key string, size int, explains func(*Edit) bool) bool {
	all, applies := u.templates[listed.entry.Name]
	switch {
	case u.templates == nil:
		return true
	case !applies:
		return false
	case listed.Field == podField("metadata.annotations") && key == defaultContainerKey:
		return true
	}
	field, p := listed.Field, all.own
	switch {
	case listed.container != "":
		p = all.apps
	case field == podField("spec.volumes") && !listed.IsWhole():
		field, p = containerField("imageRewrite"), all.apps
	}
	for _, e := range p.edits(field, key) {
		u.status.Spend(size + e.Want.Size())
		if !u.status.IsSpent() && e.Field == field && explains(e) {
			return true
		}
	}
	return false
}
