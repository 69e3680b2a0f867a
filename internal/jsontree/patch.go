package jsontree

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
)

// AppendPatch appends the edits as an RFC 6902 patch, or nothing if there are
// none. What was added becomes an add at its own index, so that the elements
// around it are not touched.
func (n *Node) AppendPatch(out []byte) ([]byte, error) {
	var path [16]step
	w := patchWriter{out: out, start: len(out)}
	if err := w.walk(n, path[:0]); err != nil {
		return out, err
	}
	if len(w.out) > w.start {
		w.out = append(w.out, ']')
	}
	return w.out, nil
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

func (w *patchWriter) walk(n *Node, path []step) error {
	if n.was != nil {
		return w.diff(n, path)
	}
	if n.flags&opened == 0 {
		return nil
	}
	// In ascending order every earlier element is in place, so an index is final.
	for i, kid := range n.kids {
		if kid.flags&(added|opened) == 0 && kid.was == nil {
			continue
		}
		next := step{index: i}
		if n.kind == KindObject {
			next = step{key: kid.key, index: -1}
		}
		if kid.flags&added != 0 {
			w.begin("add", append(path, next), "")
			w.out = append(kid.AppendJSON(append(w.out, `,"value":`...)), '}')
		} else if err := w.walk(kid, append(path, next)); err != nil {
			return err
		}
	}
	return nil
}

// diff writes what became of a value that was replaced or had a part removed.
func (w *patchWriter) diff(n *Node, path []step) error {
	now := n.JSON()
	if string(now) == n.was.raw {
		return nil
	}
	if n.kind != KindObject || n.was.kind != KindObject {
		w.begin("replace", path, "")
		w.out = append(append(append(w.out, `,"value":`...), now...), '}')
		return nil
	}
	operations, err := jsonpatch.CreatePatch([]byte(n.was.raw), now)
	if err != nil {
		return fmt.Errorf("comparing a replaced value: %w", err)
	}
	// The library visits members in random order. Operations within one array
	// depend on their order, and the sort leaves it.
	slices.SortStableFunc(operations, func(a, b jsonpatch.Operation) int {
		return cmp.Compare(beforeIndex(a.Path), beforeIndex(b.Path))
	})
	for _, operation := range operations {
		w.begin(operation.Operation, path, operation.Path)
		if operation.Operation != "remove" {
			value, err := json.Marshal(operation.Value)
			if err != nil {
				return fmt.Errorf("encoding a replaced value: %w", err)
			}
			w.out = append(append(w.out, `,"value":`...), value...)
		}
		w.out = append(w.out, '}')
	}
	return nil
}

// beforeIndex cuts a JSON pointer at its first array index.
func beforeIndex(pointer string) string {
	end := 0
	for token := range strings.SplitSeq(pointer, "/") {
		if _, err := strconv.Atoi(token); err == nil {
			return pointer[:end]
		}
		end += len(token) + 1
	}
	return pointer
}

// begin writes an operation up to its path, which is followed by the JSON pointer rest.
func (w *patchWriter) begin(operation string, path []step, rest string) {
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
	w.out = AppendString(w.out, string(append(pointer, rest...)))
}
