package manifest

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	kubectlyaml "sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/testbed/seeded"
)

func decoded(t rapid.TB, data []byte) (value any) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return value
}

// checkKubectlReads compares with the YAML library that kubectl uses.
func checkKubectlReads(t rapid.TB, text string, want *Node) {
	t.Helper()
	got, err := kubectlyaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	if diff := cmp.Diff(decoded(t, want.JSON()), decoded(t, got)); diff != "" {
		t.Fatalf("kubectl reads otherwise:\n%s\n%s", diff, text)
	}
}

func randomValue(r *rand.Rand, word string, depth int) *Node {
	switch choice := r.IntN(6); {
	case choice == 0:
		return &Node{kind: literalKind, text: "7"}
	case choice == 1 && depth > 0:
		return &Node{kind: listKind, values: []*Node{randomValue(r, word, depth-1), randomValue(r, word, depth-1)}[:r.IntN(3)]}
	case choice <= 3 && depth > 0:
		return (&Node{kind: mapKind}).with("name", newString(word)).with(word, randomValue(r, word, depth-1))
	}
	return newString(word)
}

// mutated returns n with entries added, removed and replaced at every depth.
func mutated(r *rand.Rand, n *Node, word string) *Node {
	if n.kind != listKind && n.kind != mapKind {
		return n
	}
	out := &Node{kind: n.kind}
	for i, value := range n.values {
		switch r.IntN(12) {
		case 0:
			continue
		case 1:
			value = randomValue(r, word, 2)
		default:
			value = mutated(r, value, word)
		}
		if n.kind == mapKind {
			out.keys = append(out.keys, n.keys[i])
		}
		out.values = append(out.values, value)
	}
	switch {
	case r.IntN(3) > 0:
	case n.kind == mapKind:
		out = out.with(word, randomValue(r, word, 2))
	default:
		out.values = slices.Insert(out.values, r.IntN(len(out.values)+1), randomValue(r, word, 2))
	}
	return out
}

// awkwardText draws strings from the pieces that YAML gives a meaning to.
func awkwardText() *rapid.Generator[string] {
	pieces := strings.Split("a|on|~|0|1|e|x|_|.|-|+|:|#|,|[|}|?|*|&|!|%|'|\"|\\| |\t|\n|\r|<<|---|é|\u0085|\ufeff|\x7f|😀", "|")
	return rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 5).Draw(t, "pieces"), "")
	})
}

func TestAnyEditIsMadeInPlace(t *testing.T) {
	for _, c := range editCases(t, "reversible") {
		t.Run(c.Name, func(t *testing.T) {
			_, text := sides(string(c.Data))
			file, _ := parse(t, text)
			d := file.documents[0]
			root := d.root()
			seeded.Check(t, func(t *rapid.T) {
				r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
				want := mutated(r, root, awkwardText().Draw(t, "word")).with("kind", root.Get("kind"))
				edited, ok := d.editInPlace(root, want)
				if !ok {
					t.Fatalf("cannot make it %s; got:\n%s", want.JSON(), edited)
				}
				if !d.json {
					checkKubectlReads(t, edited, want)
				}
			})
		})
	}
}

func TestScalarsAgreeWithKubectl(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		for _, word := range rapid.SliceOfN(rapid.StringMatching(`[-+.]?[0-9][0-9_.exob]{0,4}`), 50, 50).Draw(t, "words") {
			text := "v: " + word + "\n"
			root, err := parseYAML(text, 0)
			if err != nil {
				t.Fatal(err)
			}
			checkKubectlReads(t, text, root)
		}
	})
}

// FuzzEdit checks that any input is refused with a line or passes unchanged,
// and that any edit of it reads back as meant.
func FuzzEdit(f *testing.F) {
	for _, c := range append(editCases(f, "reversible"), editCases(f, "one-way")...) {
		before, after := sides(string(c.Data))
		f.Add([]byte(before), uint64(1), "on")
		f.Add([]byte(after), uint64(2), "two\nlines\n")
	}
	f.Fuzz(func(t *testing.T, data []byte, seed uint64, word string) {
		file, err := Parse("f", data)
		if err != nil {
			if strings.HasPrefix(err.Error(), "f:0:") {
				t.Fatalf("no line: %v", err)
			}
			return
		}
		objects, err := file.Objects()
		if err != nil {
			return
		}
		if clean := !bytes.ContainsAny(data, "\r\x00\ufeff\ufffd"); clean && strings.TrimSuffix(file.Text(), "\n") != strings.TrimSuffix(string(data), "\n") {
			t.Fatalf("passes as %q", file.Text())
		}
		r := rand.New(rand.NewPCG(seed, 0))
		for _, o := range objects {
			want := mutated(r, o.Get(), strings.ToValidUTF8(word, ""))
			for _, key := range []string{"apiVersion", "kind", "metadata", "items"} {
				if want.Get(key) != nil || o.Get(key) != nil {
					want = want.with(key, orNull(o.Get(key)))
				}
			}
			if err := o.Set(want.with("edited", newString("")).JSON()); err != nil {
				t.Fatal(err)
			}
		}
		for _, text := range []string{file.Text(), YAML(file)} {
			if _, reread := parse(t, text); !slices.EqualFunc(objects, reread, func(a, b *Object) bool { return equal(a.Get(), b.Get()) }) {
				t.Fatalf("want %s\ngot:\n%s", JSON(objects), text)
			}
		}
	})
}

func orNull(n *Node) *Node {
	if n == nil {
		return &Node{text: "null"}
	}
	return n
}
