package message

import (
	"strconv"
	"strings"
)

// Short is a readable length, in bytes, for a name or a value within a sentence.
const Short = 80

// Excerpt quotes a value for a message, on one line and at a readable length.
func Excerpt(text string) string { return strconv.Quote(Clip(text, Short)) }

// Clip cuts a text that is longer than size, and marks the cut.
func Clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "..."
}

// OneOf lists choices as in a sentence: "a, b or c".
func OneOf(choices []string) string {
	last := len(choices) - 1
	if last <= 0 {
		return strings.Join(choices, "")
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}

// Unless returns the cause of a fault, or "" if what was checked is valid.
func Unless(valid bool, cause string) string {
	if valid {
		return ""
	}
	return cause
}
