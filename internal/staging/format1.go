package staging

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Release 0.1 stores format 1, in which each template is a change of its own.
//
// A replica of that release takes format 2 for damage, and one that starts without a record serves
// each text as it stands, even one that was rolled back. So during the handover, which lasts until
// the webhook's Deployment has replaced its pods, a record is stored in both formats.

type recordV1 struct {
	Version   int                 `json:"version"`
	Templates map[string]*entryV1 `json:"templates"`
}

type entryV1 struct {
	Phase       Phase     `json:"phase"`
	Reason      string    `json:"reason,omitempty"`
	Announced   Phase     `json:"announced,omitempty"`
	Plan        *Plan     `json:"plan,omitempty"`
	Stable      *Revision `json:"stable,omitempty"`
	Candidate   *Revision `json:"candidate,omitempty"`
	Unconfirmed bool      `json:"unconfirmed,omitempty"`
	Promoted    bool      `json:"promoted,omitempty"`
	// Change has those fields of a Run that both formats share, with the selector in its plan.
	Change *Run `json:"change,omitempty"`
	Findings
}

func readV1(text []byte) (*Record, error) {
	var old recordV1
	err := json.Unmarshal(text, &old)
	if err != nil {
		return nil, err
	}
	record := &Record{Version: Version, Handover: true}
	if old.Templates != nil {
		record.Templates = map[string]*Entry{}
	}
	for _, name := range slices.Sorted(maps.Keys(old.Templates)) {
		if old.Templates[name] == nil {
			return nil, errors.New("template " + name + " has no entry")
		}
		entry, change := old.Templates[name].takeOver(name)
		record.Templates[name] = entry
		if change != nil {
			record.Changes = append(record.Changes, change)
		}
	}
	return record, nil
}

func (e *entryV1) takeOver(name string) (*Entry, *Change) {
	entry := &Entry{
		Plan: e.Plan, Stable: e.Stable, Candidate: e.Candidate, Unconfirmed: e.Unconfirmed,
		RolledBack: e.Phase == RolledBack && e.Candidate != nil,
		NoRoom:     strings.HasPrefix(e.Reason, "the edit is not staged"), WentLive: e.Reason == reasonWentLive,
	}
	if entry.NoRoom || (e.Phase == Stable && e.Plan == nil) {
		return entry, nil
	}
	change := &Change{
		Templates: []string{name}, Phase: e.Phase, Reason: e.Reason, Announced: e.Announced, Promoted: e.Promoted, Run: e.Change, Findings: e.Findings,
	}
	if run := change.Run; run != nil && run.Plan.First != nil {
		run.First, run.Plan.First = []metav1.LabelSelector{*run.Plan.First}, nil
	}
	return entry, change
}

// asV1 returns what a replica of release 0.1 needs to serve the same revisions. It has no way to say
// that several templates move together or that a workload is an exception. A change with several
// templates therefore waits, and an exception gets the stable revision only from the new replicas.
func (r *Record) asV1() recordV1 {
	old := recordV1{Version: 1, Templates: map[string]*entryV1{}}
	for name, entry := range r.Templates {
		copied := &entryV1{Phase: Stable, Announced: Stable, Plan: entry.Plan, Stable: entry.Stable, Candidate: entry.Candidate, Unconfirmed: entry.Unconfirmed}
		old.Templates[name] = copied
		change := r.ChangeOf(name)
		if change == nil || entry.Removing || (entry.Candidate == nil && !entry.Unconfirmed && change != r.Active()) {
			continue
		}
		copied.Phase, copied.Reason, copied.Announced, copied.Promoted = change.Phase, change.Reason, change.Announced, change.Promoted
		switch run := change.Run; {
		case change == r.Active() && len(change.Templates) == 1 && len(run.First) <= 1:
			copied.Change = &Run{Plan: run.Plan, Steps: run.Steps, Opened: run.Opened, Switched: run.Switched, Undo: run.Undo, InFlight: run.InFlight}
			if len(run.First) == 1 {
				copied.Change.Plan.First = &run.First[0]
			}
		case entry.Candidate == nil && !entry.Unconfirmed:
			copied.Phase = Stable
		case change.Phase == Progressing:
			copied.Phase = Waiting
		}
	}
	return old
}
