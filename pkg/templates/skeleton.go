package templates

import (
	"strconv"
	"strings"
	"sync"
)

// A skeleton is rendered text with a token wherever a value was printed. Only
// the skeleton is parsed as YAML, so no value can change the structure. A token
// is a slot's index between two noncharacters, which source files may not hold.
const (
	tokenStart = "\uFDD0"
	tokenEnd   = "\uFDD1"
)

// A part is a piece of a scalar: literal text, or the value in a slot.
type part struct {
	text string
	slot int // -1 for text
}

const (
	maxSkeletons     = 64
	maxSkeletonBytes = 128 << 10
)

// skeletons keeps a template's parsed skeletons. Pods that take the same
// branches share one, whatever their values, so requests seldom parse YAML.
type skeletons struct {
	mutex  sync.RWMutex
	parsed map[string]*node
	size   int
}

func (c *skeletons) parse(text []byte) (*node, *Error) {
	c.mutex.RLock()
	root := c.parsed[string(text)]
	c.mutex.RUnlock()
	if root != nil {
		return root, nil
	}
	key := string(text)
	root, fault := parseYAML(key, false)
	if fault == nil {
		fault = findTokens(root, key)
	}
	if fault != nil {
		return nil, fault
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.size += len(key); c.parsed == nil || len(c.parsed) >= maxSkeletons || c.size > maxSkeletonBytes {
		c.parsed, c.size = map[string]*node{}, len(key)
	}
	c.parsed[key] = root
	return root, nil
}

// findTokens cuts the scalars under root into parts.
func findTokens(root *node, skeleton string) *Error {
	unused := map[int]bool{}
	for _, p := range cutTokens(skeleton) {
		unused[p.slot] = true
	}
	var visit func(n *node) *Error
	visit = func(n *node) *Error {
		if n.varies = strings.Contains(n.text, tokenStart); n.varies {
			n.parts = cutTokens(n.text)
		}
		for _, p := range n.parts {
			// A YAML escape can spell a token that was never printed.
			if p.slot >= 0 && !unused[p.slot] {
				return &Error{Line: n.line, Cause: causeReserved}
			}
			delete(unused, p.slot)
		}
		for _, item := range n.items {
			if fault := visit(item); fault != nil {
				return fault
			}
			n.varies = n.varies || item.varies
		}
		return nil
	}
	return visit(root)
}

const causeReserved = "the characters U+FDD0 and U+FDD1 are reserved"

func cutTokens(text string) []part {
	var parts []part
	for text != "" {
		before, rest, _ := strings.Cut(text, tokenStart)
		digits, after, closed := strings.Cut(rest, tokenEnd)
		index, err := strconv.Atoi(digits)
		if !closed || err != nil || index < 0 {
			return append(parts, part{text: text, slot: -1})
		}
		if before != "" {
			parts = append(parts, part{text: before, slot: -1})
		}
		parts, text = append(parts, part{slot: index}), after
	}
	return parts
}
