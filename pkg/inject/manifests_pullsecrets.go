// The API server copies a service account's pull secrets into a pod that has none. In a cluster that
// happens before the webhook, so a pod gets the account's [team] and then a template's [mirror]. A
// manifest that already has [mirror] would never get [team], so injection writes [team, mirror].

package inject

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/manifest"
)

// copiedKey is the member of the status annotation that lists the account's secrets, for undo to take them out again.
const copiedKey = "accountPullSecrets"

func pullSecretsOf(account *manifest.Object) []string {
	var names []string
	for _, secret := range account.Get("imagePullSecrets").Items() {
		names = append(names, secret.Get("name").Str())
	}
	return names
}

// keepPullSecrets puts the account's secrets before the first that injection gave a pod. It warns if the account is unknown.
func (t Target) keepPullSecrets(request Request, injected *jsontree.Node) []Problem {
	secrets := injected.Get("spec", "imagePullSecrets")
	if request.written.Get("spec", "imagePullSecrets").Len() > 0 || secrets.Len() == 0 {
		return nil
	}
	account := request.ServiceAccount.Name
	names, known := t.cluster.pullSecrets[request.Namespace.Name+"/"+account]
	if !known {
		return []Problem{{
			Reason:  ReasonPullSecret,
			Message: "a pod that names a pull secret does not get those of its service account; to keep them, add the ServiceAccount " + account + " to the input",
		}}
	}
	var copied []*jsontree.Node
	for _, name := range names {
		if !slices.ContainsFunc(secrets.Items(), isNamed(name)) {
			secrets.Insert(len(copied), jsontree.Object(jsontree.String(name).As("name")))
			copied = append(copied, jsontree.String(name))
		}
	}
	if status := t.statusOf(injected); status != nil && len(copied) > 0 {
		status.Set(copiedKey, jsontree.Array(copied...))
		injected.Get("metadata", "annotations").Set(t.cluster.Injector.StatusKey(), jsontree.String(string(status.JSON())))
	}
	return nil
}

func (t Target) dropCopiedPullSecrets() {
	secrets := t.written().Get("spec", "imagePullSecrets")
	if secrets.Kind() != jsontree.KindArray {
		return
	}
	for _, name := range t.statusOf(t.written()).Get(copiedKey).Texts() {
		secrets.RemoveFunc(isNamed(name))
	}
}

// statusOf returns the JSON of a pod's status annotation, or nil if it has none or a damaged one.
func (t Target) statusOf(pod *jsontree.Node) *jsontree.Node {
	status, _ := jsontree.ParseAll(pod.Get("metadata", "annotations", t.cluster.Injector.StatusKey()).Str())
	return status
}

func isNamed(name string) func(*jsontree.Node) bool {
	return func(item *jsontree.Node) bool { return item.StrAt("name") == name }
}
