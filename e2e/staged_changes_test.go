package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/staging"
	"github.com/injector/injector/internal/testbed/imagekubelet"
)

func TestStagedChanges(t *testing.T) {
	t.Parallel()
	f := newStagedFleet(t)
	f.story("a good change goes through its steps, and restarts each workload once", f.goodChange)
	f.story("every query of the dashboard has an answer", f.dashboard)
	f.story("an image that cannot be pulled", f.badChange(sidecar{tag: imagekubelet.Missing}, "ImagePull"))
	f.story("a crash loop", f.badChange(sidecar{tag: imagekubelet.Crashing, maxFailures: 2}, "container side: "))
	f.story("a pod that never becomes ready", f.badChange(sidecar{tag: imagekubelet.Hanging, timeout: "20s"}, "container side was not ready within 20s"))
	f.story("a sidecar that Pod Security refuses", f.badChange(sidecar{tag: "3", container: "securityContext: {capabilities: {add: [NET_ADMIN]}}"}, "violates PodSecurity"))
	f.story("a shared value is staged, and helm rollback takes it back", f.sharedValue)
	f.story("a second edit in mid-flight, and every subcommand", f.steering)
	f.story("a container moves to another template, and that is taken back", f.rename)
	f.story("a removal fails on a workload that asks for the template", f.removalOfWhatIsAskedFor)
	f.story("a new template that is required", f.newRequiredTemplate)
}

func (f *stagedFleet) goodChange(t *testing.T) {
	before := f.edits(t)
	f.edit(t, sidecar{tag: "2"})
	must(t, contains(f.command(t, "rollout", "status", "--watch"), "side: progressing at 50%", "side: progressing at 100%", "stable"))
	f.awaitRunning(t, "side:2", allWorkloads...)
	same(t, "restarts", f.restartsSince(t, before), eachOnce)
	eventually(t, "the Events of the record", func() error {
		events := f.kubectl(t, "-n", f.Namespace, "get", "events", "--field-selector=involvedObject.name=injector-record")
		return contains(events, "template side is progressing", "template side is stable")
	})
	f.awaitMetrics(t,
		`injector_restarts_total{result="succeeded",template="side"} 6`+"\n", `injector_workloads{state="current"} 6`+"\n",
		`injector_template_workloads{state="current",template="side"} 6`+"\n",
		`injector_rollout_phase{phase="stable",template="side"} 1`, `injector_rollout_percent{template="side"} 100`)

	// A comment makes a candidate that affects nobody.
	f.edit(t, sidecar{tag: "2", container: "# the same"})
	must(t, contains(f.awaitPhase(t, "side", staging.Stable).Reason, "affected no workload"))
	same(t, "restarts after a comment", f.restartsSince(t, before), eachOnce)
}

// churn deletes and scales pods beyond the first step until stop is called.
func (f *stagedFleet) churn(t *testing.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	scale := func(ctx context.Context, replicas string) error {
		return f.Client.AppsV1().RESTClient().Patch("application/merge-patch+json").Namespace(f.apps).Resource("deployments").Name("api").
			SubResource("scale").Body([]byte(`{"spec":{"replicas":` + replicas + `}}`)).Do(ctx).Error()
	}
	var running sync.WaitGroup
	running.Go(func() {
		replicas := []string{"2", "1"}
		// The test fails on what this would leave undone, so its own errors can pass.
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			_ = f.api.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(f.apps), client.MatchingLabels{"app": "queue"})
			_ = scale(ctx, replicas[0])
			slices.Reverse(replicas)
		}, 2*time.Second)
	})
	return func() {
		cancel()
		running.Wait()
		must(t, scale(t.Context(), "1"))
	}
}

func (f *stagedFleet) badChange(bad sidecar, why string) func(*testing.T) {
	return func(t *testing.T) {
		before := f.edits(t)
		f.edit(t, bad)
		// The share is of the workloads that are healthy when the step begins.
		f.awaitProgress(t, "side", "begun", func(p staging.Progress) bool { return p.Percent > 0 || p.Phase == staging.RolledBack })
		stop := f.churn(t)
		progress := f.awaitPhase(t, "side", staging.RolledBack)
		stop()
		must(t, contains(progress.Reason, f.canary, why))
		if len(progress.Failed) <= bad.maxFailures {
			t.Errorf("only %v failed", progress.Failed)
		}
		same(t, "given up", len(progress.GivenUp), 0)
		f.awaitRunning(t, "side:2", allWorkloads...)

		reached, restarts := f.reached("side:"+bad.tag), f.restartsSince(t, before)
		if bad.container == "" {
			same(t, "workloads that it reached", strings.Join(reached, " "), strings.Join(canaryWorkloads, " "))
		} else {
			same(t, "workloads that it reached", len(reached), 0)
			must(t, lacksAll(restarts, canaryWorkloads...))
		}
		must(t, lacksAll(restarts, "queue", "shop"))
		f.awaitEvent(t, f.Namespace, "Warning RolledBack", why)
		f.awaitEvent(t, f.canary, "Warning WorkloadFailed", why)
		f.awaitMetrics(t, `injector_rollout_phase{phase="rolled-back",template="side"} 1`, `injector_rollout_percent{template="side"} 0`)
	}
}

// lacksAll returns an error if the text contains any of the parts.
func lacksAll(text string, parts ...string) error {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return fmt.Errorf("%q is in %q", part, text)
		}
	}
	return nil
}

func (f *stagedFleet) sharedValue(t *testing.T) {
	f.values.SharedValues["tag"] = "2"
	byValue := sidecar{tag: "{{ .Values.tag }}", soak: longSoak}
	f.edit(t, byValue)
	f.awaitPhase(t, "side", staging.Stable)

	before := f.edits(t)
	f.values.SharedValues["tag"] = "4"
	f.edit(t, byValue)
	f.awaitSoak(t, "side")
	f.awaitRunning(t, "side:4", canaryWorkloads...)
	same(t, "a new pod beyond the step", f.newPodGets(t, f.apps, "queue"), "side:2")

	// Each workload is current in the revision that it gets.
	must(t, contains(f.command(t, "status", "-n", f.canary), "side(candidate)"))
	must(t, lacksAll(f.command(t, "status", "-n", f.apps), "candidate"))
	must(t, contains(f.command(t, "explain", "-n", f.canary, "deploy/web"), "it gets the candidate revision"))
	must(t, contains(f.command(t, "explain", "-n", f.apps, "deploy/api"), "it gets the stable revision"))
	must(t, contains(f.command(t, "diff", "-A", "--templates", f.valuesFile(t)), "3 changed, 0 denied", "the template side is staged"))

	f.helm(t, "rollback", f.Name, "--namespace="+f.Namespace)
	f.values.SharedValues["tag"] = "2"
	f.awaitPhase(t, "side", staging.Stable)
	f.awaitRunning(t, "side:2", allWorkloads...)
	same(t, "restarts", f.restartsSince(t, before), "agent:2 db:2 web:2")
}

func (f *stagedFleet) steering(t *testing.T) {
	before := f.edits(t)
	f.edit(t, sidecar{tag: "5", soak: longSoak})
	f.awaitSoak(t, "side")
	f.edit(t, sidecar{tag: "6", soak: longSoak})
	f.awaitRunning(t, "side:6", canaryWorkloads...)
	f.awaitSoak(t, "side")
	same(t, "restarts for two edits", f.restartsSince(t, before), "agent:2 db:2 web:2")

	same(t, "pause", f.command(t, "rollout", "pause", "side"), "side is paused\n")
	f.awaitEvent(t, f.Namespace, "Paused: template side is paused")
	same(t, "a new pod in the paused step", f.newPodGets(t, f.canary, "db"), "side:6")
	same(t, "resume", f.command(t, "rollout", "resume", "side"), "side is progressing\n")
	same(t, "abort", f.command(t, "rollout", "abort", "side"), "side is rolled-back\n")
	out, err := f.tryInjector(t, "rollout", "status", "--watch")
	must(t, refused(err, "exit status 1"))
	must(t, contains(out.stdout, "aborted by"))
	f.awaitRunning(t, "side:2", allWorkloads...)
	_, err = f.tryInjector(t, "rollout", "resume", "side")
	must(t, refused(err, "it is rolled back; retry it"))

	before = f.edits(t)
	f.command(t, "rollout", "retry", "side")
	f.command(t, "rollout", "promote", "side")
	f.awaitPhase(t, "side", staging.Stable)
	f.awaitRunning(t, "side:6", allWorkloads...)
	same(t, "restarts after promote", f.restartsSince(t, before), eachOnce)
}

func (f *stagedFleet) rename(t *testing.T) {
	before, text := f.edits(t), f.values.Templates["side"]
	delete(f.values.Templates, "side")
	f.values.Templates["renamed"] = sidecar{tag: "moved", soak: longSoak}.String()
	must(t, f.upgrade(t, f.valuesFlag(t)))
	f.awaitSoak(t, "renamed")
	f.awaitRunning(t, "side:moved", canaryWorkloads...)
	same(t, "a new pod beyond the step", f.newPodGets(t, f.apps, "queue"), "side:6")
	same(t, "abort", f.command(t, "rollout", "abort", "side"), "side is rolled-back\n")
	same(t, "its change", f.awaitPhase(t, "renamed", staging.RolledBack).Together, []string{"side"})

	delete(f.values.Templates, "renamed")
	f.values.Templates["side"] = text
	must(t, f.upgrade(t, f.valuesFlag(t)))
	f.awaitPhase(t, "side", staging.Stable)
	f.awaitRunning(t, "side:6", allWorkloads...)
	same(t, "restarts", f.restartsSince(t, before), "agent:2 db:2 web:2")
}

func (f *stagedFleet) removalOfWhatIsAskedFor(t *testing.T) {
	f.create(t, f.apps, `{apiVersion: batch/v1, kind: CronJob, metadata: {name: asks}, spec: {schedule: "0 0 29 2 *", jobTemplate: {spec: {template: {
  metadata: {annotations: {sidecar.injector/templates: side}}, spec: {restartPolicy: Never, containers: [{name: app, image: example.com/app:1}]}}}}}}`)
	before, text := f.edits(t), f.values.Templates["side"]
	delete(f.values.Templates, "side")
	must(t, f.upgrade(t, f.valuesFlag(t)))
	must(t, contains(f.awaitPhase(t, "side", staging.RolledBack).Reason, f.apps+"/cronjob/asks failed: it still asks for"))
	same(t, "a new pod", f.newPodGets(t, f.canary, "db"), "side:6")
	same(t, "restarts", f.restartsSince(t, before), "")

	f.values.Templates["side"] = text
	must(t, f.upgrade(t, f.valuesFlag(t)))
	f.awaitPhase(t, "side", staging.Stable)
	f.kubectl(t, "-n", f.apps, "delete", "cronjob", "asks")
}

func (f *stagedFleet) newRequiredTemplate(t *testing.T) {
	f.edit(t, sidecar{name: "audit", tag: "1", soak: longSoak, header: "required: true"})
	f.awaitSoak(t, "audit")
	f.awaitRunning(t, "audit:1", canaryWorkloads...)
	same(t, "a new pod beyond the step", f.newPodGets(t, f.apps, "queue"), "side:6")

	// Another edit waits for its turn.
	f.edit(t, sidecar{tag: "7", registry: "other.example.com"})
	f.awaitProgress(t, "side", "waiting", func(p staging.Progress) bool {
		return p.Phase == staging.Waiting && strings.Contains(p.Reason, "audit")
	})
	f.values.AllowedImages = []string{"other.example.com", "example.com/app", "example.com/audit"}
	out, err := f.tryInjector(t, "diff", "-A", "--templates", f.valuesFile(t))
	must(t, refused(err, "exit status 1"))
	must(t, contains(out.stdout, "allowedImages must admit the stable revision too", "example.com/side:6"))
	f.values.AllowedImages = nil
	f.command(t, "rollout", "abort", "side")

	f.command(t, "rollout", "promote", "audit")
	f.awaitPhase(t, "audit", staging.Stable)
	f.awaitRunning(t, "audit:1", allWorkloads...)
	same(t, "workloads that the aborted edit reached", len(f.reached("side:7")), 0)
	optedOut := plainPod(f.apps)
	optedOut.Annotations = map[string]string{"sidecar.injector/inject": "false"}
	_, err = f.tryCreate(t, optedOut, client.DryRunAll)
	must(t, err)
	same(t, "a pod that opts out", strings.Join(imagesIn(optedOut), " "), "app:1 audit:1")

	// An allow-list without the candidate would get a retry rolled back.
	f.values.AllowedImages = []string{"example.com"}
	must(t, f.upgrade(t, f.valuesFlag(t)))
	f.killReplicas()
	f.startReplicas(t, 1)
	eventually(t, "doctor's findings", func() error {
		out, _ := f.tryInjector(t, "doctor") // It has an error to report.
		return contains(out.stdout, "allowedImages does not admit the candidate of side", "an edit of the template side was rolled back")
	})
}
