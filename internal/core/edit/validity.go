package edit

import (
	"github.com/injector/injector/internal/core/fields"
	"github.com/injector/injector/internal/core/validity"
)

// CheckValidity fails a template for whose edits the API server would refuse the pod, and blame its author.
func CheckValidity(m *Merge) {
	if !m.job.IsPod {
		return
	}
	changes, by := make([]validity.Change, 0, m.entries), make([]*Template, 0, m.entries)
	for _, t := range m.order {
		var lastWhole *fields.Field
		for at := range t.account.Entries {
			entry := &t.account.Entries[at]
			change := validity.Change{Container: entry.holder.id, Place: entry.Field.Name, Key: entry.Key, Value: entry.Want}
			if !entry.Changed() || entry.extension != nil || entry.Field.Type == nil {
				continue // Text, words and a registry make nothing invalid.
			}
			if entry.Field.Within != "" {
				whole := fields.Pod().Named(entry.Field.Within)
				if whole == lastWhole {
					continue
				}
				lastWhole = whole
				change = validity.Change{Place: whole.Parent.Name, Key: whole.Path[len(whole.Path)-1], Value: m.root.node.Get(whole.Path...)}
			}
			changes, by = append(changes, change), append(by, t)
		}
	}
	if len(changes) == 0 {
		return
	}
	fault := validity.Check(m.root.node, changes, m.root.node.Original)
	if fault != nil {
		m.fail(by[fault.Change], &Problem{Reason: ReasonInvalid, Message: fault.Field + ": " + fault.Cause, Detail: fault.Detail})
	}
}
