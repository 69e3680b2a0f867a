// A variable is the same variable if it has the same name. Its mode says what happens if the container has it: keep leaves
// it, replace takes its place, and the others join their text to it, so that -agent appended to -Xmx1g is "-Xmx1g -agent".
//
// All the edits to one variable are worked out before it is touched, since a replacement and an extension together may
// come to the value that it has already. The other files of this strategy are:
//
//	variables_envfrom.go  how the kubelet is asked whether the container's envFrom has the variable
//	variables_extend.go   what an extension starts from: the container's env, else its envFrom, else its image
//	variables_repair.go   what a second call does if another webhook has dropped a repeated name
//	variables_order.go    where new variables go
//	variables_check.go    whether a required variable holds
//	variables_undo.go     taking all that back

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

type variables struct{}

func (variables) read(r *reader, f *podspec.Field, wanted *jsontree.Node) {
	for _, want := range wanted.Items() {
		mode, variable := podspec.ModeOf(want), want
		if want.Get("mode") != nil {
			variable = want.Without("mode", "separator")
		}
		e := r.add(f, f.KeyOf(variable), variable)
		switch {
		case mode == podspec.ModeReplace:
			e.replaces = true
		case mode.Extends():
			e.extension = &extension{mode: mode, separator: podspec.SeparatorOf(want), text: want.StrAt("value"), isRequired: e.By.Required}
		}
	}
}

// An env is one container's variables while the templates' edits are made to them.
type env struct {
	*editor
	in    *collection
	items []itemEdits
	// edited has the names of items, once that is needed.
	edited  map[string]bool
	placing placement
}

// A variable is one name in an env while the edits to it are worked out. Its have is what the edits so far come to.
type variable struct {
	item
	name  string
	edits itemEdits
	// before is the container's entry, which is to be overwritten, or nil.
	before *jsontree.Node
	// isNew means that the container has no value of its own in env.
	isNew bool
	// isReplaced means that an edit has set the whole value, and isExtended that one has joined text to it since.
	isReplaced, isExtended bool

	// sources are to follow a default, so that the container's envFrom can overrule it.
	sources []*jsontree.Node
	// original is the entries of NAME_ORIGINAL, which an extended value refers to.
	original []*jsontree.Node
	// fromImage is set if the value starts from the image's, and withoutImage is then what the edits alone come to.
	fromImage    *annotation.Item
	withoutImage string
	// mustBePlain means that no name may be repeated, since another webhook would drop all entries but the last.
	mustBePlain bool

	// entries go into the ledger once all edits are known.
	entries []Entry
}

func (variables) apply(ed *editor, in *collection, items []itemEdits) {
	en := env{editor: ed, in: in, items: items, placing: placement{in: in}}
	var v variable
	for _, edits := range items {
		v = variable{item: findItem(ed, in, edits), name: edits[0].Key, edits: edits, entries: v.entries[:0]}
		v.before, v.isNew = v.have, v.have == nil
		en.repair(&v)
		en.workOut(&v)
		en.commit(&v)
	}
	en.placing.place(ed)
}

func (en *env) workOut(v *variable) {
	// What an earlier call put in the place of the container's value is not for the edits before that one.
	settled := v.owner != nil
	for at, e := range en.ledger.pending(v.edits) {
		settled = settled && (e.By != v.putBy || e.extension != nil)
		switch {
		case e.extension == nil:
			en.set(v, e)
		case settled || outranks(v.owner, e.By):
			v.enter(e, Kept, nil)
		default:
			en.extend(v, e, v.edits[at+1:])
		}
	}
}

func (v *variable) enter(e *Edit, action Action, listed *annotation.Item) *Entry {
	entry := Entry{Edit: e, Action: action, Owner: v.owner, scope: v.in.scope, listed: listed}
	entry.isOurs = e.extension == nil && (v.putBy == e.By || (action == Present && e.replaces))
	v.entries = append(v.entries, entry)
	if v.owner == nil && takesOwnership(e, action) {
		v.owner = e.By
	}
	return &v.entries[len(v.entries)-1]
}

// set is for the modes keep and replace. A template may replace a value of its own.
func (en *env) set(v *variable, e *Edit) {
	en.budget.spendBytes(e.By, v.have.Size()+v.before.Size())
	action := v.decide(e)
	// What this call has made of a new variable may equal the wanted value and yet depend on the image or on envFrom.
	if action == Present && v.isNew && (v.isExtended || (v.sources != nil && e.replaces)) {
		action = Kept
	}
	if action == Kept && e.replaces && v.owner == e.By {
		action = Replaced
	}
	if action == Present || action == Kept {
		v.enter(e, action, nil)
		return
	}
	for at := range v.entries {
		v.entries[at].Action, v.entries[at].listed = Kept, nil
	}
	v.have, v.isReplaced, v.isExtended = e.Want, true, false
	v.sources, v.original, v.fromImage = nil, nil, nil
	switch {
	case !v.isNew:
		v.enter(e, Replaced, e.listAsReplacing(v.before))
	case e.replaces || e.By.Required:
		v.enter(e, Added, e.listAsAdded())
	default:
		en.addDefault(v, e)
	}
}

// addDefault adds a variable that gives way to the container's envFrom.
func (en *env) addDefault(v *variable, e *Edit) {
	sources := en.sourcesOf(v, e.By)
	if en.outside.Manifest == nil || len(sources) == 0 {
		v.sources = sources
		v.enter(e, Added, e.listAsAdded())
		return
	}
	v.have = withOptional(sources[0], true)
	v.enter(e, Added, &annotation.Item{Field: e.Field, Key: v.name, Digest: itemDigest(e.Field, v.have)})
}

// commit writes the variable if the edits come to another than the container has, and enters them.
func (en *env) commit(v *variable) {
	first := slices.IndexFunc(v.entries, func(entry Entry) bool { return entry.Changed() })
	switch {
	case first < 0:
	case v.before == nil || v.original != nil || !v.in.field.Equal("", v.before, v.have):
		en.write(v, &v.entries[first])
	default:
		for at := range v.entries {
			if entry := &v.entries[at]; entry.Changed() {
				entry.Action, entry.listed, entry.isOurs = Present, nil, true
			}
		}
	}
	for _, entry := range v.entries {
		if entry.Changed() {
			en.placing.noteReferences(entry.Edit)
		}
		en.ledger.enter(entry)
	}
}

// write puts a variable that the container has in its place. A new one waits until all are known.
func (en *env) write(v *variable, first *Entry) {
	by := first.By
	first.was = en.in.beginWrite(v.name, nil)
	for _, nodes := range [...][]*jsontree.Node{v.original, {v.have}, v.sources} {
		for _, n := range nodes {
			en.budget.grow(by, en.in.sizeInPatch(v.name, n))
		}
	}
	if v.before == nil {
		if v.original != nil {
			en.placing.addOriginal(by, v.name, v.original)
		}
		en.placing.add(by, v.name, v.have, v.sources)
		return
	}
	en.dropLeftover(v, by)
	en.budget.spendBytes(by, en.in.node().Len())
	if v.original != nil {
		insertVariables(en.in, slices.Index(en.in.node().Items(), v.before), v.original)
	}
	en.in.put(v.name, v.before, v.have.Copy(), last)
}

// has knows that text is gone from a variable that has a source again.
func (variables) has(in *collection, _ *annotation.Status, listed *annotation.Item) bool {
	all := in.all(listed.Key)
	return len(all) > 1 || (len(all) == 1 && (listed.IsWhole() || all[0].Get("valueFrom") == nil))
}

func originalOf(name string) string { return name + annotation.OriginalSuffix }

// plainVariable returns {name: NAME, value: VALUE}.
func plainVariable(name, value string) *jsontree.Node {
	return jsontree.Object(jsontree.String(name).As("name"), jsontree.String(value).As("value")).Copy()
}

// renamed returns a copy of a variable under another name.
func renamed(variable *jsontree.Node, name string) *jsontree.Node {
	variable = variable.Copy()
	variable.Set("name", jsontree.String(name))
	return variable.Copy()
}

// withValue returns a copy of a variable, which may be nil, with a value and no source.
func withValue(name string, variable *jsontree.Node, value string) *jsontree.Node {
	if variable == nil {
		return plainVariable(name, value)
	}
	variable = variable.Copy()
	variable.Delete("valueFrom")
	variable.Set("value", jsontree.String(value))
	return variable.Copy()
}
