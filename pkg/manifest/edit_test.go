package manifest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
)

// giveMeaning sets the objects of text to those of model, which reach the
// editor as bare JSON, and returns the new text.
func giveMeaning(t *testing.T, text, model string) string {
	t.Helper()
	file, objects := parse(t, text)
	_, models := parse(t, model)
	for i, o := range objects {
		if err := o.Set(models[i].Get().JSON()); err != nil {
			t.Fatal(err)
		}
	}
	return file.Text()
}

// sides splits a case whose lines begin with " ", "-" or "+", as in a diff.
func sides(diff string) (before, after string) {
	for line := range strings.Lines(diff) {
		if line == "\n" {
			line = " \n"
		}
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	return before, after
}

func editCases(t testing.TB, name string) []txtar.File {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	return archive.Files
}

func TestEdits(t *testing.T) {
	for _, group := range []string{"reversible", "one-way"} {
		for _, c := range editCases(t, group) {
			t.Run(c.Name, func(t *testing.T) {
				before, after := sides(string(c.Data))
				if diff := cmp.Diff(after, giveMeaning(t, before, after)); diff != "" {
					t.Errorf("forwards:\n%s", diff)
				}
				if diff := cmp.Diff(before, giveMeaning(t, after, before)); diff != "" && group == "reversible" {
					t.Errorf("backwards:\n%s", diff)
				}
			})
		}
	}
}
