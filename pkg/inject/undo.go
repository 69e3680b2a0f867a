package inject

import (
	"slices"

	"github.com/injector/injector/internal/core/apitype"
	"github.com/injector/injector/internal/jsontree"
)

// Undone is the account of one Undo.
type Undone struct {
	Changed bool
	// Unrestored names the values that stay: those that replaced the object's
	// own, which the status does not hold, and variables whose added text was edited.
	Unrestored []string
	// Unreadable means that there is a status annotation, but not one of ours. It stays.
	Unreadable bool
}

// Undo removes from an object what its status annotation lists, and the annotation.
func (i Injector) Undo(object *jsontree.Node) Undone {
	key := i.StatusKey()
	r, unreadable := readRecord(object, key)
	if unreadable || object.Get("metadata", "annotations", key) == nil {
		return Undone{Unreadable: unreadable}
	}
	u := undoer{document: newDocument(object, true)}
	u.undo(r, key)
	if object.Get("metadata").Len() == 0 {
		object.Delete("metadata")
	}
	return Undone{Changed: true, Unrestored: u.unrestored}
}

type undoer struct {
	*document
	// inView keeps the pod's securityContext, which the API server always sends.
	inView     bool
	unrestored []string
}

func (u *undoer) undo(r record, statusKey string) {
	marks := []mark{{item: item{place: places().annotations, key: statusKey}}}
	for _, e := range r {
		marks = append(marks, e.all()...)
	}
	// Text goes first and latest first, since it may lie within other text, or in a variable of ours.
	slices.Reverse(marks)
	var left []mark
	for _, m := range marks {
		if m.text != nil && !u.cut(m) {
			left = append(left, m)
		}
	}
	left = slices.DeleteFunc(left, u.cut)
	for _, m := range marks {
		if m.added() {
			u.remove(m.item)
		} else if m.text == nil && !u.restoreDefault(m) {
			left = append(left, m)
		}
	}
	for _, m := range slices.Backward(left) {
		if name := m.String(); !u.inView && u.has(m) && !slices.Contains(u.unrestored, name) {
			u.unrestored = append(u.unrestored, name)
		}
	}
}

// remove takes an item out, and the lists and maps that this leaves empty.
func (u *undoer) remove(i item) {
	n := u.find(i)
	if n == nil {
		return
	}
	c := u.holder(i)
	if c.remove(i.key, n); i.place.holdsContainers() {
		u.container(i.key).edit(nil) // What it held is gone with it.
	}
	path := c.place.path
	for ; len(path) > 1 || (len(path) == 1 && c.container != ""); path = path[:len(path)-1] {
		last := path[len(path)-1]
		if c.parent.Get(path...).Len() > 0 || (u.inView && last == "securityContext") {
			return
		}
		c.parent.Get(path[:len(path)-1]...).Delete(last)
	}
}

// restoreDefault undoes an override of one of the API server's defaults, and reports whether it was that.
func (u *undoer) restoreDefault(m mark) bool {
	defaults, spec := apitype.SpecDefaults(), u.root.Get("spec")
	value := defaults.Get(m.key)
	if m.place != places().spec || value == nil || spec.Get(m.key) == nil || m.replaced != replacedDigest(m.item, value) {
		return false
	}
	// A stored pod has these; a manifest that leaves them out had left this one out.
	if spec.Get("dnsPolicy") != nil && spec.Get("schedulerName") != nil && spec.Get("terminationGracePeriodSeconds") != nil {
		spec.Set(m.key, value)
	} else {
		spec.Delete(m.key)
	}
	return true
}

// cut takes our text out of a variable, and reports whether none is left there.
func (u *undoer) cut(m mark) bool {
	variable := u.find(m.item)
	if variable == nil {
		return true
	}
	value := variable.Get("value").Str()
	at := m.text.find(value)
	if at < 0 {
		return false
	}
	value = value[:at] + value[at+m.text.length:]
	original := item{place: m.place, container: m.container, key: m.key + originalSuffix}
	switch {
	case m.text.over == overNothing && value == "":
		u.remove(m.item)
	case m.text.over == overNoValue && value == "":
		variable.Delete("value")
	case m.text.over == overSource && value == reference(original.key) && u.find(original).Get("valueFrom") != nil:
		variable.Delete("value")
		variable.Set("valueFrom", u.find(original).Get("valueFrom").Copy())
		u.remove(original)
	default:
		variable.Set("value", jsontree.String(value))
	}
	return true
}
