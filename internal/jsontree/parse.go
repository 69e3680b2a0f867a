package jsontree

import "sync"

// Shape names the members of an object that Parse opens at once, each with its
// own shape. An array's shape is that of its elements; nil leaves them closed.
// It only saves a second pass: anything can be read, whatever the shape.
type Shape map[string]Shape

// Parse checks the syntax of data and returns its value. It does not keep data.
func Parse(data []byte, shape Shape) (*Node, error) {
	return newParser(string(data), false).document(shape)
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
	p := newParser(string(data), false)
	p.arena, p.nodes, p.lists = a, a.nodes[:], a.lists[:]
	return p.document(shape)
}

// Clear lets go of the document, and must come before the next Parse.
func (a *Arena) Clear() {
	clear(a.nodes[:a.nodeCount])
	clear(a.lists[:a.listCount])
}

// ParseAll is Parse for a caller that is about to read the whole value.
func ParseAll(text string) (*Node, error) { return newParser(text, true).document(nil) }

func (p *parser) document(shape Shape) (*Node, error) {
	defer p.release()
	root := new(Node)
	end := p.value(root, skipSpace(p.text, 0), 0, shape, true)
	if skipSpace(p.text, end) != len(p.text) {
		return nil, syntaxError(p.text)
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
	p := newParser(n.raw, deep)
	if deep {
		p.slab = min(2+len(n.raw)/16, maxSlab)
	}
	defer p.release()
	if p.value(n, 0, 0, nil, true) == invalid {
		panic("jsontree: text that was valid does not parse: " + syntaxError(p.text).Error())
	}
}

// A parser cuts text into nodes.
type parser struct {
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

const maxSlab = 256

func newParser(text string, deep bool) *parser {
	p, _ := parsers.Get().(*parser)
	p.text, p.deep, p.slab = text, deep, min(3+len(text)/128, maxSlab)
	return p
}

// release lets go of the document, so that the pool does not keep it alive.
func (p *parser) release() {
	if p.arena != nil {
		p.arena.nodeCount, p.arena.listCount = min(p.nodeCount, maxSlab), min(p.listCount, maxSlab)
	}
	clear(p.pending)
	p.text, p.pending, p.nodes, p.lists = "", p.pending[:0], nil, nil
	p.arena, p.nodeCount, p.listCount = nil, 0, 0
	parsers.Put(p)
}

// value reads into n the value at an offset, within depth others. It returns the offset after it, or invalid.
func (p *parser) value(n *Node, at, depth int, shape Shape, open bool) int {
	var end int
	switch first := byteAt(p.text, at); {
	case first == '{' && (open || p.deep):
		end = p.items(n, at, depth, shape, '}')
	case first == '[' && (open || p.deep):
		end = p.items(n, at, depth, shape, ']')
	default:
		end = skipValue(p.text, at, depth)
	}
	if end != invalid {
		n.raw, n.kind = p.text[at:end], kindOf(p.text[at:])
	}
	return end
}

// items is skipItems for a node that is to be open.
func (p *parser) items(n *Node, at, depth int, shape Shape, closing byte) int {
	if depth >= maxDepth {
		return invalid
	}
	first := len(p.pending)
	at = skipSpace(p.text, at+1)
	for more := byteAt(p.text, at) != closing; more; {
		item, inner, open := p.node(), shape, shape != nil
		if closing == '}' {
			end := skipString(p.text, at)
			if end == invalid {
				return invalid
			}
			item.key = unquote(p.text[at:end])
			at = skipColon(p.text, end)
			if first := byteAt(p.text, at); first == '{' || first == '[' {
				inner, open = shape[item.key]
			}
		}
		at, more = skipComma(p.text, p.value(item, at, depth+1, inner, open))
		p.pending = append(p.pending, item)
	}
	n.kids = p.list(first)
	n.flags |= opened
	return skipByte(p.text, at, closing)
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
