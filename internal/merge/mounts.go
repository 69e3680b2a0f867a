// A mount is the same mount if its cleaned path is the same. The container's own stays, and so does
// its block device at that path or of that volume. A mount of a volume that is not there is an error.

package merge

import (
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

type mounts struct{ keyed }

func (mounts) apply(m *Merge, in *collection, items []item) {
	own := in.node().Len()
	m.eachEdit(in, items, func(s *slot, e *Edit) {
		volume, container := e.Want.StrAt("name"), in.holder.id
		if !s.hasVolume(volume) {
			s.failForVolume(e.By, in.holder.nameOf(e.Field, e.Key), volume)
			return
		}
		action, device := s.decide(e), s.deviceInTheWay(e)
		switch {
		case action == Present:
		case s.have != nil && sameMount(e, s.have):
			action = Present
		case action == Kept && s.have.StrAt("name") != volume:
			s.leaveOut(e, Problemf(ReasonConflict, "container %s has the volume %s at %s, so %s is not mounted there",
				Quote(container), Quote(s.have.StrAt("name")), Quote(e.Key), Quote(volume)))
		case action != Kept && device != nil:
			action = Kept
			s.leaveOut(e, Problemf(ReasonConflict, "container %s has the volume %s as a block device at %s, so %s is not mounted at %s; choose another volume or path, or exclude that container",
				Quote(container), Quote(device.StrAt("name")), Quote(device.StrAt("devicePath")), Quote(volume), Quote(e.Key)).under("block-device"))
		case action == Added:
			s.warnOfHiddenMounts(e, in.node().Items()[:own])
		}
		s.carryOut(e, action, last)
	})
}

func (s *slot) deviceInTheWay(e *Edit) *jsontree.Node {
	devices := s.in.holder.node.Get("volumeDevices")
	if devices == nil || !s.spend(e.By, devices.Size()) {
		return nil
	}
	for _, device := range devices.Items() {
		if device.StrAt("name") == e.Want.StrAt("name") || podspec.CleanPath(device.StrAt("devicePath")) == e.Key {
			return device
		}
	}
	return nil
}

// warnOfHiddenMounts looks at the container's mounts above and below a new one.
func (s *slot) warnOfHiddenMounts(e *Edit, own []*jsontree.Node) {
	// Each path is decoded and cleaned, at about a step a byte.
	if len(own) == 0 || !s.spend(e.By, s.in.node().Size()) {
		return
	}
	for _, mount := range own {
		other := e.Field.KeyOf(mount)
		switch {
		case isBelow(e.Key, other):
			s.warn(e.By, Problemf(ReasonConflict, "the mount at %s hides that part of the volume %s, which container %s has at %s; choose another path, or exclude that container",
				Quote(e.Key), Quote(mount.StrAt("name")), Quote(s.in.holder.id), Quote(other)).under("hidden-mount"))
		case isBelow(other, e.Key) && e.Want.Get("readOnly").Bool():
			s.warn(e.By, Problemf(ReasonConflict, "the read-only mount at %s is above the mount of container %s at %s, which cannot start unless that folder exists; choose another path, or drop readOnly",
				Quote(e.Key), Quote(s.in.holder.id), Quote(other)).under("hidden-mount"))
		}
	}
}

func isBelow(path, folder string) bool {
	rest, found := strings.CutPrefix(path, folder)
	return found && rest != "" && (rest[0] == '/' || folder == "/")
}

// sameMount compares a mount with an edit's, but for the spelling of its path.
func sameMount(e *Edit, have *jsontree.Node) bool {
	return e.Field.Equal("", have.Without("mountPath"), e.Want.Without("mountPath"))
}

// holds looks at every mount at the path: the API server takes /a and /a/ for two.
func (mounts) holds(m *Merge, in *collection, items []item) {
	same := func(e *Edit, have *jsontree.Node) bool { return m.equal(e, have) || sameMount(e, have) }
	m.eachRequired(in, items, func(e *Edit, _ item) bool { return m.hasOnly(in, e, same) })
}
