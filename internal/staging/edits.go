package staging

import (
	"maps"
	"slices"
	"time"
)

// What an edit does to the record:
//
//	a template without rollout   its text is stable at once
//	back to the stable revision  a rollback that ends in stable
//	the candidate again          nothing, but for a new rollout header
//	any other text               a new candidate, which starts from the first step
//	a text that does not load    nothing
//	a removal                    the entry goes, once its candidate pods are dealt with

// Texts are the templates as they are now written.
type Texts struct {
	Templates map[string]Text
	Files     Files
}

// Text is one template. Its Revision is nil if it does not load.
type Text struct {
	Revision *Revision
	Plan     *Plan
}

const (
	reasonTooLarge = "the edit is not staged, since the record has no room for it: a ConfigMap holds 700 KiB of compressed templates"
	reasonWentLive = "its rollout was taken away, so a text that had not been staged went live at once"
	reasonUndone   = "the edit was taken back"
)

// Follow returns the record after the edits that it has not seen. A nil record
// means that there has never been one, so that no text is known to be stable.
func Follow(record *Record, texts Texts) *Record {
	if record == nil {
		record = &Record{Templates: map[string]*Entry{}}
		for name := range texts.Templates {
			record.Templates[name] = &Entry{Phase: Stable, Unconfirmed: true}
		}
	}
	next := record.clone()
	maps.Copy(next.Files, texts.Files)
	for name, entry := range next.Templates {
		_, written := texts.Templates[name]
		if !written && !entry.remove() {
			delete(next.Templates, name)
		}
	}
	// Templates with rollout come first, in case there is not room for all.
	names := slices.Sorted(maps.Keys(texts.Templates))
	for _, staged := range []bool{true, false} {
		for _, name := range names {
			text := texts.Templates[name]
			if text.Revision != nil && staged == (text.Plan != nil) {
				next.follow(name, text)
			}
		}
	}
	next.Files, _ = next.usedFiles()
	return next
}

func (r *Record) follow(name string, text Text) {
	if r.Templates[name] == nil {
		r.Templates[name] = &Entry{Phase: Stable}
	}
	entry := r.Templates[name]
	wasStaged := entry.Plan != nil && !entry.Unconfirmed
	entry.Plan = text.Plan
	if entry.Change != nil && text.Plan != nil {
		first := entry.Change.Plan.First
		entry.Change.Plan = *text.Plan
		entry.Change.Plan.First = first
	}

	switch {
	case text.Plan == nil && (entry.Unconfirmed || !entry.Stable.same(text.Revision)):
		*entry = Entry{Phase: Stable, Announced: entry.Announced, Stable: text.Revision}
		if wasStaged {
			entry.Reason = reasonWentLive
		}
		if !r.fits() {
			entry.Stable, entry.Unconfirmed = nil, true
		}
	case entry.Unconfirmed:
		r.followUnconfirmed(entry, text.Revision)
	case entry.Stable.same(text.Revision):
		entry.withdraw()
	case !entry.Candidate.same(text.Revision):
		entry.propose(text.Revision)
		if !r.fits() {
			entry.withdraw()
			entry.noRoom()
		}
	}
}

// followUnconfirmed leaves each new text waiting, for Decide to compare it with the fleet.
func (r *Record) followUnconfirmed(entry *Entry, revision *Revision) {
	if entry.Latest().same(revision) && entry.Reason != reasonTooLarge {
		return
	}
	found := entry.Stable
	*entry = Entry{Phase: Waiting, Announced: entry.Announced, Plan: entry.Plan, Unconfirmed: true, Stable: found}
	if found == nil {
		entry.Stable = revision
	} else if !found.same(revision) {
		entry.Candidate = revision
	}
	if !r.fits() {
		entry.Stable, entry.Candidate = found, nil
		entry.noRoom()
	}
}

// WentLive reports whether the latest edit reached all new pods at once, because it also took rollout away.
func (e *Entry) WentLive() bool { return e.Plan == nil && e.Reason == reasonWentLive }

// Latest returns the candidate, or else the stable revision.
func (e *Entry) Latest() *Revision {
	if e.Candidate != nil {
		return e.Candidate
	}
	return e.Stable
}

func (r *Record) fits() bool {
	_, size := r.usedFiles()
	return size <= maxFiles
}

func (e *Entry) noRoom() {
	if e.Change == nil {
		e.Phase, e.Reason = Waiting, reasonTooLarge
	}
}

// propose makes a revision the candidate, or gives the candidate another chance.
func (e *Entry) propose(revision *Revision) {
	e.Candidate, e.Promoted, e.Reason = revision, false, ""
	if e.Change == nil {
		e.Phase = Waiting
		e.Failed, e.Unhealthy, e.GivenUp = nil, nil, nil
		return
	}
	e.Phase = Progressing
	e.Change.Plan = *e.Plan
	e.close(UndoBroken)
}

// withdraw drops the candidate, since the stable revision is wanted again.
func (e *Entry) withdraw() {
	switch {
	case e.Change == nil && e.Phase != Stable:
		*e = Entry{Phase: Stable, Announced: e.Announced, Plan: e.Plan, Stable: e.Stable}
	case e.Change != nil && (e.Candidate != nil || e.Change.Undo != UndoAll):
		e.rollBack(reasonUndone)
		e.Candidate = nil
	}
}

// remove reports whether the entry of a template that is gone must stay for now.
func (e *Entry) remove() (stays bool) {
	if e.Change == nil || e.Unconfirmed {
		return false
	}
	if e.Plan == nil && e.Stable == nil {
		return true // It was removed in an earlier round.
	}
	// To remove a new template is to go back to its stable revision. Any other
	// removal outdates pods that never had the candidate, and those are left alone.
	undo := UndoBroken
	if e.Stable == nil {
		undo = UndoAll
	}
	e.Phase, e.Reason = RolledBack, "the template was removed"
	e.Plan, e.Stable, e.Candidate = nil, nil, nil
	e.close(undo)
	return true
}

// rollBack keeps the candidate from every new pod, and has it taken out of the others.
func (e *Entry) rollBack(reason string) {
	e.Phase, e.Reason, e.Promoted = RolledBack, reason, false
	if e.Change != nil {
		e.close(UndoAll)
	}
}

// close sets the threshold to zero.
func (e *Entry) close(undo Undo) {
	change := e.Change
	change.Undo, change.Noting = undo, time.Time{}
	if len(change.Steps) == 0 {
		return
	}
	change.Steps, change.Updated = nil, 0
	change.Switched, change.Soaking = time.Time{}, time.Time{}
	// Another result is wanted now, so every workload has its tries again.
	e.Unhealthy, e.GivenUp = nil, nil
}
