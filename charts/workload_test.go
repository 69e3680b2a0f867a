package charts

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
)

const everyOption = `
templates: {audit: {required: true, template: a}}
allowedImages: [example.com]
imagePolicy: {engine: admissionPolicy}
namespaces: {names: [test]}
certificates: {source: certManager}
networkPolicy: {enabled: true}
serviceMonitor: {enabled: true}
alerts: {enabled: true}
`

func TestLint(t *testing.T) {
	for _, values := range []string{"", everyOption} {
		if out, err := helm(t, "lint", "--strict", "./injector", "--values="+tempFile(t, values)); err != nil {
			t.Error(out, err)
		}
	}
}

func TestEveryRenderIsTheSame(t *testing.T) {
	for _, values := range []string{"", everyOption} {
		first, err := tryRender(t, values)
		must(t, err)
		second, err := tryRender(t, values, "--is-upgrade", "--no-hooks")
		must(t, err)
		equal(t, "the second render", second, first)
		for _, word := range []string{"caBundle", "kind: Secret"} {
			equal(t, "has "+word, strings.Contains(first, word), false)
		}
	}
}

func TestDefaultDeployment(t *testing.T) {
	chart := render(t, "")
	deployment := only[appsv1.Deployment](t, chart).Spec
	pod := deployment.Template.Spec
	server := pod.Containers[0]
	equal(t, "replicas", *deployment.Replicas, 2)
	equal(t, "unavailable in a rollout", deployment.Strategy.RollingUpdate.MaxUnavailable.IntValue(), 0)
	equal(t, "first argument", server.Args[0], "serve")
	equal(t, "memory limit", server.Resources.Limits.Memory().String(), "256Mi")
	equal(t, "probes", server.ReadinessProbe.HTTPGet.Path+server.LivenessProbe.HTTPGet.Path, "/readyz/healthz")
	equal(t, "service links", *pod.EnableServiceLinks, false)
	equal(t, "a fixed user", pod.SecurityContext.RunAsUser != nil || server.SecurityContext.RunAsUser != nil, false)
	equal(t, "spread over", pod.TopologySpreadConstraints[0].LabelSelector, deployment.Selector)
	equal(t, "the budget's pods", only[policyv1.PodDisruptionBudget](t, chart).Spec.Selector, deployment.Selector)
	equal(t, "the Service's pods", only[corev1.Service](t, chart).Spec.Selector, deployment.Selector.MatchLabels)
}

func TestGoMemoryLimitFollowsTheContainers(t *testing.T) {
	for values, want := range map[string]string{
		"":                                     "GOMEMLIMIT=204MiB",
		"resources: {limits: {memory: 1.5Gi}}": "GOMEMLIMIT=1228MiB",
		"resources: {limits: {memory: 500M}}":  "GOMEMLIMIT=381MiB",
		"resources: {limits: {memory: 1073741824}}":   "GOMEMLIMIT=819MiB",
		"resources: {limits: {memory: null}}":         "",
		"resources: null":                             "",
		"extraEnv: [{name: GOMEMLIMIT, value: 1GiB}]": "GOMEMLIMIT=1GiB",
	} {
		var got []string
		for _, variable := range only[appsv1.Deployment](t, render(t, values)).Spec.Template.Spec.Containers[0].Env {
			if variable.Name == "GOMEMLIMIT" {
				got = append(got, variable.Name+"="+variable.Value)
			}
		}
		equal(t, "env with "+values, strings.Join(got, " "), want)
	}
}

func TestPermissions(t *testing.T) {
	const webhooks = "[mutatingwebhookconfigurations validatingwebhookconfigurations][injector]"
	always := []string{"[configmaps][] [list watch]", "[configmaps][injector-settings] [patch]", "[namespaces serviceaccounts][] [get list watch]", "[events][] [create patch]", "[subjectaccessreviews][] [create]"}
	for source, more := range map[string][]string{
		"selfManaged": {"[secrets][injector-ca] [get list watch update]", "[secrets][] [create]", webhooks + " [get list watch patch]"},
		"certManager": {webhooks + " [get]"},
	} {
		chart := render(t, "certificates: {source: "+source+"}").named("injector")
		var got []string
		for _, rule := range slices.Concat(only[rbacv1.Role](t, chart).Rules, only[rbacv1.ClusterRole](t, chart).Rules) {
			got = append(got, fmt.Sprintf("%s%s %s", rule.Resources, rule.ResourceNames, rule.Verbs))
		}
		equal(t, source, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(append(more, always...))))
	}
}

func TestCertManagerIssuesFromAStableCA(t *testing.T) {
	chart := render(t, "certificates: {source: certManager}")
	field := func(kind, name string, path ...string) string {
		for _, object := range chart.ofKind(kind) {
			if object.GetName() == name {
				value, _, _ := unstructured.NestedFieldNoCopy(object.Object, append([]string{"spec"}, path...)...)
				return fmt.Sprint(value)
			}
		}
		t.Fatalf("no %s named %s", kind, name)
		return ""
	}
	for _, annotations := range []map[string]string{
		only[admissionv1.MutatingWebhookConfiguration](t, chart).Annotations,
		only[admissionv1.ValidatingWebhookConfiguration](t, chart).Annotations,
	} {
		equal(t, "inject-ca-from", annotations["cert-manager.io/inject-ca-from"], home+"/injector")
	}
	equal(t, "names", field("Certificate", "injector", "dnsNames"), "[injector."+home+".svc]")
	ca := field("Issuer", field("Certificate", "injector", "issuerRef", "name"), "ca", "secretName")
	equal(t, "the CA's Secret", field("Certificate", ca, "secretName"), ca)
	equal(t, "the CA's key", field("Certificate", ca, "privateKey", "rotationPolicy"), "Never")
	equal(t, "the CA's issuer", field("Issuer", field("Certificate", ca, "issuerRef", "name"), "selfSigned"), "map[]")

	pod := only[appsv1.Deployment](t, chart).Spec.Template.Spec
	equal(t, "the mounted Secret", pod.Volumes[0].Secret.SecretName, field("Certificate", "injector", "secretName"))
	equal(t, "the mount is served", slices.Contains(pod.Containers[0].Args, "--cert-dir="+pod.Containers[0].VolumeMounts[0].MountPath), true)

	chart = render(t, "certificates: {source: certManager, issuerRef: {kind: ClusterIssuer, name: company}}")
	equal(t, "issuers beside the user's", len(chart.ofKind("Issuer")), 0)
	equal(t, "issuer", field("Certificate", "injector", "issuerRef"), "map[kind:ClusterIssuer name:company]")
}

func TestOptionsForManagedClouds(t *testing.T) {
	chart := render(t, `
hostNetwork: true
ports: {webhook: 10260}
priorityClassName: platform
tolerations: [{operator: Exists}]
podLabels: {team: a, app.kubernetes.io/name: other}
networkPolicy: {enabled: true, webhookFrom: [{ipBlock: {cidr: 192.0.2.0/28}}]}
`)
	deployment := only[appsv1.Deployment](t, chart).Spec
	pod := deployment.Template.Spec
	equal(t, "host network", pod.HostNetwork, true)
	equal(t, "surge on the host network", deployment.Strategy.RollingUpdate.MaxSurge.IntValue(), 0)
	equal(t, "port", pod.Containers[0].Ports[0].ContainerPort, 10260)
	equal(t, "listens there", slices.Contains(pod.Containers[0].Args, "--listen=:10260"), true)
	equal(t, "priority", pod.PriorityClassName, "platform")
	equal(t, "tolerations", pod.Tolerations, []corev1.Toleration{{Operator: "Exists"}})
	equal(t, "labels", deployment.Template.Labels["team"]+" "+deployment.Template.Labels["app.kubernetes.io/name"], "a injector")
	equal(t, "AKS", only[admissionv1.MutatingWebhookConfiguration](t, chart).Annotations["admissions.enforcer/disabled"], "true")
	ingress := only[networkingv1.NetworkPolicy](t, chart).Spec.Ingress[0]
	equal(t, "ingress", ingress.From[0].IPBlock.CIDR+" "+ingress.Ports[0].Port.String(), "192.0.2.0/28 10260")
}

func TestNotes(t *testing.T) {
	notes := func(values string) string {
		out, err := helm(t, "install", "injector", "./injector", "--dry-run=client", "--values="+tempFile(t, values))
		must(t, err)
		_, notes, _ := strings.Cut(out, "NOTES:")
		return notes
	}
	equal(t, "the next command", strings.Contains(notes("label: acme"), "kubectl label namespace NAMESPACE acme=enabled"), true)
}

func TestTheLongestNameGivesValidServices(t *testing.T) {
	services := render(t, "controller: {enabled: true}\nfullnameOverride: "+strings.Repeat("a", 53)).ofKind("Service")
	equal(t, "Services", len(services), 2)
	for _, service := range services {
		if faults := validation.IsDNS1035Label(service.GetName()); len(faults) > 0 {
			t.Errorf("%s: %v", service.GetName(), faults)
		}
	}
}
