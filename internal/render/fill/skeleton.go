package fill

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/injector/injector/internal/render/data"
	"github.com/injector/injector/internal/render/fault"
)

// A skeleton is rendered text with a token wherever a value was printed. Only
// the skeleton is parsed as YAML, so no value can change the structure. A token
// is a slot's index between two noncharacters, which source files may not hold.
const (
	TokenStart = "\uFDD0"
	TokenEnd   = "\uFDD1"
	// Reserved is the cause of the fault where a source has one of them.
	Reserved = "the characters U+FDD0 and U+FDD1 are reserved"
)

// AppendToken writes the token of a slot.
func AppendToken(skeleton []byte, slot int) []byte {
	skeleton = append(skeleton, TokenStart...)
	skeleton = strconv.AppendInt(skeleton, int64(slot), 10)
	return append(skeleton, TokenEnd...)
}

// A Part is a piece of a skeleton: literal text, or the value in a slot.
type Part struct {
	Text string
	Slot int // -1 for text
}

// Parts cuts a skeleton at its tokens.
func Parts(text string) []Part {
	var parts []Part
	for text != "" {
		before, rest, _ := strings.Cut(text, TokenStart)
		digits, after, closed := strings.Cut(rest, TokenEnd)
		index, err := strconv.Atoi(digits)
		if !closed || err != nil || index < 0 {
			return append(parts, Part{Text: text, Slot: -1})
		}
		if before != "" {
			parts = append(parts, Part{Text: before, Slot: -1})
		}
		parts = append(parts, Part{Slot: index})
		text = after
	}
	return parts
}

// A node is YAML that is ready to be filled.
type node struct {
	kind  data.Kind
	style data.Style
	text  string
	items []*node
	line  int

	parts  []Part       // set if the text holds tokens
	varies bool         // there is a token somewhere within
	origin fault.Origin // set if the node was made from a printed value
	filled atomic.Pointer[filled]
}

func nodeOf(from *data.Node) *node {
	n := &node{kind: from.Kind, style: from.Style, text: from.Text, line: from.Line, items: make([]*node, len(from.Items))}
	for i, item := range from.Items {
		n.items[i] = nodeOf(item)
	}
	return n
}

// printedNode turns a printed value into nodes, for a field to give them a type.
func printedNode(value any, line int, from fault.Origin) *node {
	n := &node{line: line, origin: from, varies: true}
	switch v := value.(type) {
	case []any:
		n.kind = data.ListNode
		for _, item := range v {
			n.items = append(n.items, printedNode(item, line, from))
		}
	case map[string]any:
		n.kind = data.MapNode
		for _, key := range slices.Sorted(maps.Keys(v)) {
			n.items = append(n.items, printedNode(key, line, from), printedNode(v[key], line, from))
		}
	default:
		n.kind = data.ScalarNode
		n.text, _ = data.Text(value)
		if _, isLiteral := value.(data.Spelled); !isLiteral {
			n.style = data.Quoted
		}
	}
	return n
}

// findTokens cuts the scalars within n into parts. Each token may be used once.
func (n *node) findTokens(unused map[int]bool) *fault.Error {
	n.varies = strings.Contains(n.text, TokenStart)
	if n.varies {
		n.parts = Parts(n.text)
	}
	for _, p := range n.parts {
		// A YAML escape can spell a token that was never printed.
		if p.Slot >= 0 && !unused[p.Slot] {
			return &fault.Error{Line: n.line, Cause: Reserved}
		}
		delete(unused, p.Slot)
	}
	for _, item := range n.items {
		if err := item.findTokens(unused); err != nil {
			return err
		}
		n.varies = n.varies || item.varies
	}
	return nil
}

func parseSkeleton(text string) (*node, *fault.Error) {
	parsed, err := data.ParseRendered(text)
	if err != nil {
		return nil, err
	}
	unused := map[int]bool{}
	for _, p := range Parts(text) {
		unused[p.Slot] = true
	}
	root := nodeOf(parsed)
	return root, root.findTokens(unused)
}

const (
	maxSkeletons = 64
	// MaxKept is the most skeleton text that is kept from one request to the next: as much as a file can have.
	MaxKept = 256 << 10
)

// Skeletons keeps a template's parsed skeletons. Pods that take the same
// branches share one, whatever their values, so requests seldom parse YAML.
type Skeletons struct {
	mutex  sync.RWMutex
	parsed map[string]*node
	size   int
}

func (c *Skeletons) parse(text []byte) (*node, *fault.Error) {
	c.mutex.RLock()
	root := c.parsed[string(text)]
	c.mutex.RUnlock()
	if root != nil {
		return root, nil
	}
	key := string(text)
	root, err := parseSkeleton(key)
	if err != nil || len(key) > MaxKept {
		return root, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.size += len(key)
	if c.parsed == nil || len(c.parsed) >= maxSkeletons || c.size > MaxKept {
		c.parsed, c.size = map[string]*node{}, len(key)
	}
	c.parsed[key] = root
	return root, nil
}
