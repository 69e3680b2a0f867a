package inject

import (
	"context"
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

// A merger adds the bodies of a call's templates to its object.
type merger struct {
	*call
	*document
	steps    []*step // in the templates' order
	step     *step   // the one at work
	claims   claims
	rewrites []rewrite
	warnings warnings
}

// A step is one template's part in a merge.
type step struct {
	*plan
	marks   []mark
	changes []Change
}

func newMerger(c *call) *merger {
	m := &merger{call: c, document: newDocument(c.Object, c.IsPod()), steps: make([]*step, len(c.plans))}
	for i, p := range c.plans {
		m.steps[i] = &step{plan: p}
	}
	return m
}

// merge stops at the first problem, and then step is the template at fault.
//
// All containers come first and all volumes next, so that a template can reach
// a later one's container and mount its volume.
func (m *merger) merge(ctx context.Context) (problem *Problem) {
	defer func() {
		if cause := recover(); cause != nil && m.step != nil {
			problem = internalProblem(m.step.Name, cause)
		} else if cause != nil {
			problem = internalProblem("", cause)
		}
	}()
	if problem = m.each(ctx, m.nameContainers); problem != nil {
		return problem
	}
	m.placeContainers()
	if problem = m.each(ctx, m.mergeFields); problem != nil {
		return problem
	}
	m.keepDefaultContainer()
	if problem = m.each(ctx, m.editApps); problem != nil {
		return problem
	}
	m.placeVariables()
	if problem = m.settleRewrites(); problem != nil {
		return problem
	}
	return m.compareShadows()
}

// each runs a phase for every template. The required ones go first, whatever
// their priority, since no other template may stand in their way.
func (m *merger) each(ctx context.Context, phase func(context.Context) *Problem) *Problem {
	for _, required := range [...]bool{true, false} {
		for _, s := range m.steps {
			if s.Required != required || s.Body == nil {
				continue
			}
			m.step = s
			if problem := phase(ctx); problem != nil {
				return problem
			}
		}
	}
	m.step = nil
	return nil
}

// idle reports whether the step at work is there only to say which containers are its own.
func (m *merger) idle() bool { return m.auditing && !m.step.Required }

func (m *merger) overdue(ctx context.Context) *Problem {
	if ctx.Err() == nil {
		return nil
	}
	return m.fail(ReasonDeadline, "the request's deadline passed")
}

func (m *merger) fail(reason Reason, format string, args ...any) *Problem {
	return problemf(m.step.Name, reason, format, args...)
}

func (m *merger) warn(reason Reason, format string, args ...any) {
	if len(m.warnings) == maxWarnings {
		return
	}
	if warning := m.fail(reason, format, args...); !slices.Contains(m.warnings, *warning) {
		m.warnings.add(warning)
	}
}

// standIn is the denial of a pod that has something else in the place of a required item.
func (m *merger) standIn(i item) *Problem {
	if by := m.claims.holder(m.document, i); by != nil && by != m.step {
		return m.fail(ReasonRequired, "%s is required, but template %s sets it otherwise", i, quote(by.Name))
	}
	return m.fail(ReasonRequired, "%s is required, but the pod has a different one; remove it from the pod", i)
}

// did notes a change that the status must list.
func (m *merger) did(action Action, what mark) {
	if m.step.marks == nil {
		m.step.marks = make([]mark, 0, 12)
	}
	m.step.marks = append(m.step.marks, what)
	m.note(action, what.item, nil)
}

// note adds to the full account, if that was asked for.
func (m *merger) note(action Action, i item, by *step) {
	if !m.Explain {
		return
	}
	change := Change{Action: action, Item: i.String()}
	if by != nil && by != m.step {
		change.By = by.Name
	}
	m.step.changes = append(m.step.changes, change)
}

// leave notes that the object's item stays, whether or not it is what we wanted.
func (m *merger) leave(i item, have, want *jsontree.Node) {
	if !m.Explain && !m.Templates.HasRequired() {
		return
	}
	if i.equal(have, want) {
		m.note(ActionPresent, i, nil)
		return
	}
	m.yield(i, m.claims.holder(m.document, i))
}

// yield leaves an item to another template, or to the object if by is nil.
func (m *merger) yield(i item, by *step) {
	if m.note(ActionKept, i, by); by != nil && by != m.step && by.Required {
		m.warn(ReasonRequired, "%s is left alone, as it belongs to the required template %s", i, quote(by.Name))
	}
}

// forget takes back what the templates noted about the items that match.
func (m *merger) forget(matches func(item) bool) {
	for _, s := range m.steps {
		undone := map[string]bool{}
		s.marks = slices.DeleteFunc(s.marks, func(what mark) bool {
			if m.Explain && matches(what.item) {
				undone[what.String()] = true
			}
			return matches(what.item)
		})
		for at := range s.changes {
			if undone[s.changes[at].Item] {
				s.changes[at].Action = ActionPresent
			}
		}
	}
}

func (m *merger) changed() bool {
	return slices.ContainsFunc(m.steps, func(s *step) bool { return len(s.marks) > 0 })
}

// patchSize guesses the length of the patch.
func (m *merger) patchSize() int {
	size := 512
	for _, s := range m.steps {
		if s.Body != nil {
			size += s.Body.Size() + 160*len(s.marks)
		}
	}
	return size
}
