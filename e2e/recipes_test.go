package e2e

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/charts"
)

const allRecipes = `recipes:
  ca-bundle: true
  cloud-sql-proxy: {params: {instance: "shop:europe-west1:orders"}}
  datadog: true
  fluent-bit: {values: {output: forward, outputProperties: {host: logs.example.com, port: 24224}}}
  http-proxy: {params: {url: "http://proxy.example.com:3128"}}
  nginx-exporter: true
  oauth2-proxy: {params: {issuer: "https://login.example.com", emailDomains: [example.com]}}
  otel-collector: {params: {endpoint: "gateway.observability:4317"}}
  otel-java: true
  pod-defaults: {values: {pullSecrets: [registry], tolerations: [{key: example.com/spot, operator: Exists}]}}
  timezone: true
  vault-agent: {params: {address: "https://vault.example.com", secrets: [db.json=secret/data/db]}}
`

func TestRecipesPassPodSecurityRestricted(t *testing.T) {
	t.Parallel()
	values := tempFile(t, "values.yaml", allRecipes)
	r := sharedCluster(t).installRelease(t, "--values="+values)
	r.injector(t, "lint", "--strict", values)
	namespace := r.newNamespace(t, map[string]string{r.label: "enabled", "pod-security.kubernetes.io/enforce": "restricted"})
	const locked = `resources: {requests: {cpu: 100m}}, securityContext: {runAsNonRoot: true,
		allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}`
	admit := func(names ...string) *corev1.Pod {
		pod := decode[corev1.Pod](t, `{metadata: {generateName: job-}, spec: {restartPolicy: Never,
			initContainers: [{name: migrate, image: m, `+locked+`}],
			containers: [{name: app, image: a, ports: [{containerPort: 8080}], `+locked+`}]}}`)
		skipped := " " + strings.Join(charts.RecipeNames(), " ") + " "
		for _, name := range names {
			skipped = strings.Replace(skipped, " "+name+" ", " ", 1)
		}
		pod.Annotations = map[string]string{r.prefix + "/templates": strings.Join(names, ","), r.prefix + "/skip": skipped}
		pod = r.admit(t, namespace, pod, client.DryRunAll)
		status := pod.Annotations[r.prefix+"/status"]
		same(t, "templates applied", strings.Count(status, `"hash"`), len(names))
		for _, name := range names {
			must(t, contains(status, `"name":"`+name+`"`))
		}
		return pod
	}
	for _, name := range charts.RecipeNames() {
		admit(name)
	}
	same(t, "the order of all", containerNames(admit(charts.RecipeNames()...)), []string{
		"vault-agent", "cloud-sql-proxy", "fluent-bit", "otel-collector", "otel-java", "nginx-exporter", "oauth2-proxy", "migrate", "app",
	})
}

func TestTutorialAndFleetPage(t *testing.T) {
	t.Parallel()
	o := newOperator(t, "docs/tutorial.md", "docs/fleet.md")
	o.apps = "shop"
	o.follow(t, "Write a template")
	o.follow(t, "Try it on a manifest", "+", "sizeLimit: 500Mi", `parameter size = "500Mi", from the pod`)
	o.follow(t, "Test it", "updated", "2 passed, 0 failed")
	o.follow(t, "Install it")
	o.startReplicas(t, 2)
	o.reportPodsReady(t)
	o.next(t, "Use it")
	o.awaitServing(t)
	o.follow(t, "Use it", "gets 1 of the templates", "scratch: applied", "current")

	o.playKubelet(t, o.apps, func(*corev1.Pod) bool { return true })
	o.awaitPods(t, o.apps, nil, 1)
	o.write(t, "values.yaml", "templates:\n  logs:\n    template: 'spec: {initContainers: [{name: shipper, image: s, restartPolicy: Always}]}'\n")
	const heading = "The fleet: status, diff, rollout, doctor"
	must(t, contains(o.next(t, heading), "1 workload: shop/deployment/web", "+ spec.initContainers[shipper]"))
	o.awaitPod(t, "[shipper app]")
	o.follow(t, heading, "missing", "1 done", "Nothing to restart")
	o.follow(t, "doctor", "dry-run: a pod in shop")
	same(t, "sections that were not run", len(o.unread), 0)
}
