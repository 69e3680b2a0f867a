package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/staging"
	"github.com/injector/injector/internal/testbed/imagekubelet"
	"github.com/injector/injector/internal/testbed/process"
)

// The workloads of a stagedFleet, by name. Those of the canary namespace are exactly the first step's share.
var (
	canaryWorkloads = []string{"agent", "db", "web"}
	otherWorkloads  = []string{"api", "queue", "shop"}
	allWorkloads    = slices.Concat(canaryWorkloads, otherWorkloads)
)

// stagedFleet is the chart with two replicas and the controller, on a control plane
// of its own, and six workloads that have the template "side". The test plays kubelet.
type stagedFleet struct {
	*release
	// owner is the test that the processes belong to, since they outlive its subtests.
	owner  *testing.T
	canary string
	// program is the build that startController runs.
	program    string
	controller *server
	values     stagedValues

	mu sync.Mutex
	// had has, for each image that a pod has had, the workloads of those pods.
	had map[string]map[string]bool
}

// stagedValues are the release's values, which a test changes and applies.
type stagedValues struct {
	Templates     map[string]string     `json:"templates"`
	SharedValues  map[string]string     `json:"sharedValues"`
	AllowedImages []string              `json:"allowedImages,omitempty"`
	OtherKinds    []map[string][]string `json:"otherKinds,omitempty"`
}

// sidecar is a template that adds one container, named as its image's repository.
type sidecar struct {
	name, registry, tag string
	soak, timeout       string
	maxFailures         int
	// header and container are more YAML for those places.
	header, container string
}

func (s sidecar) String() string {
	// A generous timeout keeps a loaded machine from looking like a bad sidecar. Trouble counts after a tenth of it.
	return fmt.Sprintf(`%s
rollout: {steps: [50, 100], first: {matchLabels: {env: canary}}, soak: %s, timeout: %s, maxFailures: %[8]d}
template: |
  spec:
    containers:
    - name: %[4]s
      image: "%s/%[4]s:%[6]s"
      %[7]s
`, s.header, cmp.Or(s.soak, "1s"), cmp.Or(s.timeout, "2m"), cmp.Or(s.name, "side"), cmp.Or(s.registry, "example.com"), s.tag, s.container, s.maxFailures)
}

// longSoak holds a change at its first step.
const longSoak = "1h"

func newStagedFleet(t *testing.T) *stagedFleet {
	t.Helper()
	return newStagedFleetOf(t, "../charts/injector", binary(t))
}

// newStagedRelease returns a fleet of a chart and a build of the injector, which has no workloads yet.
func newStagedRelease(t *testing.T, chart, program string) *stagedFleet {
	t.Helper()
	f := &stagedFleet{owner: t, program: program, had: map[string]map[string]bool{}, values: stagedValues{
		Templates: map[string]string{"side": sidecar{tag: "1"}.String()}, SharedValues: map[string]string{},
	}}
	f.release = ownCluster(t).newRelease(t, "injector")
	f.Chart, f.flags = chart, []string{patientWebhooks, "--set=controller.enabled=true,controller.parallel=3"}
	must(t, f.upgrade(t, f.valuesFlag(t)))
	f.apps = f.newNamespace(t, map[string]string{f.label: "enabled"})
	f.startReplicaOf(t, program)
	f.startReplicaOf(t, program)
	f.awaitServing(t)
	f.controller = f.startController(t)

	// With one node, a restart of the DaemonSet would be downtime.
	for _, name := range []string{"node-a", "node-b"} {
		must(t, f.api.Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}))
		f.kubectl(t, "taint", "node", name, "node.kubernetes.io/not-ready-")
	}
	ctx, stop := context.WithCancel(t.Context())
	var kubelet sync.WaitGroup
	t.Cleanup(func() { stop(); kubelet.Wait() })
	kubelet.Go(func() { imagekubelet.Play(ctx, f.Client, "app", f.see) })

	f.canary = f.newNamespace(t, map[string]string{f.label: "enabled", "env": "canary", "pod-security.kubernetes.io/enforce": "baseline"})
	f.awaitPhase(t, "side", staging.Stable)
	return f
}

func newStagedFleetOf(t *testing.T, chart, program string) *stagedFleet {
	t.Helper()
	f := newStagedRelease(t, chart, program)
	f.add(t, f.canary, "Deployment", "web", "replicas: 2,")
	f.add(t, f.canary, "StatefulSet", "db", "replicas: 2,")
	f.add(t, f.canary, "DaemonSet", "agent", "")
	f.add(t, f.apps, "Deployment", "api", "")
	f.add(t, f.apps, "Deployment", "shop", "strategy: {type: Recreate},")
	f.add(t, f.apps, "StatefulSet", "queue", "")
	f.awaitRunning(t, "side:1", allWorkloads...)
	return f
}

func (f *stagedFleet) add(t *testing.T, namespace, kind, name, spec string) {
	t.Helper()
	f.create(t, namespace, fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {%s selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: app, image: example.com/app:1}]}}}}`, kind, name, spec))
}

// story runs a part of a test, which ends if the part fails: each starts from the fleet that the last one left.
func (f *stagedFleet) story(name string, play func(t *testing.T)) {
	if !f.owner.Run(name, play) {
		f.owner.FailNow()
	}
}

func (f *stagedFleet) see(pod *corev1.Pod) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, container := range pod.Spec.Containers {
		image := shortImage(container)
		if f.had[image] == nil {
			f.had[image] = map[string]bool{}
		}
		f.had[image][pod.Labels["app"]] = true
	}
}

func shortImage(container corev1.Container) string {
	return container.Image[strings.LastIndexByte(container.Image, '/')+1:]
}

// reached names the workloads that have ever had a pod with an image.
func (f *stagedFleet) reached(image string) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(maps.Keys(f.had[image]))
}

// startController runs the controller with its Deployment's arguments and ServiceAccount.
func (f *stagedFleet) startController(t *testing.T) *server {
	t.Helper()
	args, env, err := f.Controller(t.Context())
	must(t, err)
	s := &server{health: reservePort(f.owner), metrics: reservePort(f.owner)}
	s.Process, err = process.Start(f.program, append(args, "--health-listen="+s.health.Addr(), "--metrics-listen="+s.metrics.Addr()), env)
	must(t, err)
	f.owner.Cleanup(func() {
		s.Kill()
		if _, race, found := strings.Cut(s.Log(), "WARNING: DATA RACE"); found {
			f.owner.Errorf("data race in the controller:%.6000s", race)
		}
		if f.owner.Failed() {
			f.owner.Logf("controller:\n%s", s.Tail(40))
		}
	})
	s.awaitReady(t)
	return s
}

// killController also frees the lease, which saves the fifteen seconds in which it would run out.
func (f *stagedFleet) killController(t *testing.T) {
	t.Helper()
	f.controller.Kill()
	f.kubectl(t, "-n", f.Namespace, "patch", "lease", "injector-controller", "--type=merge", `-p={"spec":{"holderIdentity":""}}`)
}

func (f *stagedFleet) replaceController(t *testing.T) {
	t.Helper()
	f.killController(t)
	f.controller = f.startController(t)
}

func (f *stagedFleet) valuesFile(t *testing.T) string {
	t.Helper()
	text, err := json.Marshal(f.values)
	must(t, err)
	// A story's own folder is named for it, and Helm splits a path at commas.
	return tempFile(f.owner, "values.yaml", string(text))
}

func (f *stagedFleet) valuesFlag(t *testing.T) string { return "--values=" + f.valuesFile(t) }

// edit changes a template with helm upgrade.
func (f *stagedFleet) edit(t *testing.T, s sidecar) {
	t.Helper()
	f.values.Templates[cmp.Or(s.name, "side")] = s.String()
	must(t, f.upgrade(t, f.valuesFlag(t)))
}

// command runs the binary, which must succeed, and returns its standard output.
func (f *stagedFleet) command(t *testing.T, args ...string) string {
	t.Helper()
	out, err := f.tryInjector(t, args...)
	must(t, err)
	return out.stdout
}

// awaitProgress returns what injector rollout status says of a template, once that passes a test.
func (f *stagedFleet) awaitProgress(t *testing.T, template, what string, passes func(staging.Progress) bool) staging.Progress {
	t.Helper()
	var status struct{ Items []staging.Progress }
	awaitLong(t, template+" to be "+what, func() error {
		out, err := f.tryInjector(t, "rollout", "status", template, "-o=json")
		status.Items = nil
		if err == nil {
			err = json.Unmarshal([]byte(out.stdout), &status)
		}
		if err == nil && !passes(status.Items[0]) {
			return fmt.Errorf("it is %+v", status.Items[0])
		}
		return err
	})
	return status.Items[0]
}

// awaitLong is eventually for what takes many restarts, with a check that starts a program.
func awaitLong(t *testing.T, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(3 * patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(500 * time.Millisecond)
	}
}

// awaitPhase waits until the controller has nothing more to do in a phase.
func (f *stagedFleet) awaitPhase(t *testing.T, template string, phase staging.Phase) staging.Progress {
	t.Helper()
	return f.awaitProgress(t, template, string(phase), func(p staging.Progress) bool { return p.Phase == phase && !p.Busy })
}

// awaitSoak waits until the first step's workloads have been restarted.
func (f *stagedFleet) awaitSoak(t *testing.T, template string) {
	t.Helper()
	f.awaitProgress(t, template, "soaking", func(p staging.Progress) bool { return p.Percent == 50 && strings.HasPrefix(p.Reason, "soaking") })
}

func (f *stagedFleet) awaitRestarting(t *testing.T, template string) {
	t.Helper()
	f.awaitProgress(t, template, "restarting", func(p staging.Progress) bool { return len(p.Restarting) > 0 || p.Updated > 0 })
}

// awaitRunning waits until some workloads have all their pods, each of them ready and with an image.
func (f *stagedFleet) awaitRunning(t *testing.T, image string, workloads ...string) {
	t.Helper()
	eventually(t, fmt.Sprint(workloads, " to run ", image), func() error {
		var pods corev1.PodList
		err := f.api.List(t.Context(), &pods, client.HasLabels{"app"})
		if err != nil {
			return err
		}
		lacking := map[string]int{"agent": 2, "db": 2, "web": 2, "api": 1, "queue": 1, "shop": 1}
		for _, pod := range pods.Items {
			has := slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return shortImage(c) == image })
			isReady := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
			})
			if slices.Contains(workloads, pod.Labels["app"]) && (!has || !isReady) {
				return fmt.Errorf("%s has %v, and %v", pod.Name, imagesIn(&pod), pod.Status.Conditions)
			}
			lacking[pod.Labels["app"]]--
		}
		if slices.ContainsFunc(workloads, func(name string) bool { return lacking[name] != 0 }) {
			return fmt.Errorf("these pods are lacking: %v", lacking)
		}
		return nil
	})
}

func imagesIn(pod *corev1.Pod) []string {
	var images []string
	for _, container := range pod.Spec.Containers {
		images = append(images, shortImage(container))
	}
	return images
}

// newPodGets returns the images that a new pod gets in a namespace, from several calls, so from both replicas.
func (f *stagedFleet) newPodGets(t *testing.T, namespace, workload string) string {
	t.Helper()
	answers := map[string]bool{}
	for range 4 {
		pod := plainPod(namespace)
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: workload, UID: "1", Controller: new(true)}}
		_, err := f.tryCreate(t, pod, client.DryRunAll)
		must(t, err)
		answers[strings.Join(imagesIn(pod)[1:], ",")] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(answers)), " or ")
}

// edits counts the changes to each workload's spec, and so its restarts.
func (f *stagedFleet) edits(t *testing.T) map[string]int {
	t.Helper()
	listed := f.kubectl(t, "get", "deployments,statefulsets,daemonsets", "-A", "-l=!app.kubernetes.io/name",
		`-o=jsonpath={range .items[*]}{.metadata.name}: {.metadata.generation}{"\n"}{end}`)
	return *decode[map[string]int](t, listed)
}

// restartsSince lists the workloads that were edited since an earlier count, as "NAME:TIMES".
func (f *stagedFleet) restartsSince(t *testing.T, before map[string]int) string {
	t.Helper()
	var restarts []string
	for name, now := range f.edits(t) {
		if now != before[name] {
			restarts = append(restarts, fmt.Sprintf("%s:%d", name, now-before[name]))
		}
	}
	slices.Sort(restarts)
	return strings.Join(restarts, " ")
}

const eachOnce = "agent:1 api:1 db:1 queue:1 shop:1 web:1"

func (f *stagedFleet) awaitMetrics(t *testing.T, samples ...string) {
	t.Helper()
	eventually(t, "the controller's metrics", func() error { return contains(strings.Join(f.controller.scrape(t), "\n")+"\n", samples...) })
}
