package message

import "testing"

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"größe\t1\r\n2\n":      "größe\t1\r\n2\n",
		"\x1b[2J\x1b]0;hi\a":   `\u001b[2J\u001b]0;hi\u0007`,
		"denied\rallowed\b":    `denied\u000dallowed\u0008`,
		"\u009b31m\x7f\u202ea": `\u009b31m\u007f\u202ea`,
		"\x9b31m":              "\uFFFD31m",
	} {
		if got := Escape(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
