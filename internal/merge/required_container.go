// A container under a required name must be the template's. It may differ only in what the API server,
// and a cluster's usual webhooks, do to any container, and in what the template tolerates.

package merge

import (
	"cmp"
	"path"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// requiredContainer returns the container as its required template has it, or nil for any other. The pod's is held to that by checkOwnContainers.
func requiredContainer(c *scope) *jsontree.Node {
	if c.owner == nil || !c.owner.Required {
		return nil
	}
	return c.wanted
}

// stepsOfDifference returns the most work that difference does.
func stepsOfDifference(t *Template, container, wanted *jsontree.Node) int {
	extras := container.Get("env").Size() + container.Get("volumeMounts").Size()
	return container.Size()/bytesPerStep + container.Len()*(container.Len()+wanted.Len()) + extras*(1+len(t.Tolerate.Env)+len(t.Tolerate.VolumeMounts))
}

// difference names a field in which a container is not the wanted one, or is "".
func difference(doc *document, t *Template, container, wanted *jsontree.Node) string {
	seen := map[string]bool{}
	for _, member := range slices.Concat(wanted.Items(), container.Items()) {
		key := member.Key()
		if seen[key] {
			continue
		}
		seen[key] = true
		have, want := withoutLeeway(doc, t, key, container, wanted), wanted.Get(key)
		if !podspec.ContainerFields().Root.Equal(key, have, want) {
			return Clip(key) + wayOut(key, have, want)
		}
	}
	return ""
}

// withoutLeeway returns a field of a container, with the wanted value in the place of any difference that is allowed.
func withoutLeeway(doc *document, t *Template, key string, container, wanted *jsontree.Node) *jsontree.Node {
	have, want := container.Get(key), wanted.Get(key)
	allowed := false
	switch key {
	case "resources":
		allowed = true
	case "image":
		allowed = podspec.SameImage(have.Str(), want.Str())
	case "imagePullPolicy":
		usual := podspec.PullPolicy(wanted.Get("image").Str())
		allowed = have.Str() == "Always" || cmp.Or(have.Str(), usual) == cmp.Or(want.Str(), usual)
	case "resizePolicy":
		isSet := func(n *jsontree.Node) bool { return n.StrAt("restartPolicy") != "NotRequired" }
		allowed = slices.EqualFunc(have.Filter(isSet).Items(), want.Filter(isSet).Items(), podspec.ContainerFields().Root.Type.At(key, "").Equal)
	case "ports":
		ports := containerField(key)
		allowed = slices.EqualFunc(have.Items(), want.Items(), func(port, wanted *jsontree.Node) bool {
			return ports.Equal("", ports.Afterwards(port, wanted, doc.root.node), wanted)
		})
	case "securityContext":
		allowed = isOnlyStricter(have, want)
	case "env":
		return withoutExtras(key, have, want, func(n *jsontree.Node) bool { return matchesAny(t.Tolerate.Env, n.StrAt("name")) })
	case "volumeMounts":
		return withoutExtras(key, have, want, func(n *jsontree.Node) bool {
			return isTokenMount(doc, n) || isAtOrBelow(t.Tolerate.VolumeMounts, podspec.CleanPath(n.StrAt("mountPath")))
		})
	}
	if allowed {
		return want
	}
	return have
}

// withoutExtras drops the tolerated items of a list, but none with the key of a wanted one.
func withoutExtras(key string, have, want *jsontree.Node, tolerated func(*jsontree.Node) bool) *jsontree.Node {
	if have.Kind() != jsontree.KindArray {
		return have
	}
	f, wanted := containerField(key), keysOf(key, want)
	return have.Filter(func(n *jsontree.Node) bool {
		return wanted[f.KeyOf(n)] || !tolerated(n)
	})
}

func keysOf(field string, list *jsontree.Node) map[string]bool {
	keys := map[string]bool{}
	for _, n := range list.Items() {
		keys[containerField(field).KeyOf(n)] = true
	}
	return keys
}

// wayOut names the header key for an item that the container has and its template lacks.
func wayOut(key string, have, want *jsontree.Node) string {
	if key != "env" && key != "volumeMounts" {
		return ""
	}
	wanted := keysOf(key, want)
	for _, n := range have.Items() {
		if extra := containerField(key).KeyOf(n); !wanted[extra] {
			return "; if another webhook adds " + Quote(extra) + ", list it in the template under tolerate." + key
		}
	}
	return ""
}

// isAtOrBelow lets /var/run/secrets/* stand for all that is in that folder, since a glob's * stops at a slash.
func isAtOrBelow(globs []string, mountPath string) bool {
	const maxPath = 4096
	for ; len(mountPath) <= maxPath && mountPath != "/"; mountPath = path.Dir(mountPath) {
		if matchesAny(globs, mountPath) {
			return true
		}
	}
	return false
}

// isOnlyStricter reports whether a securityContext has all of the wanted one, and otherwise only restricts, as OpenShift's additions do.
func isOnlyStricter(have, want *jsontree.Node) bool {
	f := containerField("securityContext")
	for _, member := range slices.Concat(want.Items(), have.Items()) {
		key := member.Key()
		switch value, wanted := have.Get(key), want.Get(key); {
		case f.Equal(key, value, wanted):
		case key == "capabilities":
			if !dropsMore(value, wanted) {
				return false
			}
		case wanted != nil || !restricts(key, value):
			return false
		}
	}
	return true
}

func dropsMore(have, want *jsontree.Node) bool {
	typ := containerField("securityContext.capabilities").Type
	dropped := have.Get("drop").Texts()
	return typ.Equal(have.Without("drop"), want.Without("drop")) &&
		!slices.ContainsFunc(want.Get("drop").Texts(), func(name string) bool { return !slices.Contains(dropped, name) })
}

func restricts(key string, value *jsontree.Node) bool {
	switch key {
	case "runAsUser", "runAsGroup":
		id, _ := value.Int()
		return id > 0
	case "runAsNonRoot":
		return value.Bool()
	case "allowPrivilegeEscalation", "privileged":
		return !value.Bool()
	case "seccompProfile":
		return value.StrAt("type") == "RuntimeDefault"
	case "seLinuxOptions":
		return value.Without("level").IsEmpty()
	}
	return false
}
