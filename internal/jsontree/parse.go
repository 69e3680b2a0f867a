package jsontree

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Shape names the members of an object that Parse opens at once, each with its
// own shape. An array's shape is that of its elements; nil leaves them closed.
// It only saves a second pass: anything can be read, whatever the shape.
type Shape map[string]Shape

// Parse checks the syntax of data and returns its value. It does not keep data.
func Parse(data []byte, shape Shape) (*Node, error) {
	return newParser(string(data), data, false).document(shape)
}

// Arena is memory for the nodes of one document at a time, for a caller that parses many.
type Arena struct {
	nodes [maxSlab]Node
	lists [maxSlab]*Node
	// The counts are of what the document has used.
	nodeCount, listCount int
}

// Parse is the function Parse. Its result is valid until Clear.
func (a *Arena) Parse(data []byte, shape Shape) (*Node, error) {
	p := newParser(string(data), data, false)
	p.arena, p.nodes, p.lists = a, a.nodes[:], a.lists[:]
	return p.document(shape)
}

// Clear lets go of the document, and must come before the next Parse.
func (a *Arena) Clear() {
	clear(a.nodes[:a.nodeCount])
	clear(a.lists[:a.listCount])
}

// ParseAll is Parse for a caller that is about to read the whole value.
func ParseAll(text string) (*Node, error) { return newParser(text, nil, true).document(nil) }

func (p *parser) document(shape Shape) (*Node, error) {
	defer p.release()
	root := new(Node)
	if err := p.value(root, shape, true); err != nil {
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return nil, err
	}
	if _, err := p.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text after the end of the JSON value")
	}
	return root, nil
}

// OpenAll opens a closed value to every depth in one pass, for a caller that
// is about to read all of it.
func (n *Node) OpenAll() {
	if n.Kind() >= KindArray && n.flags&(opened|borrowed|sealed) == 0 {
		n.open(true)
	}
}

func (n *Node) open(deep bool) {
	if n.flags&borrowed != 0 {
		n.copyItems()
		n.flags = n.flags&^borrowed | opened
		return
	}
	p := newParser(n.raw, nil, deep)
	if deep {
		p.slab = min(2+len(n.raw)/16, maxSlab)
	}
	defer p.release()
	if err := p.value(n, nil, true); err != nil {
		panic("jsontree: text that was valid does not parse: " + err.Error())
	}
}

// A parser cuts text into nodes at the offsets that a jsontext decoder reports.
type parser struct {
	decoder jsontext.Decoder
	input   bytes.Buffer // the decoder reads a Buffer in place
	scratch []byte
	text    string
	deep    bool
	pending []*Node // the items of the values now being read

	// Nodes and item lists are cut from slabs, which double as they run out.
	nodes []Node
	lists []*Node
	slab  int
	arena *Arena // has the first slabs, if it is set
	// The counts are of what has been cut.
	nodeCount, listCount int
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

const (
	maxSlab    = 256
	maxScratch = 64 << 10
)

// newParser reads text. If the caller has the same bytes in data, they are not copied.
func newParser(text string, data []byte, deep bool) *parser {
	p, _ := parsers.Get().(*parser)
	if data == nil {
		p.scratch = append(p.scratch[:0], text...)
		data = p.scratch
	}
	p.input = *bytes.NewBuffer(data)
	p.decoder.Reset(&p.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	p.text, p.deep, p.slab = text, deep, min(3+len(text)/128, maxSlab)
	return p
}

// release lets go of the document, so that the pool does not keep it alive.
func (p *parser) release() {
	p.input = bytes.Buffer{}
	p.decoder.Reset(&p.input)
	if p.arena != nil {
		p.arena.nodeCount, p.arena.listCount = min(p.nodeCount, maxSlab), min(p.listCount, maxSlab)
	}
	clear(p.pending)
	p.text, p.pending, p.nodes, p.lists = "", p.pending[:0], nil, nil
	p.arena, p.nodeCount, p.listCount = nil, 0, 0
	if cap(p.scratch) > maxScratch {
		p.scratch = nil
	}
	parsers.Put(p)
}

// value reads the next value into n.
func (p *parser) value(n *Node, shape Shape, open bool) error {
	if open || p.deep {
		if kind := p.decoder.PeekKind(); kind == '{' || kind == '[' {
			return p.composite(n, shape)
		}
	}
	raw, err := p.next()
	if err != nil {
		return err
	}
	n.raw, n.kind = raw, kindOf(raw)
	return nil
}

func (p *parser) next() (string, error) {
	value, err := p.decoder.ReadValue()
	end := int(p.decoder.InputOffset())
	return p.text[end-len(value) : end], err
}

func (p *parser) composite(n *Node, shape Shape) error {
	if _, err := p.decoder.ReadToken(); err != nil {
		return err
	}
	start, first := int(p.decoder.InputOffset())-1, len(p.pending)
	n.kind = kindOf(p.text[start:])
	for kind := p.decoder.PeekKind(); kind != '}' && kind != ']'; kind = p.decoder.PeekKind() {
		item, inner, open := p.node(), shape, shape != nil
		if n.kind == KindObject {
			name, err := p.next()
			if err != nil {
				return err
			}
			item.key = unquote(name)
			inner, open = shape[item.key]
		}
		if err := p.value(item, inner, open); err != nil {
			return err
		}
		p.pending = append(p.pending, item)
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return err
	}
	n.raw, n.kids = p.text[start:p.decoder.InputOffset()], p.list(first)
	n.flags |= opened
	return nil
}

func (p *parser) node() *Node {
	if len(p.nodes) == 0 {
		p.nodes = make([]Node, p.slab)
		p.slab = min(2*p.slab, maxSlab)
	}
	n := &p.nodes[0]
	p.nodes, p.nodeCount = p.nodes[1:], p.nodeCount+1
	return n
}

// list moves the pending items from first on into a list of their own.
func (p *parser) list(first int) []*Node {
	items := p.pending[first:]
	if len(p.lists) < len(items) {
		p.lists = make([]*Node, max(len(items), p.slab/2))
	}
	list := p.lists[:len(items):len(items)]
	p.lists, p.listCount = p.lists[copy(list, items):], p.listCount+len(items)
	clear(items)
	p.pending = p.pending[:first]
	return list
}

func kindOf(raw string) Kind {
	switch raw[0] {
	case '{':
		return KindObject
	case '[':
		return KindArray
	case '"':
		return KindString
	case 't', 'f':
		return KindBool
	case 'n':
		return KindNull
	}
	return KindNumber
}
