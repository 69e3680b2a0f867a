package merge

import (
	"slices"

	"github.com/injector/injector/internal/podspec"
)

// A plan is the edits to one object or container, by field and then by item.
// Both are in the order in which a template first wanted them.
type plan []*fieldEdits

// fieldEdits are the edits to one list or map.
type fieldEdits struct {
	field *podspec.Field
	items []itemEdits
	// index has the place of each key in items. It is nil while there are few enough to scan.
	index map[string]int
}

// find returns the place of a key in items, or -1.
func (f *fieldEdits) find(key string) int {
	if f.index == nil {
		return slices.IndexFunc(f.items, func(edits itemEdits) bool { return edits[0].Key == key })
	}
	if at, found := f.index[key]; found {
		return at
	}
	return -1
}

func (f *fieldEdits) add(e *Edit) {
	if at := f.find(e.Key); at >= 0 {
		f.items[at] = append(f.items[at], e)
		return
	}
	f.items = append(withRoom(f.items), itemEdits{e})
	if f.index == nil && len(f.items) > maxScans {
		f.index = map[string]int{}
	}
	for at := len(f.index); f.index != nil && at < len(f.items); at++ {
		f.index[f.items[at][0].Key] = at
	}
}

// itemEdits are the edits to one key, in the order of their templates. There is at least one.
type itemEdits []*Edit

// withRoom starts a list with room for a few items, which most of a merge's lists never outgrow. That saves two allocations for each.
func withRoom[S ~[]E, E any](list S) S {
	if list == nil {
		return make(S, 0, 4)
	}
	return list
}

func (p *plan) add(e *Edit) {
	edits := p.of(e.Field)
	if edits == nil {
		edits = &fieldEdits{field: e.Field}
		*p = append(withRoom(*p), edits)
	}
	edits.add(e)
}

// of returns a field's edits, or nil.
func (p plan) of(f *podspec.Field) *fieldEdits {
	for _, edits := range p {
		if edits.field == f || decidedTogether(edits.field, f) {
			return edits
		}
	}
	return nil
}

// decidedTogether is for two rows that share their keys: a name is one container in either list, and a request goes with its limit.
func decidedTogether(a, b *podspec.Field) bool {
	return a.Strategy == b.Strategy && (a.Strategy == podspec.Containers || a.Strategy == podspec.Resources)
}

// items returns a field's edits by item, or none.
func (p plan) items(f *podspec.Field) []itemEdits {
	if edits := p.of(f); edits != nil {
		return edits.items
	}
	return nil
}

// edits returns those to one item, or none.
func (p plan) edits(f *podspec.Field, key string) itemEdits {
	edits := p.of(f)
	if edits == nil {
		return nil
	}
	if at := edits.find(key); at >= 0 {
		return edits.items[at]
	}
	return nil
}

// sort puts the fields in the order in which they must be edited.
func (p plan) sort() {
	slices.SortStableFunc(p, func(a, b *fieldEdits) int { return phase(a.field) - phase(b.field) })
}

// phase puts containers first, so that every template can reach them, and
// whole values before the edits within them, so that both can hold. Variables and wrapCommand depend
// on the image that the container ends up with, and variables on its envFrom too.
func phase(f *podspec.Field) int {
	switch {
	case f.Strategy == podspec.Containers:
		return 0
	case f.Strategy == podspec.Sources || f == podspec.ContainerFields().Root:
		return 1
	case f.Strategy == podspec.ImageRewrite:
		return 2
	case f.Within != "":
		return 4
	}
	return 3
}
