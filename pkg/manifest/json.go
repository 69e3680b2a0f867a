package manifest

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const commentInJSON = "invalid JSON: it cannot have comments; take this one out, or write the file as YAML with # for comments"

// jsonOptions let in what kubectl does.
var jsonOptions = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// jsonReader reads JSON, which a YAML parser would refuse for some escapes.
type jsonReader struct {
	decoder *jsontext.Decoder
	text    string
	base    int // where the current document begins
	// line is the line that holds the offset counted.
	line, counted int
}

func newJSONReader(text string, linesBefore int) *jsonReader {
	return &jsonReader{decoder: jsontext.NewDecoder(bytes.NewBufferString(text), jsonOptions), text: text, line: 1 + linesBefore}
}

// readJSON reads a stream of JSON values. The documents' texts add up to text.
func (f *File) readJSON(text string) *Error {
	r := newJSONReader(text, 0)
	for lines := 0; r.next() < len(text); {
		root, err := r.node()
		if err != nil {
			return r.syntaxError(err)
		}
		piece := text[r.base:r.next()]
		f.add(&document{text: piece, linesBefore: lines, json: true}, root)
		r.base, lines = r.base+len(piece), lines+strings.Count(piece, "\n")
	}
	return nil
}

// parseJSON reads one value that begins on the line after linesBefore.
func parseJSON(text string, linesBefore int) (*Node, *Error) {
	r := newJSONReader(text, linesBefore)
	root, err := r.node()
	if err == nil && r.next() < len(text) {
		err = errors.New("text after the value")
	}
	if err != nil {
		return nil, r.syntaxError(err)
	}
	return root, nil
}

func (r *jsonReader) syntaxError(err error) *Error {
	offset := r.next()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = int(syntax.ByteOffset), syntax.Err
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	offset = min(offset, len(strings.TrimRight(r.text, blanks)))
	line, cause := 1+strings.Count(r.text[:offset], "\n"), err.Error()
	switch rest := r.text[offset:]; {
	case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "/*"):
		return &Error{Line: line, Cause: commentInJSON}
	case strings.HasPrefix(rest, "\u00a0"):
		cause += ", a no-break space; replace it with a plain one"
	}
	return &Error{Line: line, Cause: "invalid JSON: " + cause}
}

// next returns where the next token begins.
func (r *jsonReader) next() int {
	ahead := cursor{r.text, int(r.decoder.InputOffset())}
	ahead.skipBlanks()
	if r.decoder.StackDepth() > 0 && (ahead.peek() == ',' || ahead.peek() == ':') {
		ahead.advance()
		ahead.skipBlanks()
	}
	return ahead.pos
}

func (r *jsonReader) node() (*Node, error) {
	start := r.next()
	r.line, r.counted = r.line+strings.Count(r.text[r.counted:start], "\n"), start
	n := &Node{spelling: spelling{line: r.line, start: start - r.base}}
	token, err := r.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		n.kind, n.opener = mapKind, '{'
		err = r.entries(n, '}')
	case '[':
		n.kind, n.opener = listKind, '['
		err = r.entries(n, ']')
	case '"':
		n.kind, n.opener, n.text = stringKind, '"', token.String()
	case 'n':
		n.kind, n.text = nullKind, "null"
	default:
		n.kind, n.text = literalKind, token.String()
	}
	n.end = int(r.decoder.InputOffset()) - r.base
	return n, err
}

func (r *jsonReader) entries(n *Node, closer jsontext.Kind) error {
	for r.decoder.PeekKind() != closer {
		e := entry{start: r.next() - r.base}
		if n.kind == mapKind {
			key, err := r.decoder.ReadToken()
			if err != nil {
				return err
			}
			e.key = key.String()
		}
		value, err := r.node()
		if err != nil {
			return err
		}
		e.after, e.value = value.start, value
		n.entries = append(n.entries, e)
	}
	n.resolve()
	_, err := r.decoder.ReadToken()
	return err
}
