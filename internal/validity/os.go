package validity

// A pod that states its spec.os has no settings of the other one. Windows'
// host processes are all or none of a pod's containers, on the host's network.

import (
	"regexp"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/validate/content"
)

var (
	windowsOptions = object(members{
		"gmsaCredentialSpecName": scalar(dnsSubdomain),
		"gmsaCredentialSpec":     scalar(text("must be from 1 byte to 64 KiB", func(spec string) bool { return spec != "" && len(spec) <= 64<<10 })),
		"runAsUserName":          scalar(text(`must be USER or DOMAIN\USER, with none of "/:;|=,+*?<>@[] in the user`, isWindowsUser)),
	}).about(aboutWindows)

	linuxPodSecurity = []string{
		"appArmorProfile", "fsGroup", "fsGroupChangePolicy", "runAsGroup", "runAsUser", "seLinuxChangePolicy",
		"seLinuxOptions", "seccompProfile", "supplementalGroups", "supplementalGroupsPolicy", "sysctls",
	}
	linuxContainerSecurity = []string{
		"allowPrivilegeEscalation", "appArmorProfile", "capabilities", "privileged", "procMount",
		"readOnlyRootFilesystem", "runAsGroup", "runAsUser", "seLinuxOptions", "seccompProfile",
	}

	netBIOSName = regexp.MustCompile(`^[^.\\/:*?"<>|][^\\/:*?"<>|]{0,14}$`)
)

func isWindowsUser(name string) bool {
	domain, user, hasDomain := strings.Cut(name, `\`)
	if !hasDomain {
		user = name
	}
	if hasDomain && !netBIOSName.MatchString(domain) && !isDNSDomain(domain) {
		return false
	}
	return len(user) <= 104 && strings.Trim(user, ". ") != "" &&
		!strings.ContainsAny(user, `"/\:;|=,+*?<>@[]`) && !strings.ContainsFunc(name, isASCIIControl)
}

func isASCIIControl(r rune) bool { return r <= unicode.MaxASCII && unicode.IsControl(r) }

func isDNSDomain(domain string) bool {
	for label := range strings.SplitSeq(strings.ToLower(domain), ".") {
		if len(content.IsDNS1123Label(label)) > 0 {
			return false
		}
	}
	return len(domain) < 256
}

func windowsFields(p pod) *conflict {
	if p.spec.Get("os", "name").Str() != "windows" {
		return nil
	}
	forbid := func(field party) *conflict {
		return clash(field.path+" cannot be set in a pod whose spec.os is windows", field, podField("spec.os"))
	}
	for _, field := range []string{"hostUsers", "resources", "shareProcessNamespace"} {
		if p.spec.Get(field) != nil {
			return forbid(podField("spec." + field))
		}
	}
	for _, field := range []string{"hostIPC", "hostPID"} {
		if p.spec.Get(field).Bool() {
			return forbid(podField("spec." + field))
		}
	}
	for _, field := range linuxPodSecurity {
		value := p.spec.Get("securityContext", field)
		if value != nil && (field != "sysctls" || isSet(value)) {
			return forbid(podField("spec.securityContext." + field))
		}
	}
	return p.eachContainer(func(c container) *conflict {
		for _, field := range linuxContainerSecurity {
			if c.Get("securityContext", field) != nil {
				return forbid(c.party("securityContext." + field))
			}
		}
		return nil
	})
}

func linuxFields(p pod) *conflict {
	if p.spec.Get("os", "name").Str() != "linux" {
		return nil
	}
	const cause = "windowsOptions cannot be set in a pod whose spec.os is linux"
	if p.spec.Get("securityContext", "windowsOptions") != nil {
		return clash(cause, podField("spec.securityContext.windowsOptions"), podField("spec.os"))
	}
	return p.eachContainer(func(c container) *conflict {
		if c.Get("securityContext", "windowsOptions") != nil {
			return clash(cause, c.party("securityContext.windowsOptions"), podField("spec.os"))
		}
		return nil
	})
}

func hostProcesses(p pod) *conflict {
	const path = "securityContext.windowsOptions.hostProcess"
	ofPod := p.spec.Get("securityContext", "windowsOptions", "hostProcess")
	var hostProcess, ordinary container
	for c := range p.containers() {
		own := c.Get("securityContext", "windowsOptions", "hostProcess")
		switch {
		case own != nil && ofPod != nil && own.Bool() != ofPod.Bool():
			return clash("a container's hostProcess must be the same as the pod's", c.party(path), podField("spec."+path))
		case own.Bool() || ofPod.Bool():
			hostProcess = c
		default:
			ordinary = c
		}
	}
	switch {
	case hostProcess.Node == nil:
		return nil
	case ordinary.Node != nil:
		return clash("if one container is a hostProcess, all must be", ordinary.party(path), hostProcess.party(path))
	case !p.spec.Get("hostNetwork").Bool():
		return clash("a pod with a hostProcess needs hostNetwork", hostProcess.party(path), podField("spec."+path), podField("spec.hostNetwork"))
	}
	return nil
}

// joinsHostProcesses is hostProcesses for a new container with no windowsOptions.
// A valid pod has host processes only on the host's network, which saves reading the containers of the others.
func joinsHostProcesses(p pod) *conflict {
	if !p.spec.Get("hostNetwork").Bool() {
		return nil
	}
	return hostProcesses(p)
}
