//go:build node

package node_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/testbed/node"
	"github.com/injector/injector/internal/testbed/programs"
)

var idleSidecar = node.Image{Entrypoint: []string{"sh", "-c", node.Idle}}

// patchable is a workload whose one container idles.
func patchable(kind, name, more, restartPolicy string) string {
	api, selector := "apps/v1", "selector: {matchLabels: {app: "+name+"}},"
	if kind == "Job" {
		api, selector = "batch/v1", ""
	}
	return fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s %s template: {metadata: {labels: {app: %[3]s}},
		spec: {restartPolicy: %[6]s, containers: [{name: app, image: %[7]q, command: [sh, -c, %[8]q]}]}}}}`,
		api, kind, name, selector, more, restartPolicy, appImage, node.Idle)
}

// applications returns, by pod, the ID of the application's container.
func (ns namespace) applications(t *testing.T) map[string]string {
	t.Helper()
	ids := map[string]string{}
	for _, pod := range ns.pods(t, nil) {
		at := slices.IndexFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Name == "app" })
		ids[pod.Name] = pod.Status.ContainerStatuses[at].ContainerID
	}
	return ids
}

// running counts the containers that are ready with an image, as the kubelet reports them.
func (ns namespace) running(t *testing.T, image string) int {
	t.Helper()
	count := 0
	for _, pod := range ns.pods(t, nil) {
		for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if status.Ready && status.Image == image {
				count++
			}
		}
	}
	return count
}

// pushVersion gives each version a content of its own, so that the kubelet reports it under its own tag.
func pushVersion(t *testing.T, image string) {
	t.Helper()
	version := idleSidecar
	version.Env = []string{"IMAGE=" + image}
	push(t, image, version)
}

func TestSidecarsAreReplacedInPlace(t *testing.T) {
	t.Parallel()
	names := []string{"plain", "native", "audit"}
	for _, name := range names {
		pushVersion(t, "example.com/patch-"+name+":1")
		pushVersion(t, "example.com/patch-"+name+":2")
	}
	values := func(tag string) string {
		return fmt.Sprintf(`templates:
  plain: {template: 'spec: {containers: [{name: plain, image: "example.com/patch-plain:%[1]s"}]}'}
  native: {template: 'spec: {initContainers: [{name: native, image: "example.com/patch-native:%[1]s", restartPolicy: Always}]}'}
  audit: {required: true, template: 'spec: {initContainers: [{name: audit, image: "example.com/patch-audit:%[1]s", restartPolicy: Always}]}'}
`, tag)
	}
	r := install(t, values("1"))
	in := "--namespace=" + string(r.apps)
	r.apps.create(t, patchable("Deployment", "web", "replicas: 2,", "Always"))
	r.apps.create(t, `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}}`)
	r.apps.create(t, patchable("StatefulSet", "db", "", "Always"))
	r.apps.create(t, patchable("Job", "import", "", "Never"))
	kubectl(t, in, "annotate", "statefulset/db", "sidecar.injector/restart=false")
	bare := r.apps.start(t, plainPod)
	for app, count := range map[string]int{"web": 2, "db": 1, "import": 1} {
		r.apps.awaitReady(t, app, count)
	}
	before := r.apps.applications(t)

	r.upgrade(t, values("2"))
	r.awaitInjection(t, "patch-audit:2")
	out, err := r.injector(t, "rollout", in, "--in-place", "--yes", "--parallel=4")
	must(t, err)
	must(t, contains(out, "4 done, 0 stopped"))
	for _, name := range names {
		same(t, "containers that run the new "+name, r.apps.running(t, "example.com/patch-"+name+":2"), len(before))
	}
	same(t, "the applications", r.apps.applications(t), before)
	_, err = r.injector(t, "status", in)
	must(t, err)

	undo := exec.CommandContext(t.Context(), cluster.Injector, "uninject", "-f-")
	undo.Stdin = strings.NewReader(kubectl(t, in, "get", "pod", bare.Name, "-o=yaml"))
	undone, err := capture(undo)
	must(t, err)
	must(t, contains(undone, "image: "+appImage))
	if spec, _, _ := strings.Cut(undone, "\nstatus:"); strings.Contains(spec, "patch-") || strings.Contains(spec, "sidecar.injector/") {
		t.Errorf("undo has left a part of the injection:\n%s", spec)
	}
}

func TestABadImageReachesOnePodAndIsTakenBack(t *testing.T) {
	t.Parallel()
	const good = "example.com/fragile:1"
	pushVersion(t, good)
	// It has no readiness probe, so it is ready until it exits.
	push(t, "example.com/fragile:crashing", node.Image{Entrypoint: []string{"sh", "-c", "sleep 2; exit 1"}})
	values := func(tag string) string {
		return `templates: {fragile: {required: true, template: 'spec: {containers: [{name: fragile, image: "example.com/fragile:` + tag + `"}]}'}}`
	}
	r := install(t, values("1"))
	in := "--namespace=" + string(r.apps)
	r.apps.create(t, patchable("Deployment", "a", "replicas: 2,", "Always"))
	r.apps.create(t, patchable("Deployment", "b", "", "Always"))
	r.apps.awaitReady(t, "a", 2)
	r.apps.awaitReady(t, "b", 1)
	before := r.apps.applications(t)

	// The kubelet starts an image at once when it is first put back. The second time it backs off, for up to 25 s.
	for _, c := range []struct{ tag, timeout string }{{"missing", "15s"}, {"crashing", "40s"}} {
		r.upgrade(t, values(c.tag))
		r.awaitInjection(t, "fragile:"+c.tag)
		out, err := r.injector(t, "rollout", in, "--in-place", "--yes", "--timeout="+c.timeout)
		must(t, contains(fmt.Sprint(out, err), "exit status 1", "the old image was put back, and runs", "0 done, 1 stopped, 1 not started"))
		same(t, "pods that got "+c.tag, len(regexp.MustCompile(`pod \S+: fragile: \S+ -> `).FindAllString(out, -1)), 1)
		same(t, "containers that run the old image", r.apps.running(t, good), 3)
	}
	same(t, "the applications", r.apps.applications(t), before)

	r.upgrade(t, values("1"))
	_, err := r.injector(t, "status", in)
	must(t, err)
}

func TestASidecarThatIsWellButHarmsItsApplicationReachesOnePod(t *testing.T) {
	t.Parallel()
	// The sidecar stands for a proxy. It tells the application, through a file, whether it passes traffic.
	for tag, answer := range map[string]string{"1": "up", "2": "down"} {
		push(t, "example.com/gate:"+tag, node.Image{Entrypoint: []string{"sh", "-c", "echo " + answer + " > /dev/shm/gate; " + node.Idle}})
	}
	values := func(tag string) string {
		return `templates: {gate: {template: 'spec: {initContainers: [{name: gate, image: "example.com/gate:` + tag + `", restartPolicy: Always}]}'}}`
	}
	r := install(t, values("1"))
	in := "--namespace=" + string(r.apps)
	const probe = "name: app, readinessProbe: {exec: {command: [grep, up, /dev/shm/gate]}, periodSeconds: 1, failureThreshold: 1, timeoutSeconds: 10},"
	r.apps.create(t, strings.Replace(patchable("Deployment", "web", "replicas: 2,", "Always"), "name: app,", probe, 1))
	r.apps.create(t, strings.Replace(patchable("Job", "import", "parallelism: 2,", "Never"),
		fmt.Sprintf("%q", node.Idle), `"until grep down /dev/shm/gate; do sleep 1; done; exit 1"`, 1))
	r.apps.awaitReady(t, "web", 2)
	r.apps.awaitReady(t, "import", 2)
	r.upgrade(t, values("2"))
	r.awaitInjection(t, "gate:2")

	for _, c := range []struct{ app, timeout, want string }{
		{"web", "20s", "the pod has not become ready again; the old image was put back, and runs"},
		{"import", "2m", "it has failed since it was patched"},
	} {
		out, err := r.injector(t, "rollout", in, "--in-place", "--yes", "--timeout="+c.timeout, "--selector=app="+c.app)
		must(t, contains(fmt.Sprint(out, err), "exit status 1", c.want))
		same(t, "pods of "+c.app+" that were patched", strings.Count(out, ": gate: example.com/gate:1 -> "), 1)
	}
}

func TestAnInterruptedPatchStopsTheNextRun(t *testing.T) {
	t.Parallel()
	const good = "example.com/resumed:1"
	pushVersion(t, good)
	values := func(tag string) string {
		return `templates: {resumed: {template: 'spec: {initContainers: [{name: resumed, image: "example.com/resumed:` + tag + `", restartPolicy: Always}]}'}}`
	}
	r := install(t, values("1"))
	in := "--namespace=" + string(r.apps)
	r.apps.create(t, patchable("Job", "import", "parallelism: 2,", "Never"))
	r.apps.awaitReady(t, "import", 2)
	before := r.apps.applications(t)
	r.upgrade(t, values("missing"))
	r.awaitInjection(t, "resumed:missing")

	first := exec.CommandContext(t.Context(), cluster.Injector, "rollout", in, "--injector-namespace="+r.name, "--in-place", "--yes")
	first.Env = append(os.Environ(), cluster.Env()...)
	printed, err := first.StdoutPipe()
	must(t, err)
	must(t, first.Start())
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if strings.Contains(lines.Text(), ": resumed: ") {
			must(t, first.Process.Kill())
		}
	}
	must(t, contains(fmt.Sprint(first.Wait()), "killed"))
	out, _ := r.injector(t, "status", in) // It exits with 1.
	must(t, contains(out, "0/2"))

	out, err = r.injector(t, "rollout", in, "--in-place", "--yes", "--timeout=15s")
	must(t, contains(fmt.Sprint(out, err), "exit status 1", "has not finished, and goes first", "the old image was put back, and runs"))
	same(t, "containers that run the old image", r.apps.running(t, good), 2)
	same(t, "the applications", r.apps.applications(t), before)
}

func TestThePageOnPatching(t *testing.T) {
	t.Parallel()
	pushVersion(t, "example.com/envoy:1.31.1")
	pushVersion(t, "example.com/envoy:1.31.2")
	values := func(more string) string {
		return `templates: {envoy: {template: 'spec: {initContainers: [{name: envoy, image: "example.com/envoy:1.31.1", restartPolicy: Always` + more + `}]}'}}`
	}
	// One workload has missed an earlier change, and so needs a restart.
	r := install(t, values(", env: [{name: RETIRED, value: x}]"))
	r.apps.create(t, patchable("Deployment", "behind", "", "Always"))
	r.apps.awaitReady(t, "behind", 1)
	r.upgrade(t, values(""))
	eventually(t, "the variable to be gone", func() error {
		pod, err := r.apps.dryRun(t, plainPod)
		if err == nil && strings.Contains(pod, "RETIRED") {
			return errors.New("a new pod still has it")
		}
		return err
	})
	r.apps.create(t, patchable("StatefulSet", "db", "", "Always"))
	r.apps.awaitReady(t, "db", 1)
	database := r.apps.applications(t)["db-0"]

	printed := r.followPage(t, "docs/patching.md")
	same(t, "commands on the page", len(printed), 6)
	must(t, contains(printed[0], "deployment/behind", "statefulset/db", "example.com/envoy:1.31.1"))
	must(t, contains(printed[2], "more than an image would change: spec.initContainers[envoy].env[RETIRED]"))
	must(t, contains(printed[3], "statefulset/db: done"))
	must(t, contains(printed[4], "deployment/behind: done"))
	must(t, contains(printed[5], "No injected container runs an image that matches"))
	same(t, "the database's container", r.apps.applications(t)["db-0"], database)
}

// followPage runs a page's shell blocks on this release, with its YAML block as values.yaml, and returns what each has printed.
func (r *release) followPage(t *testing.T, page string) []string {
	t.Helper()
	text, err := os.ReadFile("../../" + page)
	must(t, err)
	helm, err := programs.Find(t.Context(), programs.Helm)
	must(t, err)
	// Other tests have workloads too, so -A stands for our namespace.
	ours := []string{
		"helm upgrade injector", helm + " upgrade " + r.name, "-n injector", "-n " + r.name,
		"injector status -A", cluster.Injector + " status -n " + string(r.apps) + " --injector-namespace " + r.name,
		"injector rollout -A", cluster.Injector + " rollout -n " + string(r.apps) + " --injector-namespace " + r.name,
	}
	var printed []string
	for _, block := range regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$").FindAllStringSubmatch(string(text), -1) {
		if block[1] == "yaml" {
			ours = append(ours, "values.yaml", tempFile(t, block[2]))
			continue
		}
		// status exits with 1 while a workload is outdated, so each block is judged by what it prints.
		cmd := exec.CommandContext(t.Context(), "sh", "-c", "exec 2>&1; "+strings.NewReplacer(ours...).Replace(block[2]))
		cmd.Env = append(os.Environ(), cluster.Env()...)
		out, err := capture(cmd)
		printed = append(printed, fmt.Sprint(out, err))
	}
	return printed
}
