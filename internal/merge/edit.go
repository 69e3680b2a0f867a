// Package merge is the one model of what a template does to an object.
//
// A rendered body is read into edits, each of which wants one value at one item. The edits of all
// templates to an item are decided together, by the strategy that package fields names for its field,
// and each outcome goes into a ledger. The status annotation, the patch, the warnings and the
// explanation are all made from that ledger. A strategy also undoes its edits, and says whether they hold.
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

	// The edits are read from Body once.
	isRead  bool
	own     []*Edit // to the object itself
	apps    []*appEntry
	account *Account // in the merge that is under way
}

// An Edit is one value that a template wants at one item.
type Edit struct {
	By    *Template
	Field *podspec.Field
	Key   string
	Want  *jsontree.Node

	// replaces means that it beats the object's own value.
	replaces bool
	// extension is set if Want is text to join to a variable.
	extension *extension
	// move is set if Want is a rule of imageRewrite.
	move move

	// Many containers may share an edit, so these are worked out once.
	added *annotation.Mark
	sum   uint64
}

// An appEntry is one entry of a body's appContainers.
type appEntry struct {
	choice
	by    *Template
	edits []*Edit
}

func (t *Template) read() {
	if t.isRead {
		return
	}
	t.isRead = true
	r := reader{by: t}
	r.members(podspec.PodFields().Root, t.Body, "appContainers")
	t.own = r.edits
	for _, entry := range t.Body.Get("appContainers").Items() {
		r := reader{by: t, inContainer: true}
		r.members(podspec.ContainerFields().Root, entry, "names", "exclude", "include", "unless")
		t.apps = append(t.apps, &appEntry{choice: readChoice(entry), by: t, edits: r.edits})
	}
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
		case row != nil && slices.Contains(r.by.Combine, row.Name):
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
