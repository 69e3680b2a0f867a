package templates

import (
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"go.yaml.in/yaml/v4"
)

type nodeKind uint8

const (
	nullNode nodeKind = iota
	scalarNode
	listNode
	mapNode
)

type scalarStyle uint8

const (
	plainStyle scalarStyle = iota
	quotedStyle
	foldedStyle
	literalStyle
)

// A node is YAML with no types yet: a scalar is its text, and the field that it
// lands in decides what that text means.
type node struct {
	kind  nodeKind
	style scalarStyle
	text  string
	items []*node // a list's items, or a map's keys and values in turn
	line  int

	parts  []part // set if the text holds tokens
	varies bool   // there is a token somewhere within
	origin origin // set if the node was made from a printed value
	filled atomic.Pointer[filled]
}

// get returns the value under a key, or nil.
func (n *node) get(key string) *node {
	for i := 0; n != nil && n.kind == mapNode && i < len(n.items); i += 2 {
		if n.items[i].text == key {
			return n.items[i+1]
		}
	}
	return nil
}

// lineOf returns the line of the last key of a path that is there.
func (n *node) lineOf(path ...string) int {
	line := n.line
	for _, key := range path {
		value := n.get(key)
		if value == nil {
			break
		}
		n, line = value, n.items[slices.Index(n.items, value)-1].line
	}
	return line
}

// parseYAML reads one document. Errors have a line within text and no file.
// Aliases are for files that people write; in rendered text they are refused.
func parseYAML(text string, aliases bool) (*node, *Error) {
	loader, err := yaml.NewLoader(strings.NewReader(text))
	if err != nil {
		return nil, yamlError(err)
	}
	root := &node{line: 1}
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, yamlError(err)
		}
		reader := yamlReader{aliases: aliases}
		next, fault := reader.read(&document, 0)
		switch {
		case fault != nil:
			return nil, fault
		case next.kind == nullNode:
		case root.kind != nullNode:
			return nil, &Error{Line: next.line, Cause: "a second YAML document; there can be only one"}
		default:
			root = next
		}
	}
}

func yamlError(err error) *Error {
	fault, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &Error{Line: 1, Cause: "not valid YAML: " + err.Error()}
	}
	e := &Error{Cause: "not valid YAML: " + strings.TrimSpace(fault.Message+" "+fault.ContextMsg)}
	if strings.Contains(fault.Message, "depth") {
		e = errNesting()
	} else if strings.Contains(fault.Message, "unknown anchor") || strings.Contains(fault.ContextMsg, "alias") {
		e.Cause += "; text that starts with * is a YAML alias unless it is quoted"
	}
	e.Line = max(fault.Mark.Line, 1)
	// An unclosed quote or bracket is noticed far from where it was opened.
	if fault.ContextMark.Line > 0 && !strings.Contains(fault.ContextMsg, "block") {
		e.Line = fault.ContextMark.Line
	}
	return e
}

type yamlReader struct {
	aliases  bool
	inAlias  int
	expanded int // bytes that aliases stand for
}

func (r *yamlReader) read(from *yaml.Node, depth int) (*node, *Error) {
	if fault := r.admit(from, depth); fault != nil {
		fault.Line = from.Line
		return nil, fault
	}
	n := &node{line: from.Line}
	switch from.Kind {
	case yaml.DocumentNode:
		if len(from.Content) > 0 {
			return r.read(from.Content[0], depth)
		}
	case yaml.AliasNode:
		r.inAlias++
		defer func() { r.inAlias-- }()
		return r.read(from.Alias, depth+1)
	case yaml.ScalarNode:
		n.text, n.style = from.Value, styleOf(from)
		if n.style != plainStyle || !isNull(n.text) {
			n.kind = scalarNode
		}
	default:
		n.kind, n.items = listNode, make([]*node, len(from.Content))
		for i, item := range from.Content {
			var fault *Error
			if n.items[i], fault = r.read(item, depth+1); fault != nil {
				return nil, fault
			}
		}
		if from.Kind == yaml.MappingNode {
			n.kind = mapNode
			return n, r.keys(n)
		}
	}
	return n, nil
}

func (r *yamlReader) admit(from *yaml.Node, depth int) *Error {
	if r.inAlias > 0 {
		r.expanded += itemSize + len(from.Value)
	}
	switch {
	case depth > maxNesting:
		return errNesting()
	case r.expanded > maxRendered:
		return limitError("YAML aliases expand to more than the limit of 1 MiB")
	case !r.aliases && (from.Kind == yaml.AliasNode || from.Anchor != ""):
		return &Error{Cause: "YAML anchors and aliases are not allowed in rendered text; use a helper, or quote text that starts with & or *"}
	case from.Style&yaml.TaggedStyle != 0 && !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}, from.Tag):
		return &Error{Cause: "YAML tags are not supported; quote text that starts with !"}
	}
	return nil
}

// keys checks that a map's keys are text, and expands the merge key <<.
func (r *yamlReader) keys(n *node) *Error {
	var own, bases []*node
	for pair := range slices.Chunk(n.items, 2) {
		key, value := pair[0], pair[1]
		switch {
		case key.kind > scalarNode:
			return &Error{Line: key.line, Cause: "a key must be text, not a list or map"}
		case !r.aliases || key.text != "<<" || key.style != plainStyle:
			key.kind, own = scalarNode, append(own, key, value)
		case value.kind == listNode:
			bases = append(bases, value.items...)
		default:
			bases = append(bases, value)
		}
	}
	n.items = own
	if len(bases) == 0 {
		return nil
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(own, 2) {
		seen[pair[0].text] = true
	}
	for _, base := range bases {
		if base.kind != mapNode {
			return &Error{Line: base.line, Cause: "<< takes a map or a list of maps"}
		}
		for pair := range slices.Chunk(base.items, 2) {
			if !seen[pair[0].text] {
				seen[pair[0].text], n.items = true, append(n.items, pair...)
			}
		}
	}
	return nil
}

func styleOf(scalar *yaml.Node) scalarStyle {
	switch {
	case scalar.Style&yaml.LiteralStyle != 0:
		return literalStyle
	case scalar.Style&yaml.FoldedStyle != 0:
		return foldedStyle
	case scalar.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0, scalar.Style&yaml.TaggedStyle != 0 && scalar.Tag == "!!str":
		return quotedStyle
	}
	return plainStyle
}

func isNull(plain string) bool {
	return plain == "" || plain == "~" || plain == "null" || plain == "Null" || plain == "NULL"
}

// yamlBool reads the words that kubectl takes for a boolean.
func yamlBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "on":
		return true, true
	case "false", "no", "n", "off":
		return false, true
	}
	return false, false
}
