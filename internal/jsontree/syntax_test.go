package jsontree_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/injector/injector/internal/jsontree"
)

// wantStandardVerdict reads a text both ways: as a value that stays closed, and opened to every depth.
func wantStandardVerdict(t *testing.T, text string) {
	t.Helper()
	for _, document := range []string{text, "[" + text + "]"} {
		_, closed := jsontree.Parse([]byte(document), nil)
		_, opened := jsontree.ParseAll(document)
		if want := json.Valid([]byte(document)); (closed == nil) != want || (opened == nil) != want {
			t.Fatalf("%.200q gives %v and %v, but for encoding/json valid is %t", document, closed, opened, want)
		}
	}
}

func TestEveryTextOneByteFromValidIsJudgedAsTheStandardLibraryDoes(t *testing.T) {
	for _, valid := range []string{` { "a" : [ 1 , {} ] , "b":[] } `, `[true,false,null]`, `-10.25e+10`, `0E1`, `"é\u00eF\ud800\n\\"`} {
		for at := range len(valid) {
			before, after := valid[:at], valid[at:]
			wantStandardVerdict(t, before)
			wantStandardVerdict(t, before+after[1:])
			for c := range 256 {
				other := string([]byte{byte(c)})
				wantStandardVerdict(t, before+other+after)
				wantStandardVerdict(t, before+other+after[1:])
			}
		}
	}
}

func TestNestingHasTheStandardLimit(t *testing.T) {
	for _, depth := range []int{9_999, 10_000, 10_001} {
		wantStandardVerdict(t, strings.Repeat("[", depth)+strings.Repeat("]", depth))
		wantStandardVerdict(t, strings.Repeat(`{"a":`, depth)+"1"+strings.Repeat("}", depth))
	}
}

func TestASyntaxErrorSaysWhatAndWhere(t *testing.T) {
	for text, want := range map[string]string{
		``:              "unexpected EOF",
		`{"a":[1`:       "unexpected EOF",
		`{} x`:          "text after the end",
		`{"a":{"b":x}}`: `within "/a/b"`,
	} {
		if _, err := jsontree.Parse([]byte(text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}
