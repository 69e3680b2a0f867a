package staging

import (
	"fmt"
	"time"
)

// Settings are what the installation, and not a template, says of restarts.
type Settings struct {
	// Parallel is how many workloads restart at a time.
	Parallel int
	// Stamp returns a restart annotation that differs from the previous one.
	Stamp func(now time.Time, previous string) string
}

// Decision is the next record, and what to do once it is stored.
type Decision struct {
	Record *Record
	// Trials are the workloads whose next pod needs a dry run before more can be decided.
	Trials    []string
	Restarts  []Restart
	Deletions []Deletion
	Events    []Event
	// Outcomes are of the restarts for Template that have ended.
	Template string
	Outcomes []RestartOutcome
}

// Restart sets a workload's restart annotation, or removes it if Stamp is empty.
type Restart struct {
	Workload, Stamp string
	Purpose         Purpose
}

// Deletion removes a StatefulSet's unready pod.
type Deletion struct{ Workload, Pod, UID string }

// Event is something that people should hear of. Workload is empty for a change of phase.
type Event struct {
	Template, Workload string
	Warning            bool
	Reason, Message    string
}

// RestartOutcome is how a restart ended.
type RestartOutcome string

// The outcomes. After Outdated a workload is tried again, or given up.
const (
	Succeeded RestartOutcome = "succeeded"
	Failed    RestartOutcome = "failed"
	Outdated  RestartOutcome = "outdated"
	Abandoned RestartOutcome = "abandoned"
)

// RestartOutcomes lists every outcome.
func RestartOutcomes() []RestartOutcome {
	return []RestartOutcome{Succeeded, Failed, Outdated, Abandoned}
}

// Decide takes a record from Follow one step further.
func Decide(record *Record, fleet Fleet, settings Settings, now time.Time) Decision {
	decision := Decision{Record: record.clone()}
	next := decision.Record
	name, active := next.Active()
	if active != nil {
		decision.Template = name
		r := newRound(&decision, name, fleet, settings, now)
		r.run()
	}
	for _, other := range next.Names() {
		if other != name {
			next.consider(other, fleet, name)
		}
	}
	for _, name := range next.Names() {
		decision.announce(name)
	}
	return decision
}

// consider deals with a template that waits. A change that it begins is carried
// on in the next round, whose fleet is described for it.
func (r *Record) consider(name string, fleet Fleet, wasActive string) {
	entry := r.Templates[name]
	if entry.Phase != Waiting || entry.Reason == reasonTooLarge {
		return
	}
	active, _ := r.Active()
	if active == "" {
		active = wasActive // If it has just become stable, this fleet is out of date.
	}
	switch {
	case entry.Unconfirmed && !entry.Promoted && fleet.Outdated[name]:
		entry.Phase = Paused
		entry.Reason = "there was no record of it, and some workloads are outdated in its text; if that text is good, run injector rollout promote " + name
	case entry.Unconfirmed && !entry.Promoted:
		entry.accept("")
	case !entry.Unconfirmed && !fleet.Affecting[name]:
		entry.accept("its latest edit affected no workload")
	case active != "":
		entry.Reason = "one template is staged at a time, and now that is " + active
	default:
		entry.Phase, entry.Reason = Progressing, "noting the health of the workloads"
		entry.Change = &Change{Plan: *entry.Plan}
		entry.Failed, entry.Unhealthy, entry.GivenUp = nil, nil, nil
	}
}

// accept makes the latest revision the stable one.
func (e *Entry) accept(reason string) {
	e.Stable = e.Latest()
	e.Candidate, e.Change = nil, nil
	e.Phase, e.Reason = Stable, reason
	e.Unconfirmed, e.Promoted = false, false
}

func (d *Decision) announce(name string) {
	entry := d.Record.Templates[name]
	if entry.Phase == entry.Announced {
		return
	}
	isNews := entry.Announced != "" || entry.Plan != nil
	entry.Announced = entry.Phase
	if !isNews {
		return
	}
	message := fmt.Sprintf("template %s is %s", name, entry.Phase)
	if entry.Reason != "" {
		message += ": " + entry.Reason
	}
	reasons := map[Phase]string{Stable: "Stable", Waiting: "Waiting", Progressing: "Progressing", Paused: "Paused", RolledBack: "RolledBack"}
	d.Events = append(d.Events, Event{Template: name, Warning: entry.Phase == RolledBack, Reason: reasons[entry.Phase], Message: message})
}

// A round is one decision about the template that has the change.
type round struct {
	decision *Decision
	name     string
	entry    *Entry
	change   *Change
	fleet    Fleet
	byID     map[string]*Workload
	settings Settings
	now      time.Time
}

func newRound(decision *Decision, name string, fleet Fleet, settings Settings, now time.Time) *round {
	entry := decision.Record.Templates[name]
	byID := make(map[string]*Workload, len(fleet.Workloads))
	for _, w := range fleet.Workloads {
		byID[w.ID] = w
	}
	return &round{decision: decision, name: name, entry: entry, change: entry.Change, fleet: fleet, byID: byID, settings: settings, now: now.UTC()}
}

func (r *round) run() {
	if r.change.Switched.IsZero() && !r.change.Opened.IsZero() {
		r.change.Switched = r.now
	}
	switch {
	case r.isHarmless():
		r.entry.Stable = r.entry.Candidate
		r.entry.withdraw()
	case r.change.Undo != "":
		r.undo()
	default:
		r.advance()
	}
}

// isHarmless reports whether a candidate that has not begun gives the same pods
// as the stable revision. To take it is then to withdraw the one that it replaced.
func (r *round) isHarmless() bool {
	return r.entry.Phase == Progressing && len(r.change.Steps) == 0 && !r.entry.Unconfirmed && !r.fleet.Affecting[r.name]
}

func (r *round) warn(w *Workload, reason, message string) {
	r.decision.Events = append(r.decision.Events, Event{
		Template: r.name, Workload: w.ID, Warning: true, Reason: reason, Message: clip("template " + r.name + ": " + message),
	})
}

func (r *round) giveUp(w *Workload, reason string) {
	r.entry.GivenUp.add(w.ID, reason)
	r.warn(w, "GivenUp", "left as it is, since "+reason)
}

// say explains a change that is under way. A pause or a rollback keeps its own reason.
func (r *round) say(format string, args ...any) {
	if r.entry.Phase == Progressing {
		r.entry.Reason = clip(fmt.Sprintf(format, args...))
	}
}

// patience is how long the cluster must have been watched before a timeout counts.
// After an outage, kubelets and caches need a moment to catch up.
const patience = time.Minute

func (r *round) isPast(deadline time.Time) bool {
	watched := r.now.Sub(r.fleet.Watched)
	return r.now.After(deadline) && watched >= min(patience, r.timeout())
}

// timeout has a floor in a rollback, where to give a workload up early only leaves it broken.
func (r *round) timeout() time.Duration {
	if r.change.Undo != "" {
		return max(r.change.Plan.Timeout.Duration, patience)
	}
	return r.change.Plan.Timeout.Duration
}
