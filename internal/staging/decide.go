package staging

import (
	"fmt"
	"slices"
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
	// Outcomes are of the restarts for Templates that have ended.
	Templates []string
	Outcomes  []RestartOutcome
}

// Restart sets a workload's restart annotation, or removes it if Stamp is empty.
type Restart struct {
	Workload, Stamp string
	Purpose         Purpose
}

// Deletion removes an unready pod that its controller would wait for.
type Deletion struct{ Workload, Pod, UID string }

// Event is something that people should hear of. Workload is empty for a change of phase.
// An Event about a workload has the name of the whole change as its Template.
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
	next.Handover = next.Handover && !fleet.IsUpgraded
	active := next.Active()
	if active != nil {
		decision.Templates = active.Templates
		newRound(&decision, active, fleet, settings, now).decide()
	}
	for _, change := range next.inTurn() {
		if change.Phase == Waiting {
			next.consider(change, fleet, active)
		}
	}
	for _, change := range next.Changes {
		decision.announce(change)
	}
	return decision
}

// inTurn returns the changes, with those that were promoted in front.
func (r *Record) inTurn() []*Change {
	var promoted, others []*Change
	for _, change := range r.Changes {
		if change.Promoted {
			promoted = append(promoted, change)
		} else {
			others = append(others, change)
		}
	}
	return append(promoted, others...)
}

// consider deals with a change that waits. One that it begins is carried on in the next round, whose fleet is described for it.
func (r *Record) consider(change *Change, fleet Fleet, wasActive *Change) {
	isUnconfirmed, active := r.IsUnconfirmed(change), r.Active()
	if active == nil {
		active = wasActive // It has just ended, so this fleet is out of date.
	}
	switch {
	case change == r.Active():
		change.Phase, change.Reason = Progressing, reasonBeginning
	case isUnconfirmed && !change.Promoted && fleet.Outdated[change.Name()]:
		change.Phase = Paused
		change.Reason = "there was no record of it, and some workloads are outdated in its text; if that text is good, run injector rollout promote " + change.Name()
	case isUnconfirmed && !change.Promoted:
		r.finish(change, "")
	case !r.needsTurn(change, fleet):
		r.finish(change, "its latest edit affected no workload")
	case active != nil:
		change.Reason = "one change is staged at a time, and now that is " + active.Name()
	default:
		r.giveTurn(change)
	}
}

func (r *Record) needsTurn(change *Change, fleet Fleet) bool {
	return change.Run != nil || r.IsUnconfirmed(change) || fleet.Affecting[change.Name()]
}

const reasonBeginning = "its first step is about to begin"

func (r *Record) giveTurn(change *Change) {
	others := slices.DeleteFunc(r.Changes, func(other *Change) bool { return other == change })
	r.Changes = append([]*Change{change}, others...)
	change.Phase, change.Reason = Progressing, reasonBeginning
	if change.Run == nil {
		change.Run, change.Findings = &Run{}, Findings{}
		change.Run.Plan, change.Run.First = cautiousPlan(r.edited(change))
	}
}

// finish ends a change in the phase stable.
func (r *Record) finish(change *Change, reason string) {
	r.accept(change)
	change.Phase, change.Reason = Stable, reason
	change.Promoted, change.Run = false, nil
}

func (d *Decision) announce(change *Change) {
	if change.Phase == change.Announced {
		return
	}
	change.Announced = change.Phase
	reasons := map[Phase]string{Stable: "Stable", Waiting: "Waiting", Progressing: "Progressing", Paused: "Paused", RolledBack: "RolledBack"}
	for _, name := range change.Templates {
		message := fmt.Sprintf("template %s is %s", name, change.Phase)
		if change.Reason != "" {
			message += ": " + change.Reason
		}
		d.Events = append(d.Events, Event{Template: name, Warning: change.Phase == RolledBack, Reason: reasons[change.Phase], Message: message})
	}
}
