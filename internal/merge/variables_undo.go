package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// undo takes our text out first, since that may be in a variable of ours.
func (variables) undo(u *undoer, in *collection, items []listedItem) {
	// A variable is written once, however many texts come out of it.
	values := map[*jsontree.Node]string{}
	u.undoInAnyOrder(slices.DeleteFunc(slices.Clone(items), listedItem.IsWhole), func(listed listedItem) bool { return cutText(u, in, listed, values) })
	for variable, value := range values {
		variable.Set("value", jsontree.String(value))
	}
	for _, listed := range items {
		if listed.IsWhole() {
			u.undoWhole(in, listed, func(e *Edit, have *jsontree.Node) bool { return e.extension == nil && e.Field.Equal("", have, e.Want) })
		}
	}
}

// cutText takes a listed text out of the variable that has it, and reports whether one did.
func cutText(u *undoer, in *collection, listed listedItem, values map[*jsontree.Node]string) bool {
	for _, variable := range slices.Backward(in.all(listed.Key)) {
		value, isCached := values[variable]
		if !isCached {
			u.status.Spend(variable.Size())
			if u.status.IsSpent() {
				return false
			}
			value = variable.Get("value").Str()
		}
		at := u.status.Find(listed.Text, value)
		if at < 0 || u.gone[variable] {
			continue
		}
		text, end := value[at:at+listed.Text.Length], at+listed.Text.Length
		mayUndo := u.confirm(listed, listed.Key, 0, func(e *Edit) bool { return e.extension != nil && e.extension.hasAll(text) })
		if !mayUndo {
			return false
		}
		if at > 0 && end < len(value) {
			u.status.Spend(len(value)) // Only a cut in the middle copies the value.
		}
		values[variable] = value[:at] + value[end:]
		isRestored := restoreBase(u, in, listed, variable, values[variable])
		if isRestored {
			delete(values, variable)
		}
		return true
	}
	return false
}

// restoreBase makes a variable what it was before it had a value, if nothing else is left of that.
func restoreBase(u *undoer, in *collection, listed listedItem, variable *jsontree.Node, value string) bool {
	name := listed.Key + annotation.OriginalSuffix
	switch {
	case listed.Text.Over == annotation.OverNothing && value == "":
		u.remove(in, variable)
	case listed.Text.Over == annotation.OverNoValue && value == "":
		variable.Delete("value")
	case listed.Text.Over == annotation.OverSource && value == reference(name) && in.find(name).Get("valueFrom") != nil:
		variable.Delete("value")
		variable.Set("valueFrom", in.find(name).Get("valueFrom").Copy())
		u.remove(in, in.find(name))
	default:
		return false
	}
	return true
}

// isInHiddenVariable reports whether a listed item is in a variable that someone has since repeated.
// A call edits only the last of a name, so what we wrote to an earlier one is still there for undo.
func isInHiddenVariable(c *scope, status *annotation.Status, listed *annotation.Item) bool {
	if listed.Field.Strategy != podspec.Variables {
		return false
	}
	all := c.in(listed.Field).all(listed.Key)
	for _, hidden := range all[:max(len(all)-1, 0)] {
		status.Spend(hidden.Size())
		if status.IsSpent() {
			return false
		}
		at := status.Find(listed.Text, hidden.StrAt("value"))
		if at >= 0 || (listed.IsAdded() && itemDigest(listed.Field, hidden) == listed.Digest) {
			return true
		}
	}
	return false
}
