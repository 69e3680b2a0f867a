// The status annotation is made from the ledger: it lists what this call did, and what earlier calls did as far as the object still has it.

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
	if m.Changed() {
		putStatus(m, nextStatus(m.doc, m.job.Status, m.Reports))
	}
}

// WriteStatusOfUpdate is WriteStatus for an update. A hash says which version of a template made the pod, and an update
// does not change that. A template that is listed for the first time gets none, so the pod is judged by its edits alone.
func WriteStatusOfUpdate(m *Merge) {
	if !m.Changed() {
		return
	}
	status := nextStatus(m.doc, m.job.Status, m.Reports)
	for _, entry := range status.Entries {
		entry.Hash, entry.Reads = "", ""
		if old := m.job.Status.Entry(entry.Name); old != nil {
			entry.Hash, entry.Edits, entry.Reads = old.Hash, old.Edits, old.Reads
		}
	}
	putStatus(m, status)
}

func putStatus(m *Merge, status *annotation.Status) {
	annotations, key := m.doc.root.in(podField("metadata.annotations")), m.job.StatusKey
	was := annotations.beginWrite(key, nil)
	if was != nil && !status.IsEmpty() {
		own := &status.Entries[0].Own
		own.Was = withEmptyValue(own.Was, *was)
	}
	text := jsontree.String(status.Encode())
	annotations.put(key, annotations.find(key), text, last)
	m.budget.bytes += text.Size()
	m.budget.reserve()
	if isTooLarge(annotations.node()) && !isTooLarge(m.job.Object.Original().Get("metadata", "annotations")) {
		m.fail(lastAnnotator(m.Ledger), problemf(ReasonLimit, "with %s, the annotations would be larger than the API server's limit of 256 KiB", key))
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
func lastAnnotator(l *Ledger) *Template {
	blamed := slices.MaxFunc(l.Reports, func(a, b Report) int { return len(a.Entries) - len(b.Entries) }).Template
	for entry := range l.entriesOf(podField("metadata.annotations")) {
		if entry.Changed() {
			blamed = entry.By
		}
	}
	return blamed
}

// A statusWriter makes the entries of the next status annotation.
type statusWriter struct {
	doc     *document
	earlier *annotation.Status
	// rewritten has the items that this call wrote. What the earlier status says of them is out of date.
	rewritten map[itemID]bool
}

type itemID struct {
	scope       *scope
	field       *podspec.Field
	key, digest string
	// template is set for a part of a value, since other templates have parts of their own.
	template string
}

func idOf(s *scope, listed *annotation.Item, template string) itemID {
	id := itemID{scope: s, field: listed.Field, key: listed.Key, template: template}
	if listed.Field.Repeats == podspec.Freely {
		id.digest = listed.Digest
	}
	return id
}

func nextStatus(doc *document, earlier *annotation.Status, reports []Report) *annotation.Status {
	w := statusWriter{doc: doc, earlier: earlier}
	if !earlier.IsEmpty() {
		w.rewritten = rewrittenItems(reports)
	}
	next := &annotation.Status{}
	applies := make(map[*annotation.Entry]bool, len(reports))
	for _, r := range reports {
		applies[r.Recorded] = true
		entry := &annotation.Entry{Name: r.Name, Hash: r.Hash, Edits: r.Digest(), Reads: r.Reads}
		w.fill(entry, r.Recorded, r.Entries)
		next.Entries = append(next.Entries, entry)
	}
	for _, old := range earlier.All() {
		if !applies[old] {
			entry := &annotation.Entry{Name: old.Name}
			w.fill(entry, old, nil)
			next.Entries = append(next.Entries, entry)
		}
	}
	next.Entries = slices.DeleteFunc(next.Entries, (*annotation.Entry).IsEmpty)
	return next
}

func rewrittenItems(reports []Report) map[itemID]bool {
	rewritten := map[itemID]bool{}
	for _, r := range reports {
		for _, entry := range r.Entries {
			switch {
			case entry.listed == nil:
			case entry.listed.IsWhole() || entry.listed.Text.Over.IsNew():
				rewritten[idOf(entry.scope, entry.listed, "")] = true
			default:
				rewritten[idOf(entry.scope, entry.listed, r.Name)] = true
			}
		}
	}
	return rewritten
}

// fill lists in an entry what stands of an older one, and what this call did. While anything
// of the older one stands, the entry keeps its hash: the object is as that version made it.
func (w *statusWriter) fill(entry, old *annotation.Entry, done []Entry) {
	runs := byScope(done)
	if old != nil {
		pending := make(map[*scope][]Entry, len(runs))
		for _, run := range runs {
			pending[run[0].scope] = run
		}
		for id, group := range old.Groups() {
			s := w.doc.scope(id)
			if s == nil {
				continue
			}
			standing := w.standing(s, old.Name, group)
			if len(standing.Items) > 0 {
				entry.Hash, entry.Edits, entry.Reads = old.Hash, old.Edits, old.Reads
			}
			addGroup(entry, s, standing, pending[s])
			delete(pending, s)
		}
		runs = slices.DeleteFunc(runs, func(run []Entry) bool { return pending[run[0].scope] == nil })
	}
	for _, run := range runs {
		addGroup(entry, run[0].scope, annotation.Group{}, run)
	}
}

// byScope cuts a report into the entries of each scope. One that restores a restartPolicy comes among the object's, and is not listed.
func byScope(entries []Entry) (runs [][]Entry) {
	start := -1
	for at, entry := range entries {
		switch {
		case entry.listed == nil:
		case start < 0 || entry.scope != entries[start].scope:
			start = at
			runs = append(runs, entries[at:at+1])
		default:
			runs[len(runs)-1] = entries[start : at+1]
		}
	}
	return runs
}

// standing returns what the scope still has of an older group.
func (w *statusWriter) standing(s *scope, template string, old *annotation.Group) annotation.Group {
	var group annotation.Group
	for _, listed := range old.Items {
		isCurrent := !w.rewritten[idOf(s, listed, "")] && !w.rewritten[idOf(s, listed, template)]
		if (isCurrent || isInHiddenVariable(s, w.earlier, listed)) && s.has(w.earlier, listed) {
			group.Items = append(group.Items, listed)
		}
	}
	if len(group.Items) > 0 || !s.isContainer() {
		group.Was = slices.Clone(old.Was)
	}
	return group
}

// addGroup lists a scope's older items, and those of this call.
func addGroup(entry *annotation.Entry, s *scope, group annotation.Group, done []Entry) {
	group.Items = slices.Grow(group.Items, len(done))
	for _, d := range done {
		if d.listed != nil {
			group.Items = append(group.Items, d.listed)
		}
		if d.listed != nil && d.was != nil {
			group.Was = withEmptyValue(group.Was, *d.was)
		}
	}
	entry.Add(s.id, group.Items, group.Was)
}

func withEmptyValue(all []annotation.EmptyValue, was annotation.EmptyValue) []annotation.EmptyValue {
	if slices.ContainsFunc(all, func(other annotation.EmptyValue) bool { return other.Path == was.Path }) {
		return all
	}
	return append(all, was)
}

// Digest identifies the edits that the object has because of the template. A comment, a
// branch that it does not take, and an edit that gives way to its own value are no part of that. Nor is what was copied from an image.
func (r *Report) Digest() string {
	var unordered, containers uint64
	for _, entry := range r.Entries {
		switch {
		case !entry.isOurs || entry.FromImage:
		case entry.Field.Strategy == podspec.PodRequests: // A manifest has no derived requests to raise.
		case entry.Field.Strategy == podspec.Containers:
			containers = jsontree.Mix(containers, entry.digest())
			if r.goesFirst(entry.Field) {
				containers++
			}
		default:
			unordered += jsontree.Mix(xxhash.Sum64String(entry.scope.id), entry.digest())
		}
	}
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], jsontree.Mix(unordered, containers))
	return hex.EncodeToString(sum[:6])
}
