package inject

import (
	"github.com/injector/injector/internal/merge"
)

// report fills in the result from the ledger of the merge that succeeded.
func (c *call) report(m *merge.Merge) {
	for at, p := range c.selected {
		c.decide(&c.result.Decisions[p.decision], &m.Reports[at])
	}
	for _, warning := range m.Warnings {
		c.warnings.Add(&warning)
	}
	c.result.Patch = m.Patch
}

func (c *call) decide(decision *Decision, report *merge.Report) {
	switch {
	case report.Changed():
		decision.Outcome = OutcomeApplied
	case report.Body == nil:
		decision.Outcome, decision.Reason = OutcomeUnchanged, ReasonEmpty
	default:
		decision.Outcome, decision.Reason = OutcomeUnchanged, ReasonPresent
	}
	decision.Hash = report.Hash
	if !c.AtAdmission {
		decision.Edits, decision.Reads = report.Digest(), report.Reads
	}
	if !c.Explain {
		return
	}
	for at := range report.Entries {
		decision.Changes = append(decision.Changes, changeOf(&report.Entries[at]))
	}
}

func changeOf(entry *merge.Entry) Change {
	change := Change{Action: entry.Action, Item: entry.Item()}
	if entry.Owner != nil {
		change.By = entry.Owner.Name
	}
	switch {
	case entry.FromImage:
		change.Note = "it starts from what the image has"
	case entry.Guess != "":
		change.Note, change.Guess = "it hides the image's value, if it has one: "+entry.Guess, true
	}
	return change
}
