package staging

import (
	"maps"
	"slices"
	"strings"
)

// Record is all that the controller remembers, and all that the webhook needs to
// know of it. Its JSON is a stored format: see store.go.
type Record struct {
	Version   int               `json:"version"`
	Templates map[string]*Entry `json:"templates"`
	// Changes are in the order of their turns. A template is in one of them at most.
	Changes []*Change `json:"changes,omitempty"`
	// Handover means that replicas which read only format 1 may still run. See format1.go.
	Handover bool `json:"handover,omitempty"`
	// Files has the texts that revisions name.
	Files Files `json:"-"`
}

// Entry has the revisions of one template.
type Entry struct {
	// Plan is nil for a template without rollout, whose edits are live at once.
	Plan *Plan `json:"plan,omitempty"`
	// Stable is nil for a new template, and for one that has been removed.
	Stable    *Revision `json:"stable,omitempty"`
	Candidate *Revision `json:"candidate,omitempty"`
	// Removing means that the edit which is staged is the template's removal.
	Removing bool `json:"removing,omitempty"`
	// Previous is the ID of the revision that was stable before this one.
	Previous string `json:"previous,omitempty"`
	// RolledBack means that the candidate has been rolled back, although it may have been retried since.
	RolledBack bool `json:"rolledBack,omitempty"`
	// Unconfirmed means that the true stable revision is not known, as after the record
	// was lost. Stable is then the text as it was found, or nil if that could not be kept.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// NoRoom means that the latest edit did not fit into the record.
	NoRoom bool `json:"noRoom,omitempty"`
	// WentLive means that the latest edit reached all new pods at once, because it also took rollout away.
	WentLive bool `json:"wentLive,omitempty"`
}

// Revision is a template with the shared values and helpers that it had.
type Revision struct {
	// ID is equal for two revisions that differ only in what no pod can see, such as rollout.
	ID string `json:"id"`
	// These are keys of Files. The last two are empty where there was no such file.
	Text    string `json:"text"`
	Values  string `json:"values,omitempty"`
	Helpers string `json:"helpers,omitempty"`
}

// Change is the edits that arrived together. One that has ended stays until the next arrives, so that people can see its end.
type Change struct {
	Templates []string `json:"templates"`
	Phase     Phase    `json:"phase"`
	Reason    string   `json:"reason,omitempty"`
	// Announced is the phase of the latest Event. It lags when a person has steered.
	Announced Phase `json:"announced,omitempty"`
	Promoted  bool  `json:"promoted,omitempty"`
	// Run is set from its first turn until the candidate is stable, or has left the fleet again.
	Run *Run `json:"run,omitempty"`
	Findings
}

// Phase is how far a change has come.
type Phase string

// The phases.
const (
	Stable      Phase = "stable"
	Waiting     Phase = "waiting"
	Progressing Phase = "progressing"
	Paused      Phase = "paused"
	RolledBack  Phase = "rolled-back"
)

// Phases lists every phase.
func Phases() []Phase { return []Phase{Stable, Waiting, Progressing, Paused, RolledBack} }

// Name is the change's templates, such as "logs, proxy".
func (c *Change) Name() string { return strings.Join(c.Templates, ", ") }

// Percent is the share of the current step: 100 once it is stable, and 0 while no pod gets the candidate.
func (c *Change) Percent() int {
	if c.Phase == Stable {
		return 100
	}
	return c.Run.step().Percent
}

// Active returns the change that has the turn, or nil.
func (r *Record) Active() *Change {
	return r.findChange(func(c *Change) bool { return c.Run != nil })
}

// ChangeOf returns the change that a template is in, or nil.
func (r *Record) ChangeOf(template string) *Change {
	return r.findChange(func(c *Change) bool { return slices.Contains(c.Templates, template) })
}

func (r *Record) findChange(test func(*Change) bool) *Change {
	at := slices.IndexFunc(r.Changes, test)
	if at < 0 {
		return nil
	}
	return r.Changes[at]
}

// Names returns the recorded templates, in order.
func (r *Record) Names() []string { return slices.Sorted(maps.Keys(r.Templates)) }

// Candidates returns the templates that have a staged edit or removal, in order.
func (r *Record) Candidates() []string {
	return slices.DeleteFunc(r.Names(), func(name string) bool { return !r.Templates[name].hasEdit() })
}

// edited returns those entries of a change that have an edit. Another is there because its edit was taken back.
func (r *Record) edited(change *Change) []*Entry {
	var entries []*Entry
	for _, name := range change.Templates {
		if r.Templates[name].hasEdit() {
			entries = append(entries, r.Templates[name])
		}
	}
	return entries
}

// IsUnconfirmed reports whether a change has no known stable revision to go back to.
func (r *Record) IsUnconfirmed(change *Change) bool {
	return r.Templates[change.Templates[0]].Unconfirmed
}

// isReturn reports whether all of a change's edits are to the texts that were stable before, as helm rollback makes them.
func (r *Record) isReturn(change *Change) bool {
	return !slices.ContainsFunc(r.edited(change), func(e *Entry) bool { return !e.isReturn() || e.RolledBack })
}

func (e *Entry) isReturn() bool { return e.Candidate != nil && e.Candidate.ID == e.Previous }

func (e *Entry) hasEdit() bool { return e.Candidate != nil || e.Removing }

// Latest returns the revision that was last written, which is nil after a removal.
func (e *Entry) Latest() *Revision {
	if e.hasEdit() {
		return e.Candidate
	}
	return e.Stable
}

func (r *Revision) same(other *Revision) bool {
	return r != nil && other != nil && r.ID == other.ID
}

// clone returns a record that can be changed. Plans and revisions are replaced whole, so they stay shared.
func (r *Record) clone() *Record {
	next := &Record{Version: Version, Templates: map[string]*Entry{}, Handover: r.Handover, Files: Files{}}
	maps.Copy(next.Files, r.Files)
	for name, entry := range r.Templates {
		next.Templates[name] = new(*entry)
	}
	for _, original := range r.Changes {
		change := *original
		change.Templates, change.Run, change.Findings = slices.Clone(change.Templates), change.Run.clone(), change.clone()
		next.Changes = append(next.Changes, &change)
	}
	return next
}
