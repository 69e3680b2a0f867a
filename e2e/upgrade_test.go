package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/testbed/released"
	"github.com/injector/injector/pkg/inject"
)

// releasedRecipes switches on every recipe of the last release, with values and parameters that it had.
const releasedRecipes = `recipes:
  ca-bundle: true
  cloud-sql-proxy: {params: {instance: "shop:europe-west1:orders"}, values: {resources: {limits: {memory: 512Mi}}}}
  datadog: true
  fluent-bit: {values: {output: forward, outputProperties: {host: logs.example.com, port: 24224}}}
  http-proxy: {params: {url: "http://proxy.example.com:3128"}}
  nginx-exporter: true
  oauth2-proxy: {params: {issuer: "https://login.example.com", emailDomains: [example.com], upstreamPort: 8080}}
  otel-collector: {params: {endpoint: "gateway.observability:4317"}}
  otel-java: true
  pod-defaults: {values: {pullSecrets: [registry], tolerations: [{key: example.com/spot, operator: Exists}]}}
  timezone: true
  vault-agent: {params: {address: "https://vault.example.com", secrets: [db.json=secret/data/db]}}
`

// upgrading is a release that goes from the last released version to this one and back, while pods are made.
type upgrading struct {
	*release
	*traffic
}

func TestUpgradeFromTheLastReleaseAndBack(t *testing.T) {
	t.Parallel()
	recipes := releasedRecipeNames(t)
	r := installLastRelease(t, recipes)
	u := upgrading{release: r, traffic: startTraffic(t, r)}
	first := u.newPod(t)
	firstHashes := hashes(t, first)

	r.Chart = "../charts/injector"
	// With --reuse-values the chart gets none of its new defaults.
	must(t, r.upgrade(t, "--reuse-values", "--dry-run=server"))
	must(t, r.upgrade(t))
	u.awaitHashes(t, "the released replica to take the new recipes", func(now map[string]string) bool {
		return now["vault-agent"] != firstHashes["vault-agent"]
	})
	must(t, anyContains(r.replicas[0].scrape(t), "injector_template_errors 0"))
	byReleased := u.newPod(t)
	for _, unchanged := range []string{"ca-bundle", "pod-defaults", "timezone"} {
		same(t, "the hash of "+unchanged, hashes(t, byReleased)[unchanged], firstHashes[unchanged])
	}

	u.replaceReplica(t, binary(t))
	same(t, "this version's hashes", hashes(t, u.newPod(t)), hashes(t, byReleased))
	u.mustLeaveAlone(t, byReleased)

	u.upgradeToALaterFormat(t)

	r.helm(t, "rollback", r.Name, "1", "--namespace="+r.Namespace)
	u.awaitHashes(t, "the released hashes for the released recipes", func(now map[string]string) bool { return maps.Equal(now, firstHashes) })
	u.mustLeaveAlone(t, first)
	byThisVersion := u.newPod(t)
	u.replaceReplica(t, released.Binary(t))
	u.mustLeaveAlone(t, byThisVersion)

	u.stop()
	admitted, failures := u.counts()
	must(t, errors.Join(failures...))
	var pods corev1.PodList
	must(t, r.api.List(t.Context(), &pods, client.InNamespace(r.apps)))
	same(t, "stored pods", len(pods.Items), admitted)
	for _, pod := range pods.Items {
		same(t, "the recipes of "+pod.Name, slices.Sorted(maps.Keys(hashes(t, &pod))), recipes)
	}
	t.Logf("%d pods admitted", admitted)
}

// The released replicas run today's recipes during an upgrade, so they must get the same pods out of them.
func TestTheLastReleasePassesTheTestsOfItsRecipes(t *testing.T) {
	t.Parallel()
	args := []string{"test"}
	for _, name := range releasedRecipeNames(t) {
		args = append(args, "charts/injector/recipes/tests/"+name+".yaml")
	}
	out, err := capture(exec.CommandContext(t.Context(), released.Binary(t), args...))
	if err != nil {
		t.Fatalf("%v\n%s", err, out.stdout)
	}
}

func releasedRecipeNames(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(released.Chart(t), "recipes", "*.yaml"))
	must(t, err)
	var names []string
	for _, path := range paths {
		names = append(names, strings.TrimSuffix(filepath.Base(path), ".yaml"))
	}
	return names
}

// installLastRelease runs the released chart and binary. Its namespace for applications asks for the recipes.
func installLastRelease(t *testing.T, recipes []string) *release {
	t.Helper()
	name := uniqueName("injector")
	r := sharedCluster(t).newRelease(t, name)
	r.Chart = released.Chart(t)
	r.label = name
	r.apps = uniqueName("test")
	r.flags = []string{patientWebhooks, "--set=label=" + name, "--set=shutdownDelaySeconds=3", "--values=" + tempFile(t, "values.yaml", releasedRecipes)}
	must(t, r.upgrade(t))
	t.Cleanup(func() { r.helm(t, "uninstall", name, "--namespace="+name, "--ignore-not-found") })
	r.createNamespace(t, metav1.ObjectMeta{
		Name:        r.apps,
		Labels:      map[string]string{r.label: "enabled"},
		Annotations: map[string]string{r.prefix + "/templates": strings.Join(recipes, ",")},
	})
	r.startReplicaOf(t, released.Binary(t))
	r.awaitServing(t)
	return r
}

// startReplicaOf runs a build of the injector as the Deployment now stands.
func (r *release) startReplicaOf(t *testing.T, program string) {
	t.Helper()
	args, env, err := r.Container(t.Context())
	must(t, err)
	replica := startProgram(t, program, reservePort(t), args, env)
	replica.awaitReady(t)
	r.service.add(replica.listen.Addr())
	r.replicas = append(r.replicas, replica)
}

// replaceReplica has two versions serve side by side for a while, and then ends the earlier one.
func (u upgrading) replaceReplica(t *testing.T, program string) {
	t.Helper()
	old := u.replicas[0]
	u.awaitFlow(t, 10)
	u.startReplicaOf(t, program)
	u.awaitFlow(t, 20)
	u.withdraw(old)
	old.Terminate()
	must(t, old.Wait())
	u.awaitFlow(t, 10)
}

// upgradeToALaterFormat plays the next release, whose recipe has a key that this version does not know.
// The running replica must let it be stored, and go on with the version that it has.
func (u upgrading) upgradeToALaterFormat(t *testing.T) {
	t.Helper()
	before := hashes(t, u.newPod(t))
	later := []string{
		"--set=recipes.timezone=false",
		"--set-file=templates.timezone=" + tempFile(t, "timezone.yaml", "keyOfALaterRelease: true\ntemplate: '{}'\n"),
	}
	must(t, refused(u.upgrade(t, later...), "keyOfALaterRelease"))
	must(t, u.upgrade(t, append(later, "--set=image.tag=later")...))
	eventually(t, "the replica to see it", func() error { return anyContains(u.replicas[0].scrape(t), "injector_template_errors 1") })
	must(t, u.replicas[0].ready(t.Context()))
	same(t, "the hashes meanwhile", hashes(t, u.newPod(t)), before)
}

// newPod returns what a pod would be stored as.
func (u upgrading) newPod(t *testing.T) *corev1.Pod {
	t.Helper()
	pod := plainPod(u.apps)
	must(t, u.api.Create(t.Context(), pod, client.DryRunAll))
	return pod
}

func (u upgrading) awaitHashes(t *testing.T, what string, wanted func(map[string]string) bool) {
	t.Helper()
	eventually(t, what, func() error {
		now := hashes(t, u.newPod(t))
		if !wanted(now) {
			return fmt.Errorf("the hashes are %v", now)
		}
		return nil
	})
}

// mustLeaveAlone submits a pod that the other version injected, as a second call that reaches this one does.
func (u upgrading) mustLeaveAlone(t *testing.T, injected *corev1.Pod) {
	t.Helper()
	pod := plainPod(u.apps)
	pod.Annotations = maps.Clone(injected.Annotations)
	pod.Spec = *injected.Spec.DeepCopy()
	must(t, u.api.Create(t.Context(), pod, client.DryRunAll))
	same(t, "the spec", pod.Spec, injected.Spec)
	same(t, "the annotations", pod.Annotations, injected.Annotations)
}

// hashes returns the templates that a pod's status annotation lists.
func hashes(t *testing.T, pod *corev1.Pod) map[string]string {
	t.Helper()
	var status struct {
		Templates []inject.Recorded `json:"templates"`
	}
	must(t, json.Unmarshal([]byte(pod.Annotations["sidecar.injector/status"]), &status))
	byName := map[string]string{}
	for _, template := range status.Templates {
		byName[template.Name] = template.Hash
	}
	return byName
}
