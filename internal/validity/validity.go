// Package validity finds the edits for which the API server would refuse a pod.
//
// There are three kinds of rule. The rule of a field (fields.go) is checked with the field's
// type while a template is rendered: names, required fields and the commonest enums.
// A shape says what else a value must be whatever the pod: a probe has one handler.
// A relation says how parts of a pod must agree: no two containers have one host port.
// Each of the other files has the shapes and the relations of one subject.
//
// Values are as they were written, so the rules allow for the defaults that the API
// server is yet to fill in.
//
// No rule refuses what a newer server accepts, so those that Kubernetes is
// relaxing are left out, and so are alpha fields, which a server drops unread.
package validity

import (
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

// An EditedValue is one value that an edit has put into a pod.
type EditedValue struct {
	// Container names the container that was edited, for a Place within one.
	Container string
	// Place is the list or object that has the value, such as "spec",
	// "spec.volumes" or "metadata.labels". Within a container it is "", "env",
	// "securityContext.capabilities.add" and so on.
	Place string
	// Key is the name of the field, or the key of the list's item.
	Key string
	// Value is checked only once if it is sealed.
	Value *jsontree.Node
	// Replaces means that the pod had another value there.
	Replaces bool
}

// A Fault is a reason for the API server to refuse a pod.
type Fault struct {
	// Change is the index of the change to blame. Body leaves it zero.
	Change int
	// Field is a path such as spec.containers[app].lifecycle.preStop.
	Field string
	// Cause quotes no value, so it can be logged.
	Cause string
	// Detail may quote values. It is empty if Cause says it all.
	Detail string

	topics Topics // of the relation that does not hold, if the fault is not in one value alone
}

// MayComeOf reports whether edits with some topics could be the cause of the fault, whichever edit it blames.
func (f *Fault) MayComeOf(topics Topics) bool { return f.topics&topics != 0 }

// Check returns the first fault that the changes brought to a pod, or nil. The
// pod has all the changes. The function before gives it without them, and is
// called only when there is a fault, since a fault that the pod had is not ours.
func Check(object *jsontree.Node, changes []EditedValue, before func() *jsontree.Node) *Fault {
	original := lazyPod{read: before}
	var touched, touchedInContainers Topics
	for i := range changes {
		change := &changes[i]
		expected, topics := change.shape()
		found, inner := inspect(expected, change.Value)
		touched |= topics | inner
		if change.isInContainer() {
			touchedInContainers |= topics | inner
		}
		if found != nil && !change.hadFlaw(&original, expected, found) {
			return found.fault(i, change.field(object))
		}
	}

	edited := newPod(object, changes)
	fault := firstFault(agreementsOfEdits, touchedInContainers, edited, &original)
	if fault != nil {
		return fault
	}
	return firstFault(relations, touched, edited, &original)
}

func firstFault(relations []relation, touched Topics, edited pod, original *lazyPod) *Fault {
	for _, relation := range relations {
		if touched&relation.topics == 0 {
			continue
		}
		fault := relation.fault(edited, original)
		if fault != nil {
			return fault
		}
	}
	return nil
}

// Body returns what is wrong with a template's rendered body whatever the pod:
// the first fault of each container, volume, edit or other field. A Field has
// list indexes, as in spec.volumes[0].secret.defaultMode.
func Body(body *jsontree.Node) []Fault {
	var faults []Fault
	report := func(field string, expected *shape, value *jsontree.Node) {
		found, _ := inspect(expected, value)
		if found != nil {
			faults = append(faults, *found.fault(0, field))
		}
	}
	report("metadata", podShape.member("metadata"), body.Get("metadata"))
	for _, member := range withoutEmpty(body.Get("spec")).Items() {
		field, expected := "spec."+member.Key(), podShape.member("spec").member(member.Key())
		if !expected.isList() {
			report(field, expected, member)
			continue
		}
		for i, item := range member.Items() {
			report(field+index(i), expected.item, item)
		}
	}
	for i, edit := range body.Get("appContainers").Items() {
		report("appContainers"+index(i), containerFields, withoutEmpty(edit))
	}
	return faults
}

// withoutEmpty leaves out what a merge may take for absent, such as preStop: {}. The items of a list stay as they are.
func withoutEmpty(value *jsontree.Node) *jsontree.Node {
	if value.Kind() != jsontree.KindObject {
		return value
	}
	var kept []*jsontree.Node
	for _, member := range value.Items() {
		if !member.IsEmpty() {
			kept = append(kept, withoutEmpty(member).As(member.Key()))
		}
	}
	return jsontree.Object(kept...)
}

// isInContainer goes by the place, since offline a container may have no name.
func (c *EditedValue) isInContainer() bool {
	return !strings.HasPrefix(c.Place, "spec") && !strings.HasPrefix(c.Place, "metadata")
}

// place returns the shape of the change's place, and the topics on the way there.
func (c *EditedValue) place() (*shape, Topics) {
	at := podShape
	if c.isInContainer() {
		at = containerFields
	}
	var topics Topics
	for rest := c.Place; rest != "" && at != nil; {
		var name string
		name, rest, _ = strings.Cut(rest, ".")
		at = at.member(name)
		if at != nil {
			topics |= at.topics
		}
	}
	return at, topics
}

// shape returns what the change's value must be, and the topics of its place.
func (c *EditedValue) shape() (*shape, Topics) {
	place, topics := c.place()
	if c.Replaces && c.Place == "spec.volumes" {
		topics |= aboutDevices | aboutEnvFiles // The pod's containers may depend on the kind of the old volume.
	}
	if place.isList() {
		return place.item, topics
	}
	return place.member(c.Key), topics
}

// path leads to the value from its pod or container. For a list's item it leads to the list.
func (c *EditedValue) path() (path string, isItem bool) {
	place, _ := c.place()
	switch {
	case place.isList():
		return c.Place, true
	case c.Place == "":
		return c.Key, false
	}
	return c.Place + step(c.Key), false
}

// field names the value for a person.
func (c *EditedValue) field(object *jsontree.Node) string {
	path, isItem := c.path()
	name := c.Value.Get("name").Str()
	if isItem && name != "" {
		path += "[" + name + "]"
	}
	if !c.isInContainer() {
		return path
	}
	return newPod(object, nil).container(c.Container).field(path)
}

// hadFlaw reports whether a field was as wrong before. It can have been where
// the value takes in the pod's own, as a combined affinity does.
func (c *EditedValue) hadFlaw(original *lazyPod, expected *shape, found *flaw) bool {
	_, isItem := c.path()
	if isItem || c.isInContainer() {
		return false
	}
	place := original.get().object.Get(strings.Split(c.Place, ".")...)
	had, _ := inspect(expected, place.Get(c.Key))
	return had != nil && had.cause == found.cause
}
