package merge

import (
	"sync"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/validity"
)

// CheckValidity fails a template for whose edits the API server would refuse the pod. That refusal would not name the template.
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
	pod := withDebugAsPlain(m.doc.root.node)
	before := sync.OnceValue(func() *jsontree.Node { return withDebugAsPlain(m.doc.root.node.Original()) })
	// A template that is skipped costs another merge. So its containers are taken out of a copy, and the check goes on
	// to find the next that fails. That is certain only as long as the fault has nothing to do with the other edits of those before.
	var leftBehind validity.Topics
	for {
		fault := validity.Check(pod, made.list, before)
		if fault == nil || fault.MayComeOf(leftBehind) {
			return
		}
		t := made.by[fault.Change]
		m.fail(t, &Problem{Reason: ReasonInvalid, Message: fault.Field + ": " + fault.Cause, Detail: fault.Detail})
		// A combined affinity is checked whole, so the next template's would have this fault too.
		if !t.SkipOnError() || made.list[fault.Change].Place == "spec.affinity" {
			return
		}
		m.budget.checkDeadline()
		isGone := func(name string) bool {
			c := m.doc.byID[name]
			return c != nil && c.isNew && c.owner == t
		}
		leftBehind |= made.remove(t, isGone)
		pod = withoutContainers(pod, isGone)
	}
}

// withoutContainers returns a pod that is only for reading.
func withoutContainers(pod *jsontree.Node, isGone func(name string) bool) *jsontree.Node {
	spec := pod.Get("spec")
	for _, list := range [...]string{"initContainers", "containers"} {
		spec = spec.With(list, spec.Get(list).Filter(func(c *jsontree.Node) bool { return !isGone(c.StrAt("name")) }))
	}
	return pod.With("spec", spec)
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

// remove drops a template's changes, and all changes to its containers. It returns the topics of those that stay in the pod.
func (c *changes) remove(t *Template, isGone func(container string) bool) (leftBehind validity.Topics) {
	kept := 0
	for at, change := range c.list {
		isContainer := change.Place == initList().Name || change.Place == mainList().Name
		switch {
		case isGone(change.Container) || (isContainer && isGone(change.Key)):
		case c.by[at] == t:
			leftBehind |= change.Topics()
		default:
			c.list[kept], c.by[kept] = change, c.by[at]
			kept++
		}
	}
	c.list, c.by = c.list[:kept], c.by[:kept]
	return leftBehind
}
