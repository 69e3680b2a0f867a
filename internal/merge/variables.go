// A variable is the same variable if it has the same name. Its mode says what happens if the container has it: keep
// leaves it, replace takes its place, and the others join their text to it. All the edits to one variable are worked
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

const (
	// originalSuffix names the variable that takes over the source of one that we extend.
	originalSuffix = "_ORIGINAL"
	// maxValue is the longest value with which Linux starts a program.
	maxValue = 128 << 10
)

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

// A draft is what the edits so far would make of a variable. Its slot's have is that result.
type draft struct {
	slot
	before *jsontree.Node
	// original is NAME_ORIGINAL, if the variable's source is to move there.
	original *jsontree.Node
	// restarted means that a template has replaced the value.
	restarted bool
	entries   []Entry
}

func (variables) apply(m *Merge, in *collection, items []item) {
	placing := placement{in: in}
	d := new(draft)
	for _, edits := range items {
		*d = draft{slot: m.openSlot(in, edits), entries: d.entries[:0]}
		d.before = d.have
		// What an earlier call put in the place of the container's value is not for the edits before that one.
		settled := d.owner != nil
		for at, e := range edits {
			settled = settled && (e.By != d.listed || e.extension != nil)
			switch {
			case !m.proceed(e):
			case e.extension == nil:
				d.set(e)
			case settled || outranks(d.owner, e.By):
				d.enter(e, Kept, nil)
			default:
				d.extend(e, edits[at+1:], items)
			}
		}
		d.commit(&placing)
	}
	m.placeVariables(&placing)
}

func (d *draft) enter(e *Edit, action Action, mark *annotation.Mark) *Entry {
	entry := Entry{Edit: e, Action: action, Owner: d.owner, holder: d.in.holder, mark: mark}
	entry.isOurs = e.extension == nil && (d.listed == e.By || (action == Present && e.replaces))
	d.entries = append(d.entries, entry)
	if d.owner == nil && takesOwnership(e, action) {
		d.owner = e.By
	}
	return &d.entries[len(d.entries)-1]
}

// set is for the modes keep and replace. A template may replace a value of its own.
func (d *draft) set(e *Edit) {
	action := d.decide(e)
	if action == Kept && e.replaces && d.owner == e.By {
		action = Replaced
	}
	if action == Present || action == Kept {
		d.enter(e, action, nil)
		return
	}
	for at := range d.entries {
		d.entries[at].Action, d.entries[at].mark = Kept, nil
	}
	d.have, d.original, d.restarted = e.Want, nil, true
	if d.before == nil {
		d.enter(e, Added, e.addedMark())
	} else if d.spendOn(e.By, d.before.Size()) {
		d.enter(e, Replaced, e.replacedMark(d.before))
	}
}

// textOf returns the text that an extension of a variable starts from.
func textOf(name string, variable *jsontree.Node) (string, annotation.Base) {
	switch {
	case variable == nil:
		return "", annotation.OverNothing
	case variable.Get("valueFrom") != nil:
		return reference(name + originalSuffix), annotation.OverSource
	case variable.Get("value") == nil:
		return "", annotation.OverNoValue
	}
	return variable.Get("value").Text(), annotation.OverValue
}

// costOfSearch is the bytes that isIn may read.
func costOfSearch(e *Edit, value string, later item) int {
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

func (d *draft) extend(e *Edit, later item, all []item) {
	value, over := textOf(e.Key, d.have)
	if !d.spendOn(e.By, costOfSearch(e, value, later)) {
		return
	}
	listed := !d.restarted && d.hasListedText(e, value)
	if (listed && believesStatus(item{e})) || e.extension.isIn(value, later) {
		d.enter(e, Present, nil).isOurs = listed
		return
	}
	addition, at := e.extension.join(value, e.extension.lackedBy(value))
	name := d.in.holder.nameOf(e.Field, e.Key)
	if len(value)+len(addition) > maxValue {
		d.fail(e.By, Problemf(ReasonLimit, "%s would be larger than the limit of 128 KiB for an env value", name))
		return
	}
	if over == annotation.OverSource {
		if obstacle := d.moveSource(e, all); obstacle != "" {
			d.leaveOut(e, Problemf(ReasonEnv, "%s is not extended, as %s", name, obstacle))
			d.enter(e, Kept, nil)
			return
		}
	}
	if over == annotation.OverNothing && d.in.holder.node.Get("envFrom").Len() > 0 {
		d.warn(e.By, Problemf(ReasonEnv, "%s is set, not extended; if the container's envFrom has it too, that value is hidden", name))
	}
	d.have = withValue(e.Key, d.have, value[:at]+addition+value[at:])
	span := annotation.Span{At: at, Length: len(addition), Sum: annotation.Checksum(addition), Over: over}
	d.enter(e, Extended, &annotation.Mark{Field: e.Field, Key: e.Key, Text: span})
}

// withValue returns a copy of a variable, which may be nil, with a value and no source.
func withValue(name string, variable *jsontree.Node, value string) *jsontree.Node {
	if variable == nil {
		return jsontree.Object(jsontree.String(name).As("name"), jsontree.String(value).As("value")).Copy()
	}
	variable = variable.Copy()
	variable.Delete("valueFrom")
	variable.Set("value", jsontree.String(value))
	return variable.Copy()
}

// hasListedText reports whether a value has the text that the status annotation lists for an edit's template, which may be an older one's.
func (d *draft) hasListedText(e *Edit, value string) bool {
	return slices.ContainsFunc(d.earlierMarks(d.in.holder, e), func(mark *annotation.Mark) bool {
		return d.spend(e.By, 1) && d.job.Record.Find(mark.Text, value) >= 0
	})
}

// moveSource plans to give the variable's valueFrom to NAME_ORIGINAL, or says why it cannot.
func (d *draft) moveSource(e *Edit, all []item) (obstacle string) {
	name, source := e.Key+originalSuffix, d.have.Get("valueFrom")
	if slices.ContainsFunc(source.Items(), func(from *jsontree.Node) bool { return from.Get("optional").Bool() }) {
		return "its source is optional" // If that is absent, the reference would stay in the value as text.
	}
	original := jsontree.Object(jsontree.String(name).As("name"), source.Copy()).Copy()
	taken := d.in.find(name)
	d.spend(e.By, len(all))
	switch {
	case taken == nil && !slices.ContainsFunc(all, func(edits item) bool { return edits[0].Key == name }):
		d.original = original
	case taken == nil || !d.restarted || !e.Field.Equal("", taken, original):
		return "the name " + Quote(name) + " is taken"
	}
	return ""
}

// commit writes the variable if the edits come to another than the container has, and enters them.
func (d *draft) commit(placing *placement) {
	first := slices.IndexFunc(d.entries, func(entry Entry) bool { return entry.Changed() })
	if first >= 0 && d.before != nil && d.original == nil && d.in.field.Equal("", d.before, d.have) {
		for at := range d.entries {
			if entry := &d.entries[at]; entry.Changed() {
				entry.Action, entry.mark, entry.isOurs = Present, nil, true
			}
		}
		first = -1
	}
	if first >= 0 {
		d.write(&d.entries[first], placing)
	}
	for _, entry := range d.entries {
		if entry.Changed() {
			placing.noteReferences(entry.Edit)
		}
		d.note(entry)
	}
}

// write puts a variable that the container has in its place. A new one waits until all are known.
func (d *draft) write(first *Entry, placing *placement) {
	first.blank = d.in.blank(first.Key, nil)
	d.grow(first.By, d.in.sizeInPatch(first.Key, d.have))
	if d.original != nil {
		d.grow(first.By, d.in.sizeInPatch(first.Key, d.original))
	}
	if d.before == nil {
		if d.original != nil {
			placing.add(first.By, first.Key+originalSuffix, d.original)
		}
		placing.add(first.By, first.Key, d.have)
		return
	}
	d.spendOn(first.By, d.in.node().Len())
	if d.original != nil {
		d.in.put(first.Key+originalSuffix, nil, d.original, slices.Index(d.in.node().Items(), d.before))
	}
	d.in.put(first.Key, d.before, d.have.Copy(), last)
}
