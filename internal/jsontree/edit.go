package jsontree

import (
	"slices"
	"strconv"
)

// String returns a new string.
func String(text string) *Node {
	if isPlain(text) {
		return &Node{kind: KindString, raw: `"` + text + `"`}
	}
	var small [1024]byte
	return &Node{kind: KindString, raw: string(AppendString(small[:0], text))}
}

// Int returns a new number.
func Int(value int64) *Node { return &Node{kind: KindNumber, raw: strconv.FormatInt(value, 10)} }

// Bool returns a new boolean.
func Bool(value bool) *Node { return &Node{kind: KindBool, raw: strconv.FormatBool(value)} }

// Array returns a new array, which takes over its elements.
func Array(items ...*Node) *Node {
	return &Node{kind: KindArray, raw: "[]", kids: items, flags: opened}
}

// Object returns a new object, which takes over its members. Name them with As.
func Object(members ...*Node) *Node {
	return &Node{kind: KindObject, raw: "{}", kids: members, flags: opened}
}

// As names a node that is about to become a member of a new object. Of a sealed node with another name it returns a copy.
func (n *Node) As(key string) *Node {
	if n.key != key {
		if n.flags&sealed != 0 {
			n = n.Copy()
		}
		n.key = key
	}
	return n
}

// Seal encodes the value once and opens all of it. After this many goroutines
// may read it at once, and Copy costs next to nothing. Only a copy may be edited.
func (n *Node) Seal() *Node {
	if n.flags&sealed != 0 {
		return n
	}
	for _, kid := range n.Items() {
		kid.Seal()
	}
	n.raw = n.encoded()
	n.flags = sealed
	return n
}

// IsSealed reports whether the value can never change, so that what has been found out about it stays true.
func (n *Node) IsSealed() bool { return n != nil && n.flags&sealed != 0 }

// Copy returns the same value as a node that can be edited on its own.
func (n *Node) Copy() *Node {
	if n.flags&opened != 0 {
		return &Node{key: n.key, kind: n.kind, raw: n.encoded()}
	}
	return &Node{key: n.key, kind: n.kind, raw: n.raw, kids: n.kids, flags: n.copyFlags() & borrowed}
}

// copyFlags makes the copy of a sealed node borrow its items.
func (n *Node) copyFlags() flags {
	if n.flags&sealed != 0 {
		return borrowed
	}
	return n.flags
}

// own returns a node that may become part of a document.
func (n *Node) own() *Node {
	if n.flags&sealed != 0 {
		return n.Copy()
	}
	return n
}

// edited returns the items of a node that is about to change.
func (n *Node) edited() []*Node {
	if n.flags&sealed != 0 {
		panic("jsontree: an edit of a sealed node")
	}
	return n.Items()
}

// Clone is Copy for a value that will be read again: what is open stays open.
// It must not be the root of a patch.
func (n *Node) Clone() *Node {
	clone := *n
	clone.flags = n.copyFlags()
	clone.detach()
	return &clone
}

// detach gives an open node items of its own.
func (n *Node) detach() {
	if n.flags&opened == 0 {
		return
	}
	n.copyItems()
	for _, kid := range n.kids {
		kid.detach()
	}
}

func (n *Node) copyItems() {
	copies, kids := make([]Node, len(n.kids)), make([]*Node, len(n.kids))
	for i, kid := range n.kids {
		copies[i] = *kid
		copies[i].flags, kids[i] = kid.copyFlags(), &copies[i]
	}
	n.kids = kids
}

// Set adds a member to an object, or replaces it where it stands.
func (n *Node) Set(key string, value *Node) {
	if at := n.position(key); at >= 0 {
		n.Replace(n.kids[at], value)
		return
	}
	n.Insert(len(n.kids), value.As(key))
}

// Replace puts value in the place of one of the elements or members.
func (n *Node) Replace(old, value *Node) {
	value = value.own().As(old.key)
	n.kids[slices.Index(n.edited(), old)] = value
	if old.flags&added != 0 || old.kind == KindNull && n.kind == KindObject {
		value.flags |= added
	} else {
		value.flags |= replaced
	}
}

// Ensure returns an object's member, first setting it to an empty array or
// object if it is absent or null.
func (n *Node) Ensure(key string, kind Kind) *Node {
	member := n.Get(key)
	if member == nil {
		member = Object()
		if kind == KindArray {
			member = Array()
		}
		n.Set(key, member)
	}
	return member
}

// Insert puts items before the one at an index, or last.
func (n *Node) Insert(at int, items ...*Node) {
	n.kids = slices.Insert(n.edited(), at, items...)
	for i, item := range items {
		n.kids[at+i] = item.own()
		n.kids[at+i].flags |= added
	}
}

// Delete removes an object's member, if it is there.
func (n *Node) Delete(key string) {
	if at := n.position(key); at >= 0 {
		n.Remove(n.kids[at])
	}
}

// Remove takes an element or member out, if it is there.
func (n *Node) Remove(item *Node) { n.RemoveFunc(func(other *Node) bool { return other == item }) }

// RemoveFunc takes out the elements or members that match.
func (n *Node) RemoveFunc(matches func(*Node) bool) {
	before := len(n.edited())
	n.kids = slices.DeleteFunc(n.kids, matches)
	if len(n.kids) < before {
		n.flags |= shrunk
	}
}

// Edited reports whether anything within the value was edited.
func (n *Node) Edited() bool {
	if n.flags&(replaced|shrunk) != 0 {
		return true
	}
	if n.flags&opened == 0 {
		return false
	}
	for _, kid := range n.kids {
		if kid.flags&added != 0 || kid.Edited() {
			return true
		}
	}
	return false
}

// Settle makes the present value the one that Patch and Revert start from. If
// there were edits, nodes read from within it earlier are no longer part of it.
func (n *Node) Settle() {
	if !n.isAsSpelt() {
		n.raw = n.encoded()
		n.Revert()
	}
}

// Original returns the value that Revert would go back to, as a document of its own.
func (n *Node) Original() *Node { return &Node{kind: n.kind, raw: n.raw} }

// Revert drops all edits. Nodes read from within it earlier are no longer part of it.
func (n *Node) Revert() { n.kids, n.flags = nil, n.flags&(added|replaced) }
