package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// undo goes from the outside in: the templates' text, then the image's text that it was joined to, and then the variables that we added.
func (variables) undo(u *undoer, in *collection, items []listedItem) {
	var texts, fromImage, whole []listedItem
	for _, listed := range items {
		switch {
		case listed.IsWhole():
			whole = append(whole, listed)
		case listed.Text.Over == annotation.OverImage:
			fromImage = append(fromImage, listed)
		default:
			texts = append(texts, listed)
		}
	}
	cuts := textCuts{u: u, in: in, values: map[*jsontree.Node]string{}}
	u.undoInAnyOrder(texts, cuts.cut)
	isCut := map[string]bool{} // Several templates may list the one text.
	for _, listed := range fromImage {
		if !isCut[listed.Key] {
			isCut[listed.Key] = cuts.cut(listed)
		}
	}
	for variable, value := range cuts.values {
		variable.Set("value", jsontree.String(value))
	}
	for _, listed := range whole {
		undoVariable(u, in, listed)
	}
}

// undoVariable undoes one that was added or replaced. The entries that let envFrom overrule a default go with it.
func undoVariable(u *undoer, in *collection, listed listedItem) {
	u.status.Spend(in.scope.node.Get("envFrom").Size())
	if u.status.IsSpent() {
		u.leave(listed)
		return
	}
	isSource := map[sourceKey]bool{}
	for _, key := range keysFor(in.scope.node, listed.Key) {
		isSource[key] = true
	}
	u.undoWhole(in, listed, func(e *Edit, have *jsontree.Node) bool {
		return e.extension == nil && (e.Field.Equal("", have, e.Want) || isSource[keyOf(have)])
	})
	all := in.all(listed.Key)
	if !listed.IsAdded() || len(all) == 0 || !u.gone[all[0]] {
		return
	}
	for _, source := range all[1:] {
		if u.gone[source] || !isOptional(source) || !isSource[keyOf(source)] {
			break
		}
		u.remove(in, source)
	}
}

// textCuts takes texts out of one container's variables. A variable is written once, however many come out of it.
type textCuts struct {
	u      *undoer
	in     *collection
	values map[*jsontree.Node]string
}

// cut takes a listed text out of the variable that has it, and reports whether one did.
func (c textCuts) cut(listed listedItem) bool {
	status := c.u.status
	for _, variable := range slices.Backward(c.in.all(listed.Key)) {
		value, isCached := c.values[variable]
		if !isCached {
			status.Spend(variable.Size())
			if status.IsSpent() {
				return false
			}
			value = variable.Get("value").Str()
		}
		at := status.Find(listed.Text, value)
		if at < 0 || c.u.gone[variable] {
			continue
		}
		text, end := value[at:at+listed.Text.Length], at+listed.Text.Length
		// An author who passes text off as the image's gains nothing, since they choose the image.
		mayUndo := c.u.confirm(listed, listed.Key, 0, func(e *Edit) bool {
			return e.extension != nil && (listed.Text.Over == annotation.OverImage || e.extension.hasAll(text))
		})
		if !mayUndo {
			return false
		}
		if at > 0 && end < len(value) {
			status.Spend(len(value)) // Only a cut in the middle copies the value.
		}
		c.values[variable] = value[:at] + value[end:]
		c.restore(variable, listed)
		return true
	}
	return false
}

// restore makes a variable what it was before it was extended, if no more than its start is left.
func (c textCuts) restore(variable *jsontree.Node, listed listedItem) {
	value, over := c.values[variable], listed.Text.Over
	original := c.in.find(originalOf(listed.Key))
	isReference := value == reference(originalOf(listed.Key)) && original.Get("valueFrom") != nil
	switch {
	case value == "" && (over == annotation.OverNothing || over == annotation.OverImage):
		c.u.remove(c.in, variable)
	case value == "" && over == annotation.OverNoValue:
		variable.Delete("value")
	case isReference && over == annotation.OverEnvFrom:
		c.u.remove(c.in, variable)
	case isReference && over == annotation.OverSource:
		variable.Delete("value")
		variable.Set("valueFrom", original.Get("valueFrom").Copy())
	case isReference && over == annotation.OverOptionalSource:
		variable.Delete("value")
		variable.Set("valueFrom", withOptional(original, true).Get("valueFrom").Copy())
	default:
		return
	}
	delete(c.values, variable)
	if isReference {
		all := c.in.all(originalOf(listed.Key))
		c.u.status.Spend(len(all))
		for _, entry := range all {
			c.u.remove(c.in, entry)
		}
	}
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
