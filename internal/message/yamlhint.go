package message

import (
	"regexp"
	"strings"
)

// Text that is copied from a web page or a chat brings along code fences, no-break spaces and curly quotes.
// A YAML parser stumbles over them, often lines later, and says only what it had expected.

const noBreakSpace = "a no-break space (U+00A0) stands where YAML needs a plain space; replace it"

var (
	fence = regexp.MustCompile("^(```|~~~)")
	// In indentation, after a list's dash, or after a key's colon. Within a value it is only text.
	misplacedSpace = regexp.MustCompile(`^[ \t-]*([\w./"'-]+: *)?\x{A0}`)
	curlyQuote     = regexp.MustCompile(`(^|[-:\[{,]) *[“”‘’]`)
)

// YAMLCause explains a syntax error at a line of a text. It returns the line to blame, which may be
// another, and what is wrong there; or the same line and "" if it has nothing to add.
func YAMLCause(text string, line int) (at int, hint string) {
	lines := strings.Split(text, "\n")
	for i, content := range lines {
		if fence.MatchString(content) {
			return i + 1, "this line is a Markdown code fence; keep only what is between the fences"
		}
	}
	for i, content := range lines {
		if misplacedSpace.MatchString(content) {
			return i + 1, noBreakSpace
		}
	}
	if line < 1 || line > len(lines) {
		return line, ""
	}
	switch content := lines[line-1]; {
	case strings.HasPrefix(strings.TrimLeft(content, " "), "\t"):
		return line, "indent with spaces, not tabs"
	case strings.ContainsRune(content, '\u00a0'):
		return line, noBreakSpace
	case curlyQuote.MatchString(content):
		return line, `YAML does not take curly quotes for quotes; write " or '`
	}
	return line, ""
}

// YAMLPlain says what is wrong with an unquoted key or value that parsed, or returns "". A line that is
// indented with no-break spaces is no syntax error: it becomes a key that starts with them.
func YAMLPlain(scalar string) string {
	if strings.ContainsRune(scalar, '\u00a0') && misplacedSpace.MatchString(scalar) {
		return noBreakSpace + ", or put the text in quotes"
	}
	return ""
}
