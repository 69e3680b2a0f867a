package merge

import (
	"slices"

	"github.com/injector/injector/internal/podspec"
)

// A plan is the edits to one object or container, by field and then by item.
// Both are in the order in which a template first wanted them.
type plan []step

// A step is the edits to one field.
type step struct {
	field *podspec.Field
	items []item
	index map[string]int // once there are many items
}

// An item is the edits to one key, in the order of their templates. It is never empty.
type item []*Edit

// usualCount is room for the edits of most fields, and the fields of most templates. It saves growing these lists item by item.
const usualCount = 4

func (p *plan) add(e *Edit) {
	s := p.step(e.Field)
	if s == nil {
		*p = append(slices.Grow(*p, max(1, usualCount-len(*p))), step{field: e.Field, items: make([]item, 0, usualCount)})
		s = &(*p)[len(*p)-1]
	}
	if at := s.position(e.Key); at >= 0 {
		s.items[at] = append(s.items[at], e)
		return
	}
	s.items = append(s.items, item{e})
	if len(s.items) <= maxScans {
		return
	}
	if s.index == nil {
		s.index = map[string]int{}
	}
	for at := len(s.index); at < len(s.items); at++ {
		s.index[s.items[at][0].Key] = at
	}
}

// step returns the step that has a field's edits, or nil.
func (p plan) step(f *podspec.Field) *step {
	for at := range p {
		if other := p[at].field; other == f || decidedTogether(other, f) {
			return &p[at]
		}
	}
	return nil
}

// decidedTogether is for two rows that share their keys: a name is one container in either list, and a request goes with its limit.
func decidedTogether(a, b *podspec.Field) bool {
	return a.Strategy == b.Strategy && (a.Strategy == podspec.Containers || a.Strategy == podspec.Resources)
}

func (s *step) position(key string) int {
	if s.index == nil {
		return slices.IndexFunc(s.items, func(i item) bool { return i[0].Key == key })
	}
	if at, found := s.index[key]; found {
		return at
	}
	return -1
}

// edits returns those to one item, or none.
func (p plan) edits(f *podspec.Field, key string) item {
	s := p.step(f)
	if s == nil {
		return nil
	}
	if at := s.position(key); at >= 0 {
		return s.items[at]
	}
	return nil
}

// sort puts the steps in the order in which they must run.
func (p plan) sort() {
	slices.SortStableFunc(p, func(a, b step) int { return phase(a.field) - phase(b.field) })
}

// phase puts containers first, so that every template can reach them, and
// whole values before the edits within them, so that both can hold.
func phase(f *podspec.Field) int {
	switch {
	case f.Strategy == podspec.Containers:
		return 0
	case f.Within != "":
		return 2
	}
	return 1
}
