package staging

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Run is a candidate on its way into the fleet, or on its way out.
type Run struct {
	// Plan is the most cautious of its templates' plans, and follows their headers.
	Plan Plan `json:"plan"`
	// First has their selectors. It does not follow: another order would move workloads across the threshold.
	First []metav1.LabelSelector `json:"first,omitempty"`
	// Steps are those that have begun. The last one has the threshold; with none, it is zero.
	Steps []Step `json:"steps,omitempty"`
	// Opened is when a pod could first get this candidate, or one that it has replaced.
	Opened time.Time `json:"opened,omitzero"`
	// Switched is when the threshold last moved. It is zero until the controller has seen the move.
	Switched time.Time `json:"switched,omitzero"`
	// Soaking is when the last restart of the step ended.
	Soaking time.Time `json:"soaking,omitzero"`
	// Undo is set while candidate pods are being taken out.
	Undo     Undo     `json:"undo,omitempty"`
	InFlight []Flight `json:"inFlight,omitempty"`

	// Witnessed names the templates whose candidate a pod has shown to work.
	Witnessed []string `json:"witnessed,omitempty"`
	// Suspects are the workloads whose trouble is being looked into, or has been.
	Suspects map[string]Suspect `json:"suspects,omitempty"`
	// Excused counts the suspects in a row whose tests could not say why they broke. See maxExcused.
	Excused int `json:"excused,omitempty"`
	// Newcomers are the bare pods and new workloads in which an added container has failed.
	Newcomers []string `json:"newcomers,omitempty"`
	// Blocked has since when each of some workloads has waited for its restart.
	Blocked map[string]time.Time `json:"blocked,omitempty"`

	// Updated of Affected workloads have only candidate pods. This is for people.
	Updated  int `json:"updated,omitempty"`
	Affected int `json:"affected,omitempty"`
}

// Step is a share of the fleet that has been let through. One that takes in a further workload is listed again.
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

// Threshold is the position below which workloads get the candidate, unless they are exceptions.
func (r *Run) Threshold() Position { return r.step().Threshold }

func (r *Run) step() Step {
	if r == nil || len(r.Steps) == 0 {
		return Step{}
	}
	return r.Steps[len(r.Steps)-1]
}

// Exceptions returns, in order, the hashes of the workloads that get the stable revision wherever they stand.
func (r *Run) Exceptions() []Position {
	var hashes []Position
	for _, suspect := range r.Suspects {
		if suspect.isException() {
			hashes = append(hashes, suspect.Hash)
		}
	}
	slices.Sort(hashes)
	return hashes
}

// admitted returns when a position was let through, or the zero time if it was not.
func (r *Run) admitted(position Position) time.Time {
	for _, step := range r.Steps {
		if position < step.Threshold {
			return step.Began
		}
	}
	return time.Time{}
}

func (r *Run) flight(id string) *Flight {
	for i := range r.InFlight {
		if r.InFlight[i].Workload == id {
			return &r.InFlight[i]
		}
	}
	return nil
}

// close sets the threshold to zero, and forgets the evidence.
func (c *Change) close(undo Undo) {
	run := c.Run
	run.Undo, run.Suspects = undo, nil
	if len(run.Steps) == 0 {
		return
	}
	*run = Run{Plan: run.Plan, First: run.First, Opened: run.Opened, Undo: undo, InFlight: run.InFlight, Affected: run.Affected}
	// Another result is wanted now, so every workload has its tries again.
	c.Unhealthy, c.GivenUp = nil, nil
}

func (r *Run) clone() *Run {
	if r == nil {
		return nil
	}
	run := *r
	run.Steps, run.InFlight = slices.Clone(r.Steps), slices.Clone(r.InFlight)
	run.Witnessed, run.Newcomers = slices.Clone(r.Witnessed), slices.Clone(r.Newcomers)
	run.Suspects, run.Blocked = maps.Clone(r.Suspects), maps.Clone(r.Blocked)
	return &run
}

// put sets a key of a map that may be nil.
func put[M ~map[string]V, V any](m *M, key string, value V) {
	if *m == nil {
		*m = M{}
	}
	(*m)[key] = value
}
