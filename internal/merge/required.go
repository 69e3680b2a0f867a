// This file is all that the merge knows of required templates: they go first, nothing that the pod's author
// writes holds them back, and optional templates leave their items alone. Whether their edits hold is for Enforce.

package merge

import (
	"slices"
)

func requiredFirst(templates []*Template) []*Template {
	isRequired := func(t *Template) bool { return t.Required }
	if !slices.ContainsFunc(templates, isRequired) {
		return templates
	}
	ordered := slices.Clone(templates)
	slices.SortStableFunc(ordered, func(a, b *Template) int {
		switch {
		case outranks(a, b):
			return -1
		case outranks(b, a):
			return 1
		}
		return 0
	})
	return ordered
}

// outranks reports whether a is required and b is not.
func outranks(a, b *Template) bool { return a != nil && a.Required && !b.Required }

// believesStatus reports whether the status annotation can settle an item. It is never evidence that a required edit was made.
func believesStatus(edits item) bool { return !edits[0].By.Required }

// takesOwnership reports whether later templates must leave an item alone.
func takesOwnership(e *Edit, action Action) bool { return action != Kept || e.By.Required }

// yieldsDefault reports whether the API server's default counts as unset. A required template cannot
// override, and would otherwise deny every pod for a value that its author did not choose.
func (s *slot) yieldsDefault(e *Edit) bool {
	if !e.By.Required {
		return false
	}
	usual := e.Field.DefaultOf(s.in.node(), e.Key)
	return usual != nil && e.Field.Equal(e.Key, s.have, usual)
}

// leaveOut is for an edit that cannot be made. That is a warning, or the end of a required template.
func (m *Merge) leaveOut(e *Edit, why *Problem) {
	if e.By.Required {
		m.fail(e.By, Problemf(ReasonRequired, "it is required, but %s", why.Message))
	} else {
		m.warn(e.By, why)
	}
}

// ownContainer is for a container that the pod's author has given the name of a template's.
func (m *Merge) ownContainer(e *Edit) Action {
	if e.By.Required {
		return Present // Enforce compares the two.
	}
	m.warn(e.By, Problemf(ReasonConflict, "the pod has a container named %s, which is left as it is", Quote(e.Key)))
	return Kept
}

// isInjected reports whether a template is to take a container for another template's, and not for the application's.
func (m *Merge) isInjected(c *holder, by *Template) bool {
	switch {
	case c.isNew:
		return true
	case !by.Required:
		return c.owner != nil || m.isListed(c)
	}
	// A name proves nothing: the pod's author chooses names, and can write the status annotation.
	return c.owner != nil && m.runsAsInjected(c)
}

// mayEdit keeps optional templates from required containers, and from those that the pod's annotation names.
func (m *Merge) mayEdit(t *Template, c *holder) bool {
	switch {
	case t.Required:
		return true
	case m.job.SkipContainers[c.id]:
		return false
	case outranks(c.owner, t):
		m.note(Entry{Edit: &Edit{By: t, Field: c.list, Key: c.id}, Action: Kept, Owner: c.owner, holder: m.root})
		return false
	}
	return true
}

// withoutIntruders returns a step's items, less the optional edits within a whole value that is required.
func (m *Merge) withoutIntruders(in *collection, p plan, s step) []item {
	if s.field.Within == "" {
		return s.items
	}
	whole := in.holder.table().Named(s.field.Within)
	wanted := p.edits(whole.Parent, whole.Path[len(whole.Path)-1])
	if len(wanted) == 0 {
		return s.items
	}
	var items []item
	for _, edits := range s.items {
		var allowed item
		for _, e := range edits {
			if outranks(wanted[0].By, e.By) {
				m.note(Entry{Edit: e, Action: Kept, Owner: wanted[0].By, holder: in.holder})
			} else {
				allowed = append(allowed, e)
			}
		}
		if len(allowed) > 0 {
			items = append(items, allowed)
		}
	}
	return items
}

func (m *Merge) warnOfRequiredOwner(entry *Entry) {
	if outranks(entry.Owner, entry.By) {
		m.warn(entry.By, Problemf(ReasonRequired, "%s is left alone, as it belongs to the required template %s", entry.Item(), Quote(entry.Owner.Name)))
	}
}
