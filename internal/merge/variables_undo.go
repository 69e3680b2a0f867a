package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
)

// undo takes our text out first, since that may be in a variable of ours.
func (variables) undo(u *undoer, in *collection, claims []claim) {
	isWhole := func(c claim) bool { return c.Text == annotation.Span{} }
	// A variable is written once, however many texts come out of it.
	values := map[*jsontree.Node]string{}
	u.undoInAnyOrder(slices.DeleteFunc(slices.Clone(claims), isWhole), func(c claim) bool { return u.cut(in, c, values) })
	for variable, value := range values {
		variable.Set("value", jsontree.String(value))
	}
	for _, c := range claims {
		if isWhole(c) {
			u.undoItem(in, c, func(e *Edit, have *jsontree.Node) bool { return e.extension == nil && e.Field.Equal("", have, e.Want) })
		}
	}
}

// cut takes a claim's text out of the variable that has it, and reports whether one did.
func (u *undoer) cut(in *collection, c claim, values map[*jsontree.Node]string) bool {
	for _, variable := range slices.Backward(in.all(c.Key)) {
		value, isCached := values[variable]
		if !isCached && u.record.Spend(variable.Size()) {
			value = variable.Get("value").Str()
		}
		at := u.record.Find(c.Text, value)
		if at < 0 || u.gone[variable] {
			continue
		}
		text, end := value[at:at+c.Text.Length], at+c.Text.Length
		if !u.believes(c, c.Key, func(e *Edit) bool { return e.extension != nil && e.extension.hasAll(text) }) {
			return false
		}
		if at > 0 && end < len(value) && !u.record.Spend(len(value)) {
			return false
		}
		values[variable] = value[:at] + value[end:]
		if u.restoreBase(in, c, variable, values[variable]) {
			delete(values, variable)
		}
		return true
	}
	return false
}

// restoreBase makes a variable what it was before it had a value, if nothing else is left of that.
func (u *undoer) restoreBase(in *collection, c claim, variable *jsontree.Node, value string) bool {
	name := c.Key + originalSuffix
	switch {
	case c.Text.Over == annotation.OverNothing && value == "":
		u.remove(in, variable)
	case c.Text.Over == annotation.OverNoValue && value == "":
		variable.Delete("value")
	case c.Text.Over == annotation.OverSource && value == reference(name) && in.find(name).Get("valueFrom") != nil:
		variable.Delete("value")
		variable.Set("valueFrom", in.find(name).Get("valueFrom").Copy())
		u.remove(in, in.find(name))
	default:
		return false
	}
	return true
}
