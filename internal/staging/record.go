package staging

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Record is all that the controller remembers, and all that the webhook needs to
// know of it. Its JSON is a stored format: see store.go.
type Record struct {
	Version   int               `json:"version"`
	Templates map[string]*Entry `json:"templates"`
	// Files has the texts that revisions name.
	Files Files `json:"-"`
}

// Phase is how far a template's latest edit has come.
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

// Entry is the record of one template.
type Entry struct {
	Phase  Phase  `json:"phase"`
	Reason string `json:"reason,omitempty"`
	// Announced is the phase of the latest Event. It lags when a person has steered.
	Announced Phase `json:"announced,omitempty"`
	// Plan is nil for a template without rollout, whose edits are live at once.
	Plan *Plan `json:"plan,omitempty"`
	// Stable is nil for a new template: above the threshold it does not exist.
	Stable    *Revision `json:"stable,omitempty"`
	Candidate *Revision `json:"candidate,omitempty"`
	// Unconfirmed means that the true stable revision is not known, as after the record
	// was lost. Stable is then the text as it was found, or nil if that could not be kept.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	Promoted    bool `json:"promoted,omitempty"`
	// Change is set on the one template that is being staged or rolled back.
	Change *Change `json:"change,omitempty"`

	// These outlast the change, so that people can see what became of it.
	Failed    Notes `json:"failed,omitempty"`
	Unhealthy Notes `json:"unhealthy,omitempty"`
	GivenUp   Notes `json:"givenUp,omitempty"`
}

// Notes give a reason for each of some workloads, by ID.
type Notes map[string]string

// Revision is a template with the shared values and helpers that it had.
type Revision struct {
	// ID is equal for two revisions that differ only in what no pod can see, such as rollout.
	ID string `json:"id"`
	// These are keys of Files. The last two are empty where there was no such file.
	Text    string `json:"text"`
	Values  string `json:"values,omitempty"`
	Helpers string `json:"helpers,omitempty"`
}

// Plan is a template's rollout header.
type Plan struct {
	Steps       []int                 `json:"steps"`
	First       *metav1.LabelSelector `json:"first,omitempty"`
	Soak        metav1.Duration       `json:"soak"`
	Timeout     metav1.Duration       `json:"timeout"`
	MaxFailures int                   `json:"maxFailures"`
}

// Change is a candidate on its way into the fleet, or on its way out.
type Change struct {
	// Plan follows the header, but for First: another order would move workloads across the threshold.
	Plan Plan `json:"plan"`
	// Steps are those that have begun. The last one has the threshold; with none, it is zero.
	Steps []Step `json:"steps,omitempty"`
	// Opened is when a pod could first get this candidate, or one that it has replaced.
	Opened time.Time `json:"opened,omitzero"`
	// Switched is when the threshold last moved. It is zero until the controller has seen the move.
	Switched time.Time `json:"switched,omitzero"`
	// Noting is since when the next step has been waiting for pods that are starting.
	Noting time.Time `json:"noting,omitzero"`
	// Soaking is when the last restart of the step ended.
	Soaking time.Time `json:"soaking,omitzero"`
	// Undo is set while candidate pods are being taken out.
	Undo     Undo     `json:"undo,omitempty"`
	InFlight []Flight `json:"inFlight,omitempty"`
	// Updated of Affected workloads have only candidate pods. This is for people.
	Updated  int `json:"updated,omitempty"`
	Affected int `json:"affected,omitempty"`
}

// Step is a share of the fleet that has been let through.
type Step struct {
	Percent   int       `json:"percent"`
	Threshold Position  `json:"threshold"`
	Began     time.Time `json:"began"`
}

// Undo says which workloads lose their candidate pods.
type Undo string

// What is undone: everything in a rollback, and only what is broken when another candidate follows.
const (
	UndoAll    Undo = "all"
	UndoBroken Undo = "broken"
)

// Flight is a restart that has been decided and has not ended.
type Flight struct {
	Workload string  `json:"workload"`
	Purpose  Purpose `json:"purpose"`
	Try      int     `json:"try"`
	// Stamp is the restart annotation to set, and Previous the one that it replaces.
	Stamp    string `json:"stamp"`
	Previous string `json:"previous"`
	// Generation and Spec are the workload's when the restart was decided.
	Generation int64  `json:"generation"`
	Spec       string `json:"spec"`
	// Ready is the most new pods that have been ready. Each further one moves the deadline.
	Ready    int       `json:"ready,omitempty"`
	Deadline time.Time `json:"deadline"`
	// Held means that the deadline does not count, since no pod can be made.
	Held bool `json:"held,omitempty"`
}

// Purpose is what a restart is to achieve.
type Purpose string

// The purposes. To put back is to restore the annotation of a restart that did not finish.
const (
	ToCandidate Purpose = "candidate"
	ToPutBack   Purpose = "put-back"
	ToStable    Purpose = "stable"
)

// Active returns the template that has a change, or "" and nil.
func (r *Record) Active() (string, *Entry) {
	for name, entry := range r.Templates {
		if entry.Change != nil {
			return name, entry
		}
	}
	return "", nil
}

// Names returns the recorded templates, in order.
func (r *Record) Names() []string { return slices.Sorted(maps.Keys(r.Templates)) }

// Percent is the share of the current step: 100 for a stable template, and 0 where no pod gets the candidate.
func (e *Entry) Percent() int {
	if e.Phase == Stable {
		return 100
	}
	return e.Change.step().Percent
}

// Threshold is the position below which workloads get the candidate.
func (c *Change) Threshold() Position { return c.step().Threshold }

func (c *Change) step() Step {
	if c == nil || len(c.Steps) == 0 {
		return Step{}
	}
	return c.Steps[len(c.Steps)-1]
}

// admitted returns when a position was let through, or the zero time if it was not.
func (c *Change) admitted(position Position) time.Time {
	for _, step := range c.Steps {
		if position < step.Threshold {
			return step.Began
		}
	}
	return time.Time{}
}

func (c *Change) flight(id string) *Flight {
	for i := range c.InFlight {
		if c.InFlight[i].Workload == id {
			return &c.InFlight[i]
		}
	}
	return nil
}

func (r *Revision) same(other *Revision) bool {
	return r != nil && other != nil && r.ID == other.ID
}

func (n Notes) has(id string) bool {
	_, found := n[id]
	return found
}

// maxReason bounds a reason, which may quote the API server.
const maxReason = 400

func (n *Notes) add(id, reason string) {
	if *n == nil {
		*n = Notes{}
	}
	(*n)[id] = clip(reason)
}

func clip(text string) string {
	runes := []rune(text)
	if len(runes) <= maxReason {
		return text
	}
	return string(runes[:maxReason]) + "..."
}

// clone returns a record that can be changed. Plans and revisions are replaced whole, so they stay shared.
func (r *Record) clone() *Record {
	next := &Record{Version: Version, Templates: map[string]*Entry{}, Files: Files{}}
	maps.Copy(next.Files, r.Files)
	for name, original := range r.Templates {
		entry := *original
		entry.Failed = maps.Clone(entry.Failed)
		entry.Unhealthy = maps.Clone(entry.Unhealthy)
		entry.GivenUp = maps.Clone(entry.GivenUp)
		if entry.Change != nil {
			change := *entry.Change
			change.Steps = slices.Clone(change.Steps)
			change.InFlight = slices.Clone(change.InFlight)
			entry.Change = &change
		}
		next.Templates[name] = &entry
	}
	return next
}
