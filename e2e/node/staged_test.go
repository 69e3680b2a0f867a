//go:build node

package node_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/testbed/imagekubelet"
	"github.com/injector/injector/internal/testbed/node"
)

// sidecarChange is an edit of a staged sidecar's image, in a release with two Deployments.
type sidecarChange struct {
	tag   string
	place imagekubelet.Place
	// soak must outlast the time that a bad sidecar looks healthy. A bad change does not wait it out.
	soak string
	// timeout is generous, so that a loaded machine does not look like a bad sidecar.
	timeout string
}

func (c sidecarChange) values(tag string) string {
	list, policy := "containers", ""
	if c.place == imagekubelet.Native {
		list, policy = "initContainers", ", restartPolicy: Always"
	}
	return fmt.Sprintf(`
controller: {enabled: true}
templates:
  side:
    rollout: {steps: [50, 100], first: {matchLabels: {env: canary}}, soak: %s, timeout: %s}
    template: |
      spec:
        %s: [{name: side, image: "example.com/staged:%s", %s%s}]
`, c.soak, c.timeout, list, tag, readyProbe, policy)
}

// progress is what `injector rollout status -o json` says of a template.
type progress struct {
	Phase, Reason string
	Busy          bool
	Failed        map[string]string
}

// stagedRelease has the Deployment web in the namespace that goes first, and another in apps.
type stagedRelease struct {
	*release
	canary namespace
}

func TestStagedChangesUnderARealKubelet(t *testing.T) {
	t.Parallel()
	pushBehaviours(t, "example.com/staged")
	push(t, "example.com/staged:better", node.Image{})

	for name, change := range map[string]sidecarChange{
		"a missing tag":                 {imagekubelet.Missing, imagekubelet.Plain, "10m", "100s"},
		"a missing program":             {imagekubelet.NoProgram, imagekubelet.Native, "10m", "100s"},
		"a crash loop":                  {imagekubelet.Crashing, imagekubelet.Plain, "10m", "100s"},
		"a late crash":                  {imagekubelet.CrashingLate, imagekubelet.Plain, "10m", "100s"},
		"a native sidecar that exits 0": {imagekubelet.Exiting, imagekubelet.Native, "10m", "100s"},
		"a failing probe":               {imagekubelet.Hanging, imagekubelet.Plain, "10m", "45s"},
	} {
		t.Run(name+" is rolled back", func(t *testing.T) {
			t.Parallel()
			r := installStaged(t, change)
			bystander := r.apps.awaitReady(t, "web", 1)[0]
			r.upgrade(t, change.values(change.tag))

			end := r.awaitPhase(t, "rolled-back")
			t.Log(end.Reason)
			same(t, "failed workloads", slices.Collect(maps.Keys(end.Failed)), []string{string(r.canary) + "/deployment/web"})
			r.canary.awaitSidecar(t, imagekubelet.Good)
			same(t, "the pod beyond the first step", r.apps.awaitReady(t, "web", 1)[0].Name, bystander.Name)
			next, err := r.canary.dryRun(t, plainPod)
			must(t, err)
			must(t, contains(next, "staged:"+imagekubelet.Good))
		})
	}

	t.Run("a good change reaches every workload", func(t *testing.T) {
		t.Parallel()
		change := sidecarChange{"better", imagekubelet.Native, "3s", "4m"}
		r := installStaged(t, change)
		r.upgrade(t, change.values(change.tag))
		first := r.canary.awaitSidecar(t, change.tag)
		second := r.apps.awaitSidecar(t, change.tag)
		if !first.CreationTimestamp.Before(&second.CreationTimestamp) {
			t.Errorf("the canary's pod is from %s, and the other from %s", first.CreationTimestamp, second.CreationTimestamp)
		}
		same(t, "failed workloads", len(r.awaitPhase(t, "stable").Failed), 0)
	})
}

// installStaged returns once both Deployments run the good sidecar.
func installStaged(t *testing.T, change sidecarChange) stagedRelease {
	t.Helper()
	r := stagedRelease{release: installWithOwnPrefix(t, change.values(imagekubelet.Good))}
	r.canary = r.newAppNamespace(t)
	kubectl(t, "label", "namespace", string(r.canary), "env=canary")
	r.awaitPhase(t, "stable")
	r.awaitInjection(t, "staged:"+imagekubelet.Good)
	for _, ns := range []namespace{r.canary, r.apps} {
		ns.create(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
			template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "`+appImage+`"}]}}}}`)
	}
	r.canary.awaitSidecar(t, imagekubelet.Good)
	r.apps.awaitSidecar(t, imagekubelet.Good)
	return r
}

// awaitPhase waits until the controller has nothing more to do in a phase.
func (r stagedRelease) awaitPhase(t *testing.T, phase string) progress {
	t.Helper()
	var status struct{ Items []progress }
	eventuallyEvery(t, slowPoll, "the template to be "+phase, func() error {
		status.Items = nil
		// The exit status tells of the phase too, so it counts only if there is nothing to read.
		out, failure := r.injector(t, "rollout", "status", "side", "--output=json")
		if err := json.Unmarshal([]byte(out), &status); err != nil {
			return errors.Join(failure, err)
		}
		if len(status.Items) != 1 || status.Items[0].Phase != phase || status.Items[0].Busy {
			return fmt.Errorf("its status is %s", out)
		}
		return nil
	})
	return status.Items[0]
}

// awaitSidecar waits until the Deployment web has one pod, which is ready and has the sidecar's tag.
func (ns namespace) awaitSidecar(t *testing.T, tag string) corev1.Pod {
	t.Helper()
	var pod corev1.Pod
	eventually(t, "the sidecar "+tag, func() error {
		pod = ns.awaitReady(t, "web", 1)[0]
		var images []string
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			images = append(images, container.Image)
		}
		return contains(strings.Join(images, " "), "staged:"+tag)
	})
	return pod
}
