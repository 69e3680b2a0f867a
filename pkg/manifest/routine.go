package manifest

// Reading an edited document back takes a third of the CPU of injecting it, and most edits leave no doubt. Say that
// every entry of a document starts on a line of its own, and that its value ends there or is made of such entries.
// To add or remove whole lines then changes those entries and no others. FuzzRoutineEdit holds the editor to that.

import (
	"slices"
	"strings"
)

// hasRareSyntax looks for anchors, tags, explicit keys and directives, and for the blanks and line breaks that few parsers agree on.
func hasRareSyntax(text string) bool {
	signs := []string{"&", "!", "?", "%", "\t", "\u0085", "\u2028", "\u2029", byteOrderMark}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}

// isRoutine reports whether the splices add and remove only whole lines, of the plainest syntax.
func (ed *editor) isRoutine(root *Node) bool {
	isDoubtful := func(s splice) bool {
		isWholeLines := s.start == lineStart(ed.text, s.start) && s.end == lineStart(ed.text, s.end) && (s.text == "" || strings.HasSuffix(s.text, "\n"))
		hasLiteralBlock := strings.Contains(s.text, "|\n") || strings.Contains(s.text, "|-\n")
		return !isWholeLines || hasLiteralBlock || hasRareSyntax(s.text)
	}
	return !root.isFlow() && !hasRareSyntax(ed.text) && !slices.ContainsFunc(ed.splices, isDoubtful) && ed.goesByLines(root)
}

// goesByLines reports whether no scalar or bracket within a block collection spans lines, and no key is repeated or merged.
func (ed *editor) goesByLines(n *Node) bool {
	isIrregular := func(e entry) bool {
		if len(e.value.entries) > 0 && !e.value.isFlow() {
			return e.merge || !ed.goesByLines(e.value)
		}
		isBlockScalar := e.value.opener == '|' || e.value.opener == '>'
		return e.merge || isBlockScalar || strings.Contains(ed.text[e.start:max(e.start, e.value.end)], "\n")
	}
	return len(n.entries) == len(n.values) && !slices.ContainsFunc(n.entries, isIrregular)
}
