package manifest

import (
	"cmp"
	"slices"
	"strings"
)

// splice replaces text[start:end].
type splice struct {
	start, end int
	text       string
}

func (ed *editor) splice(start, end int, text string) {
	ed.splices = append(ed.splices, splice{start, end, text})
}

// apply returns the edited text, or false if splices overlap. Insertions at
// one place keep their order, which is from the innermost collection outwards.
func (ed *editor) apply() (string, bool) {
	slices.SortStableFunc(ed.splices, func(a, b splice) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end))
	})
	var out strings.Builder
	size := len(ed.text)
	for _, s := range ed.splices {
		size += len(s.text)
	}
	out.Grow(size)
	pos := 0
	for _, s := range ed.splices {
		if s.start < pos || s.end < s.start {
			return "", false
		}
		out.WriteString(ed.text[pos:s.start])
		out.WriteString(s.text)
		pos = s.end
	}
	out.WriteString(ed.text[pos:])
	return out.String(), true
}

// replace writes an entry's value anew, keeping its quotes and the comment
// beside its key.
func (ed *editor) replace(parent *Node, e entry, want *Node) {
	old := e.value
	if parent.isFlow() {
		text := ed.flowValue(want, ed.newlineBefore(e), old.opener)
		if old.start == old.end {
			text = " " + text
		}
		ed.splice(old.start, old.end, text)
		return
	}
	head, body, _ := strings.Cut(ed.blockValue(parent.kind, want, column(ed.text, e.start), old.opener), "\n")
	next := lineEnd(ed.text, old.end)
	switch below := lineEnd(ed.text, e.after); {
	case old.start >= below:
		ed.splice(e.after, e.after, head)
		ed.splice(lineStart(ed.text, old.start), next, "")
	case head != "" && old.start > e.after:
		ed.splice(old.start, old.end, strings.TrimLeft(head, " "))
	default:
		ed.splice(e.after, old.end, head)
	}
	ed.splice(next, next, body)
}

// rearrangeBlock adds and removes whole lines.
func (ed *editor) rearrangeBlock(n, want *Node, steps []step) {
	first := n.entries[0]
	indent := column(ed.text, first.start)
	commentIndent := indent
	if n.kind == listKind {
		commentIndent++ // A comment level with the dashes is about what comes next.
	}
	_, firstOnOwnLine := indentation(ed.text, first.start)
	var previous *Node // the last value kept
	for _, s := range steps {
		switch {
		case s.keep:
			previous = n.entries[s.old].value
		case s.old == 0 && !firstOnOwnLine:
			ed.splice(first.start, first.value.end, "")
		case s.old != none:
			e := n.entries[s.old]
			ed.splice(lineStart(ed.text, e.start), lineEnd(ed.text, e.value.end), "")
		case previous != nil:
			at := ed.belowComments(previous.end, commentIndent)
			ed.splice(at, at, ed.blockEntry(want, s.want, indent))
		case firstOnOwnLine:
			at := ed.aboveComments(first.start)
			ed.splice(at, at, ed.blockEntry(want, s.want, indent))
		default:
			ed.splice(first.start, first.start, ed.blockEntry(want, s.want, indent)[indent:]+strings.Repeat(" ", indent))
		}
	}
}

// aboveComments returns the start of pos's line, or of the comments just above it.
func (ed *editor) aboveComments(pos int) int {
	pos = lineStart(ed.text, pos)
	for pos > 0 {
		above := lineStart(ed.text, pos-1)
		if !strings.HasPrefix(strings.TrimLeft(ed.text[above:pos], " "), "#") {
			break
		}
		pos = above
	}
	return pos
}

// belowComments returns the end of pos's line, or of the comments below it
// that are indented by at least indent and so belong to what they follow.
func (ed *editor) belowComments(pos, indent int) int {
	pos = lineEnd(ed.text, pos)
	end := pos
	for line := range strings.Lines(ed.text[pos:]) {
		end += len(line)
		content := strings.TrimLeft(line, " ")
		if strings.HasPrefix(content, "#") && len(line)-len(content) >= indent {
			pos = end
		} else if content != "\n" {
			break
		}
	}
	return pos
}

// rearrangeFlow adds and removes entries between brackets, each with one comma.
func (ed *editor) rearrangeFlow(n, want *Node, steps []step, firstKept entry) {
	newline := ed.newlineBefore(n.entries[len(n.entries)-1])
	comma := "," + cmp.Or(newline, ed.gap)
	var previous *Node // the last value kept
	for _, s := range steps {
		switch {
		case s.keep:
			previous = n.entries[s.old].value
		case s.old != none && previous != nil:
			ed.splice(n.entries[s.old-1].value.end, n.entries[s.old].value.end, "")
		case s.old != none:
			ed.splice(n.entries[s.old].start, n.entries[s.old+1].start, "")
		case previous != nil:
			ed.splice(previous.end, previous.end, comma+ed.flowEntry(want, s.want, newline))
		default:
			ed.splice(firstKept.start, firstKept.start, ed.flowEntry(want, s.want, newline)+comma)
		}
	}
}

// newlineBefore returns the line break and indentation before e, if it starts a line.
func (ed *editor) newlineBefore(e entry) string {
	if indent, ok := indentation(ed.text, e.start); ok {
		return "\n" + indent
	}
	return ""
}
