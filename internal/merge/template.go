package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/render"
)

// Template is a rendered template, with the options of its header.
type Template struct {
	Name string
	// Body is nil if the template rendered to nothing.
	Body *jsontree.Node
	// Hash and Reads are for the status annotation.
	Hash, Reads string

	render.Options

	// Recorded is the template's entry in the object's status annotation, or nil.
	Recorded *annotation.Entry

	index int // among the job's templates
	// The edits are read from Body once.
	isRead bool
	// own are the edits to the object itself, and ownAsWritten the same before any sidecar was made a native one.
	own, ownAsWritten []*Edit
	apps              []*appEntry
}

// An appEntry is one entry of a body's appContainers.
type appEntry struct {
	choice
	edits []*Edit
	// imageRules are those of the edits that are rules of imageRewrite.
	imageRules []*Edit
}

// read makes the template's edits for a pod that runs to completion, or for any other object.
func (t *Template) read(finishes bool) {
	if !t.isRead {
		t.readBody()
	}
	t.own = t.ownAsWritten
	if finishes {
		t.own = withNativeSidecars(t.own)
	}
}

func (t *Template) readBody() {
	t.isRead = true
	r := reader{by: t}
	r.members(podspec.PodFields().Root, t.Body, "appContainers")
	t.ownAsWritten = r.edits
	for _, entry := range t.Body.Get("appContainers").Items() {
		r := reader{by: t, inContainer: true}
		r.members(podspec.ContainerFields().Root, entry, "names", "exclude", "include", "unless")
		app := &appEntry{choice: readChoice(entry), edits: r.edits}
		for _, e := range r.edits {
			if e.Field.Strategy == podspec.ImageRewrite {
				app.imageRules = append(app.imageRules, e)
			}
		}
		t.apps = append(t.apps, app)
	}
}

// editsSidecars reports whether any of the template's edits has include: [injected].
func (t *Template) editsSidecars() bool {
	return slices.ContainsFunc(t.apps, func(entry *appEntry) bool { return entry.injected })
}

// Containers lists the names of a template's containers.
func (t *Template) Containers() []string {
	var names []string
	for _, list := range containerLists() {
		for _, container := range t.Body.Get(list.Path...).Items() {
			names = append(names, container.StrAt("name"))
		}
	}
	return names
}

// A reader turns a part of a body into edits.
type reader struct {
	by          *Template
	inContainer bool
	edits       []*Edit
}

// members reads a map. A member that has a row of its own is read by that row's strategy.
func (r *reader) members(f *podspec.Field, wanted *jsontree.Node, except ...string) {
	for _, want := range wanted.Items() {
		row := f.Row(want.Key())
		switch {
		case slices.Contains(except, want.Key()):
		case row != nil && row.Strategy != podspec.Whole:
			strategies[row.Strategy].read(r, row, want)
		case row != nil && slices.Contains(r.by.Combine, f.Name) && !podspec.IsOverridden(r.by.Override, false, f, want.Key()):
			for _, inner := range row.Inner() {
				strategies[inner.Strategy].read(r, inner, r.by.Body.Get(inner.Path...))
			}
		case !want.IsEmpty():
			r.add(f, want.Key(), want)
		}
	}
}

func (r *reader) items(f *podspec.Field, wanted *jsontree.Node) {
	for _, want := range wanted.Items() {
		if want.Kind() != jsontree.KindObject || want.Len() > 0 {
			r.add(f, f.KeyOf(want), want)
		}
	}
}

func (r *reader) add(f *podspec.Field, key string, want *jsontree.Node) *Edit {
	if r.inContainer {
		want.Seal() // So that each container's copy need not encode it again.
	}
	e := &Edit{By: r.by, Field: f, Key: key, Want: want, replaces: podspec.IsOverridden(r.by.Override, r.inContainer, f, key)}
	r.edits = append(r.edits, e)
	return e
}
