package jsontree_test

import (
	"testing"

	"github.com/injector/injector/internal/jsontree"
)

func TestStrAtIsGetWithoutOpening(t *testing.T) {
	list, err := jsontree.Parse([]byte(`[{"name":"a"},{"name":""},{"name":"\u0061"},{"name":"a\"b"},{"x":1,"name":"a"},{"name":1},{ "name":"a"},"a",{},
		{"x":"name","y":",","name":"b"},{"x":"\",\"name\":\"no","name":"c"},{"x":{"name":"inner"},"name":"d"},{"x":"y"},{"n\u0061me":"e"},{"x":"y" ,"name":"f"},
		{"x":"y","readOnly":true,"name":"g"},{"x":"y","readOnly":true},{"x":"y","readOnly":true, "name":"h"}]`), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, item := range list.Items() {
		if got, want := item.Copy().StrAt("name"), item.Copy().Get("name").Str(); got != want {
			t.Errorf("%s: got %q, want %q", item.JSON(), got, want)
		}
	}
}

func TestSumIgnoresOnlyTheOrderOfMembers(t *testing.T) {
	sum := func(text string) uint64 {
		n, _ := jsontree.ParseAll(text)
		return n.Sum()
	}
	base := sum(`{"a":["x","y"],"b":"z"}`)
	if base != sum(`{"b":"z","a":["x","y"]}`) {
		t.Error("the order of members counts")
	}
	for _, other := range []string{`{"a":["y","x"],"b":"z"}`, `{"b":["x","y"],"a":"z"}`, `{"a":["x","y"]}`, `{"a":["x","y"],"b":"z","c":{}}`} {
		if base == sum(other) {
			t.Errorf("%s has the same sum", other)
		}
	}
}

func TestSameTextSeesEditsAndBuiltValues(t *testing.T) {
	a, _ := jsontree.ParseAll(`{"a":[1]}`)
	b := a.Copy()
	if !jsontree.SameText(a, b) {
		t.Error("an opened value differs from its copy")
	}
	a.Get("a").Insert(0, jsontree.Int(2))
	if jsontree.SameText(a, b) || jsontree.SameText(jsontree.Object(jsontree.Int(1).As("a")), jsontree.Object()) {
		t.Error("different values are the same")
	}
}

func TestAnArenaKeepsNothingOfItsLastDocument(t *testing.T) {
	var arena jsontree.Arena
	for _, text := range []string{`{"a":{"b":1},"c":[2]}`, `{"a":3,"c":`, `{"a":3,"c":{}}`} {
		if root, err := arena.Parse([]byte(text), jsontree.Shape{"a": nil}); err == nil {
			if patch := root.AppendPatch(nil); string(root.JSON()) != text || len(patch) > 0 {
				t.Errorf("%s became %s, with the patch %s", text, root.JSON(), patch)
			}
			root.Set("c", jsontree.Int(4))
		}
		arena.Clear()
	}
}
