package validity

// A seccomp or AppArmor profile names a file exactly if its type is Localhost.
// The annotations that came before these fields must agree with them, and one
// for AppArmor must name a container.

import (
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

const (
	podSeccompKey   = "seccomp.security.alpha.kubernetes.io/pod"
	seccompPrefix   = "container.seccomp.security.alpha.kubernetes.io/"
	appArmorPrefix  = "container.apparmor.security.beta.kubernetes.io/"
	localhostPrefix = "localhost/"
)

var (
	seccompProfile = object(members{"localhostProfile": scalar(relativePath)}, needs("type"), fileIfLocalhost).about(aboutProfiles)

	appArmorProfile = object(members{
		"type":             scalar(oneOf("Localhost", "RuntimeDefault", "Unconfined")),
		"localhostProfile": scalar(text("must be from 1 to 4095 characters, with no white space at either end", isAppArmorName)),
	}, needs("type"), fileIfLocalhost).about(aboutProfiles)

	seccompAnnotation  = scalar(text("must be runtime/default, unconfined, or localhost/ and a relative path", isSeccompAnnotation)).about(aboutProfiles)
	appArmorAnnotation = scalar(text("must be runtime/default, unconfined, or localhost/ and a name", isAppArmorAnnotation)).about(aboutProfiles)
)

func isAppArmorName(name string) bool {
	return name != "" && len(name) <= 4095 && strings.TrimSpace(name) == name
}

func isSeccompAnnotation(value string) bool {
	file, isLocal := strings.CutPrefix(value, localhostPrefix)
	return value == "runtime/default" || value == "docker/default" || value == "unconfined" || (isLocal && isDescending(file))
}

func isAppArmorAnnotation(value string) bool {
	return value == "" || value == "runtime/default" || value == "unconfined" || strings.HasPrefix(value, localhostPrefix)
}

// namesAppArmorProfile is false for the valid annotations that no field can stand for.
func namesAppArmorProfile(annotation string) bool {
	name, isLocal := strings.CutPrefix(annotation, localhostPrefix)
	return annotation != "" && (!isLocal || isAppArmorName(name))
}

func fileIfLocalhost(profile *jsontree.Node) *flaw {
	isLocal, hasFile := profile.Get("type").Str() == "Localhost", profile.Get("localhostProfile") != nil
	switch {
	case isLocal && !hasFile:
		return at("localhostProfile", "is required with type: Localhost")
	case hasFile && !isLocal:
		return at("localhostProfile", "is only for type: Localhost")
	}
	return nil
}

func annotation(key string) party { return podField("metadata.annotations").below(key) }

// appArmorContainers looks only at the annotations that we set. One of the
// pod's own may be for a container that a later webhook adds.
func appArmorContainers(p pod) *conflict {
	var names map[string]bool
	for _, change := range p.changes {
		name, isProfile := strings.CutPrefix(change.Key, appArmorPrefix)
		if !isProfile || change.Place != "metadata.annotations" {
			continue
		}
		if names == nil {
			names = map[string]bool{}
			for c := range p.containers() {
				names[c.name()] = true
			}
		}
		if !names[name] {
			return clash("the pod has no container of the name that this annotation ends in", annotation(change.Key))
		}
	}
	return nil
}

func profilesAgree(p pod) *conflict {
	annotations := map[string]string{}
	for _, member := range p.annotations().Items() {
		key := member.Key()
		if key == podSeccompKey || strings.HasPrefix(key, seccompPrefix) || strings.HasPrefix(key, appArmorPrefix) {
			annotations[key] = member.Str()
		}
	}
	if len(annotations) == 0 {
		return nil
	}
	compare := func(key string, profile *jsontree.Node, field party) *conflict {
		value, isAnnotated := annotations[key]
		if !isAnnotated || profile == nil || saysTheSame(value, profile) {
			return nil
		}
		return clash("the profile in the securityContext and the one in the annotation "+key+" must be the same", field, annotation(key))
	}
	podContext := p.spec.Get("securityContext")
	found := compare(podSeccompKey, podContext.Get("seccompProfile"), podField("spec.securityContext.seccompProfile"))
	if found != nil {
		return found
	}
	podAppArmor := podContext.Get("appArmorProfile")
	return p.eachContainer(func(c container) *conflict {
		context, key := c.Get("securityContext"), appArmorPrefix+c.name()
		found := compare(seccompPrefix+c.name(), context.Get("seccompProfile"), c.party("securityContext.seccompProfile"))
		switch {
		case found != nil:
			return found
		case context.Get("appArmorProfile") != nil:
			return compare(key, context.Get("appArmorProfile"), c.party("securityContext.appArmorProfile"))
		case !namesAppArmorProfile(annotations[key]):
			// One that names a profile is copied into the container, where it beats the pod's.
			return compare(key, podAppArmor, podField("spec.securityContext.appArmorProfile"))
		}
		return nil
	})
}

func saysTheSame(annotation string, profile *jsontree.Node) bool {
	switch profile.Get("type").Str() {
	case "RuntimeDefault":
		return annotation == "runtime/default" || annotation == "docker/default"
	case "Unconfined":
		return annotation == "unconfined"
	}
	return annotation == localhostPrefix+profile.Get("localhostProfile").Str()
}
