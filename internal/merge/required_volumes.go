// A required volume and a required mount must stay what their template made them.
//
// If a template mounts its policy at /etc/audit, a mount of the pod's at /etc/audit/rules.yaml would replace a part
// of it. And if a template mounts the volume credentials only in its own sidecar, the application must not mount it too.

package merge

import (
	"path"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// checkMountsBelow reports a mount, a block device or a termination message below a mount that a container's plan of required edits has.
func (en *enforcer) checkMountsBelow(c *scope, p plan) {
	f := containerField("volumeMounts")
	required := p.items(f)
	if len(required) == 0 || requiredContainer(c) != nil {
		return
	}
	check := func(use *jsontree.Node, spelt string) {
		below := podspec.CleanPath(spelt)
		en.budget.spend(required[0][0].By, len(below)*(1+len(below)/bytesPerStep/bytesPerStep)) // Each folder above it is looked up.
		if len(p.edits(f, below)) > 0 {
			return
		}
		for above := below; above != "/"; {
			above = path.Dir(above)
			for _, e := range p.edits(f, above) {
				if !isTokenMount(en.doc, use) && !isAtOrBelow(e.By.Tolerate.VolumeMounts, below) {
					en.ledger.fail(e.By, problemf(ReasonRequired, "%s is required, but the container has %s below it; remove that from the pod, or list it in the template under tolerate.volumeMounts",
						c.nameOf(f, e.Key), Quote(below)))
				}
			}
		}
	}
	for _, mount := range c.node.Get("volumeMounts").Items() {
		check(mount, mount.StrAt("mountPath"))
	}
	for _, device := range c.node.Get("volumeDevices").Items() {
		check(device, device.StrAt("devicePath"))
	}
	// The kubelet mounts an empty, writable file at this path.
	if file := c.node.Get("terminationMessagePath"); file.Str() != "" && file.Str() != corev1.TerminationMessagePathDefault {
		for _, e := range p.edits(f, podspec.CleanPath(file.Str())) {
			en.ledger.fail(e.By, problemf(ReasonRequired, "%s is required, but the container's terminationMessagePath would replace it; remove that from the pod", c.nameOf(f, e.Key)))
		}
		check(file, file.Str())
	}
}

// privateVolumes returns, by name, the required volumes that their template gives to its own containers and to no others.
func privateVolumes(required []*Template) map[string]*Template {
	private := map[string]*Template{}
	for _, t := range required {
		isPrivate := map[string]bool{}
		for _, e := range t.own {
			if e.Field.Strategy == podspec.Containers {
				for _, name := range volumesUsedBy(e.Want) {
					isPrivate[name] = true
				}
			}
		}
		for _, entry := range t.Body.Get("appContainers").Items() {
			for _, name := range volumesUsedBy(entry) {
				isPrivate[name] = false
			}
		}
		for _, volume := range t.Body.Get("spec", "volumes").Items() {
			if name := volume.StrAt("name"); isPrivate[name] {
				private[name] = t
			}
		}
	}
	return private
}

// volumesUsedBy returns the volumes that a container mounts, has as a block device, or reads a variable from.
func volumesUsedBy(container *jsontree.Node) []string {
	var names []string
	for _, list := range [...]string{"volumeMounts", "volumeDevices"} {
		for _, use := range container.Get(list).Items() {
			names = append(names, use.StrAt("name"))
		}
	}
	if !container.Get("env").MayHold("fileKeyRef") {
		return names
	}
	for _, variable := range container.Get("env").Items() {
		if file := variable.Get("valueFrom", "fileKeyRef"); file != nil {
			names = append(names, file.StrAt("volumeName"))
		}
	}
	return names
}

// checkPrivateVolumes reports a container that uses a private volume, unless a required template has given it that.
func (en *enforcer) checkPrivateVolumes(c *scope, p plan) {
	if len(en.private) == 0 {
		return
	}
	isGiven := map[string]bool{}
	for _, name := range volumesUsedBy(requiredContainer(c)) {
		isGiven[name] = true
	}
	for _, edits := range p.items(containerField("volumeMounts")) {
		isGiven[edits[0].Want.StrAt("name")] = true
	}
	for _, e := range p.edits(containerField(""), "volumeDevices") {
		for _, device := range e.Want.Items() {
			isGiven[device.StrAt("name")] = true
		}
	}
	for _, name := range volumesUsedBy(c.node) {
		if t := en.private[name]; t != nil && !isGiven[name] {
			en.ledger.fail(t, problemf(ReasonRequired, "it is required, and keeps the volume %s for its own containers, but container %s uses it; remove that from the pod",
				Quote(name), Quote(c.id)))
		}
	}
}
