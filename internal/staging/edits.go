package staging

import (
	"maps"
	"slices"
)

// What an edit does to the record:
//
//	a template without rollout   its text is stable at once, unless that text was rolled back
//	back to the stable revision  a rollback that ends in stable
//	the candidate again          nothing, but for a new rollout header
//	any other text, or removal   a candidate, in one change with the edits that arrive beside it
//	a text that does not load    nothing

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

const reasonTakenBack = "the edit was taken back"

// Follow returns the record after the edits that it has not seen. A nil record
// means that there has never been one, so that no text is known to be stable.
func Follow(record *Record, texts Texts) *Record {
	if record == nil {
		record = &Record{Templates: map[string]*Entry{}}
		for name := range texts.Templates {
			record.Templates[name] = &Entry{Unconfirmed: true}
		}
	}
	next := record.clone()
	maps.Copy(next.Files, texts.Files)
	for name, text := range texts.Templates {
		if next.Templates[name] == nil && text.Revision != nil {
			next.Templates[name] = &Entry{}
		}
	}
	// An edit for which there was no room is tried apart, so that it keeps no later edit waiting.
	var fresh, oversized, live []string
	for _, name := range next.Names() {
		entry := next.Templates[name]
		hadNoRoom := entry.NoRoom
		entry.NoRoom = false
		switch kind := next.follow(name, texts); {
		case kind == liveEdit:
			live = append(live, name)
		case kind == stagedEdit && hadNoRoom:
			oversized = append(oversized, name)
		case kind == stagedEdit:
			fresh = append(fresh, name)
		}
	}
	next.propose(fresh, texts)
	next.propose(oversized, texts)
	// These come last, since they can do without room in the record.
	for _, name := range live {
		next.goLive(name, texts.Templates[name].Revision)
	}
	next.tidy()
	return next
}

type editKind int

const (
	noEdit editKind = iota
	stagedEdit
	liveEdit
)

// follow deals with all but a new text or a removal, of which it says whether that is to be staged.
func (r *Record) follow(name string, texts Texts) editKind {
	entry := r.Templates[name]
	text, isWritten := texts.Templates[name]
	isCandidate := entry.Candidate.same(text.Revision)
	if text.Plan != nil {
		entry.Plan, entry.WentLive = text.Plan, false
	}
	switch {
	case isWritten && text.Revision == nil:
		if entry.Removing {
			r.withdraw(name)
		}
	case entry.Unconfirmed && text.Plan != nil:
		r.followUnconfirmed(name, text.Revision)
	case entry.Unconfirmed:
		return liveEdit
	case entry.Stable.same(text.Revision), entry.Stable == nil && !isWritten:
		entry.Plan = text.Plan
		r.withdraw(name)
	case isCandidate && (text.Plan != nil || entry.RolledBack), !isWritten && entry.Removing:
	case text.Plan != nil, !isWritten && entry.Plan != nil:
		return stagedEdit
	default:
		return liveEdit
	}
	return noEdit
}

// followUnconfirmed leaves each new text waiting, for Decide to compare it with the fleet.
func (r *Record) followUnconfirmed(name string, revision *Revision) {
	entry := r.Templates[name]
	if entry.Latest().same(revision) && r.ChangeOf(name) != nil {
		return
	}
	r.Changes = slices.DeleteFunc(r.Changes, func(c *Change) bool { return slices.Contains(c.Templates, name) })
	found := entry.Stable
	entry.Candidate = nil
	if found == nil {
		entry.Stable = revision
	} else if !found.same(revision) {
		entry.Candidate = revision
	}
	if r.fits() {
		r.Changes = append(r.Changes, &Change{Templates: []string{name}, Phase: Waiting})
	} else {
		entry.Stable, entry.Candidate, entry.NoRoom = found, nil, true
	}
}

// propose makes one change of some edits, or of none of them if the record has no room for all.
func (r *Record) propose(names []string, texts Texts) {
	if len(names) == 0 {
		return
	}
	edited := r.clone()
	for _, name := range names {
		entry := edited.Templates[name]
		entry.Candidate, entry.RolledBack = texts.Templates[name].Revision, false
		entry.Removing = entry.Candidate == nil
	}
	if edited.fits() {
		r.Templates = edited.Templates
		r.restart(r.gather(names))
		return
	}
	for _, name := range names {
		r.withdraw(name)
		r.Templates[name].NoRoom = true
	}
}

// gather returns one change for some templates and all that share a change with them. So when
// logs and proxy were rolled back together and only logs is mended, both are staged again.
func (r *Record) gather(names []string) *Change {
	gathered := &Change{Templates: slices.Clone(names)}
	var changes []*Change
	for _, change := range r.Changes {
		switch {
		case change.Phase == Stable:
		case !slices.ContainsFunc(change.Templates, func(name string) bool { return slices.Contains(names, name) }):
			changes = append(changes, change)
		default:
			if change.Run != nil && gathered.Run == nil {
				changes = append(changes, gathered)
			}
			gathered.absorb(change)
		}
	}
	if gathered.Run == nil {
		changes = append(changes, gathered)
	}
	slices.Sort(gathered.Templates)
	gathered.Templates = slices.Compact(gathered.Templates)
	r.Changes = changes
	return gathered
}

// absorb takes over another change's templates, and the duty to take out the pods that it has made.
func (c *Change) absorb(other *Change) {
	c.Templates = append(c.Templates, other.Templates...)
	switch {
	case other.Run == nil:
	case c.Run == nil:
		c.Run, c.Findings, c.Announced = other.Run, other.Findings, other.Announced
	case !other.Run.Opened.IsZero() && (c.Run.Opened.IsZero() || other.Run.Opened.Before(c.Run.Opened)):
		c.Run.Opened = other.Run.Opened
	}
}

// restart has a change begin from its first step.
func (r *Record) restart(change *Change) {
	change.Phase, change.Reason, change.Promoted = Waiting, "", false
	if change.Run == nil {
		change.Findings = Findings{}
		return
	}
	if change == r.Active() {
		change.Phase = Progressing
	}
	change.Run.Plan, change.Run.First = cautiousPlan(r.edited(change))
	change.close(UndoBroken)
}

// withdraw drops a template's edit, since the stable revision is wanted again.
func (r *Record) withdraw(name string) {
	entry := r.Templates[name]
	if !entry.hasEdit() {
		return
	}
	entry.Candidate, entry.Removing, entry.RolledBack = nil, false, false
	change := r.leave(name)
	if change != nil {
		r.rollBack(change, reasonTakenBack)
	}
}

// goLive makes a text or a removal stable at once. That outdates pods which never had a candidate, and those are left alone.
func (r *Record) goLive(name string, revision *Revision) {
	before := *r.Templates[name]
	entry := &Entry{Stable: revision, WentLive: before.Plan != nil && !before.Unconfirmed}
	r.Templates[name] = entry
	if !r.fits() {
		entry.Stable, entry.Unconfirmed = nil, true
	}
	if before.Plan == nil {
		return
	}
	change := r.leave(name)
	if change != nil {
		change.Phase, change.Reason = Progressing, ""
		change.close(UndoBroken)
	}
}

// leave takes a template whose edit has gone out of its change. Where pods may have that edit,
// the template stays until they are dealt with, and the other edits begin again from the first step.
// It returns the change if that has such pods and no edit left.
func (r *Record) leave(name string) *Change {
	change := r.ChangeOf(name)
	switch {
	case change == nil:
	case change.Run == nil:
		change.Templates = slices.DeleteFunc(change.Templates, func(other string) bool { return other == name })
	case len(r.edited(change)) == 0:
		return change
	case change.Phase != RolledBack:
		change.close(UndoBroken)
	}
	return nil
}

// rollBack keeps a change from every new pod, and has it taken out of the others.
func (r *Record) rollBack(change *Change, reason string) {
	change.Phase, change.Reason, change.Promoted = RolledBack, reason, false
	for _, entry := range r.edited(change) {
		entry.RolledBack = true
	}
	if change.Run != nil {
		change.close(UndoAll)
	}
}

// accept makes a change's edits the stable revisions.
func (r *Record) accept(change *Change) {
	for _, name := range change.Templates {
		entry := r.Templates[name]
		switch {
		case entry.Unconfirmed, entry.isReturn():
			// A text that was left by a return is likely to be the bad one, so there is no quick way back to it.
			entry.Previous = ""
		case entry.hasEdit() && entry.Stable != nil:
			entry.Previous = entry.Stable.ID
		case entry.hasEdit():
			entry.Previous = ""
		}
		entry.Stable = entry.Latest()
		entry.Candidate, entry.Removing, entry.RolledBack, entry.Unconfirmed = nil, false, false, false
	}
}

// tidy has each run follow its templates' headers, and drops what is no longer needed.
func (r *Record) tidy() {
	r.Changes = slices.DeleteFunc(r.Changes, func(c *Change) bool { return len(c.Templates) == 0 })
	for _, change := range r.Changes {
		if edited := r.edited(change); change.Run != nil && len(edited) > 0 {
			change.Run.Plan, _ = cautiousPlan(edited)
		}
	}
	maps.DeleteFunc(r.Templates, func(name string, entry *Entry) bool { return *entry == Entry{} && r.ChangeOf(name) == nil })
	r.Files, _ = r.usedFiles()
}

func (r *Record) fits() bool {
	_, size := r.usedFiles()
	return size <= maxFiles
}
