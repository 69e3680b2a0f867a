// A mount is the same mount if its cleaned path is the same: /logs/ is /logs. The container's own stays,
// and so does its block device at that path or of that volume. A mount of a volume that is not there fails the template.
// So does one at /data/cache, if the container has a volume at /data: the application would lose sight of its files there.

package merge

import (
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
		case action == Added && own > 0 && !e.By.Accepts("hidden-mount"):
			ed.budget.spend(e.By, in.node().Size()) // Each path is decoded and cleaned, at about a step a byte.
			failForHiddenMounts(ed, in, e, in.node().Items()[:own])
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
// does not count, since it would not have if both were added together.
func failForHiddenMounts(ed *editor, in *collection, e *Edit, before []*jsontree.Node) {
	for _, mount := range before {
		problem := overlap(e, in.scope.id, mount)
		if problem != nil && !ed.earlier.Created(in.scope.id, in.field, in.field.KeyOf(mount)) {
			ed.ledger.fail(e.By, problem.under("hidden-mount"))
			return
		}
	}
}

// overlap returns the harm that a new mount does to one of the container's own, or nil.
func overlap(e *Edit, container string, mount *jsontree.Node) *Problem {
	switch other := e.Field.KeyOf(mount); {
	case isBelow(e.Key, other):
		return problemf(ReasonConflict, "the mount at %s would hide that part of the volume %s, which container %s has at %s; choose another path, or exclude that container",
			Quote(e.Key), Quote(mount.StrAt("name")), Quote(container), Quote(other))
	case isBelow(other, e.Key) && e.Want.Get("readOnly").Bool():
		return problemf(ReasonConflict, "the read-only mount at %s is above the mount of container %s at %s, which cannot start unless that folder exists; choose another path, or drop readOnly",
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
