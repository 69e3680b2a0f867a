package manifest

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLinesThatStayKeepTheirEnds(t *testing.T) {
	for before, want := range map[string]string{
		"kind: A\na: b\n":                   "kind: A\na: b\nc: d\n",
		"\ufeffkind: A\r\na: b\r\n":         "\ufeffkind: A\r\na: b\r\nc: d\r\n",
		"kind: A\r\na: b":                   "kind: A\r\na: b\r\nc: d\r\n",
		"# Pasted.\r\nkind: A\na: b\n":      "# Pasted.\r\nkind: A\na: b\nc: d\n",
		"\ufeffkind: A\r\na: b\r\n---\n#\n": "\ufeffkind: A\r\na: b\r\nc: d\r\n---\n#\n",
		"kind: A\nold: x\r\na: b\r\n":       "kind: A\na: b\r\nc: d\r\n",
		"kind: A\ra: b\r":                   "kind: A\ra: b\rc: d\r",
	} {
		file, objects := parse(t, before)
		if err := objects[0].Set([]byte(`{"kind":"A","a":"b","c":"d"}`)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, file.TextAsSaved()); diff != "" {
			t.Errorf("%q: %s", before, diff)
		}
	}
}
