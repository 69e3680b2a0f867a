package drift

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/injector/injector/internal/jsontree"
)

func TestATextOfSeveralLinesIsComparedByLine(t *testing.T) {
	got := DiffLines([]Difference{
		{Path: "file", Before: jsontree.String("a\nb\nc\nd\ne\n"), After: jsontree.String("a\nb\nc\nd\nf\n")},
		{Path: "word", Before: jsontree.String("a"), After: jsontree.String("b")},
	}, nil)
	want := []string{"  file:", "    @@ -2,4 +2,4 @@", "    b", "    c", "    d", "-   e", "+   f", `- word: "a"`, `+ word: "b"`}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
