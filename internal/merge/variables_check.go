// A required variable holds only if the program will see it. So it is not repeated, it stands after the
// required variables that it refers to, and its text is not within a reference of the author's.

package merge

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

func (variables) check(ck *checker, in *collection, items []itemEdits) {
	required := make(map[string]bool, len(items))
	for _, edits := range items {
		required[edits[0].Key] = true
		for at, e := range ck.ledger.pending(edits) {
			ck.budget.spendBytes(e.By, costOfHasValue(in, e, edits[at+1:]))
			if name := repeatedName(in, e, edits[at+1:]); name != "" {
				ck.ledger.fail(e.By, problemf(ReasonRequired, "%s is required, but the pod repeats it; remove it from the pod", in.scope.nameOf(e.Field, name)))
			}
		}
	}
	ck.require(in, items, func(e *Edit, later itemEdits) bool { return e.hasNoText() || hasValue(in, e, later) })

	position := positions(in.node().Items())
	for _, edits := range items {
		for _, e := range ck.ledger.pending(edits) {
			if target := laterTarget(e, required, position); target != "" {
				ck.ledger.fail(e.By, problemf(ReasonRequired, "%s is required, but it stands before %s, which it refers to; remove both from the pod",
					in.scope.nameOf(e.Field, e.Key), Clip(target)))
			}
		}
	}
}

// hasNoText reports whether an edit extends a variable by nothing.
func (e *Edit) hasNoText() bool { return e.extension != nil && e.extension.lackedBy("") == "" }

// repeatedName returns an edit's variable, or its NAME_ORIGINAL, if the container has that more
// than once, and otherwise "". An earlier one of the name would be what later references expand to.
func repeatedName(in *collection, e *Edit, later itemEdits) string {
	switch original := originalOf(e.Key); {
	case e.hasNoText():
	case len(in.all(e.Key)) > 1:
		return e.Key
	case isOptional(e.Want): // Its NAME_ORIGINAL has an entry before it.
	case e.Want.Get("valueFrom") != nil && len(in.all(original)) > 1 && extended(e, later) != "":
		return original
	}
	return ""
}

// costOfHasValue is the bytes that hasValue may read.
func costOfHasValue(in *collection, e *Edit, later itemEdits) int {
	if e.extension != nil {
		return costOfSearch(e, in.find(e.Key).Get("value").Text(), later)
	}
	cost := 0
	for at, next := range later {
		if next.extension != nil {
			cost += costOfSearch(next, e.Want.StrAt("value"), later[at+1:]) + len(later)*next.Want.Size() + in.node().Len()
		}
	}
	return cost
}

func hasValue(in *collection, e *Edit, later itemEdits) bool {
	have := in.find(e.Key)
	if have == nil {
		return false
	}
	if have.Get("valueFrom") != nil {
		return e.extension == nil && e.equals(have) && extended(e, later) == ""
	}
	value := have.Get("value").Text()
	if e.extension != nil {
		value = withoutAuthorsReferences(value, e)
		return e.extension.lacking(value, later) == "" && !e.extension.isContradictedBy(value)
	}
	expected := extended(e, later)
	switch {
	case expected == "":
		return e.equals(have)
	case e.Want.Get("valueFrom") == nil:
		return value == expected
	}
	name := originalOf(e.Key)
	original, env := in.find(name), in.node().Items()
	return value == expected && e.Field.Equal("", original, e.Want.With("name", jsontree.String(name))) &&
		slices.Index(env, original) < slices.Index(env, have)
}

// extended returns the value that the later edits make of the one that an edit sets, or "" if they add nothing.
func extended(e *Edit, later itemEdits) string {
	from := startOf(e.Key, e.Want).text
	value := from
	for at, next := range later {
		if next.extension != nil {
			value, _ = next.extension.joinedTo(value, later[at+1:])
		}
	}
	if value == from {
		return ""
	}
	return value
}

// withoutAuthorsReferences blanks out each reference that is not in an edit's own text, since the kubelet may put anything in its place.
func withoutAuthorsReferences(value string, e *Edit) string {
	own := referencedIn(e.extension.text)
	blanked := []byte(value)
	for at, name := range references(value) {
		if !own[name] && strings.Contains(name, e.extension.separator) {
			clear(blanked[at : at+len(reference(name))])
		}
	}
	return string(blanked)
}

// laterTarget returns a required variable that an edit refers to and that stands after the edit's own, or "".
func laterTarget(e *Edit, required map[string]bool, position map[string]int) string {
	own, isThere := position[e.Key]
	for _, target := range references(e.Want.StrAt("value")) {
		if isThere && required[target] && position[target] > own {
			return target
		}
	}
	return ""
}
