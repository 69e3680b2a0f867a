package charts

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/injector/injector/internal/registry"
)

func TestRegistriesReachTheServerWithTheirSecretsAlone(t *testing.T) {
	chart := render(t, `
certificates: {source: certManager}
networkPolicy: {enabled: true}
imageConfig:
  caConfigMap: company-cas
  registries:
  - {host: "localhost:5000"}
  - {host: example.com, pullSecret: reader, endpoint: "http://mirror.example.com:5000", via: ["*.example.org", example.net]}
  - {host: example.org, pullSecret: reader}
`)
	pod := only[appsv1.Deployment](t, chart).Spec.Template.Spec
	var listed []registry.Registry
	for _, arg := range pod.Containers[0].Args {
		if value, found := strings.CutPrefix(arg, "--image-registries="); found {
			var err error
			listed, err = registry.Parse(strings.Split(value, ","))
			must(t, err)
		}
	}
	equal(t, "registries", listed, []registry.Registry{
		{Host: "localhost:5000"},
		{Host: "example.com", PullSecret: "reader", Endpoint: "http://mirror.example.com:5000", Via: []string{"*.example.org", "example.net"}},
		{Host: "example.org", PullSecret: "reader"},
	})

	rules := only[rbacv1.Role](t, chart.named("injector")).Rules
	rules = slices.DeleteFunc(rules, func(rule rbacv1.PolicyRule) bool { return !slices.Contains(rule.Resources, "secrets") })
	equal(t, "rights to Secrets", rules, []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{"reader"}, Verbs: []string{"get"}},
	})
	equal(t, "the CAs", pod.Volumes[1].ConfigMap.Name, "company-cas")
	equal(t, "the CAs' folder", pod.Containers[0].VolumeMounts[1].MountPath, pod.Containers[0].Env[1].Value)
	equal(t, "egress to DNS", only[networkingv1.NetworkPolicy](t, chart).Spec.Egress[1].Ports[0].Port.IntValue(), 53)
}

func TestWrongRegistriesAreRefused(t *testing.T) {
	for registries, want := range map[string]string{
		`{host: "https://example.com"}`:              "host",
		`{host: example.com/shop}`:                   "host",
		`{endpoint: "https://example.com"}`:          "host",
		`{host: example.com, endpoint: example.org}`: "endpoint",
		`{host: example.com, pullsecret: reader}`:    "pullsecret",
		`{host: example.com}, {host: Example.com}`:   "twice",
	} {
		out, err := tryRender(t, "imageConfig: {registries: ["+registries+"]}")
		if err == nil || !strings.Contains(out+err.Error(), want) {
			t.Errorf("%s: got %v, want a refusal that names %s", registries, err, want)
		}
	}
}
