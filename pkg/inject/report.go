package inject

import (
	"github.com/injector/injector/internal/merge"
)

// report fills in the result from the ledger of the merge that succeeded.
func (c *call) report(m *merge.Merge) {
	for at, p := range c.plans {
		c.decide(&c.result.Decisions[p.decision], &m.Accounts[at])
	}
	for _, warning := range m.Warnings {
		c.warnings.add(problemOf(warning))
	}
	c.result.Patch = m.Patch
}

func (c *call) decide(decision *Decision, account *merge.Account) {
	switch {
	case account.Changed():
		decision.Outcome = OutcomeApplied
	case account.Body == nil:
		decision.Outcome, decision.Reason = OutcomeUnchanged, ReasonEmpty
	default:
		decision.Outcome, decision.Reason = OutcomeUnchanged, ReasonPresent
	}
	decision.Hash = account.Hash
	if !c.AtAdmission {
		decision.Edits, decision.Reads = account.Digest(), account.Reads
	}
	if !c.Explain {
		return
	}
	for at := range account.Entries {
		decision.Changes = append(decision.Changes, changeOf(&account.Entries[at]))
	}
}

func changeOf(entry *merge.Entry) Change {
	change := Change{Action: Action(entry.Action), Item: entry.Item()}
	if entry.Owner != nil {
		change.By = entry.Owner.Name
	}
	if entry.MayHideSource() {
		change.Note = "it hides a variable of that name in the container's envFrom, if there is one"
	}
	return change
}

func problemOf(p merge.Problem) *Problem {
	return &Problem{Template: p.Template, Reason: Reason(p.Reason), Rule: p.Rule, Message: p.Message, Detail: p.Detail}
}
