// What a merge knows of required templates: they go first, the status annotation never
// settles their items, and optional templates leave those alone. Whether their edits hold is for Enforce.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

func requiredFirst(templates []*Template) []*Template {
	ordered := make([]*Template, 0, len(templates))
	for _, required := range [...]bool{true, false} {
		for _, t := range templates {
			if t.Required == required {
				ordered = append(ordered, t)
			}
		}
	}
	return ordered
}

// compareOrder orders two templates as requiredFirst does.
func compareOrder(a, b *Template) int {
	switch {
	case outranks(a, b):
		return -1
	case outranks(b, a):
		return 1
	}
	return a.index - b.index
}

// outranks reports whether a is required and b is not.
func outranks(a, b *Template) bool { return a != nil && a.Required && !b.Required }

// believesStatus reports whether the status annotation can settle an edit. It is never evidence that a required one was made.
func believesStatus(e *Edit) bool { return !e.By.Required }

// takesOwnership reports whether later templates must leave an item alone.
func takesOwnership(e *Edit, action Action) bool { return action != Kept || e.By.Required }

// replacesDefault reports whether an edit takes the place of the API server's default, such as dnsPolicy: ClusterFirst.
// A required template cannot override, and would otherwise deny every pod for a value that its author did not choose.
func replacesDefault(e *Edit, in *collection, have *jsontree.Node) bool {
	if !e.By.Required {
		return false
	}
	usual := e.Field.DefaultOf(in.node(), e.Key)
	return usual != nil && e.Field.Equal(e.Key, have, usual)
}

// giveWayToRequired enters as kept the optional edits within a whole value that is required, and
// returns the other edits. An optional imageRewrite leaves a required image alone, for example.
func giveWayToRequired(l *Ledger, in *collection, p plan, items []itemEdits) []itemEdits {
	if in.field.Within == "" {
		return items
	}
	whole := in.scope.table().Named(in.field.Within)
	wanted := p.edits(whole.Parent, whole.Path[len(whole.Path)-1])
	if len(wanted) == 0 {
		return items
	}
	owner := wanted[0].By
	givesWay := func(e *Edit) bool { return outranks(owner, e.By) }
	var rest []itemEdits
	for _, edits := range items {
		for _, e := range edits {
			if givesWay(e) {
				l.enter(Entry{Edit: e, Action: Kept, Owner: owner, scope: in.scope})
			}
		}
		if edits = slices.DeleteFunc(slices.Clone(edits), givesWay); len(edits) > 0 {
			rest = append(rest, edits)
		}
	}
	return rest
}
