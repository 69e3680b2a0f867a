package jsontree

import (
	"strconv"
	"strings"
)

// AppendPatch appends the edits as an RFC 6902 patch, or nothing if there are
// none. What was added becomes an add at its own index, so that the elements
// around it are not touched.
func (n *Node) AppendPatch(out []byte) []byte {
	var path [16]step
	w := patchWriter{out: out, start: len(out)}
	w.walk(n, path[:0])
	if len(w.out) > w.start {
		w.out = append(w.out, ']')
	}
	return w.out
}

// A step leads to a member, or to an element if index is not negative.
type step struct {
	key   string
	index int
}

type patchWriter struct {
	out   []byte
	start int
}

func (w *patchWriter) walk(n *Node, path []step) {
	switch {
	case n.flags&added != 0 && len(path) > 0:
		w.write("add", path, n)
		return
	case n.flags&replaced != 0 || (n.flags&shrunk != 0 && n.kind == KindArray):
		w.write("replace", path, n)
		return
	case n.flags&shrunk != 0:
		w.removals(n, path)
	}
	// In ascending order every earlier element is in place, so an index is final.
	for i, kid := range n.kids {
		switch {
		case kid.flags&(added|replaced|opened) == 0:
		case n.kind == KindObject:
			w.walk(kid, append(path, step{key: kid.key, index: -1}))
		default:
			w.walk(kid, append(path, step{index: i}))
		}
	}
}

// removals writes a remove for each member that an object has lost.
func (w *patchWriter) removals(object *Node, path []step) {
	kept := make(map[string]bool, len(object.kids))
	for _, member := range object.kids {
		kept[member.key] = true
	}
	for _, member := range object.Original().Items() {
		if !kept[member.key] {
			w.write("remove", append(path, step{key: member.key, index: -1}), nil)
		}
	}
}

// write appends an operation. value is nil for a remove.
func (w *patchWriter) write(operation string, path []step, value *Node) {
	separator := byte(',')
	if len(w.out) == w.start {
		separator = '['
	}
	var small [128]byte
	pointer := small[:0]
	for _, s := range path {
		pointer = append(pointer, '/')
		if s.index >= 0 {
			pointer = strconv.AppendInt(pointer, int64(s.index), 10)
		} else {
			pointer = append(pointer, strings.ReplaceAll(strings.ReplaceAll(s.key, "~", "~0"), "/", "~1")...)
		}
	}
	w.out = append(append(append(append(w.out, separator), `{"op":"`...), operation...), `","path":`...)
	w.out = AppendString(w.out, string(pointer))
	if value != nil {
		w.out = value.AppendJSON(append(w.out, `,"value":`...))
	}
	w.out = append(w.out, '}')
}
