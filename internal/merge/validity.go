package merge

import (
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/validity"
)

// CheckValidity fails a template for whose edits the API server would refuse the pod, and blame its author.
//
// Of two edits that disagree, the later is blamed. So those of required templates are listed first, and
// the edits within containers last, since they are made last and may spoil another template's sidecar.
func CheckValidity(m *Merge) {
	if !m.job.IsPod {
		return
	}
	made := changes{list: make([]validity.Change, 0, m.entries), by: make([]*Template, 0, m.entries)}
	for _, t := range m.order {
		made.add(m, t, func(h *holder) bool { return t.Required || h == m.root })
	}
	for _, t := range m.order {
		made.add(m, t, func(h *holder) bool { return !t.Required && h != m.root })
	}
	if len(made.list) == 0 {
		return
	}
	fault := validity.Check(m.root.node, made.list, m.root.node.Original)
	if fault != nil {
		m.fail(made.by[fault.Change], &Problem{Reason: ReasonInvalid, Message: fault.Field + ": " + fault.Cause, Detail: fault.Detail})
	}
}

// changes has the template of each change at the same index.
type changes struct {
	list []validity.Change
	by   []*Template
}

// add lists what a template changed in some of the holders.
func (c *changes) add(m *Merge, t *Template, isWanted func(*holder) bool) {
	var lastWhole *podspec.Field
	for at := range t.account.Entries {
		entry := &t.account.Entries[at]
		if !isWanted(entry.holder) || !entry.Changed() {
			continue
		}
		if entry.extension != nil || entry.Field.Type == nil {
			continue // Text, words and a registry make nothing invalid.
		}
		change := validity.Change{Container: entry.holder.id, Place: entry.Field.Name, Key: entry.Key, Value: entry.Want, Replaces: entry.Action == Replaced}
		if entry.Field.Within != "" {
			whole := podspec.PodFields().Named(entry.Field.Within)
			if whole == lastWhole {
				continue
			}
			lastWhole = whole
			change = validity.Change{Place: whole.Parent.Name, Key: whole.Path[len(whole.Path)-1], Value: m.root.node.Get(whole.Path...)}
		}
		c.list, c.by = append(c.list, change), append(c.by, t)
	}
}
