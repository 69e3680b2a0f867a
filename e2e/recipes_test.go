package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/charts"
	"github.com/injector/injector/internal/testbed/written"
)

// recipePod passes Pod Security restricted only with the recipe restricted-defaults.
const recipePod = `{metadata: {generateName: job-, labels: {azure.workload.identity/use: "true"}}, spec: {
	restartPolicy: Never, serviceAccountName: web,
	initContainers: [{name: migrate, image: "migrate:1", resources: {requests: {cpu: 100m}}}],
	containers: [{name: app, image: "nginx:1.29", ports: [{containerPort: 8080}], resources: {requests: {cpu: 100m}}}]}}`

func TestRecipesOnAControlPlane(t *testing.T) {
	t.Parallel()
	values := tempFile(t, "values.yaml", written.EveryRecipe+"allowedImages: [mirror.example.com]\n")
	r := sharedCluster(t).installRelease(t, "--values="+values)
	r.injector(t, "lint", "--strict", values)
	restricted := r.newNamespace(t, map[string]string{r.label: "enabled", "pod-security.kubernetes.io/enforce": "restricted"})
	for _, namespace := range []string{restricted, r.apps} {
		r.create(t, namespace, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: web, annotations: {
			eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/web", azure.workload.identity/client-id: client}}}`)
	}

	// Without these two no pod gets past the allow-list and Pod Security.
	needed := []string{"registry-mirror", "restricted-defaults"}
	for _, name := range charts.RecipeNames() {
		t.Run(name, func(t *testing.T) {
			chosen := slices.Compact(slices.Sorted(slices.Values(append([]string{name}, needed...))))
			pod := r.admit(t, restricted, podWithRecipes(t, chosen...), client.DryRunAll)
			same(t, "the recipes applied", slices.Sorted(maps.Keys(hashes(t, pod))), chosen)
		})
	}

	t.Run("all together", func(t *testing.T) {
		pod := r.admit(t, restricted, podWithRecipes(t, charts.RecipeNames()...))
		same(t, "the recipes applied", slices.Sorted(maps.Keys(hashes(t, pod))), charts.RecipeNames())
		same(t, "the order", containerNames(pod), []string{
			"vault-agent", "cloud-sql-proxy", "fluent-bit", "otel-collector", "otel-java", "otel-nodejs", "otel-python",
			"nginx-exporter", "oauth2-proxy", "migrate", "app",
		})
		same(t, "the application's image", pod.Spec.Containers[0].Image, "mirror.example.com/hub/library/nginx:1.29")
		must(t, contains(pod.Spec.InitContainers[0].Image, "mirror.example.com/hub/hashicorp/vault:"))
	})

	t.Run("Azure's proxy with all the others", func(t *testing.T) {
		pod := podWithRecipes(t, charts.RecipeNames()...)
		pod.Annotations["azure.workload.identity/inject-proxy-sidecar"] = "true"
		r.admit(t, r.apps, pod, client.DryRunAll)
		same(t, "the first containers", containerNames(pod)[:3], []string{"azwi-proxy", "azwi-proxy-init", "vault-agent"})
	})

	t.Run("refused without", func(t *testing.T) {
		for only, refusal := range map[string]string{"registry-mirror": "violates PodSecurity", "restricted-defaults": "nginx:1.29"} {
			pod := podWithRecipes(t, only)
			pod.Namespace = restricted
			must(t, refused(r.api.Create(t.Context(), pod, client.DryRunAll), refusal))
		}
	})
}

// podWithRecipes returns a pod that asks for some recipes and skips the others.
func podWithRecipes(t *testing.T, names ...string) *corev1.Pod {
	t.Helper()
	skipped := slices.DeleteFunc(charts.RecipeNames(), func(name string) bool { return slices.Contains(names, name) })
	pod := decode[corev1.Pod](t, recipePod)
	pod.Annotations = map[string]string{"sidecar.injector/templates": strings.Join(names, ","), "sidecar.injector/skip": strings.Join(skipped, ",")}
	return pod
}

func TestAPriorityClassBringsItsStoredPriority(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	batch := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: uniqueName("batch")}, Value: -7, PreemptionPolicy: new(corev1.PreemptNever)}
	own := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: uniqueName("own")}, Value: 9}
	c.createForTest(t, batch)
	c.createForTest(t, own)
	in := c.install(t, files{"batch.yaml": "template: 'spec: {priorityClassName: " + batch.Name + "}'"})

	// The API server learns of a new class a moment after it is stored.
	pod := plainPod(in.apps)
	eventually(t, "a pod of the new class", func() error { return c.api.Create(t.Context(), pod) })
	same(t, "the class", pod.Spec.PriorityClassName, batch.Name)
	same(t, "the priority", pod.Spec.Priority, &batch.Value)
	same(t, "the preemption policy", pod.Spec.PreemptionPolicy, batch.PreemptionPolicy)

	pod = plainPod(in.apps)
	pod.Spec.PriorityClassName = own.Name
	eventually(t, "a pod of its own class", func() error { return c.api.Create(t.Context(), pod) })
	same(t, "the priority of its own class", pod.Spec.Priority, &own.Value)
}

func TestTutorial(t *testing.T) {
	t.Parallel()
	o := newOperator(t, "docs/tutorial.md")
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
	same(t, "sections that were not run", len(o.unread), 0)
}
