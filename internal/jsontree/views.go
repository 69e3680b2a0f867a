package jsontree

import (
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Filter returns a list or map with the items to keep. It shares them, so it is only for reading.
func (n *Node) Filter(keep func(*Node) bool) *Node {
	kept := slices.DeleteFunc(slices.Clone(n.Items()), func(item *Node) bool { return !keep(item) })
	if n.Kind() == KindArray {
		return Array(kept...)
	}
	return Object(kept...)
}

// Without returns a map that lacks some members. It is only for reading.
func (n *Node) Without(keys ...string) *Node {
	return n.Filter(func(member *Node) bool { return !slices.Contains(keys, member.key) })
}

// With returns a map in which a member has another value. It is only for reading.
func (n *Node) With(key string, value *Node) *Node {
	return Object(append(n.Without(key).Items(), value.As(key))...)
}

// Texts returns the strings in a list.
func (n *Node) Texts() []string {
	var texts []string
	for _, item := range n.Items() {
		texts = append(texts, item.Str())
	}
	return texts
}

// IsEmpty reports whether a value is null, an empty list, or a map of such values.
func (n *Node) IsEmpty() bool {
	if n.Kind() == KindObject {
		return !slices.ContainsFunc(n.Items(), func(member *Node) bool { return !member.IsEmpty() })
	}
	return n.Kind() == KindNull || (n.Kind() == KindArray && n.Len() == 0)
}

// Sum is a hash of a value that does not depend on the order of any map's members.
// It is stored in pods, so it must not change.
func (n *Node) Sum() uint64 {
	if n.Kind() < KindArray {
		return xxhash.Sum64String(n.Text())
	}
	sum := uint64(n.kind)
	for _, item := range n.Items() {
		if n.kind == KindArray {
			sum = Mix(sum, item.Sum())
		} else {
			sum += Mix(xxhash.Sum64String(item.key), item.Sum())
		}
	}
	return sum
}

// Mix makes one hash of two, in their order.
func Mix(first, second uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	return bits.RotateLeft64((bits.RotateLeft64(first*odd, 31)^second)*odd, 29)
}
