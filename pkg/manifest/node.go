package manifest

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

type kind uint8

const (
	nullKind    kind = iota
	literalKind      // a boolean or a number
	stringKind
	listKind
	mapKind
)

// Node is a value as kubectl reads it, with aliases and merge keys resolved.
// Its methods accept nil, which stands for an absent value.
type Node struct {
	kind kind
	text string   // a string's content, or the JSON of another scalar
	keys []string // of a map, in step with values
	// values holds a list's items or a map's values.
	values []*Node
	// size is roughly the length of the JSON, which aliases can inflate.
	size int
	spelling
}

// spelling is how a node stands in its document's text.
type spelling struct {
	line       int
	textLine   int // where a literal block's text begins, else 0
	start, end int // includes the anchor and tag
	// opener is the bracket, quote or block indicator that starts the value, else 0.
	opener byte
	// unbraced marks a map of one member in a list between brackets, as in [image: app].
	unbraced bool
	anchor   string
	alias    string
	entries  []entry
}

// entry is a list item or map member as written. Unlike Node.values, entries
// include merge keys and keys that a later one repeats.
type entry struct {
	key   string
	merge bool
	start int // at the key or dash
	after int // past the colon or dash
	value *Node
}

// Get returns the value under a path of map keys.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		i := slices.Index(n.Keys(), key)
		if i < 0 {
			return nil
		}
		n = n.values[i]
	}
	return n
}

// Keys returns a map's keys in the document's order.
func (n *Node) Keys() []string {
	if n == nil {
		return nil
	}
	return n.keys
}

// Items returns a list's items.
func (n *Node) Items() []*Node {
	if !n.is(listKind) {
		return nil
	}
	return n.values
}

// IsMap reports whether n is a map.
func (n *Node) IsMap() bool { return n.is(mapKind) }

// IsString reports whether n is a string.
func (n *Node) IsString() bool { return n.is(stringKind) }

// IsNull reports whether n is null or absent.
func (n *Node) IsNull() bool { return n == nil || n.kind == nullKind }

// Str returns a string's content, and "" for anything else.
func (n *Node) Str() string {
	if !n.IsString() {
		return ""
	}
	return n.text
}

// Line returns the line of n's key, or of n itself where it has no key.
func (n *Node) Line() int {
	if n == nil {
		return 0
	}
	return n.line
}

// TextLine returns the line on which the text of a literal block ("|") begins,
// and 0 for other values, whose lines are not the file's.
func (n *Node) TextLine() int {
	if n == nil {
		return 0
	}
	return n.textLine
}

// JSON returns n as compact JSON, keeping the order of keys and, where JSON
// allows it, the spelling of numbers.
func (n *Node) JSON() []byte {
	return n.appendJSON(nil)
}

func (n *Node) appendJSON(out []byte) []byte {
	switch {
	case n.IsNull():
		return append(out, "null"...)
	case n.kind == literalKind:
		return append(out, n.text...)
	case n.kind == stringKind:
		return appendQuoted(out, n.text)
	}
	opener, closer := n.brackets()
	out = append(out, opener...)
	for i, value := range n.values {
		if i > 0 {
			out = append(out, ',')
		}
		if n.kind == mapKind {
			out = append(appendQuoted(out, n.keys[i]), ':')
		}
		out = value.appendJSON(out)
	}
	return append(out, closer...)
}

func appendQuoted(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // Fails only on invalid UTF-8, which no node holds.
	return out
}

func (n *Node) brackets() (opener, closer string) {
	if n.kind == mapKind {
		return "{", "}"
	}
	return "[", "]"
}

func (n *Node) is(k kind) bool { return n != nil && n.kind == k }

func (n *Node) isFlow() bool { return n.opener == '{' || n.opener == '[' }

// members indexes a map.
func (n *Node) members() map[string]*Node {
	members := make(map[string]*Node, len(n.keys))
	for i, key := range n.keys {
		members[key] = n.values[i]
	}
	return members
}

// resolve derives a collection's values from its entries. As in kubectl, the
// last entry to give a key wins, even if that is a merge key.
func (n *Node) resolve() {
	n.values = make([]*Node, 0, len(n.entries))
	if n.kind == mapKind {
		n.keys = make([]string, 0, len(n.entries))
	}
	index := map[string]int{}
	set := func(key string, value *Node) {
		if i, ok := index[key]; ok {
			n.values[i] = value
			return
		}
		index[key] = len(n.keys)
		n.keys, n.values = append(n.keys, key), append(n.values, value)
	}
	for _, e := range n.entries {
		n.size += len(e.key) + e.value.size + 1
		switch {
		case n.kind == listKind:
			n.values = append(n.values, e.value)
		case e.merge:
			for _, source := range mergeSources(e.value) {
				for i, key := range source.keys {
					set(key, source.values[i])
				}
			}
		default:
			set(e.key, e.value)
		}
	}
}

// mergeSources lists the maps of a merge key, the one that wins last.
func mergeSources(value *Node) []*Node {
	if value.kind != listKind {
		return []*Node{value}
	}
	sources := slices.Clone(value.values)
	slices.Reverse(sources)
	return sources
}

// equal compares meaning: neither spelling nor the order of keys counts.
func equal(a, b *Node) bool {
	switch {
	case a == b:
		return true
	case a == nil || b == nil || a.kind != b.kind || a.text != b.text || len(a.values) != len(b.values):
		return false
	case slices.Equal(a.keys, b.keys):
		return slices.EqualFunc(a.values, b.values, equal)
	}
	members := b.members()
	for i, key := range a.keys {
		if !equal(a.values[i], members[key]) {
			return false
		}
	}
	return true
}

// with returns a copy of the map n in which key has value.
func (n *Node) with(key string, value *Node) *Node {
	changed := *n
	changed.values = slices.Clone(n.values)
	if i := slices.Index(n.keys, key); i >= 0 {
		changed.values[i] = value
	} else {
		changed.keys, changed.values = append(slices.Clip(n.keys), key), append(changed.values, value)
	}
	return &changed
}

func newString(text string) *Node {
	return &Node{kind: stringKind, text: text}
}
