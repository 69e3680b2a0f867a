// The status annotation is a view of the ledger: what this call did, and what earlier calls did as far as the object still has it.

package merge

import (
	"encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// WriteStatus sets the status annotation, if anything changed.
func WriteStatus(m *Merge) {
	if !m.Changed() {
		return
	}
	annotations := m.root.in(podspec.PodFields().Named("metadata.annotations"))
	record := m.nextRecord()
	if blank := annotations.blank(m.job.StatusKey, nil); blank != nil && !record.IsEmpty() {
		own := &record.Entries[0].Own
		own.Blanks = withBlank(own.Blanks, *blank)
	}
	text := jsontree.String(record.Encode())
	annotations.put(m.job.StatusKey, annotations.find(m.job.StatusKey), text, last)
	m.bytes += text.Size()
	m.reserve()
	if isTooLarge(annotations.node()) && !isTooLarge(m.job.Object.Original().Get("metadata", "annotations")) {
		m.fail(m.lastAnnotator(), Problemf(ReasonLimit, "with %s, the annotations would be larger than the API server's limit of 256 KiB", m.job.StatusKey))
	}
}

// isTooLarge holds annotations against the API server's limit on their keys and values together.
func isTooLarge(annotations *jsontree.Node) bool {
	const limit = 256 << 10
	total := func(size func(*jsontree.Node) int) (sum int) {
		for _, annotation := range annotations.Items() {
			sum += len(annotation.Key()) + size(annotation)
		}
		return sum
	}
	// JSON is never shorter than its text, and its size is known without decoding it.
	return total((*jsontree.Node).Size) > limit && total(func(n *jsontree.Node) int { return len(n.Str()) }) > limit
}

// lastAnnotator returns the last template that wrote an annotation, or else the one with the most in the status annotation.
func (m *Merge) lastAnnotator() *Template {
	blamed := slices.MaxFunc(m.Accounts, func(a, b Account) int { return len(a.Entries) - len(b.Entries) }).Template
	for entry := range m.entriesOf(podspec.PodFields().Named("metadata.annotations")) {
		if entry.Changed() {
			blamed = entry.By
		}
	}
	return blamed
}

// A recorder makes the entries of the next record.
type recorder struct {
	*Merge
	// redone has the items that this call wrote, whose older marks are out of date.
	redone map[markID]bool
	marks  []*annotation.Mark
	blanks []annotation.Blank
}

type markID struct {
	holder      *holder
	field       *podspec.Field
	key, digest string
	// template is set for a part of a value, since other templates have parts of their own.
	template string
}

func idOf(h *holder, mark *annotation.Mark, template string) markID {
	id := markID{holder: h, field: mark.Field, key: mark.Key, template: template}
	if mark.Field.Repeats == podspec.Freely {
		id.digest = mark.Digest
	}
	return id
}

func (m *Merge) nextRecord() *annotation.Record {
	r := recorder{Merge: m}
	next := &annotation.Record{}
	if !m.job.Record.IsEmpty() {
		r.findRedone()
	}
	applies := make(map[*annotation.Entry]bool, len(m.Accounts))
	for at := range m.Accounts {
		a := &m.Accounts[at]
		applies[a.Recorded] = true
		entry := &annotation.Entry{Name: a.Name, Hash: a.Hash, Edits: a.Digest(), Reads: a.Reads}
		next.Entries = append(next.Entries, r.fill(entry, a.Recorded, a.Entries))
	}
	for _, old := range m.job.Record.All() {
		if !applies[old] {
			next.Entries = append(next.Entries, r.fill(&annotation.Entry{Name: old.Name}, old, nil))
		}
	}
	next.Entries = slices.DeleteFunc(next.Entries, (*annotation.Entry).IsEmpty)
	return next
}

func (r *recorder) findRedone() {
	r.redone = map[markID]bool{}
	for _, a := range r.Accounts {
		for _, entry := range a.Entries {
			switch {
			case entry.mark == nil:
			case entry.mark.Text == annotation.Span{} || entry.mark.Text.Over == annotation.OverNothing:
				r.redone[idOf(entry.holder, entry.mark, "")] = true
			default:
				r.redone[idOf(entry.holder, entry.mark, a.Name)] = true
			}
		}
	}
}

// fill lists in an entry what stands of an older one, and what this call did. While anything
// of the older one stands, the entry keeps its hash: the object is as that version made it.
func (r *recorder) fill(entry, old *annotation.Entry, done []Entry) *annotation.Entry {
	runs := byHolder(done)
	if old != nil {
		pending := make(map[*holder][]Entry, len(runs))
		for _, run := range runs {
			pending[run[0].holder] = run
		}
		for id, group := range old.Groups() {
			h := r.holder(id)
			if h == nil {
				continue
			}
			if r.keep(h, old.Name, group) {
				entry.Hash, entry.Edits, entry.Reads = old.Hash, old.Edits, old.Reads
			}
			r.add(entry, h, pending[h])
			delete(pending, h)
		}
		runs = slices.DeleteFunc(runs, func(run []Entry) bool { return pending[run[0].holder] == nil })
	}
	for _, run := range runs {
		r.add(entry, run[0].holder, run)
	}
	return entry
}

// byHolder cuts an account into the entries of each holder. One that restores a restartPolicy comes among the object's, and has no mark.
func byHolder(entries []Entry) (runs [][]Entry) {
	start := -1
	for at, entry := range entries {
		if entry.mark == nil {
			continue
		}
		if start < 0 || entry.holder != entries[start].holder {
			start = at
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = entries[start : at+1]
	}
	return runs
}

// keep takes over the marks of an older group that still stand, and reports whether there are any.
func (r *recorder) keep(h *holder, template string, group *annotation.Group) bool {
	for _, mark := range group.Marks {
		isRedone := r.redone[idOf(h, mark, "")] || r.redone[idOf(h, mark, template)]
		if (!isRedone || r.isInHiddenVariable(h, mark)) && h.has(r.job.Record, mark) {
			r.marks = append(r.marks, mark)
		}
	}
	if len(r.marks) > 0 || h == r.root {
		r.blanks = append(r.blanks, group.Blanks...)
	}
	return len(r.marks) > 0
}

// isInHiddenVariable reports whether a mark is about a variable that someone has since repeated.
// A call edits only the last of a name, so what we wrote to an earlier one is still there for undo.
func (r *recorder) isInHiddenVariable(h *holder, mark *annotation.Mark) bool {
	if mark.Field.Strategy != podspec.Variables {
		return false
	}
	record, all := r.job.Record, h.in(mark.Field).all(mark.Key)
	return len(all) > 1 && slices.ContainsFunc(all[:len(all)-1], func(variable *jsontree.Node) bool {
		if !record.Spend(variable.Size()) {
			return false
		}
		return record.Find(mark.Text, variable.StrAt("value")) >= 0 || (mark.IsAdded() && itemDigest(mark.Field, variable) == mark.Digest)
	})
}

// add lists the marks that keep has gathered, and those of this call.
func (r *recorder) add(entry *annotation.Entry, h *holder, done []Entry) {
	for _, d := range done {
		if d.mark != nil {
			r.marks = append(r.marks, d.mark)
		}
		if d.mark != nil && d.blank != nil {
			r.blanks = withBlank(r.blanks, *d.blank)
		}
	}
	entry.Add(h.id, r.marks, r.blanks)
	r.marks, r.blanks = r.marks[:0], r.blanks[:0]
}

func withBlank(blanks []annotation.Blank, blank annotation.Blank) []annotation.Blank {
	if slices.ContainsFunc(blanks, func(other annotation.Blank) bool { return other.Path == blank.Path }) {
		return blanks
	}
	return append(blanks, blank)
}

// Digest identifies the edits that the object has because of the template. A comment, a
// branch that it does not take, and an edit that gives way to its own value are no part of that.
func (a *Account) Digest() string {
	var unordered, containers uint64
	for _, entry := range a.Entries {
		switch {
		case !entry.isOurs:
		case entry.Field.Strategy == podspec.Containers:
			containers = jsontree.Mix(containers, entry.digest())
			if a.goesFirst(entry.Field) {
				containers++
			}
		default:
			unordered += jsontree.Mix(xxhash.Sum64String(entry.holder.id), entry.digest())
		}
	}
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], jsontree.Mix(unordered, containers))
	return hex.EncodeToString(sum[:6])
}

func (e *Edit) digest() uint64 {
	if e.sum == 0 {
		e.sum = jsontree.Mix(jsontree.Mix(xxhash.Sum64String(e.Field.Name), xxhash.Sum64String(e.Key)), e.Want.Sum())
		if e.extension != nil {
			e.sum = jsontree.Mix(e.sum, xxhash.Sum64String(string(e.extension.mode)+e.extension.separator))
		}
	}
	return e.sum
}
