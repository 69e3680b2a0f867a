package inject

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

// maxAnnotations is the API server's limit on an object's annotations, keys and values together.
const maxAnnotations = 256 << 10

// writeStatus sets the status annotation to what this call added, and what
// earlier calls added as far as the object still has it.
func (m *merger) writeStatus() *Problem {
	annotations := m.in(places().annotations)
	annotations.put(m.statusKey, annotations.find(m.statusKey), jsontree.String(string(m.nextRecord().encode())))
	// JSON is never shorter than its text, and its size is known without decoding it.
	for _, size := range [...]func(*jsontree.Node) int{(*jsontree.Node).Size, func(n *jsontree.Node) int { return len(n.Str()) }} {
		total := 0
		for _, annotation := range annotations.node().Items() {
			total += len(annotation.Key()) + size(annotation)
		}
		if total <= maxAnnotations {
			return nil
		}
	}
	return problemf("", ReasonLimit, "with %s, the annotations would be larger than the API server's limit of 256 KiB", m.statusKey)
}

func (m *merger) nextRecord() record {
	next := make(record, 0, len(m.steps))
	for _, s := range m.steps {
		if len(s.marks) > 0 || s.recorded != nil {
			next = append(next, &entry{name: s.Name, hash: s.Hash, marks: s.marks})
		}
	}
	if len(m.record) == 0 {
		return next
	}
	fresh := slices.Clone(next)
	for at, e := range fresh {
		fresh[at] = &entry{name: e.name, marks: e.marks}
	}
	for _, old := range m.record {
		kept := slices.DeleteFunc(slices.Clone(old.all()), func(listed mark) bool { return !m.has(listed) || fresh.supersedes(old.name, listed) })
		switch e := next.entry(old.name); {
		case len(kept) == 0:
		case e == nil:
			next = append(next, &entry{name: old.name, hash: old.hash, marks: kept})
		default:
			e.hash, e.marks = old.hash, byContainer(append(kept, e.marks...))
		}
	}
	return slices.DeleteFunc(next, func(e *entry) bool { return len(e.marks) == 0 })
}

// supersedes reports whether what was done now shows a template's older mark to be out of date.
func (r record) supersedes(template string, old mark) bool {
	for _, e := range r {
		for _, now := range e.about(old.item) {
			if now.text == nil || now.text.over == overNothing || e.name == template {
				return true
			}
		}
	}
	return false
}

// byContainer brings each container's marks together, and keeps their order.
func byContainer(marks []mark) []mark {
	rank := map[string]int{}
	for _, m := range marks {
		if _, seen := rank[m.container]; !seen {
			rank[m.container] = len(rank)
		}
	}
	slices.SortStableFunc(marks, func(a, b mark) int { return rank[a.container] - rank[b.container] })
	return marks
}
