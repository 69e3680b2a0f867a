package merge

import (
	"iter"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// A Ledger is what happened in a merge.
type Ledger struct {
	// Accounts are in the order of the job's templates.
	Accounts []Account
	Warnings Warnings
	// Failures are in the order in which they were found. One that names no template is the object's.
	Failures []Problem
}

// An Account is what became of one template's edits.
type Account struct {
	*Template
	// Entries has those of the object first, and then those of each container together.
	Entries []Entry
	Failure *Problem

	work, bytes int
	lacking     []string
	rival       *Template // the template that it failed because of
}

// Action is what was done with an edit.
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

	holder *holder
	// mark is what the status annotation is to list, and blank what undo is to put back. Either may be nil.
	mark  *annotation.Mark
	blank *annotation.Blank
	// isOurs means that the object has the value because of the template, by this call or an earlier one.
	isOurs bool
}

// Changed reports whether the entry changed the object.
func (e *Entry) Changed() bool { return e.Action != Present && e.Action != Kept }

// Item names the entry's item, such as spec.volumes[logs] or containers[app].env[TZ].
func (e *Entry) Item() string { return e.holder.nameOf(e.Field, e.Key) }

// MayHideSource reports whether the entry added a variable that the container's envFrom may have too.
func (e *Entry) MayHideSource() bool {
	return e.Action == Added && e.Field.Strategy == podspec.Variables && e.holder.node.Get("envFrom").Len() > 0
}

// Changed reports whether the template changed the object.
func (a *Account) Changed() bool {
	return slices.ContainsFunc(a.Entries, func(e Entry) bool { return e.Changed() })
}

// Changed reports whether any template changed the object.
func (l *Ledger) Changed() bool {
	return slices.ContainsFunc(l.Accounts, func(a Account) bool { return a.Changed() })
}

// entriesOf yields every template's entries for a field.
func (l *Ledger) entriesOf(f *podspec.Field) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for _, a := range l.Accounts {
			for at := range a.Entries {
				if a.Entries[at].Field == f && !yield(&a.Entries[at]) {
					return
				}
			}
		}
	}
}

// note enters an outcome. In a container, one that leaves it as its author wrote it is left out unless it is to be
// explained, since a pod can repeat an edit that does nothing far more often than one that writes.
func (m *Merge) note(entry Entry) {
	entry.isOurs = entry.isOurs || entry.Changed()
	if entry.Action != Kept {
		entry.Owner = nil
	}
	m.warnOfRequiredOwner(&entry)
	if !entry.isOurs && entry.holder != m.root && !m.job.Explain {
		return
	}
	account := entry.By.account
	if account.Entries == nil {
		account.Entries = make([]Entry, 0, 8)
	}
	account.Entries = append(account.Entries, entry)
	m.entries++
	m.reserve()
}

// write puts a value in a collection and enters that: before the item at an index, or else in the place of old, or else last.
func (m *Merge) write(in *collection, entry Entry, old, value *jsontree.Node, at int) {
	entry.holder = in.holder
	entry.blank = in.blank(entry.Key, old)
	in.put(entry.Key, old, value, at)
	if old != nil || at != last {
		m.spendOn(entry.By, in.node().Len())
	}
	m.grow(entry.By, in.sizeInPatch(entry.Key, value))
	m.note(entry)
}

// last is the index that stands for the end of a list.
const last = -1

// addedMark lists an edit's item as ours.
func (e *Edit) addedMark() *annotation.Mark {
	if e.added == nil {
		e.added = &annotation.Mark{Field: e.Field, Key: e.Field.Listed(e.Key), Digest: itemDigest(e.Field, e.Want)}
	}
	return e.added
}

// itemDigest tells an item from others with its key, in a list where there can be such.
func itemDigest(f *podspec.Field, value *jsontree.Node) string {
	if f.Repeats == podspec.Never {
		return ""
	}
	return f.Digest("", value, 2)
}

// replacedMark lists an edit's item as one that took the place of old.
func (e *Edit) replacedMark(old *jsontree.Node) *annotation.Mark {
	return &annotation.Mark{Field: e.Field, Key: e.Field.Listed(e.Key), Replaced: replacedDigest(e.Field, e.Key, old)}
}

func replacedDigest(f *podspec.Field, key string, value *jsontree.Node) string {
	return f.Digest(key, value, 2)
}
