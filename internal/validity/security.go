package validity

// A security context has no negative ID, and does not both forbid an
// escalation of privilege and grant one.

import (
	"math"

	"github.com/injector/injector/internal/jsontree"
)

var (
	// The highest ID is left to the API server: the field has 64 bits, and every one of them must reach the pod.
	linuxID = scalar(between(0, math.MaxInt64))

	containerSecurityContext = object(members{
		"appArmorProfile": appArmorProfile,
		"procMount":       scalar(oneOf("Default", "Unmasked")).about(aboutNamespaces),
		"runAsGroup":      linuxID,
		"runAsUser":       linuxID,
		"seccompProfile":  seccompProfile,
		"windowsOptions":  windowsOptions,

		"capabilities": object(members{"add": list(anything), "drop": list(anything)}),
	}).about(aboutSecurity)

	podSecurityContext = object(members{
		"appArmorProfile":          appArmorProfile,
		"fsGroup":                  linuxID,
		"fsGroupChangePolicy":      scalar(oneOf("Always", "OnRootMismatch")),
		"runAsGroup":               linuxID,
		"runAsUser":                linuxID,
		"seLinuxChangePolicy":      scalar(oneOf("MountOption", "Recursive")),
		"seccompProfile":           seccompProfile,
		"supplementalGroups":       list(linuxID),
		"supplementalGroupsPolicy": scalar(oneOf("Merge", "Strict")),
		"sysctls":                  sysctls,
		"windowsOptions":           windowsOptions,
	}).about(aboutSecurity)
)

func escalation(c container) *conflict {
	context := c.Get("securityContext")
	if !isFalse(context.Get("allowPrivilegeEscalation")) {
		return nil
	}
	forbids := c.party("securityContext.allowPrivilegeEscalation")
	if context.Get("privileged").Bool() {
		return clash("a privileged container cannot have allowPrivilegeEscalation: false", forbids, c.party("securityContext.privileged"))
	}
	// The API server minds only this spelling, and not the usual SYS_ADMIN.
	admin := find(context.Get("capabilities", "add"), "CAP_SYS_ADMIN")
	if admin != nil {
		return clash("a container that adds CAP_SYS_ADMIN cannot have allowPrivilegeEscalation: false",
			forbids, c.party("securityContext.capabilities.add").only(admin))
	}
	return nil
}

// find returns the item of a list of strings that has a text.
func find(items *jsontree.Node, text string) *jsontree.Node {
	for _, item := range items.Items() {
		if item.Str() == text {
			return item
		}
	}
	return nil
}
