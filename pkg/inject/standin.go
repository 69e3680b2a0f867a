package inject

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/injector/injector/internal/core/apitype"
	"github.com/injector/injector/internal/jsontree"
)

// shadow starts to check a container that the pod has under a required name.
// If it is not what the template rendered, other required templates may have
// added to it. So their edits go to a copy of the rendered one, for
// compareShadows to hold against it.
func (m *merger) shadow(c *container) {
	if m.difference(c.node, c.wanted) != "" {
		c.actual = c.node
		c.edit(c.wanted.Copy())
	}
}

func (m *merger) compareShadows() *Problem {
	for _, c := range m.containers {
		if c.actual == nil {
			continue
		}
		if field := m.difference(c.actual, c.node); field != "" {
			m.step = c.owner
			return m.fail(ReasonRequired, "%s is required, but the pod's container of that name differs in %s", c.item(), clip(field))
		}
		c.edit(c.actual)
		m.forget(func(i item) bool { return i.container == c.name })
	}
	return nil
}

// runsAlike reports whether two containers run the same program.
func runsAlike(a, b *jsontree.Node) bool {
	return apitype.SameImage(a.Get("image").Str(), b.Get("image").Str()) &&
		containerType().At("command").Equal(a.Get("command"), b.Get("command")) &&
		containerType().At("args").Equal(a.Get("args"), b.Get("args"))
}

// difference returns a field in which a container is not the wanted one, or "".
// It allows for what the API server and a cluster's usual webhooks do to any container.
func (m *merger) difference(have, want *jsontree.Node) string {
	for _, member := range slices.Concat(want.Items(), have.Items()) {
		if field := member.Key(); !m.tolerates(field, have, want) {
			return field
		}
	}
	return ""
}

func (m *merger) tolerates(field string, container, wanted *jsontree.Node) bool {
	have, want := container.Get(field), wanted.Get(field)
	switch field {
	case "resources":
		return true
	case "image":
		return apitype.SameImage(have.Str(), want.Str())
	case "imagePullPolicy":
		usual := apitype.PullPolicy(wanted.Get("image").Str())
		return have.Str() == "Always" || cmp.Or(have.Str(), usual) == cmp.Or(want.Str(), usual)
	case "resizePolicy":
		isDefault := func(n *jsontree.Node) bool { return n.Get("restartPolicy").Str() == "NotRequired" }
		have, want = dropItems(have, isDefault), dropItems(want, isDefault)
	case "ports":
		if m.root.Get("spec", "hostNetwork").Bool() {
			have, want = withHostPorts(have), withHostPorts(want)
		}
	case "volumeMounts":
		have, want = dropItems(have, m.isTokenMount), dropItems(want, m.isTokenMount)
	}
	return containerType().At(field).Equal(have, want)
}

// without returns a map with all but some members of another, for reading only.
func without(n *jsontree.Node, keys ...string) *jsontree.Node {
	return jsontree.Object(slices.DeleteFunc(slices.Clone(n.Items()), func(member *jsontree.Node) bool { return slices.Contains(keys, member.Key()) })...)
}

// dropItems is without for a list.
func dropItems(list *jsontree.Node, drop func(*jsontree.Node) bool) *jsontree.Node {
	return jsontree.Array(slices.DeleteFunc(slices.Clone(list.Items()), drop)...)
}

// withHostPorts defaults each hostPort, as the API server does on the host's network.
func withHostPorts(ports *jsontree.Node) *jsontree.Node {
	if ports == nil {
		return nil
	}
	ports = ports.Copy()
	for _, port := range ports.Items() {
		if number, _ := port.Get("hostPort").Int(); number == 0 && port.Get("containerPort") != nil {
			port.Set("hostPort", port.Get("containerPort").Copy())
		}
	}
	return ports
}

// isTokenMount reports whether a mount is the one that the API server adds. The
// volume is checked too, since the pod's author can give any volume such a name.
func (m *merger) isTokenMount(mount *jsontree.Node) bool {
	name := mount.Get("name").Str()
	if !strings.HasPrefix(name, "kube-api-access-") || !mount.Get("readOnly").Bool() ||
		mount.Get("mountPath").Str() != "/var/run/secrets/kubernetes.io/serviceaccount" ||
		!sameMount(without(mount, "name", "readOnly"), jsontree.Object()) {
		return false
	}
	sources := m.in(places().volumes).find(name).Get("projected", "sources").Items()
	return len(sources) > 0 && !slices.ContainsFunc(sources, func(source *jsontree.Node) bool {
		if token := source.Get("serviceAccountToken"); token != nil && source.Len() == 1 {
			return token.Get("path").Str() != "token" || token.Get("audience").Str() != ""
		}
		return !slices.Contains(tokenSources(), string(projectionType().Canonical(source)))
	})
}

func projectionType() *apitype.Type { return places().volumes.typ.At("", "projected", "sources", "") }

// tokenSources are what is beside the token in its volume. The last is OpenShift's.
var tokenSources = sync.OnceValue(func() []string {
	sources, _ := jsontree.ParseAll(`[
		{"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
		{"downwardAPI": {"items": [{"path": "namespace", "fieldRef": {"fieldPath": "metadata.namespace"}}]}},
		{"configMap": {"name": "openshift-service-ca.crt", "items": [{"key": "service-ca.crt", "path": "service-ca.crt"}]}}]`)
	var canonical []string
	for _, source := range sources.Items() {
		canonical = append(canonical, string(projectionType().Canonical(source)))
	}
	return canonical
})
