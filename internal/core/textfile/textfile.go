// Package textfile reads text as editors and shells save it.
package textfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Error says why a file is not text that we can read.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Decode returns UTF-8 or UTF-16 text as UTF-8 with LF line ends and no byte
// order mark. Its error is an *Error.
func Decode(data []byte) (string, error) {
	text := string(data)
	if order := utf16Order(data); order != nil {
		var err error
		if text, err = fromUTF16(data, order); err != nil {
			return "", err
		}
	}
	text = strings.TrimPrefix(text, "\uFEFF")
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	for at, r := range text {
		if r == 0 || (r == utf8.RuneError && !strings.HasPrefix(text[at:], "\uFFFD")) {
			return "", errorAfter(text[:at], fmt.Sprintf("the byte 0x%02X is not UTF-8 text; save the file as UTF-8", text[at]))
		}
	}
	return text, nil
}

// utf16Order recognises UTF-16 by its byte order mark or, as YAML does, by an
// ASCII first character.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}), data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}), data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}

func fromUTF16(data []byte, order binary.ByteOrder) (string, error) {
	const broken = "the UTF-16 text is damaged; save the file as UTF-8"
	var text strings.Builder
	for len(data) >= 2 {
		r := rune(order.Uint16(data))
		data = data[2:]
		if utf16.IsSurrogate(r) {
			if len(data) < 2 {
				return "", errorAfter(text.String(), broken)
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(data))); r == utf8.RuneError {
				return "", errorAfter(text.String(), broken)
			}
			data = data[2:]
		}
		text.WriteRune(r)
	}
	if len(data) > 0 {
		return "", errorAfter(text.String(), broken)
	}
	return text.String(), nil
}

func errorAfter(read, cause string) error {
	return &Error{Line: 1 + strings.Count(read, "\n"), Cause: cause}
}
