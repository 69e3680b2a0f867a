package manifest

import "strings"

const blanks = " \t\r\n"

// cursor finds where the pieces of valid YAML begin and end. The parser, which
// reports no ends, has already said what comes next, so the cursor only skips.
type cursor struct {
	text string
	pos  int
}

func (c *cursor) rest() string { return c.text[c.pos:] }

func (c *cursor) peek() byte {
	if c.pos == len(c.text) {
		return 0
	}
	return c.text[c.pos]
}

func (c *cursor) advance() { c.pos = min(c.pos+1, len(c.text)) }

func (c *cursor) skipBlanks() {
	for c.pos < len(c.text) && isBlank(c.text[c.pos]) {
		c.pos++
	}
}

func isBlank(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }

// skipSpace passes white space and comments.
func (c *cursor) skipSpace() {
	for {
		c.skipBlanks()
		if c.peek() != '#' {
			return
		}
		c.skipUntil("\n")
	}
}

func (c *cursor) skipUntil(stops string) {
	if i := strings.IndexAny(c.rest(), stops); i >= 0 {
		c.pos += i
	} else {
		c.pos = len(c.text)
	}
}

// take passes token if it comes next, and otherwise stays.
func (c *cursor) take(token string) bool {
	ahead := *c
	ahead.skipSpace()
	if !strings.HasPrefix(ahead.rest(), token) {
		return false
	}
	c.pos = ahead.pos + len(token)
	return true
}

// next returns where the next token begins.
func (c *cursor) next() int {
	ahead := *c
	ahead.skipSpace()
	return ahead.pos
}

// skipHeader passes a document's directives and its "---".
func (c *cursor) skipHeader() {
	for c.take("%") {
		c.skipUntil("\n")
	}
	if isSeparator(c.text[c.next():]) {
		c.take("---")
	}
}

// skipProperties passes a node's anchor and tag, which come in either order.
func (c *cursor) skipProperties(anchor string, tagged bool) {
	anchored := anchor != "" && c.take("&"+anchor)
	if tagged && c.take("!") {
		c.skipUntil(blanks)
	}
	if anchor != "" && !anchored {
		c.take("&" + anchor)
	}
}

// skipQuoted passes a scalar in single or double quotes.
func (c *cursor) skipQuoted() {
	quote := c.peek()
	for c.advance(); c.pos < len(c.text); c.advance() {
		switch {
		case quote == '"' && c.peek() == '\\', quote == '\'' && strings.HasPrefix(c.rest(), "''"):
			c.advance()
		case c.peek() == quote:
			c.advance()
			return
		}
	}
}

// skipUnquoted passes the text of a scalar that has no escapes. Folding and
// indentation change only its white space.
func (c *cursor) skipUnquoted(value string) {
	for i := range len(value) {
		if !isBlank(value[i]) {
			c.skipBlanks()
			c.advance()
		}
	}
}

// skipBlock passes a literal or folded block, with the blank lines that it keeps.
func (c *cursor) skipBlock(value string) {
	c.skipUntil("\n")
	c.skipUnquoted(value)
	c.skipUntil("\n")
	content := strings.TrimRight(value, blanks)
	lines := strings.Count(value[len(content):], "\n")
	if content != "" {
		lines--
	}
	for range lines {
		c.advance()
		c.skipUntil("\n")
	}
}

func lineStart(text string, pos int) int {
	return strings.LastIndexByte(text[:pos], '\n') + 1
}

// lineEnd returns the start of the line after the one that holds pos.
func lineEnd(text string, pos int) int {
	c := cursor{text, pos}
	c.skipUntil("\n")
	c.advance()
	return c.pos
}

func column(text string, pos int) int { return pos - lineStart(text, pos) }

// indentation returns what precedes pos on its line, if that is all white space.
func indentation(text string, pos int) (string, bool) {
	start := len(strings.TrimRight(text[:pos], " \t"))
	return text[start:pos], start == 0 || text[start-1] == '\n'
}
