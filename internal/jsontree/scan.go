package jsontree

// Most of a review is never opened, and only has its syntax checked. These functions do that for a
// text that is all in memory. With jsontext's decoder, which is made for streams, the handler took a tenth more CPU.
// Each takes the offset at which something starts and returns the one after it, or invalid.
//
// They accept what encoding/json does, which includes invalid UTF-8 and a name that is repeated.

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	invalid = -1
	// maxDepth is how many arrays and objects may be open at once, as in encoding/json.
	maxDepth = 10_000
)

// syntaxError has jsontext say what is wrong with a text that is invalid.
func syntaxError(text string) error {
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, err := decoder.ReadValue()
	switch {
	case err == nil:
		return errors.New("text after the end of the JSON value")
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	}
	return err
}

// byteAt returns 0, which no rule accepts, beyond the text and at invalid. So a failure carries through to the end.
func byteAt(text string, at int) byte {
	if uint(at) < uint(len(text)) {
		return text[at]
	}
	return 0
}

func skipSpace(text string, at int) int {
	for {
		if c := byteAt(text, at); c > ' ' || (c != ' ' && c != '\n' && c != '\t' && c != '\r') {
			return at
		}
		at++
	}
}

// skipValue is for a value within depth arrays and objects.
func skipValue(text string, at, depth int) int {
	switch byteAt(text, at) {
	case '"':
		return skipString(text, at)
	case '{':
		return skipItems(text, at, depth, '}')
	case '[':
		return skipItems(text, at, depth, ']')
	case 't':
		return skipWord(text, at, "true")
	case 'f':
		return skipWord(text, at, "false")
	case 'n':
		return skipWord(text, at, "null")
	}
	return skipNumber(text, at)
}

// skipItems is for an array or an object, by its closing bracket.
func skipItems(text string, at, depth int, closing byte) int {
	if depth >= maxDepth {
		return invalid
	}
	at = skipSpace(text, at+1)
	for more := byteAt(text, at) != closing; more; {
		if closing == '}' {
			at = skipColon(text, skipString(text, at))
		}
		at, more = skipComma(text, skipValue(text, at, depth+1))
	}
	return skipByte(text, at, closing)
}

// skipColon leads from a member's name to its value.
func skipColon(text string, at int) int {
	return skipSpace(text, skipByte(text, skipSpace(text, at), ':'))
}

// skipComma leads from an item to the next, or if there are no more, to where the closing bracket must be.
func skipComma(text string, at int) (next int, more bool) {
	at = skipSpace(text, at)
	if byteAt(text, at) != ',' {
		return at, false
	}
	return skipSpace(text, at+1), true
}

func skipByte(text string, at int, wanted byte) int {
	if byteAt(text, at) != wanted {
		return invalid
	}
	return at + 1
}

func skipWord(text string, at int, word string) int {
	if !strings.HasPrefix(text[at:], word) {
		return invalid
	}
	return at + len(word)
}

func skipString(text string, at int) int {
	at = skipByte(text, at, '"')
	for {
		for uint(at) < uint(len(text)) && !endsRun[text[at]] {
			at++
		}
		if byteAt(text, at) != '\\' {
			return skipByte(text, at, '"')
		}
		at = skipEscape(text, at)
	}
}

// endsRun has the bytes that do not stand for themselves in a string.
var endsRun = func() (special [256]bool) {
	for c := range special {
		special[c] = c < ' ' || c == '"' || c == '\\'
	}
	return special
}()

func skipEscape(text string, at int) int {
	switch byteAt(text, at+1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return at + len(`\n`)
	case 'u':
		end := at + len(`\u0000`)
		if end <= len(text) && strings.TrimLeft(text[at+2:end], "0123456789abcdefABCDEF") == "" {
			return end
		}
	}
	return invalid
}

func skipNumber(text string, at int) int {
	if byteAt(text, at) == '-' {
		at++
	}
	if byteAt(text, at) == '0' {
		at++
	} else {
		at = skipDigits(text, at)
	}
	if byteAt(text, at) == '.' {
		at = skipDigits(text, at+1)
	}
	if c := byteAt(text, at); c != 'e' && c != 'E' {
		return at
	}
	if sign := byteAt(text, at+1); sign == '+' || sign == '-' {
		at++
	}
	return skipDigits(text, at+1)
}

// skipDigits needs at least one.
func skipDigits(text string, at int) int {
	end := at
	for byteAt(text, end) >= '0' && byteAt(text, end) <= '9' {
		end++
	}
	if end == at {
		return invalid
	}
	return end
}
