package manifest

import (
	"slices"
	"strings"
)

// align pairs the items of an old list with the wanted ones: those that are
// equal or have the same name. Where items swap places, it keeps the ones
// whose comments or spelling would be lost by writing them anew.
func (ed *editor) align(old, want *Node) []step {
	sameName := func(a, b *Node) bool { return a.Get("name").Str() == b.Get("name").Str() }
	var steps []step
	if slices.EqualFunc(old.values, want.values, sameName) {
		for i := range old.values {
			steps = append(steps, step{old: i, want: i, keep: true})
		}
		return steps
	}

	// best[i][j] is the most that can be kept of old[i:] in want[j:].
	best := make([][]int, len(old.values)+1)
	best[len(old.values)] = make([]int, len(want.values)+1)
	for i, a := range slices.Backward(old.values) {
		best[i] = make([]int, len(want.values)+1)
		worth := ed.worth(old, i)
		for j, b := range slices.Backward(want.values) {
			best[i][j] = max(best[i+1][j], best[i][j+1])
			if equal(a, b) {
				best[i][j] = max(best[i][j], best[i+1][j+1]+worth+1)
			} else if a.Get("name").IsString() && sameName(a, b) {
				best[i][j] = max(best[i][j], best[i+1][j+1]+worth)
			}
		}
	}
	for i, j := 0, 0; i < len(old.values) || j < len(want.values); {
		switch {
		case i < len(old.values) && best[i][j] == best[i+1][j]:
			steps = append(steps, step{old: i, want: none})
			i++
		case j < len(want.values) && best[i][j] == best[i][j+1]:
			steps = append(steps, step{old: none, want: j})
			j++
		default:
			steps = append(steps, step{old: i, want: j, keep: true})
			i, j = i+1, j+1
		}
	}
	return steps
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
