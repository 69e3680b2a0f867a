package merge

import (
	"github.com/injector/injector/internal/jsontree"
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
	made := changes{list: make([]validity.EditedValue, 0, m.budget.entries), by: make([]*Template, 0, m.budget.entries)}
	for _, t := range m.order {
		made.add(m.doc, m.reportOf(t), func(s *scope) bool { return t.Required || !s.isContainer() })
	}
	for _, t := range m.order {
		made.add(m.doc, m.reportOf(t), func(s *scope) bool { return !t.Required && s.isContainer() })
	}
	if len(made.list) == 0 {
		return
	}
	pod := m.doc.root.node
	fault := validity.Check(withDebugAsPlain(pod), made.list, func() *jsontree.Node { return withDebugAsPlain(pod.Original()) })
	if fault != nil {
		m.fail(made.by[fault.Change], &Problem{Reason: ReasonInvalid, Message: fault.Field + ": " + fault.Cause, Detail: fault.Detail})
	}
}

// changes has the template of each change at the same index.
type changes struct {
	list []validity.EditedValue
	by   []*Template
}

// add lists what a template changed in some of the scopes.
func (c *changes) add(doc *document, report *Report, isWanted func(*scope) bool) {
	var lastWhole *podspec.Field
	for at := range report.Entries {
		entry := &report.Entries[at]
		if !isWanted(entry.scope) || !entry.Changed() {
			continue
		}
		if entry.extension != nil || entry.Field.Type == nil || entry.move != (move{}) || entry.Field.Strategy == podspec.PodRequests {
			continue // Text, words, a registry and a request within its limit make nothing invalid.
		}
		change := validity.EditedValue{Container: entry.scope.id, Place: entry.Field.Name, Key: entry.Key, Value: entry.Want, Replaces: entry.Action == Replaced}
		if entry.Field.Within != "" {
			whole := podField(entry.Field.Within)
			if whole == lastWhole {
				continue
			}
			lastWhole = whole
			change = validity.EditedValue{Place: whole.Parent.Name, Key: whole.Path[len(whole.Path)-1], Value: doc.root.node.Get(whole.Path...)}
		}
		c.list, c.by = append(c.list, change), append(c.by, report.Template)
	}
}
