package jsontree_test

import (
	"bytes"
	"encoding/json"
	"sync"
	"testing"
	"unicode/utf8"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/testbed/seeded"
)

func TestSameComparesValuesWhetherOpenOrNot(t *testing.T) {
	texts := []string{`null`, `1`, `"1"`, `[]`, `{}`, `[1,{"a":2}]`, `[1,{"b":2}]`, `{"a":[1],"b":2}`, `{"b":2,"a":[1]}`, `{"a":[1]}`}
	states := func(text string) []*jsontree.Node {
		open, err := jsontree.ParseAll(text)
		if err != nil {
			t.Fatal(err)
		}
		return []*jsontree.Node{open, open.Copy(), open.Copy().Seal()}
	}
	for _, first := range texts {
		for _, second := range texts {
			for _, a := range states(first) {
				for _, b := range states(second) {
					if got := jsontree.Same(a, b); got != (first == second) {
						t.Errorf("Same(%s, %s) is %t", first, second, got)
					}
				}
			}
		}
	}
}

func parse(t *testing.T, text string) *jsontree.Node {
	t.Helper()
	node, err := jsontree.Parse([]byte(text), jsontree.Shape{"list": {}})
	if err != nil {
		t.Fatal(err)
	}
	return node
}

func decode(t rapid.TB, data []byte) (value any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%s: %v", data, err)
	}
	return value
}

func TestReading(t *testing.T) {
	root := parse(t, ` {"a\u002fb": "x\ny", "no": null, "list": [{"n": 9007199254740993}, true], "f": 0.50} `)
	big, _ := root.Get("list").Items()[0].Get("n").Int()
	got := []any{root.Get("a/b").Str(), root.Get("no") == nil, root.Get("no", "deeper").Len(), big, root.Get("list").Items()[1].Bool(), root.Get("f").Text()}
	if diff := cmp.Diff([]any{"x\ny", true, 0, int64(9007199254740993), true, "0.50"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestMayHoldSeesThroughEscapes(t *testing.T) {
	items := parse(t, `{"other": [{"name": "\u0041B"}, {"name": "C"}]}`).Get("other").Items()
	if !items[0].MayHold("AB") || items[1].MayHold("AB") {
		t.Error("only the first item holds AB")
	}
}

func TestPatch(t *testing.T) {
	root := parse(t, `{"list": [1.0, {"a": 1, "b": 9007199254740993}], "null": null, "text": "x"}`)
	root.Get("list").Items()[1].Delete("a")
	root.Get("list").Insert(0, jsontree.Int(0))
	root.Ensure("null", jsontree.KindObject).Set("k", jsontree.Bool(true))
	root.Set("text", jsontree.String("y"))
	root.Set("a/~", jsontree.Array())
	patch := root.AppendPatch(nil)
	want := `[{"op":"add","path":"/list/0","value":0},{"op":"remove","path":"/list/2/a"},{"op":"add","path":"/null","value":{"k":true}},` +
		`{"op":"replace","path":"/text","value":"y"},{"op":"add","path":"/a~1~0","value":[]}]`
	if string(patch) != want {
		t.Errorf("got %s", patch)
	}
	root.Settle()
	settled := string(root.JSON())
	root.Delete("list")
	root.Revert()
	if patch := root.AppendPatch(nil); patch != nil || string(root.JSON()) != settled {
		t.Errorf("after Revert: %s with the patch %s", root.JSON(), patch)
	}
}

func TestCopiesOfASealedNodeAreIndependent(t *testing.T) {
	sealed := jsontree.Object(jsontree.Array(jsontree.Int(1)).As("list")).Seal()
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			own := sealed.Copy()
			own.Get("list").Insert(0, jsontree.Int(0))
			if got := string(own.JSON()); got != `{"list":[0,1]}` {
				t.Errorf("the copy is %s", got)
			}
		})
	}
	group.Wait()
	if got := string(sealed.Copy().JSON()); got != `{"list":[1]}` {
		t.Errorf("the original is %s", got)
	}
}

var keys = rapid.SampledFrom([]string{"a", "b", "c/d", "e~", "é\"", "7"})

func drawValue(t *rapid.T, depth int) *jsontree.Node {
	switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
	case kind == 0:
		return jsontree.String(keys.Draw(t, "text"))
	case kind == 1 || depth == 0:
		return jsontree.Int(rapid.Int64().Draw(t, "number"))
	case kind == 2:
		return jsontree.Array(drawValue(t, depth-1), drawValue(t, depth-1))
	}
	object := jsontree.Object()
	for range 3 {
		object.Set(keys.Draw(t, "key"), drawValue(t, depth-1))
	}
	return object
}

func editSomewhere(t *rapid.T, n *jsontree.Node) {
	at := rapid.IntRange(0, n.Len()).Draw(t, "at")
	switch action := rapid.IntRange(0, 3).Draw(t, "action"); {
	case at < n.Len() && action <= 1 && n.Items()[at].Kind() >= jsontree.KindArray:
		editSomewhere(t, n.Items()[at])
	case at < n.Len() && action == 2:
		n.Remove(n.Items()[at])
	case n.Kind() == jsontree.KindArray:
		n.Insert(at, drawValue(t, 1))
	default:
		n.Set(keys.Draw(t, "key"), drawValue(t, 2))
	}
}

func TestThePatchGivesTheEditedDocument(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		before := jsontree.Object(drawValue(t, 3).As("a"), drawValue(t, 3).As("b")).JSON()
		root, err := jsontree.Parse(before, nil)
		if err != nil {
			t.Fatal(err)
		}
		for range rapid.IntRange(1, 6).Draw(t, "edits") {
			editSomewhere(t, root)
		}
		text := root.AppendPatch(nil)
		after := before
		if text != nil {
			var patch jsonpatch.Patch
			if patch, err = jsonpatch.DecodePatch(text); err == nil {
				after, err = patch.Apply(before)
			}
		}
		if err != nil {
			t.Fatalf("%s on %s: %v", text, before, err)
		}
		if diff := cmp.Diff(decode(t, root.JSON()), decode(t, after)); diff != "" {
			t.Fatalf("%s on %s:\n%s", text, before, diff)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{``, `{"list":[{"a":"\u00e9"},[]],"b":1e3}`, `{"a":}`, `[1,]`, `{} x`, `{"a":1]`, `"\ud800"`, `{1:2}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		root, err := jsontree.Parse(data, jsontree.Shape{"list": {}})
		if (err == nil) != json.Valid(data) {
			t.Fatalf("Parse says %v, encoding/json the opposite", err)
		}
		if err != nil || !utf8.Valid(data) {
			return
		}
		for _, item := range root.Items() {
			item.OpenAll()
		}
		if diff := cmp.Diff(decode(t, data), decode(t, root.JSON())); diff != "" {
			t.Fatal(diff)
		}
	})
}
