// Package jsontree holds a JSON document as its own text, opened only as far
// as it is read. Whatever is not edited keeps its spelling, and the edits can
// be written out as a JSON patch.
//
// Reading a node may open it, so a tree is not safe for concurrent use. Share
// a value by sealing it.
package jsontree

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind is the type of a JSON value.
type Kind byte

// The kinds. A nil node is of KindNull.
const (
	KindNull Kind = iota
	KindBool
	KindNumber
	KindString
	KindArray
	KindObject
)

type flags uint8

const (
	opened   flags = 1 << iota // kids is the value; raw is what it was before any edit
	borrowed                   // raw is the value; kids belongs to a sealed node and saves parsing it
	sealed                     // raw and kids are both the value, and neither may change
	added                      // not in the parsed document
	replaced                   // stands in for a value of the parsed document
	shrunk                     // has lost some of its items
)

// Node is a JSON value. The methods that only read accept a nil node.
//
// The strings that a node returns share memory with the whole document: clone
// those that outlive it.
type Node struct {
	key   string
	raw   string
	kids  []*Node
	kind  Kind
	flags flags
}

// Kind returns the type of the value.
func (n *Node) Kind() Kind {
	if n == nil {
		return KindNull
	}
	return n.kind
}

// Key returns the name of an object's member.
func (n *Node) Key() string { return n.key }

// Items returns the elements of an array or the members of an object. The
// slice is valid until the node is edited.
func (n *Node) Items() []*Node {
	if n == nil {
		return nil
	}
	if n.flags&(opened|sealed) == 0 && n.kind >= KindArray {
		n.open(false)
	}
	return n.kids
}

// Len returns the number of elements or members.
func (n *Node) Len() int { return len(n.Items()) }

// Get follows member names. It returns nil for what is absent or null.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		at := n.position(key)
		if at < 0 || n.kids[at].kind == KindNull {
			return nil
		}
		n = n.kids[at]
	}
	return n
}

// Member is Get for one name, except that it tells null from absent.
func (n *Node) Member(key string) *Node {
	if at := n.position(key); at >= 0 {
		return n.kids[at]
	}
	return nil
}

func (n *Node) position(key string) int {
	if n.Kind() != KindObject {
		return -1
	}
	for i, member := range n.Items() {
		if member.key == key {
			return i
		}
	}
	return -1
}

// Str returns the text of a string, and "" for any other value.
func (n *Node) Str() string {
	if n.Kind() != KindString {
		return ""
	}
	return unquote(n.raw)
}

// Text returns the text of a string, or the spelling of a number or boolean.
func (n *Node) Text() string {
	if kind := n.Kind(); kind == KindNumber || kind == KindBool {
		return n.raw
	}
	return n.Str()
}

// Bool reports whether the value is true.
func (n *Node) Bool() bool { return n.Kind() == KindBool && n.raw == "true" }

// Int returns the value of a whole number.
func (n *Node) Int() (int64, bool) {
	if n.Kind() != KindNumber {
		return 0, false
	}
	value, err := strconv.ParseInt(n.raw, 10, 64)
	return value, err == nil
}

// MayHold reports whether a string or member name within the value could
// contain text. It is a way to pass over a node without opening it: false is
// certain, true is not.
func (n *Node) MayHold(text string) bool {
	if n == nil {
		return false
	}
	return n.flags&opened != 0 || strings.Contains(n.raw, text) || strings.IndexByte(n.raw, '\\') >= 0
}

// Strings returns an object of strings, such as labels, as a map.
func (n *Node) Strings() map[string]string {
	values := make(map[string]string, n.Len())
	for _, member := range n.Items() {
		values[member.Key()] = member.Str()
	}
	return values
}

// SameText reports whether two values are spelt alike. It is a way to skip a
// comparison: true is certain, false is not.
func SameText(a, b *Node) bool {
	return a != nil && b != nil && a.raw == b.raw && a.isAsSpelt() && b.isAsSpelt()
}

// Same reports whether two values have the same JSON, with the members of a map in the same order.
func Same(a, b *Node) bool {
	switch {
	case a.Kind() != b.Kind():
		return false
	case a.Kind() == KindNull:
		return true
	case a.flags&opened == 0 && b.flags&opened == 0:
		return a.raw == b.raw
	case a.flags&opened == 0:
		return a.raw == b.encoded()
	case b.flags&opened == 0:
		return a.encoded() == b.raw
	}
	return slices.EqualFunc(a.kids, b.kids, func(x, y *Node) bool { return (a.kind == KindArray || x.key == y.key) && Same(x, y) })
}

// isAsSpelt is false for an edited value, and for one that was built and has the text of an empty one.
func (n *Node) isAsSpelt() bool {
	return n.flags&opened == 0 || ((len(n.raw) > len("{}") || len(n.kids) == 0) && !n.Edited())
}

// StrAt is Get(key).Str(). It reads a closed object's text in place where the spelling is
// plain, since finding one item of a list would otherwise open every item.
func (n *Node) StrAt(key string) string {
	if n.Kind() != KindObject || n.flags&(opened|sealed|borrowed) != 0 {
		return n.Get(key).Str()
	}
	// The API server writes this before a mount's path.
	const readOnly = `"readOnly":true,`
	// With no escape before it, each quote starts or ends a string.
	for rest := n.raw[1:]; strings.HasPrefix(rest, `"`); {
		name, after, _ := strings.Cut(rest[1:], `"`)
		after, isText := strings.CutPrefix(after, `:"`)
		text, after, _ := strings.Cut(after, `"`)
		if !isText || strings.IndexByte(rest[:len(rest)-len(after)], '\\') >= 0 {
			break
		}
		if name == key {
			return text
		}
		rest = strings.TrimPrefix(strings.TrimPrefix(after, ","), readOnly)
	}
	return n.Get(key).Str()
}

// Size returns the length of the value's JSON as it was parsed, sealed or copied.
func (n *Node) Size() int {
	if n == nil {
		return 0
	}
	return len(n.raw)
}

// JSON returns the value with its edits.
func (n *Node) JSON() []byte {
	if n == nil {
		return []byte("null")
	}
	return n.AppendJSON(make([]byte, 0, len(n.raw)+64))
}

// encoded is JSON as a string. A small value is allocated only once.
func (n *Node) encoded() string {
	var small [1024]byte
	return string(n.AppendJSON(slices.Grow(small[:0], len(n.raw))))
}

// AppendJSON appends the value with its edits.
func (n *Node) AppendJSON(out []byte) []byte {
	if n.flags&opened == 0 {
		return append(out, n.raw...)
	}
	start, end := byte('['), byte(']')
	if n.kind == KindObject {
		start, end = '{', '}'
	}
	out = append(out, start)
	for i, kid := range n.kids {
		if i > 0 {
			out = append(out, ',')
		}
		if n.kind == KindObject {
			out = append(AppendString(out, kid.key), ':')
		}
		out = kid.AppendJSON(out)
	}
	return append(out, end)
}

// AppendString appends text as a JSON string.
func AppendString(out []byte, text string) []byte {
	if isPlain(text) {
		return append(append(append(out, '"'), text...), '"')
	}
	// The only error is for invalid UTF-8, which is still written, as U+FFFD.
	out, _ = jsontext.AppendQuote(out, text)
	return out
}

// isPlain reports whether a text is spelt the same within JSON's quotes, as names are.
func isPlain(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}

func unquote(quoted string) string {
	if strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	// The syntax has been checked, and half a surrogate pair becomes U+FFFD.
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	return string(text)
}
