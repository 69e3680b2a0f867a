package merge

import (
	"iter"
	"slices"

	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// A Ledger is what happened in a merge.
type Ledger struct {
	// Reports are in the order of the job's templates.
	Reports  []Report
	Warnings Warnings
	// Failures are in the order in which they were found. One that names no template is the object's.
	Failures []Problem

	budget  *budget
	explain bool
}

// A Report is what became of one template's edits.
type Report struct {
	*Template
	// Entries has those of the object first, and then those of each container together.
	Entries []Entry

	failed bool
	// blockedBy is the template whose item made this one fail, if any did.
	blockedBy *Template
}

// Action is what was done with one item of a template.
type Action string

// The actions.
const (
	Added    Action = "added"
	Replaced Action = "replaced"
	Extended Action = "extended"
	Present  Action = "present" // the object has it already
	Kept     Action = "kept"    // the object has another value, which stays
)

// An Entry is what became of one edit in one object or container.
type Entry struct {
	*Edit
	Action Action
	// Owner is the template whose value was kept, if that was not the object's own.
	Owner *Template
	// FromImage means that the entry is a copy of what the container's image has.
	FromImage bool
	// Guess says why the image's value was not known, if a variable was set that may hide it.
	Guess string

	scope *scope
	// listed is what the status annotation is to list, and was what undo is to put back. Either may be nil.
	listed *annotation.Item
	was    *annotation.EmptyValue
	// isOurs means that the object has the value because of the template, by this call or an earlier one.
	isOurs bool
}

// Changed reports whether the entry changed the object.
func (e *Entry) Changed() bool { return e.Action != Present && e.Action != Kept }

// Item names the entry's item, such as spec.volumes[logs] or containers[app].env[TZ].
func (e *Entry) Item() string { return e.scope.nameOf(e.Field, e.Key) }

// Changed reports whether the template changed the object.
func (r *Report) Changed() bool {
	return slices.ContainsFunc(r.Entries, func(e Entry) bool { return e.Changed() })
}

func newLedger(templates []*Template, b *budget, explain bool) *Ledger {
	l := &Ledger{Reports: make([]Report, len(templates)), budget: b, explain: explain}
	for _, t := range templates {
		l.reportOf(t).Template = t
	}
	return l
}

func (l *Ledger) reportOf(t *Template) *Report { return &l.Reports[t.index] }

// Changed reports whether any template changed the object.
func (l *Ledger) Changed() bool {
	return slices.ContainsFunc(l.Reports, func(r Report) bool { return r.Changed() })
}

// entriesOf yields every template's entries for a field.
func (l *Ledger) entriesOf(f *podspec.Field) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for _, r := range l.Reports {
			for at := range r.Entries {
				if r.Entries[at].Field == f && !yield(&r.Entries[at]) {
					return
				}
			}
		}
	}
}

// pending yields the edits of the templates that have not failed, each with its index, and counts them as work.
func (l *Ledger) pending(edits []*Edit) iter.Seq2[int, *Edit] {
	return func(yield func(int, *Edit) bool) {
		for at, e := range edits {
			if l.hasFailed(e.By) {
				continue
			}
			l.budget.spend(e.By, stepsPerEdit)
			if !yield(at, e) {
				return
			}
		}
	}
}

// enter adds an entry. One that leaves a container as its author wrote it is dropped unless it is to be
// explained: 5,000 containers that each have all of a template's variables would otherwise fill the memory.
func (l *Ledger) enter(entry Entry) {
	entry.isOurs = entry.isOurs || entry.Changed()
	if entry.Action != Kept {
		entry.Owner = nil
	}
	if outranks(entry.Owner, entry.By) {
		l.warn(entry.By, problemf(ReasonRequired, "%s is left alone, as it belongs to the required template %s", entry.Item(), Quote(entry.Owner.Name)))
	}
	if !entry.isOurs && entry.scope.isContainer() && !l.explain {
		return
	}
	report := l.reportOf(entry.By)
	report.Entries = append(withRoom(report.Entries), entry)
	l.budget.entries++
	l.budget.reserve()
}
