package merge

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/testbed/seeded"
)

// A collection scans at first and has an index later. Either must find what the list has.
func TestACollectionFindsTheLastItemWithAKey(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		named := func(name string) *jsontree.Node { return jsontree.Object(jsontree.String(name).As("name")) }
		names := rapid.SampledFrom([]string{"A", "B", "C", "D"})
		var own []*jsontree.Node
		for _, name := range rapid.SliceOfN(names, 0, 6).Draw(t, "own") {
			own = append(own, named(name))
		}
		container := &scope{node: jsontree.Object(jsontree.Array(own...).As("env")).Copy(), list: mainList()}
		env := container.in(containerField("env"))
		for _, name := range rapid.SliceOfN(names, 1, 3*maxScans).Draw(t, "keys") {
			var want *jsontree.Node
			for _, variable := range slices.Backward(env.node().Items()) {
				if want == nil && variable.StrAt("name") == name {
					want = variable
				}
			}
			if env.find(name) != want {
				t.Fatalf("it does not find the last %s in %s", name, env.node().JSON())
			}
			switch rapid.IntRange(0, 3).Draw(t, "edit") {
			case 1:
				env.put(name, want, named(name), last)
			case 2:
				env.put(name, nil, named(name), last)
			case 3:
				env.removeFunc(func(n *jsontree.Node) bool { return n == want })
			}
		}
	})
}
