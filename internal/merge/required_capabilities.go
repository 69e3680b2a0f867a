// A required capabilities.drop must have its effect. With drop: [ALL], a container may neither be privileged, which
// gives it every capability, nor add SYS_ADMIN back. It may add NET_BIND_SERVICE, as Pod Security's restricted
// level lets it, and whatever a required template gives it.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/podspec"
)

// checkCapabilities holds a container against the capabilities that its plan of required edits drops.
func (en *enforcer) checkCapabilities(c *scope, p plan) {
	dropList, addList, security := containerField("securityContext.capabilities.drop"), containerField("securityContext.capabilities.add"), containerField("securityContext")
	drops := p.items(dropList)
	if len(drops) == 0 {
		return
	}
	first := drops[0][0]
	en.budget.spend(first.By, c.node.Get("securityContext").Size()+stepsPerEdit*len(drops))
	deny := func(drop *Edit, cause string) {
		en.ledger.fail(drop.By, problemf(ReasonRequired, "%s is required, but %s; remove that from the pod", c.nameOf(dropList, drop.Key), cause))
	}

	isGiven := func(e *Edit) bool { return e.Want.Bool() }
	mayBePrivileged := requiredContainer(c).Get("securityContext", "privileged").Bool() || slices.ContainsFunc(p.edits(security, "privileged"), isGiven)
	if c.node.Get("securityContext", "privileged").Bool() && !mayBePrivileged {
		deny(first, "the container is privileged")
	}

	allowed := map[string]bool{"NET_BIND_SERVICE": true}
	for _, name := range requiredContainer(c).Get(addList.Path...).Texts() {
		allowed[podspec.Capability(name)] = true
	}
	for _, edits := range p.items(addList) {
		allowed[podspec.Capability(edits[0].Want.Str())] = true
	}
	droppedBy := map[string]*Edit{}
	for _, edits := range drops {
		droppedBy[podspec.Capability(edits[0].Want.Str())] = edits[0]
	}
	for _, name := range c.node.Get(addList.Path...).Texts() {
		switch capability := podspec.Capability(name); {
		case allowed[capability]:
		case capability == "ALL":
			deny(first, "the container adds ALL")
		case droppedBy[capability] != nil:
			deny(droppedBy[capability], "the container adds "+Quote(name))
		case droppedBy["ALL"] != nil:
			deny(droppedBy["ALL"], "the container adds "+Quote(name))
		}
	}
}
