//go:build node

package node_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/testbed/imagekubelet"
	"github.com/injector/injector/internal/testbed/node"
)

// awaitReason waits until injector rollout status has some words.
func (r stagedRelease) awaitReason(t *testing.T, part string) {
	t.Helper()
	eventuallyEvery(t, slowPoll, "the reason "+part, func() error {
		out, _ := r.injector(t, "rollout", "status", "side") // What it has printed tells more.
		return contains(out, part)
	})
}

func TestStagedChangesGoByEvidence(t *testing.T) {
	t.Parallel()
	push(t, "example.com/staged:"+imagekubelet.Good, node.Image{})
	push(t, "example.com/staged:sound", node.Image{})

	t.Run("an image that no pod has run is not promoted", func(t *testing.T) {
		t.Parallel()
		change := sidecarChange{"never-pushed", imagekubelet.Plain, "1s", "100s"}
		r := installStaged(t, change)
		kubectl(t, "annotate", "namespace", string(r.canary), string(r.apps), r.ownPrefix()+"/restart=false")
		r.upgrade(t, change.values(change.tag))
		r.awaitReason(t, "waiting for a witness")

		kubectl(t, "-n", string(r.canary), "scale", "deployment/web", "--replicas=2")
		must(t, contains(r.awaitPhase(t, "rolled-back").Reason, "/deployment/web failed", "never-pushed", "delete these unready pods"))
	})

	t.Run("a kubectl run that can never start undoes no good change", func(t *testing.T) {
		t.Parallel()
		change := sidecarChange{"sound", imagekubelet.Plain, "10m", "100s"}
		r := installStaged(t, change)
		r.upgrade(t, change.values(change.tag))
		r.awaitReason(t, "soaking")
		// Pods stand in the order by their names, so it takes a few to be sure that one is before the threshold.
		for i := 0; ; i++ {
			manifest := fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: run-%d}, spec: {containers: [{name: app, image: example.com/mistyped}]}}`, i)
			next, err := r.canary.dryRun(t, manifest)
			must(t, err)
			if contains(next, "staged:sound") == nil {
				r.canary.create(t, manifest)
				break
			}
		}
		r.awaitReason(t, "unhealthy "+string(r.canary)+"/pod/run-")
		change.soak = "1s"
		r.upgrade(t, change.values(change.tag))
		same(t, "failed workloads", len(r.awaitPhase(t, "stable").Failed), 0)
		r.apps.awaitSidecar(t, change.tag)
	})

	t.Run("helm rollback mends a fleet whose stable sidecar crashes", func(t *testing.T) {
		t.Parallel()
		// It passes its soak, and then stays down, as after the expiry of a licence.
		push(t, "example.com/staged:expiring", node.Image{Entrypoint: []string{"sh", "-c", "trap exit TERM; while [ ! -e /dev/shm/expired ]; do sleep 1; done; exit 1"}})
		change := sidecarChange{"expiring", imagekubelet.Plain, "1s", "4m"}
		r := installStaged(t, change)
		r.upgrade(t, change.values(change.tag))
		r.apps.awaitSidecar(t, change.tag)
		r.awaitPhase(t, "stable")
		for _, ns := range []namespace{r.canary, r.apps} {
			pod := ns.awaitSidecar(t, change.tag)
			ns.exec(t, pod.Name, "app", "touch /dev/shm/expired")
			eventually(t, "the crashes", func() error {
				now := ns.pods(t, map[string]string{"app": "web"})[0]
				if !slices.ContainsFunc(now.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.RestartCount >= 2 }) {
					return fmt.Errorf("its containers are %v", now.Status.ContainerStatuses)
				}
				return nil
			})
		}

		// A soak would outlast the test.
		change.soak = "1h"
		r.upgrade(t, change.values(imagekubelet.Good))
		r.canary.awaitSidecar(t, imagekubelet.Good)
		r.apps.awaitSidecar(t, imagekubelet.Good)
		same(t, "the last message", r.awaitPhase(t, "stable").Reason, "")
	})
}
