package templates

import (
	"cmp"
	"maps"
	"slices"
)

// Set is the templates that are in force. It never changes, and a nil Set is empty.
type Set struct {
	all    []*Template
	byName map[string]*Template
	kinds  map[string][]*Template
	index  matchIndex

	hasRequired, readsServiceAccount bool
}

func inOrder(a, b *Template) int {
	return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.Name, b.Name))
}

// NewSet returns a set of templates that were loaded apart. Of two with one name, the last counts.
func NewSet(all ...*Template) *Set {
	byName := make(map[string]*Template, len(all))
	for _, t := range all {
		byName[t.Name] = t
	}
	s := &Set{all: slices.SortedFunc(maps.Values(byName), inOrder), byName: byName, kinds: map[string][]*Template{}}
	s.index = newIndex(s.all)
	for _, t := range s.all {
		s.hasRequired = s.hasRequired || t.Required
		s.readsServiceAccount = s.readsServiceAccount || t.ReadsServiceAccount()
		for _, entry := range t.match.kinds {
			_, kind := splitKind(entry)
			s.kinds[kind] = append(s.kinds[kind], t)
		}
	}
	return s
}

// All returns the templates in the order in which they apply: by priority, then by name.
func (s *Set) All() []*Template {
	if s == nil {
		return nil
	}
	return slices.Clone(s.all)
}

// Get returns the template of a name, or nil.
func (s *Set) Get(name string) *Template {
	if s == nil {
		return nil
	}
	return s.byName[name]
}

// Confines reports whether each fault from loading the set is that of a stand-in,
// so that the set may be served: only the pods that those templates are for will notice.
func (s *Set) Confines(faults Errors) bool {
	return !slices.ContainsFunc(faults, func(fault *Error) bool {
		t := s.Get(fault.Template)
		return t == nil || t.loadError == nil
	})
}

// HasRequired reports whether any template is required.
func (s *Set) HasRequired() bool { return s != nil && s.hasRequired }

// ReadsServiceAccount reports whether any template may read a service account's labels or annotations.
func (s *Set) ReadsServiceAccount() bool { return s != nil && s.readsServiceAccount }

// Covers reports whether any template is for a kind and an operation.
func (s *Set) Covers(group, kind, operation string) bool {
	return s != nil && slices.ContainsFunc(s.kinds[kind], func(t *Template) bool {
		return t.match.hasKind(group, kind) && slices.Contains(t.match.operations, operation)
	})
}
