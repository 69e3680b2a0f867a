package manifest

import (
	"cmp"
	"strings"
)

// layout is a document's manner of writing, which added text imitates.
type layout struct {
	mapIndent  int  // of a map under its key
	listIndent int  // of a dash under its key
	itemIndent int  // of an item after its dash
	spellsNull bool // no value is written "null", and not left out
	noLiterals bool // text of several lines goes in quotes, not after "|"

	json     bool   // keys and strings are always in double quotes
	jsonStep string // one level of indentation in JSON
	gap      string // after a comma or colon between brackets
}

func plainLayout() layout {
	return layout{mapIndent: 2, itemIndent: 2, spellsNull: true, gap: " "}
}

// layoutOf takes each measure from the last place that shows it. In a workload
// that is the pod template, where text is added.
func layoutOf(text string, root *Node) layout {
	l := plainLayout()
	l.spellsNull = false // People write "metadata:". A program that writes "null" shows it elsewhere too.
	if root.isFlow() && len(root.entries) > 0 {
		first := root.entries[0]
		l.json = text[first.start] == '"'
		if l.json {
			l.jsonStep, _ = indentation(text, first.start)
			if text[first.value.start-1] == ':' {
				l.gap = ""
			}
		}
	}
	l.measure(text, root)
	return l
}

func (l *layout) measure(text string, n *Node) {
	if n.isFlow() {
		return
	}
	for _, e := range n.entries {
		if e.value.kind == nullKind {
			l.spellsNull = e.value.start < e.value.end
		}
		if child := e.value; !child.isFlow() && len(child.entries) > 0 {
			indent := column(text, child.entries[0].start) - column(text, e.start)
			switch {
			case n.kind == listKind:
				l.itemIndent = max(indent, 2)
			case child.kind == listKind:
				l.listIndent = max(indent, 0)
			default:
				l.mapIndent = max(indent, 1)
			}
			l.measure(text, child)
		}
	}
}

// blockEntries writes the entries of a collection as whole lines.
func (l *layout) blockEntries(n *Node, indent int) string {
	var out strings.Builder
	for i := range n.values {
		out.WriteString(l.blockEntry(n, i, indent))
	}
	return out.String()
}

// blockEntry writes entry i of a collection as whole lines.
func (l *layout) blockEntry(n *Node, i, indent int) string {
	lead := "-"
	if n.kind == mapKind {
		lead = blockKey(n.keys[i], indent) + ":"
	}
	return strings.Repeat(" ", indent) + lead + l.blockValue(n.kind, n.values[i], indent, 0)
}

func blockKey(key string, indent int) string {
	const longestImplicitKey = 1000
	text := quoteString(key, 0, false)
	if len(text) > longestImplicitKey {
		return "? " + text + "\n" + strings.Repeat(" ", indent)
	}
	return text
}

// blockValue writes what follows the colon or dash of an entry at indent.
func (l *layout) blockValue(parent kind, n *Node, indent int, quote byte) string {
	lead := " "
	if parent == listKind {
		lead = strings.Repeat(" ", l.itemIndent-1)
	}
	switch {
	case n.kind == stringKind && quote != '"' && !l.noLiterals && canBeLiteral(n.text):
		return lead + literalBlock(n.text, indent+max(l.mapIndent, 2))
	case n.kind == stringKind:
		return lead + quoteString(n.text, quote, false) + "\n"
	case n.kind == nullKind && parent == mapKind && !l.spellsNull:
		return "\n"
	case len(n.values) == 0:
		return lead + string(n.JSON()) + "\n"
	case parent == listKind:
		return l.blockEntries(n, indent+l.itemIndent)[indent+1:]
	case n.kind == listKind:
		return "\n" + l.blockEntries(n, indent+l.listIndent)
	}
	return "\n" + l.blockEntries(n, indent+l.mapIndent)
}

func literalBlock(text string, indent int) string {
	var out strings.Builder
	if strings.HasSuffix(text, "\n") {
		out.WriteString("|\n")
	} else {
		out.WriteString("|-\n")
		text += "\n"
	}
	for line := range strings.Lines(text) {
		if line != "\n" {
			out.WriteString(strings.Repeat(" ", indent))
		}
		out.WriteString(line)
	}
	return out.String()
}

// flowEntry writes entry i of a collection for use between brackets. newline
// is a line break with the entry's indentation, or "" within a single line.
func (l *layout) flowEntry(n *Node, i int, newline string) string {
	value := l.flowValue(n.values[i], newline, 0)
	if n.kind == listKind {
		return value
	}
	return l.flowString(n.keys[i], 0) + ":" + l.gap + value
}

func (l *layout) flowValue(n *Node, newline string, quote byte) string {
	switch {
	case n.kind == stringKind:
		return l.flowString(n.text, quote)
	case len(n.values) == 0:
		return string(n.JSON())
	}
	inner := ""
	if l.json && newline != "" {
		inner = newline + l.jsonStep
	} else {
		newline = ""
	}
	entries := make([]string, len(n.values))
	for i := range entries {
		entries[i] = l.flowEntry(n, i, inner)
	}
	opener, closer := n.brackets()
	return opener + inner + strings.Join(entries, ","+cmp.Or(inner, l.gap)) + newline + closer
}

func (l *layout) flowString(text string, quote byte) string {
	if l.json {
		quote = '"'
	}
	return quoteString(text, quote, true)
}
