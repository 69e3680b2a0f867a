package value

import (
	"strconv"
	"strings"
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

// ParseSkeleton reads rendered text, which may have no anchors, aliases or merge keys, and finds its tokens.
func ParseSkeleton(text string) (*Node, *Error) {
	root, err := parseOne(text, false)
	if err != nil {
		return nil, err
	}
	unused := map[int]bool{}
	for _, p := range Parts(text) {
		unused[p.Slot] = true
	}
	return root, root.findTokens(unused)
}

// findTokens cuts the scalars within n into parts. Each token may be used once.
func (n *Node) findTokens(unused map[int]bool) *Error {
	n.Varies = strings.Contains(n.Text, TokenStart)
	if n.Varies {
		n.Parts = Parts(n.Text)
	}
	for _, p := range n.Parts {
		// A YAML escape can spell a token that was never printed.
		if p.Slot >= 0 && !unused[p.Slot] {
			return &Error{Line: n.Line, Cause: Reserved}
		}
		delete(unused, p.Slot)
	}
	for _, item := range n.Items {
		if err := item.findTokens(unused); err != nil {
			return err
		}
		n.Varies = n.Varies || item.Varies
	}
	return nil
}
