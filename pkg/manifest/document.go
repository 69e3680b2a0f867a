package manifest

import (
	"slices"
	"strings"
)

// document is one value of a stream with the text around it, from its "---" on.
//
// Its nodes take twenty times the room of its text, and for 5,000 Deployments the garbage collector
// would spend more time on them than it takes to parse them again. So they are kept only if they are asked for.
type document struct {
	text        string
	linesBefore int
	json        bool
	kept        *Node

	objects []*Object
	// notObjects says why it has no objects, unless it holds only comments.
	notObjects error
}

// root returns the value as it was read, or nil if the text holds only comments.
func (d *document) root() *Node {
	if d.kept != nil {
		return d.kept
	}
	root, _ := d.parse(d.text) // Parse has checked it.
	return root
}

func (d *document) parse(text string) (*Node, *Error) {
	if d.json {
		return parseJSON(text, d.linesBefore)
	}
	return parseYAML(text, d.linesBefore)
}

// keep gives each object its nodes, with their lines.
func (d *document) keep() {
	d.kept = d.root()
	d.mapObjects(d.kept, func(o *Object, written *Node) *Node {
		if !o.isSet {
			o.value = written
		}
		return written
	})
}

// mapObjects returns a root in which each object is what a function makes of it.
func (d *document) mapObjects(root *Node, change func(o *Object, written *Node) *Node) *Node {
	objects := d.objects
	var substitute func(n *Node) *Node
	substitute = func(n *Node) *Node {
		if !isList(n) {
			value := change(objects[0], n)
			objects = objects[1:]
			return value
		}
		if len(n.Get("items").Items()) == 0 {
			return n
		}
		items := &Node{kind: listKind}
		for _, item := range n.Get("items").Items() {
			items.values = append(items.values, substitute(item))
		}
		return n.with("items", items)
	}
	if len(objects) == 0 {
		return root
	}
	return substitute(root)
}

// wanted returns the root with the objects' new values in their places.
func (d *document) wanted(root *Node) *Node {
	return d.mapObjects(root, func(o *Object, written *Node) *Node {
		if o.isSet {
			return o.current()
		}
		return written
	})
}

// change returns the value as it was read and as it is wanted, or nils if the two are the same.
func (d *document) change() (root, want *Node) {
	if !slices.ContainsFunc(d.objects, func(o *Object) bool { return o.isSet }) {
		return nil, nil
	}
	root = d.root()
	want = d.wanted(root)
	if equal(root, want) {
		return nil, nil
	}
	return root, want
}

func (d *document) isChanged() bool {
	_, want := d.change()
	return want != nil
}

// edited returns the text with as few changes as make it mean the wanted value.
func (d *document) edited() string {
	root, want := d.change()
	if want == nil {
		return d.text
	}
	if text, ok := d.editInPlace(root, want); ok {
		return text
	}
	l := plainLayout()
	if d.json {
		l.json, l.jsonStep = true, "  "
		return l.flowValue(want, "\n", 0) + "\n"
	}
	return "---\n" + l.blockEntries(want, 0)
}

// editInPlace reads its own result back unless the edit is routine, so that syntax
// too rare for the editor to know costs a document its layout but never its meaning.
func (d *document) editInPlace(root, want *Node) (string, bool) {
	l := layoutOf(d.text, root)
	if text, ok := d.editWith(l, root, want); ok {
		return text, true
	}
	l.noLiterals = true // A literal block swallows the deeply indented comments next to it.
	return d.editWith(l, root, want)
}

func (d *document) editWith(l layout, root, want *Node) (string, bool) {
	ed := editor{layout: l, text: d.text, anchors: map[string]*Node{}, hasAnchors: strings.Contains(d.text, "&")}
	if !ed.edit(root, want) {
		return "", false
	}
	text, ok := ed.apply()
	if !ok || ed.isRoutine(root) {
		return text, ok
	}
	reread, err := d.parse(text)
	return text, err == nil && equal(reread, want)
}
