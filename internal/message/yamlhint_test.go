package message

import (
	"strings"
	"testing"
)

func TestCause(t *testing.T) {
	for _, c := range []struct {
		text     string
		line, at int
		hint     string
	}{
		{"Try this:\n```yaml\na: b\n```\n", 3, 2, "Markdown code fence"},
		{"a:\n\u00a0 b: c\n  d: e\n", 3, 2, "no-break space"},
		{"a:\n-\u00a0b\n- c\n", 3, 2, "no-break space"},
		{"a:\u00a0b\nc: d\n", 2, 1, "no-break space"},
		{"a:\n\tb: c\n", 2, 2, "tabs"},
		{"a: “b: c”\n", 1, 1, "curly quotes"},
		{"a: 10\u00a0km\nb: c: d\n", 2, 2, ""},
		{"a: |\n  ```\nb: c: d\n", 3, 3, ""},
		{"a", 7, 7, ""},
	} {
		at, hint := YAMLCause(c.text, c.line)
		if at != c.at || !strings.Contains(hint, c.hint) || (hint == "") != (c.hint == "") {
			t.Errorf("%q: got line %d and %q, want %d and %q", c.text, at, hint, c.at, c.hint)
		}
	}
}

func TestPlain(t *testing.T) {
	for scalar, wrong := range map[string]bool{"\u00a0\u00a0name": true, "-\u00a0name": true, "app:\u00a0web": true, "10\u00a0km": false, "name": false} {
		if got := YAMLPlain(scalar); (got != "") != wrong {
			t.Errorf("%q: got %q", scalar, got)
		}
	}
}
