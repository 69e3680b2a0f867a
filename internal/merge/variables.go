// A variable is the same variable if it has the same name. Its mode says what happens if the container has it: keep
// leaves it, replace takes its place, and the others join their text to it, so that -agent appended to -Xmx1g is "-Xmx1g -agent".
// All the edits to one variable are worked
// out before it is touched, since a replacement and an extension together may come to the value that it has already.

package merge

import (
	"cmp"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

type variables struct{ keyed }

// maxValue is the longest value with which Linux starts a program.
const maxValue = 128 << 10

func (variables) read(r *reader, f *podspec.Field, wanted *jsontree.Node) {
	for _, want := range wanted.Items() {
		mode, separator := podspec.ModeOf(want), want.StrAt("separator")
		if want.Get("mode") != nil {
			want = want.Without("mode", "separator")
		}
		e := r.add(f, f.KeyOf(want), want)
		switch mode {
		case podspec.ModeKeep: // Any edit keeps what is there.
		case podspec.ModeReplace:
			e.replaces = true
		case podspec.ModeAppend, podspec.ModePrepend:
			e.extension = &extension{mode: mode, separator: cmp.Or(separator, " "), text: want.StrAt("value")}
		case podspec.ModeUnion, podspec.ModePairs:
			e.extension = &extension{mode: mode, separator: cmp.Or(separator, ","), text: want.StrAt("value")}
		}
	}
}

// A variable is one name in a container's env while the edits to it are worked out. Its have is what the edits so far come to.
type variable struct {
	item
	// before is the container's own, or nil.
	before *jsontree.Node
	// original is NAME_ORIGINAL, if the variable's source is to move there.
	original *jsontree.Node
	// isReplaced means that a template has set the whole value.
	isReplaced bool
	// entries go into the ledger once all edits are known.
	entries []Entry
}

func (variables) apply(ed *editor, in *collection, items []itemEdits) {
	placing := placement{in: in}
	var v variable
	for _, edits := range items {
		v = variable{item: findItem(ed, in, edits), entries: v.entries[:0]}
		v.before = v.have
		// What an earlier call put in the place of the container's value is not for the edits before that one.
		settled := v.owner != nil
		for at, e := range ed.ledger.pending(edits) {
			settled = settled && (e.By != v.putBy || e.extension != nil)
			switch {
			case e.extension == nil:
				ed.budget.spendBytes(e.By, v.have.Size()+v.before.Size())
				v.set(e)
			case settled || outranks(v.owner, e.By):
				v.enter(e, Kept, nil)
			default:
				v.extend(ed, e, edits[at+1:], items)
			}
		}
		v.commit(ed, &placing)
	}
	placing.place(ed)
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
func (v *variable) set(e *Edit) {
	action := v.decide(e)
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
	v.have, v.original, v.isReplaced = e.Want, nil, true
	if v.before == nil {
		v.enter(e, Added, e.listAsAdded())
	} else {
		v.enter(e, Replaced, e.listAsReplacing(v.before))
	}
}

// textOf returns the text that an extension of a variable starts from.
func textOf(name string, have *jsontree.Node) (string, annotation.Base) {
	switch {
	case have == nil:
		return "", annotation.OverNothing
	case have.Get("valueFrom") != nil:
		return reference(name + annotation.OriginalSuffix), annotation.OverSource
	case have.Get("value") == nil:
		return "", annotation.OverNoValue
	}
	return have.Get("value").Text(), annotation.OverValue
}

// costOfSearch is the bytes that isIn may read.
func costOfSearch(e *Edit, value string, later itemEdits) int {
	cost := len(value) + len(e.extension.text)
	if slices.ContainsFunc(later, func(other *Edit) bool {
		return other.extension != nil && other.extension.separator != e.extension.separator
	}) {
		cost *= maxEarlierValues
		for _, other := range later {
			cost += maxEarlierValues * other.Want.Size()
		}
	}
	if e.extension.mode.IsList() {
		cost *= bytesPerStep
	}
	return cost + len(later)
}

func (v *variable) extend(ed *editor, e *Edit, later itemEdits, all []itemEdits) {
	value, over := textOf(e.Key, v.have)
	ed.budget.spendBytes(e.By, costOfSearch(e, value, later))
	isListed := !v.isReplaced && findListedText(ed, v.in.scope, e, value) >= 0
	if (isListed && believesStatus(e)) || e.extension.isIn(value, later) {
		v.enter(e, Present, nil).isOurs = isListed
		return
	}
	addition, at := e.extension.join(value, e.extension.lackedBy(value))
	name := v.in.scope.nameOf(e.Field, e.Key)
	if len(value)+len(addition) > maxValue {
		ed.ledger.fail(e.By, Problemf(ReasonLimit, "%s would be larger than the limit of 128 KiB for an env value", name))
		return
	}
	if over == annotation.OverSource {
		ed.budget.spend(e.By, len(all))
		obstacle := v.moveSource(e, all)
		if obstacle != "" {
			ed.ledger.leaveOut(e, Problemf(ReasonEnv, "%s is not extended, as %s", name, obstacle))
			v.enter(e, Kept, nil)
			return
		}
	}
	if over == annotation.OverNothing && v.in.scope.node.Get("envFrom").Len() > 0 {
		ed.ledger.warn(e.By, Problemf(ReasonEnv, "%s is set, not extended; if the container's envFrom has it too, that value is hidden", name))
	}
	v.have = withValue(e.Key, v.have, value[:at]+addition+value[at:])
	span := annotation.Span{At: at, Length: len(addition), Sum: annotation.Checksum(addition), Over: over}
	v.enter(e, Extended, &annotation.Item{Field: e.Field, Key: e.Key, Text: span})
}

// withValue returns a copy of a variable, which may be nil, with a value and no source.
func withValue(name string, have *jsontree.Node, value string) *jsontree.Node {
	if have == nil {
		return jsontree.Object(jsontree.String(name).As("name"), jsontree.String(value).As("value")).Copy()
	}
	have = have.Copy()
	have.Delete("valueFrom")
	have.Set("value", jsontree.String(value))
	return have.Copy()
}

// findListedText returns where a value has the text that the status annotation lists for an edit's template, or -1. That text may be an older version's.
func findListedText(ed *editor, c *scope, e *Edit, value string) int {
	for _, listed := range ed.listedFor(c, e) {
		ed.budget.spend(e.By, 1)
		at := ed.earlier.Find(listed.Text, value)
		if at >= 0 {
			return at
		}
	}
	return -1
}

// moveSource plans to give the variable's valueFrom to NAME_ORIGINAL, or says why it cannot.
func (v *variable) moveSource(e *Edit, all []itemEdits) (obstacle string) {
	name, source := e.Key+annotation.OriginalSuffix, v.have.Get("valueFrom")
	if slices.ContainsFunc(source.Items(), func(from *jsontree.Node) bool { return from.Get("optional").Bool() }) {
		return "its source is optional" // If that is absent, the reference would stay in the value as text.
	}
	original := jsontree.Object(jsontree.String(name).As("name"), source.Copy()).Copy()
	taken := v.in.find(name)
	switch {
	case taken == nil && !slices.ContainsFunc(all, func(edits itemEdits) bool { return edits[0].Key == name }):
		v.original = original
	case taken == nil || !v.isReplaced || !e.Field.Equal("", taken, original):
		return "the name " + Quote(name) + " is taken"
	}
	return ""
}

// commit writes the variable if the edits come to another than the container has, and enters them.
func (v *variable) commit(ed *editor, placing *placement) {
	first := slices.IndexFunc(v.entries, func(entry Entry) bool { return entry.Changed() })
	if first >= 0 && v.before != nil && v.original == nil && v.in.field.Equal("", v.before, v.have) {
		for at := range v.entries {
			if entry := &v.entries[at]; entry.Changed() {
				entry.Action, entry.listed, entry.isOurs = Present, nil, true
			}
		}
		first = -1
	}
	if first >= 0 {
		v.write(ed, &v.entries[first], placing)
	}
	for _, entry := range v.entries {
		if entry.Changed() {
			placing.noteReferences(entry.Edit)
		}
		ed.ledger.enter(entry)
	}
}

// write puts a variable that the container has in its place. A new one waits until all are known.
func (v *variable) write(ed *editor, first *Entry, placing *placement) {
	first.was = v.in.beginWrite(first.Key, nil)
	ed.budget.grow(first.By, v.in.sizeInPatch(first.Key, v.have))
	if v.original != nil {
		ed.budget.grow(first.By, v.in.sizeInPatch(first.Key, v.original))
	}
	if v.before == nil {
		if v.original != nil {
			placing.add(first.By, first.Key+annotation.OriginalSuffix, v.original)
		}
		placing.add(first.By, first.Key, v.have)
		return
	}
	ed.budget.spendBytes(first.By, v.in.node().Len())
	if v.original != nil {
		v.in.put(first.Key+annotation.OriginalSuffix, nil, v.original, slices.Index(v.in.node().Items(), v.before))
	}
	v.in.put(first.Key, v.before, v.have.Copy(), last)
}
