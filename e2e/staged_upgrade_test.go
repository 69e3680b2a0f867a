package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/injector/injector/internal/staging"
	"github.com/injector/injector/internal/testbed/imagekubelet"
	"github.com/injector/injector/internal/testbed/released"
)

// The last release brings a change into each phase, and this one takes it over. No kubelet runs the
// webhook's Deployment here, so the handover never ends, and the last release can take the record back.
func TestStagedChangesOfTheLastReleaseAreTakenOver(t *testing.T) {
	t.Parallel()
	f := newStagedFleetOf(t, released.Chart(t), released.Binary(t))
	says := func(t *testing.T, parts ...string) {
		t.Helper()
		awaitLong(t, fmt.Sprint("the last release to say ", parts), func() error {
			cmd := exec.CommandContext(t.Context(), released.Binary(t), "rollout", "status", "-o=json")
			cmd.Env = append(os.Environ(), f.Env()...)
			out, _ := capture(cmd) // What it has printed tells more.
			return contains(out.stdout+out.stderr, parts...)
		})
	}

	f.story("stable, and then waiting", func(t *testing.T) {
		f.killController(t)
		f.edit(t, sidecar{tag: "2", soak: longSoak})
		f.upgradeToThisRelease(t, "side:1 or side:2", "side:1")
		f.awaitSoak(t, "side")
	})
	f.story("progressing, and then paused", func(t *testing.T) {
		before := f.edits(t)
		f.backToTheLastRelease(t)
		says(t, "soaking until")
		f.upgradeToThisRelease(t, "side:2", "side:1")
		f.awaitSoak(t, "side")

		f.command(t, "rollout", "pause", "side")
		f.backToTheLastRelease(t)
		says(t, `"paused"`)
		f.upgradeToThisRelease(t, "side:2", "side:1")
		same(t, "restarts", f.restartsSince(t, before), "")
		f.command(t, "rollout", "promote", "side")
		f.awaitPhase(t, "side", staging.Stable)
		f.awaitRunning(t, "side:2", allWorkloads...)
	})
	f.story("in the middle of a rollback", func(t *testing.T) {
		f.backToTheLastRelease(t)
		f.edit(t, sidecar{tag: imagekubelet.Crashing})
		says(t, `"rolled-back"`)
		f.upgradeToThisRelease(t, "side:2", "side:2")
		f.awaitPhase(t, "side", staging.RolledBack)
		f.awaitRunning(t, "side:2", allWorkloads...)
	})
}

func (f *stagedFleet) backToTheLastRelease(t *testing.T) {
	t.Helper()
	f.killController(t)
	// That release's chart has the lease, and Helm takes over none that a controller has made.
	f.kubectl(t, "-n", f.Namespace, "delete", "lease", "injector-controller")
	f.Chart, f.program = released.Chart(t), released.Binary(t)
	must(t, f.upgrade(t, f.valuesFlag(t)))
	f.controller = f.startController(t)
}

// upgradeToThisRelease replaces the controller, and holds what pods get meanwhile against what they may get in the
// first step and beyond it. The replicas are one of each release, both started after the record has changed its format.
func (f *stagedFleet) upgradeToThisRelease(t *testing.T, first, beyond string) {
	t.Helper()
	f.killController(t)
	args, env, err := f.Container(t.Context())
	must(t, err)
	f.Chart, f.program = "../charts/injector", binary(t)
	must(t, f.upgrade(t, f.valuesFlag(t)))
	f.controller = f.startController(t)
	awaitLong(t, "format 2", func() error {
		record, err := f.record(t)
		if err != nil {
			return err
		}
		return contains(record.Data["record-2.json"], `"version": 2`)
	})

	check := func() {
		t.Helper()
		must(t, contains(first, f.newPodGets(t, f.canary, "db")))
		same(t, "a new pod beyond the step", f.newPodGets(t, f.apps, "queue"), beyond)
	}
	check()
	f.killReplicas()
	old := startProgram(f.owner, released.Binary(t), reservePort(f.owner), args, env)
	old.awaitReady(t)
	f.service.add(old.listen.Addr())
	f.replicas = append(f.replicas, old)
	f.awaitServing(t)
	check()
	f.startReplicas(f.owner, 1)
	check()
}
