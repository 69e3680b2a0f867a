// A mount is the same mount if its cleaned path is the same: /logs/ is /logs. The container's own stays,
// and so does its block device at that path or of that volume. A mount of a volume that is not there fails the template.
// So does one at /data/cache, if the container has a volume at /data: the application would lose sight of its files there.

package merge

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

type mounts struct{ keyed }

func (mounts) apply(ed *editor, in *collection, items []itemEdits) {
	own, devices := in.node().Len(), in.scope.node.Get("volumeDevices")
	eachEdit(ed, in, items, func(it *item, e *Edit) {
		volume, container := e.Want.StrAt("name"), in.scope.id
		if ed.doc.volume(volume) == nil {
			ed.ledger.fail(e.By, missingVolume(in.scope.nameOf(e.Field, e.Key), volume))
			return
		}
		ed.budget.spend(e.By, devices.Size())
		action, device := it.decide(e), deviceInTheWay(e, devices)
		switch {
		case action == Present:
		case it.have != nil && sameMount(e, it.have):
			action = Present
		case action == Kept && it.have.StrAt("name") != volume:
			ed.ledger.leaveOut(e, problemf(ReasonConflict, "container %s has the volume %s at %s, so %s is not mounted there",
				Quote(container), Quote(it.have.StrAt("name")), Quote(e.Key), Quote(volume)))
		case action != Kept && device != nil:
			action = Kept
			ed.ledger.leaveOut(e, problemf(ReasonConflict, "container %s has the volume %s as a block device at %s, so %s is not mounted at %s; choose another volume or path, or exclude that container",
				Quote(container), Quote(device.StrAt("name")), Quote(device.StrAt("devicePath")), Quote(volume), Quote(e.Key)).under("block-device"))
		case action != Kept && own > 0 && !e.By.Accepts("hidden-mount"):
			ed.budget.spend(e.By, in.node().Size()) // Each path is decoded and cleaned, at about a step a byte.
			failForHiddenMounts(ed, in, e, it.have, in.node().Items()[:own])
		}
		it.carryOut(ed, e, action, last)
	})
}

func deviceInTheWay(e *Edit, devices *jsontree.Node) *jsontree.Node {
	for _, device := range devices.Items() {
		if device.StrAt("name") == e.Want.StrAt("name") || podspec.CleanPath(device.StrAt("devicePath")) == e.Key {
			return device
		}
	}
	return nil
}

// failForHiddenMounts holds a new mount against those that the container had. One that an earlier call added
// does not count, since it would not have if both were added together. Nor does harm that the replaced mount, if any, did too.
func failForHiddenMounts(ed *editor, in *collection, e *Edit, replaced *jsontree.Node, before []*jsontree.Node) {
	harm := mountHarm{hides: replaced == nil, locks: isReadOnly(ed.doc, e.Want) && (replaced == nil || !isReadOnly(ed.doc, replaced))}
	for _, mount := range before {
		problem := harm.to(mount, e, in.scope.id)
		if problem != nil && !ed.earlier.Created(in.scope.id, in.field, in.field.KeyOf(mount)) {
			ed.ledger.fail(e.By, problem.under("hidden-mount"))
			return
		}
	}
}

// isReadOnly reports whether a mount is read-only, by itself or by its volume. That of a ConfigMap or a Secret
// is too, but does not count: the kubelet makes the folders of deeper mounts in those.
func isReadOnly(doc *document, mount *jsontree.Node) bool {
	hasFlag := func(n *jsontree.Node) bool { return n.Get("readOnly").Bool() }
	volume := doc.volume(mount.StrAt("name"))
	return hasFlag(mount) || volume.Get("image") != nil || slices.ContainsFunc(volume.Items(), hasFlag)
}

// A mountHarm is what a new mount may do: hide a part of a mount above it, or lock the folder that a mount below it needs.
type mountHarm struct{ hides, locks bool }

// to returns what an edit's mount does to one of the container's own, or nil.
func (h mountHarm) to(mount *jsontree.Node, e *Edit, container string) *Problem {
	switch other := e.Field.KeyOf(mount); {
	case h.hides && isBelow(e.Key, other):
		return problemf(ReasonConflict, "the mount at %s would hide that part of the volume %s, which container %s has at %s; choose another path, or exclude that container",
			Quote(e.Key), Quote(mount.StrAt("name")), Quote(container), Quote(other))
	case h.locks && isBelow(other, e.Key):
		return problemf(ReasonConflict, "the read-only mount at %s is above the mount of container %s at %s, which cannot start unless that folder exists; choose another path, or make it writable",
			Quote(e.Key), Quote(container), Quote(other))
	}
	return nil
}

func isBelow(path, folder string) bool {
	rest, found := strings.CutPrefix(path, folder)
	return found && rest != "" && (rest[0] == '/' || folder == "/")
}

// sameMount compares a mount with an edit's, but for the spelling of its path.
func sameMount(e *Edit, have *jsontree.Node) bool {
	return e.equals(have) || e.Field.Equal("", have.Without("mountPath"), e.Want.Without("mountPath"))
}

// check looks at every mount at the path: the API server takes /a and /a/ for two.
func (mounts) check(ck *checker, in *collection, items []itemEdits) {
	ck.require(in, items, func(e *Edit, _ itemEdits) bool { return hasOnly(in, e, sameMount) })
}
