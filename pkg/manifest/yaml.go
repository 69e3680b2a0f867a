package manifest

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/injector/injector/internal/message"
)

// maxAliasGrowth bounds what aliases may add to a document. No object that
// the API server can store comes near it.
const maxAliasGrowth = 8 << 20

// splitYAML cuts a stream before each "---". The pieces add up to the text.
func splitYAML(text string) []string {
	var pieces []string
	start, pos, inDirectives := 0, 0, false
	for line := range strings.Lines(text) {
		if isSeparator(line) && pos > start && !inDirectives {
			pieces, start = append(pieces, text[start:pos]), pos
		}
		inDirectives = strings.HasPrefix(line, "%YAML ") || strings.HasPrefix(line, "%TAG ")
		pos += len(line)
	}
	return append(pieces, text[start:])
}

func isSeparator(line string) bool {
	rest, ok := strings.CutPrefix(line, "---")
	return ok && (rest == "" || strings.IndexByte(blanks, rest[0]) >= 0)
}

// parseYAML reads one document that begins on the line after linesBefore.
// An empty one gives nil. The parser is v3, which cuts text into tokens as
// kubectl does; v4 reads [a:] as a map, for one.
func parseYAML(text string, linesBefore int) (*Node, *Error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document, surplus yaml.Node
	err := decoder.Decode(&document)
	if err == nil {
		err = decoder.Decode(&surplus)
		if err == nil {
			return nil, &Error{Line: linesBefore + surplus.Line, Cause: `a new document must begin with "---" on a line of its own`}
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, syntaxError(err, text, linesBefore)
	}
	if len(document.Content) == 0 {
		return nil, nil
	}
	r := yamlReader{cursor: cursor{text: text}, linesBefore: linesBefore, anchors: map[*yaml.Node]*Node{}}
	r.skipHeader()
	root, fault := r.node(document.Content[0])
	if root.IsNull() {
		return nil, fault
	}
	return root, fault
}

// yamlReader walks the parser's tree and the text together.
type yamlReader struct {
	cursor
	linesBefore int
	anchors     map[*yaml.Node]*Node
	// lastKey is used again for each ordinary key, of which only the text is kept.
	lastKey Node
}

func (r *yamlReader) errorf(y *yaml.Node, format string, args ...any) *Error {
	return &Error{Line: r.linesBefore + y.Line, Cause: fmt.Sprintf(format, args...)}
}

func (r *yamlReader) node(y *yaml.Node) (*Node, *Error) { return r.readInto(new(Node), y) }

func (r *yamlReader) readInto(n *Node, y *yaml.Node) (*Node, *Error) {
	*n = Node{spelling: spelling{line: r.linesBefore + y.Line, start: r.next(), anchor: y.Anchor}}
	r.skipProperties(y.Anchor, y.Style&yaml.TaggedStyle != 0)
	var err *Error
	switch y.Kind {
	case yaml.AliasNode:
		err = r.alias(n, y)
	case yaml.ScalarNode:
		err = r.scalar(n, y)
	default:
		err = r.collection(n, y)
	}
	if err != nil {
		return nil, err
	}
	n.start, n.end = min(n.start, r.pos), r.pos
	if y.Anchor != "" {
		r.anchors[y] = n
	}
	return n, nil
}

func (r *yamlReader) alias(n *Node, y *yaml.Node) *Error {
	target := r.anchors[y.Alias]
	if target == nil {
		return r.errorf(y, "the alias *%s is inside its own anchor", y.Value)
	}
	r.take("*" + y.Value)
	own := spelling{line: n.line, textLine: target.textLine, start: n.start, alias: y.Value}
	*n = *target
	n.spelling = own
	return nil
}

func (r *yamlReader) scalar(n *Node, y *yaml.Node) *Error {
	var err error
	// The parser does not report the bare tag "!", which makes anything a string.
	if (y.Value != "" || strings.HasPrefix(strings.TrimLeft(r.rest(), " "), "!")) && r.take("!") {
		r.skipProperties(y.Anchor, false)
		n.kind, n.text = stringKind, y.Value
	} else {
		n.kind, n.text, err = readScalar(y)
	}
	if err != nil {
		return r.errorf(y, "%v", err)
	}
	n.size = len(n.text)
	if y.Style&^yaml.TaggedStyle == 0 {
		if hint := message.YAMLPlain(y.Value); hint != "" {
			return r.errorf(y, "%s", hint)
		}
		if y.Value != "" {
			r.skipSpace()
			r.skipUnquoted(y.Value)
		}
		return nil
	}
	r.skipSpace()
	n.opener = r.peek()
	if y.Style&yaml.LiteralStyle != 0 {
		n.textLine = n.line + strings.Count(r.text[n.start:r.pos], "\n") + 1
	}
	if y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		r.skipBlock(y.Value)
	} else {
		r.skipQuoted()
	}
	return nil
}

func (r *yamlReader) collection(n *Node, y *yaml.Node) *Error {
	n.kind = listKind
	step := 1
	if y.Kind == yaml.MappingNode {
		n.kind, step = mapKind, 2
	}
	opener, closer := n.brackets()
	if y.Style&yaml.FlowStyle != 0 && r.take(opener) {
		n.opener = opener[0]
	}
	n.entries = make([]entry, 0, len(y.Content)/step)
	for i := 0; i < len(y.Content); i += step {
		e := entry{start: r.next()}
		if n.kind == mapKind {
			if err := r.key(&e, y.Content[i]); err != nil {
				return err
			}
		} else if !n.isFlow() {
			r.take("-")
		}
		if err := r.value(&e, y.Content[i+step-1]); err != nil {
			return err
		}
		if n.kind == mapKind {
			e.value.line = r.linesBefore + y.Content[i].Line
		}
		n.entries = append(n.entries, e)
		if n.isFlow() {
			e.value.unbraced = len(e.value.entries) > 0 && !e.value.isFlow()
			r.take(",")
		}
	}
	if n.isFlow() {
		r.take(closer)
	}
	n.resolve()
	if n.size > len(r.text)+maxAliasGrowth {
		return r.errorf(y, "aliases expand to more than %d MiB", maxAliasGrowth>>20)
	}
	return nil
}

func (r *yamlReader) key(e *entry, y *yaml.Node) *Error {
	_ = r.take("? ") || r.take("?\n")
	room := &r.lastKey
	if y.Kind != yaml.ScalarNode || y.Anchor != "" {
		room = new(Node)
	}
	key, err := r.readInto(room, y)
	if err != nil {
		return err
	}
	r.take(":")
	if key.kind != stringKind && key.kind != literalKind {
		hint := ""
		if key.opener == '{' {
			hint = "; is this a template that has not been rendered?"
		}
		return r.errorf(y, "a key must be a string%s", hint)
	}
	e.key, e.merge = key.text, key.text == "<<" && y.Tag == "!!merge"
	if key.kind == literalKind && strings.ContainsAny(key.text, ".eE") {
		if number, err := strconv.ParseFloat(key.text, 64); err == nil {
			e.key = strconv.FormatFloat(number, 'g', -1, 32) // As kubectl respells it.
		}
	}
	return nil
}

func (r *yamlReader) value(e *entry, y *yaml.Node) (err *Error) {
	e.after = r.pos
	e.value, err = r.node(y)
	if err != nil || !e.merge {
		return err
	}
	for _, source := range mergeSources(e.value) {
		if !source.IsMap() {
			return r.errorf(y, `"<<" takes a map or a list of maps`)
		}
	}
	return nil
}
