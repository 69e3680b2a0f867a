package message

import (
	"fmt"
	"strings"
	"unicode"
)

// Escape makes a text safe to show on a terminal, where a pod's annotation could otherwise clear
// the screen or overwrite a line. Each control character is written as JSON writes it, such as
// \u001b, so JSON stays valid. Tabs and line ends stay, and bytes that are not UTF-8 become U+FFFD.
func Escape(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for at, r := range text {
		isLayout := r == '\t' || r == '\n' || strings.HasPrefix(text[at:], "\r\n")
		if !isLayout && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
