package validity

// A pod cannot both share a Linux namespace with its node and have a say in it.
// A user namespace with hostNetwork is not refused: Kubernetes is coming to allow it.

import (
	"regexp"
	"slices"
	"strings"
)

var (
	sysctlName = regexp.MustCompile(`^[a-z0-9]([-_a-z0-9]*[a-z0-9])?([./][a-z0-9]([-_a-z0-9]*[a-z0-9])?)*$`)

	sysctls = list(object(members{
		"name": scalar(text("must be up to 253 characters: lower-case words joined by '.' or '/'", isSysctlName)),
	}, needs("name")), distinct("name")).about(aboutSysctls)

	// These and the settings under fs.mqueue belong to the IPC namespace.
	ipcSysctls = []string{
		"kernel.msg", "kernel.msgmax", "kernel.msgmnb", "kernel.msgmni", "kernel.sem",
		"kernel.shm", "kernel.shm_rmid_forced", "kernel.shmall", "kernel.shmmax", "kernel.shmmni",
	}
)

func isSysctlName(name string) bool { return len(name) <= 253 && sysctlName.MatchString(name) }

func hostNamespaces(p pod) *conflict {
	isOn := func(field string) bool { return p.spec.Get(field).Bool() }
	exclude := func(cause, one, other string) *conflict {
		return clash(cause, podField("spec."+one), podField("spec."+other))
	}
	hasOwnUsers, hasOwnName := isFalse(p.spec.Get("hostUsers")), p.spec.Get("hostnameOverride") != nil
	switch {
	case isOn("shareProcessNamespace") && isOn("hostPID"):
		return exclude("a pod cannot have both shareProcessNamespace and hostPID", "shareProcessNamespace", "hostPID")
	case hasOwnUsers && isOn("hostPID"):
		return exclude("a pod with hostUsers: false cannot have hostPID", "hostUsers", "hostPID")
	case hasOwnUsers && isOn("hostIPC"):
		return exclude("a pod with hostUsers: false cannot have hostIPC", "hostUsers", "hostIPC")
	case hasOwnName && isOn("hostNetwork"):
		return exclude("a pod cannot have both hostnameOverride and hostNetwork", "hostnameOverride", "hostNetwork")
	case hasOwnName && isOn("setHostnameAsFQDN"):
		return exclude("a pod cannot have both hostnameOverride and setHostnameAsFQDN", "hostnameOverride", "setHostnameAsFQDN")
	}
	return nil
}

func userNamespace(p pod) *conflict {
	hasOwnUsers := isFalse(p.spec.Get("hostUsers"))
	return p.eachContainer(func(c container) *conflict {
		switch {
		case hasOwnUsers && isSet(c.Get("volumeDevices")):
			return clash("a pod with hostUsers: false cannot have volumeDevices", c.party("volumeDevices"), podField("spec.hostUsers"))
		case !hasOwnUsers && c.Get("securityContext", "procMount").Str() == "Unmasked":
			return clash("procMount: Unmasked needs a pod with hostUsers: false", c.party("securityContext.procMount"), podField("spec.hostUsers"))
		}
		return nil
	})
}

func hostSysctls(p pod) *conflict {
	field := podField("spec.securityContext.sysctls")
	settings := p.spec.Get("securityContext", "sysctls").Items()
	first, second := repeated(settings, "name")
	if second != nil {
		return clash("the pod sets a sysctl twice", field.only(second), field.only(first)).because("it is " + quote(first.Get("name")))
	}
	hasHostNetwork, hasHostIPC := p.spec.Get("hostNetwork").Bool(), p.spec.Get("hostIPC").Bool()
	for _, setting := range settings {
		name := strings.ReplaceAll(setting.Get("name").Str(), "/", ".")
		var shared string
		switch {
		case hasHostNetwork && strings.HasPrefix(name, "net."):
			shared = "hostNetwork"
		case hasHostIPC && (strings.HasPrefix(name, "fs.mqueue.") || slices.Contains(ipcSysctls, name)):
			shared = "hostIPC"
		default:
			continue
		}
		found := clash("with "+shared+", a sysctl of that namespace would change the node", field.only(setting), podField("spec."+shared))
		return found.because("it is " + quote(setting.Get("name")))
	}
	return nil
}
