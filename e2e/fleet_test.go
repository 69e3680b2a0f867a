package e2e

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func shipperAt(version string) string {
	return `params: {level: {default: info, enum: [debug, info]}}
template: |
  spec:
    initContainers: [{name: shipper, image: "example.com/shipper:` + version + `", restartPolicy: Always, args: [{{ .Params.level }}]}]
  appContainers: [{env: [{name: LOGS, value: v` + version + `}]}]
`
}

// workload has one container of its own name. more is added to its spec, and metadata to its pod template's.
func workload(kind, name, more, metadata string) string {
	api, selector, policy := "apps/v1", "selector: {matchLabels: {app: "+name+"}}, ", "Always"
	if kind == "Job" {
		api, selector, policy = "batch/v1", "", "Never"
	}
	return fmt.Sprintf(`{apiVersion: %[1]s, kind: %[2]s, metadata: {name: %[3]s}, spec: {%[4]s%[5]s template: {
		metadata: {labels: {app: %[3]s}, %[6]s}, spec: {restartPolicy: %[7]s, containers: [{name: %[3]s, image: "example.com/app:1"}]}}}}`,
		api, kind, name, selector, more, metadata, policy)
}

func (c *cluster) injector(t *testing.T, args ...string) string {
	t.Helper()
	out, err := c.tryInjector(t, args...)
	if err != nil {
		t.Fatalf("%v\n%s", err, out.stdout)
	}
	return out.stdout
}

// command runs one about the release and its namespace of apps, and returns all that it printed and its exit status.
func (r *release) command(t *testing.T, name string, args ...string) (output, int) {
	t.Helper()
	out, err := r.tryInjector(t, append([]string{name, "--injector-namespace=" + r.Namespace, "-n", r.apps}, args...)...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return out, exit.ExitCode()
	}
	must(t, err)
	return out, 0
}

func (r *release) expect(t *testing.T, status int, command string, parts ...string) string {
	t.Helper()
	words := strings.Fields(command)
	out, got := r.command(t, words[0], words[1:]...)
	if err := contains(out.stdout+out.stderr, parts...); err != nil || got != status {
		t.Fatalf("%s: status %d, want %d; %v\n%s%s", command, got, status, err, out.stdout, out.stderr)
	}
	return out.stdout
}

// awaitStates waits for each workload's state and number of pods.
func (r *release) awaitStates(t *testing.T, want map[string]string, args ...string) {
	t.Helper()
	eventually(t, "the states", func() error {
		out, status := r.command(t, "status", append(args, "-o=json")...)
		got, wantStatus := map[string]string{}, 0
		items, _ := (*decode[map[string]any](t, out.stdout))["items"].([]any)
		for _, item := range items {
			w, _ := item.(map[string]any)
			if got[fmt.Sprint(w["kind"], "/", w["name"])] = fmt.Sprint(w["state"], " ", w["pods"]); w["state"] != "current" && w["state"] != "skipped" {
				wantStatus = 1
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || status != wantStatus {
			return fmt.Errorf("exit status %d\n%s%s", status, diff, out.stderr)
		}
		return nil
	})
}

func (r *release) setShipper(t *testing.T, version string, flags ...string) {
	t.Helper()
	must(t, r.upgrade(t, append(flags, templateFlag(t, "logs", shipperAt(version)))...))
	eventually(t, "the new template", func() error {
		pod := plainPod(r.apps)
		err := r.api.Create(t.Context(), pod, client.DryRunAll)
		return errors.Join(err, contains(outline(pod), "shipper:"+version))
	})
}

func TestStatusAndExplain(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, "--set=prefix=fleet.example.com", "--set=allowedImages={example.com}")
	r.create(t, r.apps, workload("Deployment", "early", "replicas: 2,", ""))
	r.awaitPods(t, r.apps, nil, 2)
	r.setShipper(t, "1")
	r.create(t, r.apps, workload("StatefulSet", "db", "", ""))
	r.create(t, r.apps, workload("Job", "done", "", ""))
	r.create(t, r.apps, workload("Deployment", "idle", "replicas: 0,", ""))
	r.create(t, r.apps, workload("Deployment", "out", "", `annotations: {fleet.example.com/inject: "false"}`))
	r.create(t, r.apps, workload("Deployment", "loud", "", "annotations: {fleet.example.com/logs.level: loud}"))
	r.create(t, r.apps, strings.Replace(workload("Deployment", "foreign", "", ""), "example.com", "example.org", 1))
	r.create(t, r.apps, `{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {containers: [{name: app, image: "example.com/app:1"}]}}`)
	finished := r.awaitPods(t, r.apps, client.MatchingLabels{"app": "done"}, 1)[0]
	finished.Status.Phase = corev1.PodSucceeded
	must(t, r.api.Status().Update(t.Context(), &finished))

	states := map[string]string{
		"Deployment/early": "missing 2", "StatefulSet/db": "current 1", "Deployment/idle": "current 0", "Deployment/out": "skipped 1",
		"Deployment/loud": "failing 0", "Deployment/foreign": "failing 0", "Pod/bare": "current 1",
	}
	r.awaitStates(t, states)
	r.awaitStates(t, map[string]string{"StatefulSet/db": "current 1"}, "-l", "app=db")
	r.expect(t, 1, "status", "deployment/early", "0/2", "logs is not injected", "it opts out", "must be debug or info", "example.org/app:1")
	r.expect(t, 1, "status -A -o yaml", "namespace: "+r.apps)
	r.expect(t, 0, "explain pod/bare", "by-namespace.pods.fleet.example.com selects it", "logs: applied", "the running pod is current")
	for typed, want := range map[string]string{
		"explain -n " + r.apps + " deploy/e": "deploy/early\n:4",
		"explain sta":                        "statefulset/\n:6",
		"status -n " + r.apps:                r.apps + "\n:4",
		"rollout --injector-namespace=" + r.Namespace + " --template lo": "logs\n:4",
	} {
		same(t, "the completion of "+typed, r.injector(t, strings.Fields("__complete "+typed)...), want+"\n")
	}
	r.expect(t, 1, "explain deploy/foreign", "an image is not allowed")

	r.kubectl(t, "annotate", "namespace", r.apps, "fleet.example.com/logs.level=debug")
	states["StatefulSet/db"], states["Pod/bare"] = "outdated 1", "outdated 1"
	r.awaitStates(t, states)
	r.expect(t, 0, "explain pod/bare", `parameter level = "debug", from the namespace`, "the running pod is outdated")

	r.kubectl(t, "label", "namespace", r.apps, r.label+"-")
	r.expect(t, 1, "status", "logs no longer applies", "the webhook's selectors leave it out")
	r.expect(t, 0, "explain sts/db", "not sent to the injector", `needs "`+r.label+` in (enabled)" on the namespace`)
	r.expect(t, 1, "explain pod/nothing", "not found")
}

func TestDiff(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, templateFlag(t, "logs", shipperAt("1")))
	r.create(t, r.apps, workload("Deployment", "a", "", ""))
	r.create(t, r.apps, workload("StatefulSet", "b", "", ""))
	r.create(t, r.apps, workload("Deployment", "debug", "", "annotations: {sidecar.injector/logs.level: debug}"))
	r.create(t, r.apps, workload("Deployment", "out", "", `annotations: {sidecar.injector/inject: "false"}`))
	r.awaitPods(t, r.apps, nil, 4)
	r.kubectl(t, "label", "namespace", r.apps, "pod-security.kubernetes.io/enforce=baseline")
	stored := func() string {
		return r.kubectl(t, "-n", r.apps, "get", "pods,deployments,statefulsets", "-o=jsonpath={..uid} {.items[*].metadata.generation}")
	}
	before := stored()
	diff := func(text string) string { return "diff --templates=" + tempFile(t, "logs.yaml", text) }

	r.expect(t, 0, "diff --overlay="+tempFile(t, "tz.yaml", "template: 'appContainers: [{env: [{name: TZ, value: UTC}]}]'"),
		"statefulset/b\n    + spec.containers[*].env[TZ]: {\"name\":\"TZ\",\"value\":\"UTC\"}\n3 changed")
	r.expect(t, 0, diff(shipperAt("1")), "0 changed, 0 denied, 4 unchanged")
	got := r.expect(t, 1, diff(strings.Replace(shipperAt("2"), "[debug, info]", "[info]", 1))+" --server-dry-run")
	_, reason, _ := strings.Cut(got, "denied by the injector: ")
	reason, _, _ = strings.Cut(reason, "\n")
	must(t, contains(reason, "must be info"))
	same(t, "the preview", strings.ReplaceAll(strings.Replace(got, reason, "...", 1), r.apps, "shop"), `2 workloads: shop/deployment/a, shop/statefulset/b
    - spec.containers[*].env[LOGS].value: "v1"
    + spec.containers[*].env[LOGS].value: "v2"
    - spec.initContainers[shipper].image: "example.com/shipper:1"
    + spec.initContainers[shipper].image: "example.com/shipper:2"
shop/deployment/debug would be denied by the injector: ...
2 changed, 1 denied, 1 unchanged
`)
	r.expect(t, 1, "diff --templates="+tempFile(t, "values.yaml", "{allowedImages: [example.org], templates: {}}"), "an image is not allowed", "4 denied")
	privileged := diff(privilegedShipper)
	r.expect(t, 0, privileged, "3 changed, 0 denied")
	r.expect(t, 1, privileged+" --server-dry-run -o json", `"by": "server"`, "violates PodSecurity")
	r.kubectl(t, "-n", r.apps, "create", "quota", "pods", "--hard=pods=4")
	eventually(t, "the quota", func() error {
		out, _ := r.command(t, "diff", strings.Fields(diff(shipperAt("2")))[1], "--server-dry-run")
		return contains(out.stdout, "exceeded quota")
	})
	same(t, "objects", stored(), before)
}

func TestDiffOfARequiredTemplateOnTheServer(t *testing.T) {
	t.Parallel()
	const required = "required: true\n"
	r := sharedCluster(t).installRelease(t, templateFlag(t, "logs", required+shipperAt("1")))
	r.create(t, r.apps, workload("StatefulSet", "db", "", ""))
	r.awaitPods(t, r.apps, nil, 1)
	r.kubectl(t, "label", "namespace", r.apps, "pod-security.kubernetes.io/enforce=baseline")
	diff := func(text string) string {
		return "diff --server-dry-run --overlay=" + tempFile(t, "logs.yaml", required+text)
	}

	newImage := r.expect(t, 0, diff(strings.Replace(shipperAt("1"), "shipper:1", "shipper:2", 1)), "1 changed, 0 denied")
	if strings.Contains(newImage, "could not check") {
		t.Errorf("a new image was not tried:\n%s", newImage)
	}
	r.expect(t, 0, diff(shipperAt("2")), "1 changed, 0 denied", "could not check its pod in full")
	// The new image hides nothing else that the server would refuse.
	privileged := tempFile(t, "debug.yaml", "template: 'spec: {hostPID: true}'")
	r.expect(t, 1, diff(strings.Replace(shipperAt("1"), "shipper:1", "shipper:2", 1))+" --overlay="+privileged, "denied by the server", "violates PodSecurity")
}

func TestFleetCommandsNameALackingPermission(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t)
	r.create(t, r.apps, workload("Deployment", "web", "", ""))
	r.awaitPods(t, r.apps, nil, 1)
	r.setShipper(t, "1")
	user := uniqueName("user")
	// Each grant lets the command come one step further. The API server takes a moment to see it.
	step := func(verbs, resources, command, want string) {
		t.Helper()
		role := uniqueName("role")
		r.kubectl(t, "create", "clusterrole", role, "--verb="+verbs, "--resource="+resources)
		r.kubectl(t, "create", "clusterrolebinding", role, "--clusterrole="+role, "--user="+user)
		eventually(t, want, func() error {
			words := strings.Fields(command)
			out, status := r.command(t, words[0], append(words[1:], "--as="+user)...)
			return contains(fmt.Sprint(out.stdout, out.stderr, "status ", status), want, "status 1")
		})
	}
	step("get", "namespaces", "status", "this needs the permission to list mutatingwebhookconfigurations")
	step("list", "mutatingwebhookconfigurations", "status", "permission to list configmaps in the namespace "+r.Namespace)
	step("get,list", "configmaps,deployments,statefulsets,daemonsets,replicasets,replicationcontrollers,jobs,cronjobs", "status", "permission to list pods in the namespace "+r.apps)
	step("list", "pods", "rollout --yes", "permission to patch deployments")
	step("list", "pods", "diff --server-dry-run --templates="+tempFile(t, "logs.yaml", shipperAt("2")), "permission to create pods")
}
