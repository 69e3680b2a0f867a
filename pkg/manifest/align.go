package manifest

import (
	"cmp"
	"slices"
	"strings"
)

// A pair is an item of the old list and the wanted item that it becomes.
type pair struct{ old, want int }

// align plans the edit of a list. For example, [app, cache] becomes [proxy, app] in three steps:
// add proxy, keep app, remove cache. Where items swap places, it keeps the ones whose comments
// or spelling would be lost by writing them anew.
func (ed *editor) align(old, want *Node) []step {
	var steps []step
	next := pair{}
	advanceTo := func(p pair) {
		for ; next.old < p.old; next.old++ {
			steps = append(steps, step{old: next.old, want: none})
		}
		for ; next.want < p.want; next.want++ {
			steps = append(steps, step{old: none, want: next.want})
		}
	}
	for _, p := range ed.inOrder(old, pairItems(old.values, want.values), len(want.values)) {
		advanceTo(p)
		steps = append(steps, step{old: p.old, want: p.want, keep: true})
		next = pair{p.old + 1, p.want + 1}
	}
	advanceTo(pair{len(old.values), len(want.values)})
	return steps
}

// pairItems finds each old item among the wanted ones: at the same place from either end, or else
// by its value, or else by its name. The pairs are in the order of the old items.
func pairItems(old, want []*Node) []pair {
	var pairs []pair
	pairedOld, pairedWant := make([]bool, len(old)), make([]bool, len(want))
	join := func(i, j int) {
		pairs = append(pairs, pair{i, j})
		pairedOld[i], pairedWant[j] = true, true
	}
	if slices.EqualFunc(old, want, func(a, b *Node) bool { return nameOf(a) == nameOf(b) }) {
		for i := range old {
			join(i, i)
		}
		return pairs
	}
	start := 0
	for ; start < min(len(old), len(want)) && equal(old[start], want[start]); start++ {
		join(start, start)
	}
	for i, j := len(old)-1, len(want)-1; min(i, j) >= start && equal(old[i], want[j]); i, j = i-1, j-1 {
		join(i, j)
	}
	for _, identity := range []func(*Node) string{valueOf, nameOf} {
		places := map[string][]int{}
		for j, item := range want {
			if !pairedWant[j] {
				key := identity(item)
				places[key] = append(places[key], j)
			}
		}
		delete(places, "")
		for i, item := range old {
			if pairedOld[i] {
				continue
			}
			if key := identity(item); len(places[key]) > 0 {
				join(i, places[key][0])
				places[key] = places[key][1:]
			}
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(a.old, b.old) })
	return pairs
}

func nameOf(item *Node) string  { return item.Get("name").Str() }
func valueOf(item *Node) string { return string(item.JSON()) }

// inOrder returns the pairs that can stay where they are: of all the series in which both
// indexes rise, the one that is worth most.
func (ed *editor) inOrder(old *Node, pairs []pair, wanted int) []pair {
	if slices.IsSortedFunc(pairs, func(a, b pair) int { return cmp.Compare(a.want, b.want) }) {
		return pairs
	}
	type series struct {
		last   pair
		before *series
		worth  int
	}
	// best is a Fenwick tree, which finds the best series that ends before a wanted index without trying them all.
	best := make([]*series, wanted+1)
	bestBefore := func(want int) *series {
		found := &series{}
		for at := want; at > 0; at -= at & -at {
			if best[at] != nil && best[at].worth > found.worth {
				found = best[at]
			}
		}
		return found
	}
	for _, p := range pairs {
		before := bestBefore(p.want)
		longer := &series{last: p, before: before, worth: before.worth + ed.worth(old, p.old)}
		for at := p.want + 1; at <= wanted; at += at & -at {
			if best[at] == nil || best[at].worth < longer.worth {
				best[at] = longer
			}
		}
	}
	var kept []pair
	for s := bestBefore(wanted); s.before != nil; s = s.before {
		kept = append(kept, s.last)
	}
	slices.Reverse(kept)
	return kept
}

// worth is small for an item that would be written the same again.
func (ed *editor) worth(list *Node, i int) int {
	e := list.entries[i]
	written, again := ed.text[e.start:e.value.end], ed.flowEntry(list, i, "")
	if !list.isFlow() {
		written, again = ed.text[ed.aboveComments(e.start):lineEnd(ed.text, e.value.end)], ed.blockEntry(list, i, 0)
	}
	if slices.Equal(strings.Fields(written), strings.Fields(again)) {
		return 1
	}
	return 3 * len(list.values)
}
