// The API server mounts the service account's token in every container, before it calls us and again afterwards. That
// second change would make it call every webhook once more. So we give our containers the mount that the others have.

package merge

import (
	"slices"
	"strings"
	"sync"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// MountToken gives the token mount to each new container. It is no edit of a template's, so it is not in the ledger.
func MountToken(m *Merge) {
	first := slices.IndexFunc(m.doc.containers, func(c *scope) bool { return c.isNew })
	if !m.job.AtAdmission || first <= 0 || mayChangeToken(m.doc.root.node, m.Ledger) {
		return
	}
	volume := tokenVolume(m.doc, m.doc.containers[:first])
	if volume == "" {
		return
	}
	mounts := containerField("volumeMounts")
	for _, c := range m.doc.containers[first:] {
		if in := c.in(mounts); in.find(podspec.TokenPath) == nil {
			mount := jsontree.Object(jsontree.String(volume).As("name"), jsontree.Bool(true).As("readOnly"), jsontree.String(podspec.TokenPath).As("mountPath"))
			in.put(podspec.TokenPath, nil, mount, last)
		}
	}
}

// unmountToken takes the token's mounts and volume out if a template has just turned automountServiceAccountToken
// off. The API server has added them before it called us, and would leave them.
func unmountToken(doc *document, l *Ledger) {
	isTurnedOff := false
	for entry := range l.entriesOf(podField("spec")) {
		isTurnedOff = isTurnedOff || (entry.Key == "automountServiceAccountToken" && entry.Changed() && !entry.Want.Bool())
	}
	if !isTurnedOff {
		return
	}
	volumes := doc.root.in(podField("spec.volumes"))
	hasToken := func(source *jsontree.Node) bool { return source.Get("serviceAccountToken") != nil }
	unused := map[string]bool{}
	for _, volume := range volumes.node().Items() {
		if name := volume.StrAt("name"); strings.HasPrefix(name, podspec.TokenVolumePrefix) && slices.ContainsFunc(volume.Get("projected", "sources").Items(), hasToken) {
			unused[name] = true
		}
	}
	for _, c := range doc.containers {
		c.in(containerField("volumeMounts")).takeOut(func(mount *jsontree.Node) bool {
			return unused[mount.StrAt("name")] && mount.StrAt("mountPath") == podspec.TokenPath
		})
	}
	for _, c := range doc.containers {
		for _, mount := range c.node.Get("volumeMounts").Items() {
			delete(unused, mount.StrAt("name")) // The author mounts it elsewhere.
		}
	}
	volumes.takeOut(func(volume *jsontree.Node) bool { return unused[volume.StrAt("name")] })
}

// mayChangeToken reports whether the API server may decide otherwise for our containers than it did for the pod's.
func mayChangeToken(pod *jsontree.Node, l *Ledger) bool {
	automount := pod.Get("spec", "automountServiceAccountToken")
	if automount != nil && !automount.Bool() {
		return true
	}
	for entry := range l.entriesOf(podField("spec")) {
		if entry.Key == "serviceAccountName" && entry.isOurs {
			return true
		}
	}
	return false
}

// tokenVolume returns the name of the token's volume if all of the containers mount it, or "".
func tokenVolume(doc *document, containers []*scope) string {
	volume := ""
	for _, c := range containers {
		name := tokenMountOf(c).StrAt("name")
		if !strings.HasPrefix(name, podspec.TokenVolumePrefix) || (volume != "" && name != volume) {
			return ""
		}
		volume = name
	}
	if doc.volume(volume) == nil {
		return ""
	}
	return volume
}

// tokenMountOf looks from the end, where the API server puts it.
func tokenMountOf(c *scope) *jsontree.Node {
	for _, mount := range slices.Backward(c.node.Get("volumeMounts").Items()) {
		if mount.StrAt("mountPath") == podspec.TokenPath {
			return mount
		}
	}
	return nil
}

// isTokenMount reports whether a mount is the one that the API server adds. The
// volume is checked too, since the pod's author can give any volume such a name.
func isTokenMount(doc *document, mount *jsontree.Node) bool {
	name := mount.StrAt("name")
	if !strings.HasPrefix(name, podspec.TokenVolumePrefix) || !mount.Get("readOnly").Bool() || mount.StrAt("mountPath") != podspec.TokenPath {
		return false
	}
	if !containerField("volumeMounts").Equal("", mount.Without("name", "readOnly", "mountPath"), jsontree.Object()) {
		return false
	}
	sources := doc.volume(name).Get("projected", "sources").Items()
	return len(sources) > 0 && !slices.ContainsFunc(sources, func(source *jsontree.Node) bool { return !isTokenSource(source) })
}

func isTokenSource(source *jsontree.Node) bool {
	if token := source.Get("serviceAccountToken"); token != nil && source.Len() == 1 {
		return token.StrAt("path") == "token" && token.StrAt("audience") == ""
	}
	typ := podField("spec.volumes").Type.At("", "projected", "sources", "")
	return slices.ContainsFunc(besideToken().Items(), func(usual *jsontree.Node) bool { return typ.Equal(source, usual) })
}

// besideToken is what else is in the token's volume. The last is OpenShift's.
var besideToken = sync.OnceValue(func() *jsontree.Node {
	sources, _ := jsontree.ParseAll(`[
		{"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
		{"downwardAPI": {"items": [{"path": "namespace", "fieldRef": {"fieldPath": "metadata.namespace"}}]}},
		{"configMap": {"name": "openshift-service-ca.crt", "items": [{"key": "service-ca.crt", "path": "service-ca.crt"}]}}]`)
	return sources.Seal()
})
