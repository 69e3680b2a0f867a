package value

import (
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/injector/injector/internal/message"
)

// ParseFile reads one YAML document that a person wrote. An error has a line of the text.
func ParseFile(text string) (*Node, *Error) { return parseOne(text, true) }

// ParseDocuments is ParseFile for any number of documents. It leaves out the empty ones.
// Their aliases may stand for maxExpanded bytes.
func ParseDocuments(text string, maxExpanded int) ([]*Node, *Error) {
	return parse(text, reader{aliases: true, maxExpanded: maxExpanded})
}

func parseOne(text string, aliases bool) (*Node, *Error) {
	documents, err := parse(text, reader{aliases: aliases, maxExpanded: MaxRendered})
	if err != nil {
		return nil, err
	}
	return OnlyDocument(documents)
}

// OnlyDocument returns the one document of a text, or a null if it has none.
func OnlyDocument(documents []*Node) (*Node, *Error) {
	switch len(documents) {
	case 0:
		return &Node{Line: 1}, nil
	case 1:
		return documents[0], nil
	}
	return nil, &Error{Line: documents[1].Line, Cause: "a second YAML document; there can be only one"}
}

func parse(text string, r reader) ([]*Node, *Error) {
	loader, err := yaml.NewLoader(strings.NewReader(text))
	if err != nil {
		return nil, syntaxError(text, err)
	}
	var documents []*Node
	for {
		var written yaml.Node
		err := loader.Load(&written)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, syntaxError(text, err)
		}
		document, failure := r.read(&written, 0)
		if failure != nil {
			return nil, failure
		}
		if document.Kind != NullNode {
			documents = append(documents, document)
		}
	}
}

func syntaxError(text string, err error) *Error {
	theirs, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &Error{Line: 1, Cause: "not valid YAML: " + err.Error()}
	}
	e := &Error{Cause: "not valid YAML: " + strings.TrimSpace(theirs.Message+" "+theirs.ContextMsg)}
	if strings.Contains(theirs.Message, "depth") {
		e = TooDeep()
	} else if strings.Contains(theirs.Message, "unknown anchor") || strings.Contains(theirs.ContextMsg, "alias") {
		e.Cause += "; text that starts with * is a YAML alias unless it is quoted"
	}
	e.Line = max(theirs.Mark.Line, 1)
	// An unclosed quote or bracket is noticed far from where it was opened.
	if theirs.ContextMark.Line > 0 && !strings.Contains(theirs.ContextMsg, "block") {
		e.Line = theirs.ContextMark.Line
	}
	if line, hint := message.YAMLCause(text, e.Line); hint != "" {
		e.Line, e.Cause = line, "not valid YAML: "+hint
	}
	return e
}

type reader struct {
	aliases bool
	inAlias int
	// expanded counts the bytes that aliases stand for.
	expanded, maxExpanded int
}

func (r *reader) read(from *yaml.Node, depth int) (*Node, *Error) {
	if err := r.admit(from, depth); err != nil {
		err.Line = from.Line
		return nil, err
	}
	n := &Node{Line: from.Line}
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
		n.Text, n.Style = from.Value, styleOf(from)
		if n.Style != Plain || !isNull(n.Text) {
			n.Kind = ScalarNode
		}
	default:
		n.Kind = ListNode
		n.Items = make([]*Node, len(from.Content))
		for i, written := range from.Content {
			item, err := r.read(written, depth+1)
			if err != nil {
				return nil, err
			}
			n.Items[i] = item
		}
		if from.Kind == yaml.MappingNode {
			n.Kind = MapNode
			return n, r.keys(n)
		}
	}
	return n, nil
}

func (r *reader) admit(from *yaml.Node, depth int) *Error {
	if r.inAlias > 0 {
		r.expanded += ItemSize + len(from.Value)
	}
	switch {
	case depth > MaxNesting:
		return TooDeep()
	case r.expanded > r.maxExpanded:
		return OverLimit("YAML aliases expand to more than the limit of " + SizeText(r.maxExpanded))
	case !r.aliases && (from.Kind == yaml.AliasNode || from.Anchor != ""):
		return &Error{Cause: "YAML anchors and aliases are not allowed in rendered text; use a helper, or quote text that starts with & or *"}
	case from.Style&yaml.TaggedStyle != 0 && !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}, from.Tag):
		return &Error{Cause: "YAML tags are not supported; quote text that starts with !"}
	}
	return nil
}

// keys checks that a map's keys are text, and expands the merge key <<.
func (r *reader) keys(n *Node) *Error {
	var own, bases []*Node
	for key, value := range n.Entries() {
		switch {
		case key.Kind > ScalarNode:
			return &Error{Line: key.Line, Cause: "a key must be text, not a list or map"}
		case !r.aliases || key.Text != "<<" || key.Style != Plain:
			key.Kind = ScalarNode // also the key null
			own = append(own, key, value)
		case value.Kind == ListNode:
			bases = append(bases, value.Items...)
		default:
			bases = append(bases, value)
		}
	}
	n.Items = own
	if len(bases) == 0 {
		return nil
	}
	seen := map[string]bool{}
	for key := range n.Entries() {
		seen[key.Text] = true
	}
	for _, base := range bases {
		if base.Kind != MapNode {
			return &Error{Line: base.Line, Cause: "<< takes a map or a list of maps"}
		}
		for key, value := range base.Entries() {
			if !seen[key.Text] {
				seen[key.Text] = true
				n.Items = append(n.Items, key, value)
			}
		}
	}
	return nil
}

func styleOf(scalar *yaml.Node) Style {
	switch {
	case scalar.Style&yaml.LiteralStyle != 0:
		return Literal
	case scalar.Style&yaml.FoldedStyle != 0:
		return Folded
	case scalar.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0, scalar.Style&yaml.TaggedStyle != 0 && scalar.Tag == "!!str":
		return Quoted
	}
	return Plain
}

func isNull(text string) bool {
	return text == "" || text == "~" || text == "null" || text == "Null" || text == "NULL"
}
