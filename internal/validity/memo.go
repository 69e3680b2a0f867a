package validity

// Most of what a template adds is constant: the same sealed node in every
// request. Its verdict is remembered, so that its quantities are parsed and
// its patterns matched once.

import (
	"hash/maphash"
	"sync/atomic"
	"weak"

	"github.com/injector/injector/internal/jsontree"
)

// A memo has a fixed size, and keeps no template alive after a reload. Two
// values may take each other's place in it, which costs only time.
type memo struct {
	seed  maphash.Seed
	slots [1 << 13]atomic.Pointer[verdict]
}

type verdict struct {
	value  weak.Pointer[jsontree.Node]
	shape  *shape
	flaw   *flaw
	topics Topics
}

var constants = memo{seed: maphash.MakeSeed()}

func (m *memo) inspect(s *shape, value *jsontree.Node) (*flaw, Topics) {
	slot := &m.slots[maphash.Comparable(m.seed, value)%uint64(len(m.slots))]
	known := slot.Load()
	if known == nil || known.shape != s || known.value.Value() != value {
		known = &verdict{value: weak.Make(value), shape: s}
		known.flaw, known.topics = inspectAnew(s, value)
		slot.Store(known)
	}
	return known.flaw, known.topics
}
