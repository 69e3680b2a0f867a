package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/testbed/released"
	"github.com/injector/injector/internal/testbed/written"
	"github.com/injector/injector/pkg/inject"
)

// upgrading is a release that goes from the last released version to this one and back, while pods are made.
type upgrading struct {
	*release
	*traffic
}

func TestUpgradeFromTheLastReleaseAndBack(t *testing.T) {
	t.Parallel()
	recipes := releasedRecipeNames(t)
	r := installReleasedRecipes(t, recipes)
	u := upgrading{release: r, traffic: startTraffic(t, r)}
	first := u.newPod(t)
	firstHashes := hashes(t, first)
	// The two for cloud identity need something of the pod's service account.
	same(t, "the number of recipes on a pod", len(firstHashes), len(recipes)-2)

	r.Chart = "../charts/injector"
	// With --reuse-values the chart gets none of its new defaults.
	must(t, r.upgrade(t, "--reuse-values", "--dry-run=server"))
	must(t, r.upgrade(t))
	// It cannot load most of them, and goes on with those that it has.
	eventually(t, "the released replica to see the new recipes", func() error {
		if anyContains(r.replicas[0].scrape(t), "injector_template_errors 0") == nil {
			return errors.New("it has no errors yet")
		}
		return nil
	})
	byReleased := u.newPod(t)

	u.replaceReplica(t, binary(t))
	now := hashes(t, u.newPod(t))
	if now["vault-agent"] == firstHashes["vault-agent"] {
		t.Error("vault-agent still has the released hash")
	}
	for _, unchanged := range []string{"graceful-shutdown", "pod-defaults", "registry-mirror"} {
		same(t, "the hash of "+unchanged, now[unchanged], firstHashes[unchanged])
	}
	same(t, "the containers after a second call", containerNames(u.secondCall(t, byReleased)), containerNames(byReleased))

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
		same(t, "the recipes of "+pod.Name, slices.Sorted(maps.Keys(hashes(t, &pod))), slices.Sorted(maps.Keys(firstHashes)))
	}
	t.Logf("%d pods admitted", admitted)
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

// installReleasedRecipes installs the last release with all its recipes, in a namespace for applications that asks for them.
func installReleasedRecipes(t *testing.T, recipes []string) *release {
	t.Helper()
	r, replica := sharedCluster(t).installLastRelease(t, "--set=shutdownDelaySeconds=3", "--values="+tempFile(t, "values.yaml", written.EveryRecipe))
	r.replicas = append(r.replicas, replica)
	r.apps = uniqueName("test")
	r.createNamespace(t, metav1.ObjectMeta{
		Name:        r.apps,
		Labels:      map[string]string{r.label: "enabled"},
		Annotations: map[string]string{r.prefix + "/templates": strings.Join(recipes, ",")},
	})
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
	u.replicas[0].awaitSample(t, "injector_template_errors 1")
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

// secondCall submits a pod that the other version injected, as a second call that reaches this one does.
func (u upgrading) secondCall(t *testing.T, injected *corev1.Pod) *corev1.Pod {
	t.Helper()
	pod := plainPod(u.apps)
	pod.Annotations = maps.Clone(injected.Annotations)
	pod.Spec = *injected.Spec.DeepCopy()
	must(t, u.api.Create(t.Context(), pod, client.DryRunAll))
	return pod
}

func (u upgrading) mustLeaveAlone(t *testing.T, injected *corev1.Pod) {
	t.Helper()
	pod := u.secondCall(t, injected)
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
