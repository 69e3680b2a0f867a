package manifest

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/injector/injector/internal/testbed/seeded"
)

const routineDocument = `---
kind: Pod # a comment
metadata:
  name: "web"
  labels: {app: web}
spec:
  # Another comment.
  containers:
  - name: app
    args: [a, 'b']
    env:
      -   name: A
          value:

      - name: B
  - - nested
    - list
  volumes:
  -
    name: data
`

// grown returns n with a few entries added and removed. Unlike mutated, it replaces no value.
func grown(r *rand.Rand, n *Node, word string) *Node {
	if len(n.values) == 0 || n.isFlow() {
		return n
	}
	out := &Node{kind: n.kind}
	for i, value := range n.values {
		if r.IntN(15) == 0 {
			continue
		}
		if n.kind == mapKind {
			out.keys = append(out.keys, n.keys[i])
		}
		out.values = append(out.values, grown(r, value, word))
	}
	switch {
	case r.IntN(4) > 0:
	case n.kind == mapKind:
		out = out.with(word, randomValue(r, word, 2))
	default:
		out.values = slices.Insert(out.values, r.IntN(len(out.values)+1), randomValue(r, word, 2))
	}
	return out
}

// checkRoutine edits a document at random. If that is routine, which it reports, the result must read back as meant.
func checkRoutine(t rapid.TB, d *document, seed uint64, word string) bool {
	t.Helper()
	root := d.root()
	want := grown(rand.New(rand.NewPCG(seed, 0)), root, word)
	ed := editor{layout: layoutOf(d.text, root), text: d.text, anchors: map[string]*Node{}}
	if !ed.edit(root, want) {
		return false
	}
	text, ok := ed.apply()
	if !ok || !ed.isRoutine(root) {
		return false
	}
	if reread, err := parseYAML(text, 0); err != nil || !equal(reread, want) {
		t.Fatalf("%q became %q (%v), want %s", d.text, text, err, want.JSON())
	}
	return true
}

func TestRoutineEditsReadBackAsMeant(t *testing.T) {
	file, _ := parse(t, routineDocument)
	routine := 0
	seeded.Check(t, func(t *rapid.T) {
		if checkRoutine(t, file.documents[0], rapid.Uint64().Draw(t, "seed"), awkwardText().Draw(t, "word")) {
			routine++
		}
	})
	if routine == 0 {
		t.Error("no edit was routine")
	}
}

func FuzzRoutineEdit(f *testing.F) {
	f.Add([]byte(routineDocument), uint64(1), "on")
	f.Add([]byte("a:\n- b: c\n  d:\n- e\n"), uint64(2), "f")
	for _, c := range editCases(f, "reversible") {
		before, _ := sides(string(c.Data))
		f.Add([]byte(before), uint64(3), "a: b")
	}
	f.Fuzz(func(t *testing.T, data []byte, seed uint64, word string) {
		file, err := Parse("f", data)
		if err != nil {
			return
		}
		for _, d := range file.documents {
			for i := uint64(0); i < 8 && d.root().IsMap(); i++ {
				checkRoutine(t, d, seed+i, strings.ToValidUTF8(word, ""))
			}
		}
	})
}
