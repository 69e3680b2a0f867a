package message

import (
	"strings"
	"testing"
)

func TestPhrases(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Clip("abc", 3), "abc"},
		{Clip("abcd", 3), "abc..."},
		{Clip("abé", 3), "ab..."}, // not half a character
		{Excerpt("a\nb"), `"a\nb"`},
		{Excerpt(strings.Repeat("x", 81)), `"` + strings.Repeat("x", 80) + `..."`},
		{OneOf(nil), ""},
		{OneOf([]string{"a"}), "a"},
		{OneOf([]string{"a", "b", "c"}), "a, b or c"},
	} {
		if c.got != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
}
