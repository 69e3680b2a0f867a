package manifest

import "strings"

// document is one value of a stream with the text around it, from its "---" on.
type document struct {
	text    string
	root    *Node // nil if the text holds only comments
	json    bool
	objects []*Object
}

// wanted returns the root with the objects' new values in their places.
func (d *document) wanted() *Node {
	objects := d.objects
	var substitute func(n *Node) *Node
	substitute = func(n *Node) *Node {
		if !isList(n) {
			value := objects[0].current()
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
		return d.root
	}
	return substitute(d.root)
}

// edited returns the text with as few changes as make it mean the wanted value.
func (d *document) edited() string {
	want := d.wanted()
	if equal(d.root, want) {
		return d.text
	}
	if text, ok := d.editInPlace(want); ok {
		return text
	}
	l := plainLayout()
	if d.json {
		l.json, l.jsonStep = true, "  "
		return l.flowValue(want, "\n", 0) + "\n"
	}
	return "---\n" + l.blockEntries(want, 0)
}

// editInPlace reads its own result back, so that syntax too rare for the
// editor to know costs a document its layout but never its meaning.
func (d *document) editInPlace(want *Node) (string, bool) {
	l := layoutOf(d.text, d.root)
	if text, ok := d.editWith(l, want); ok {
		return text, true
	}
	l.noLiterals = true // A literal block swallows the deeply indented comments next to it.
	return d.editWith(l, want)
}

func (d *document) editWith(l layout, want *Node) (string, bool) {
	ed := editor{layout: l, text: d.text, anchors: map[string]*Node{}, hasAnchors: strings.Contains(d.text, "&")}
	if !ed.edit(d.root, want) {
		return "", false
	}
	text, ok := ed.apply()
	if !ok {
		return "", false
	}
	if d.json {
		reread, err := parseJSON(text)
		return text, err == nil && len(reread) == 1 && equal(reread[0].root, want)
	}
	reread, err := parseYAML(text, 0)
	return text, err == nil && equal(reread, want)
}
