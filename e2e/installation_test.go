package e2e

import (
	"maps"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/testbed/process"
)

// scopeLabel ties a namespace to the one installation whose webhooks see it.
const scopeLabel = "e2e.example.com/installation"

// files are the keys of a templates ConfigMap, such as logs.yaml, and their text.
type files = map[string]string

// installation is an injector without the chart: one process that watches a
// namespace of its own, and webhooks for the pods of its own namespaces only.
// Many can run side by side on the shared cluster.
type installation struct {
	*cluster
	server *server
	// home is the injector's namespace, and the name of its webhook configurations.
	home string
	// apps is a namespace whose pods are injected.
	apps string
}

// install starts an injector with these templates, and returns once the API server calls it.
func (c *cluster) install(t *testing.T, templates files) *installation {
	t.Helper()
	in := &installation{cluster: c, home: c.newNamespace(t, nil)}
	in.apps = in.newAppNamespace(t, nil)
	in.setTemplates(t, "templates", templates)

	listen := reservePort(t)
	c.createForTest(t, &admissionregistrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: in.home},
		Webhooks: []admissionregistrationv1.ValidatingWebhook{{
			Name:                    "validate.sidecar.injector",
			ClientConfig:            c.WebhookAt(listen.Addr(), "/validate"),
			Rules:                   coreRules([]string{"pods", "pods/ephemeralcontainers"}, admissionregistrationv1.Create, admissionregistrationv1.Update),
			NamespaceSelector:       in.scope(),
			SideEffects:             new(admissionregistrationv1.SideEffectClassNoneOnDryRun),
			AdmissionReviewVersions: []string{"v1"},
		}},
	})
	in.registerMutator(t, in.home, c.WebhookAt(listen.Addr(), "/mutate"), in.scope(), admissionregistrationv1.IfNeededReinvocationPolicy)

	in.server = in.startReplica(t, listen)
	in.server.awaitReady(t)
	eventually(t, "the API server to call the injector", func() error {
		probe := plainPod(in.apps)
		probe.Annotations = map[string]string{"sidecar.injector/templates": "no-such-template"}
		_, err := c.tryCreate(t, probe, client.DryRunAll)
		return refused(err, "denied", "no-such-template")
	})
	return in
}

// startReplica starts a process, and does not wait for it to be ready.
func (in *installation) startReplica(t *testing.T, listen process.Port) *server {
	t.Helper()
	return startServer(t, listen, []string{
		"serve",
		"--kubeconfig=" + in.Kubeconfig,
		"--injector-namespace=" + in.home,
		"--webhook-configuration=" + in.home,
		"--cert-dir=" + in.CertDir(),
	}, nil)
}

// newAppNamespace creates another namespace whose pods are injected.
func (in *installation) newAppNamespace(t *testing.T, labels map[string]string) string {
	t.Helper()
	all := in.scope().MatchLabels
	maps.Copy(all, labels)
	return in.newNamespace(t, all)
}

// setTemplates creates or replaces a templates ConfigMap. The injector sees it a moment later.
func (in *installation) setTemplates(t *testing.T, name string, templates files) {
	t.Helper()
	configMap := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: in.home, Name: name, Labels: map[string]string{"sidecar.injector/templates": "true"}},
		Data:       templates,
	}
	if err := in.api.Update(t.Context(), configMap); err != nil {
		must(t, client.IgnoreNotFound(err))
		must(t, in.api.Create(t.Context(), configMap))
	}
}

// registerMutator sends the new pods of some namespaces to a webhook. The API
// server calls webhooks in the order of these names.
func (c *cluster) registerMutator(t *testing.T, name string, at admissionregistrationv1.WebhookClientConfig,
	namespaces *metav1.LabelSelector, again admissionregistrationv1.ReinvocationPolicyType,
) {
	t.Helper()
	c.createForTest(t, &admissionregistrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks: []admissionregistrationv1.MutatingWebhook{{
			Name:                    name + ".example.com",
			ClientConfig:            at,
			Rules:                   coreRules([]string{"pods"}, admissionregistrationv1.Create),
			NamespaceSelector:       namespaces,
			ReinvocationPolicy:      &again,
			SideEffects:             new(admissionregistrationv1.SideEffectClassNoneOnDryRun),
			AdmissionReviewVersions: []string{"v1"},
		}},
	})
}

func (in *installation) scope() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{scopeLabel: in.home}}
}

func coreRules(resources []string, operations ...admissionregistrationv1.OperationType) []admissionregistrationv1.RuleWithOperations {
	return []admissionregistrationv1.RuleWithOperations{{
		Operations: operations,
		Rule:       admissionregistrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: resources},
	}}
}

// plainPod returns a pod with a generated name and one container, app.
func plainPod(namespace string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "app-"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "example.com/shop/app:1"}}},
	}
}

// containerNames lists a pod's init containers and then its containers.
func containerNames(pod *corev1.Pod) []string {
	var names []string
	for _, list := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for _, container := range list {
			names = append(names, container.Name)
		}
	}
	return names
}
