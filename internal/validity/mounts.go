package validity

// A mount's options must go together. A block device comes from a claim, and
// shares neither its volume nor its path with a mount or another device.

import (
	"github.com/injector/injector/internal/jsontree"
)

var (
	mount = object(members{
		"mountPropagation":  anything.about(aboutMountPrivilege),
		"recursiveReadOnly": scalar(oneOf("Disabled", "IfPossible", "Enabled")),
		"subPathExpr":       scalar(relativePath),
	}, atMostOne("subPath", "subPathExpr"), recursiveReadOnly)

	device = object(members{"devicePath": scalar(noBacksteps)}, needs("name", "devicePath"))
)

func recursiveReadOnly(mount *jsontree.Node) *flaw {
	mode, propagation := mount.Get("recursiveReadOnly").Str(), mount.Get("mountPropagation").Str()
	switch {
	case mode == "" || mode == "Disabled":
		return nil
	case !mount.Get("readOnly").Bool():
		return at("recursiveReadOnly", "needs readOnly: true")
	case propagation != "" && propagation != "None":
		return at("recursiveReadOnly", "needs a mountPropagation of None")
	}
	return nil
}

func bidirectionalMounts(c container) *conflict {
	mounts := c.Get("volumeMounts")
	if !mounts.MayHold("Bidirectional") || c.Get("securityContext", "privileged").Bool() {
		return nil
	}
	for _, mount := range mounts.Items() {
		if mount.Get("mountPropagation").Str() == "Bidirectional" {
			return clash("only a privileged container can have mountPropagation: Bidirectional",
				c.party("volumeMounts").only(mount), c.party("securityContext.privileged"))
		}
	}
	return nil
}

func devicesStandAlone(c container) *conflict {
	devices := c.Get("volumeDevices").Items()
	if len(devices) == 0 {
		return nil
	}
	names, paths := map[string]party{}, map[string]party{}
	for _, mount := range c.Get("volumeMounts").Items() {
		user := c.party("volumeMounts").only(mount)
		names[mount.Get("name").Str()], paths[mount.Get("mountPath").Str()] = user, user
	}
	for _, device := range devices {
		name, path, user := device.Get("name"), device.Get("devicePath"), c.party("volumeDevices").only(device)
		if other, isUsed := names[name.Str()]; isUsed {
			return clash("a block device's volume cannot also be that of a mount or another device", user, other).because("it is " + quote(name))
		}
		if other, isUsed := paths[path.Str()]; isUsed {
			return clash("a block device's path cannot also be that of a mount or another device", user, other).because("it is " + quote(path))
		}
		names[name.Str()], paths[path.Str()] = user, user
	}
	return nil
}

func devicesAreClaims(p pod) *conflict {
	volumes := byName(p.spec.Get("volumes"))
	return p.eachContainer(func(c container) *conflict {
		for _, device := range c.Get("volumeDevices").Items() {
			name := device.Get("name")
			volume := volumes[name.Str()]
			if volume.Get("persistentVolumeClaim") == nil && volume.Get("ephemeral") == nil {
				found := clash("a block device must name a persistentVolumeClaim or ephemeral volume of the pod",
					c.party("volumeDevices").only(device), podField("spec.volumes").only(volume))
				return found.because("it names " + quote(name))
			}
		}
		return nil
	})
}
