package e2e

import (
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	applyv1 "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// injectCA plays cert-manager's CA injector, which from 1.21 on takes each entry's caBundle by a forced
// server-side apply. It returns the entries that had none.
func (r *release) injectCA(t *testing.T) (lacking []string) {
	t.Helper()
	var (
		mutating   admissionv1.MutatingWebhookConfiguration
		validating admissionv1.ValidatingWebhookConfiguration
	)
	must(t, r.api.Get(t.Context(), client.ObjectKey{Name: r.Name}, &mutating))
	must(t, r.api.Get(t.Context(), client.ObjectKey{Name: r.Name}, &validating))
	bundle := func(name string, stored admissionv1.WebhookClientConfig) *applyv1.WebhookClientConfigApplyConfiguration {
		if len(stored.CABundle) == 0 {
			lacking = append(lacking, name)
		}
		return applyv1.WebhookClientConfig().WithCABundle([]byte("a CA")...)
	}
	forMutating, forValidating := applyv1.MutatingWebhookConfiguration(r.Name), applyv1.ValidatingWebhookConfiguration(r.Name)
	for _, entry := range mutating.Webhooks {
		forMutating.WithWebhooks(applyv1.MutatingWebhook().WithName(entry.Name).WithClientConfig(bundle(entry.Name, entry.ClientConfig)))
	}
	for _, entry := range validating.Webhooks {
		forValidating.WithWebhooks(applyv1.ValidatingWebhook().WithName(entry.Name).WithClientConfig(bundle(entry.Name, entry.ClientConfig)))
	}
	must(t, r.api.Apply(t.Context(), forMutating, client.ForceOwnership, client.FieldOwner("cert-manager-cainjector")))
	must(t, r.api.Apply(t.Context(), forValidating, client.ForceOwnership, client.FieldOwner("cert-manager-cainjector")))
	return lacking
}

func TestValuesChangeWhileCertManagerOwnsTheBundles(t *testing.T) {
	t.Parallel()
	name := uniqueName("injector")
	// No replica runs, so every entry fails open, or namespaces.all would refuse the pods of other tests.
	r := sharedCluster(t).installChart(t, name, "--set=label="+name, "--set=webhook.failurePolicy=Ignore", "--set=webhook.timeoutSeconds=1")
	r.injectCA(t)
	for _, flags := range [][]string{
		{"--set=namespaces.names={" + name + "-apps}", "--set=allowedImages={example.com}", auditFlag(t, "required: true")},
		{"--set=namespaces.all=true"},
		nil,
	} {
		must(t, r.upgrade(t, flags...))
		same(t, "entries without a caBundle after "+strings.Join(flags, " "), r.injectCA(t), nil)
	}
	for _, revision := range []string{"2", "1"} {
		r.helm(t, "rollback", name, revision, "--namespace="+name)
		same(t, "entries without a caBundle in revision "+revision, r.injectCA(t), nil)
	}

	t.Run("an entry of otherKinds goes only without server-side apply", func(t *testing.T) {
		must(t, r.upgrade(t, `--set-json=otherKinds=[{"apiGroups": ["apps"], "resources": ["deployments"]}]`))
		r.injectCA(t)
		must(t, refused(r.upgrade(t), "is invalid"))
		must(t, r.upgrade(t, "--server-side=false"))
		same(t, "entries without a caBundle", r.injectCA(t), nil)
		entries := r.kubectl(t, "get", "mutatingwebhookconfiguration", name, "-o=jsonpath={.webhooks[*].name}")
		same(t, "has an entry for Deployments", strings.Contains(entries, "deployments"), false)
	})
}
