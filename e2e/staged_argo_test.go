package e2e

import (
	"testing"

	"github.com/injector/injector/internal/staging"
	"github.com/injector/injector/internal/testbed/imagekubelet"
	"github.com/injector/injector/internal/testbed/programs"
)

func TestStagedChangesOfArgoRollouts(t *testing.T) {
	t.Parallel()
	f := newStagedRelease(t, "../charts/injector", binary(t))
	f.playArgo(t, f.canary)
	f.create(t, f.canary, argoRollout("web", "replicas: 2,"))
	f.awaitRunning(t, "side:1", "web")
	as := func(args ...string) error {
		_, err := f.try(t, programs.Kubectl, append(args, "-n", f.canary, "--as=system:serviceaccount:injector:injector-controller")...)
		return err
	}
	patch := func(change string) error {
		return as("patch", "rollouts.argoproj.io/web", "--type=merge", "--dry-run=server", "-p="+change)
	}
	const restart = `{"spec":{"restartAt":"2030-01-01T00:00:00Z"}}`

	f.story("the controller has rights only when asked, and only over restartAt", func(t *testing.T) {
		must(t, refused(patch(restart), "forbidden"))
		f.flags = append(f.flags, "--set=controller.argoRollouts=true")
		must(t, f.upgrade(t, f.valuesFlag(t)))
		eventually(t, "the policy to hold", func() error { return refused(patch(`{"spec":{"replicas":0}}`), "spec.restartAt") })
		must(t, patch(restart))
		for _, change := range []string{`{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"now"}}}}}`, `{"metadata":{"labels":{"more":"x"}}}`} {
			must(t, refused(patch(change), "spec.restartAt"))
		}
		must(t, refused(as("delete", "pod", "-l=app=web", "--wait=false"), "only the unready pods of"))
		f.replaceController(t)
	})
	f.story("a good change restarts it once", func(t *testing.T) {
		f.edit(t, sidecar{tag: "2"})
		f.command(t, "rollout", "status", "--watch")
		f.awaitRunning(t, "side:2", "web")
		same(t, "its generation", f.kubectl(t, "-n", f.canary, "get", "rollouts.argoproj.io/web", "-o=jsonpath={.metadata.generation}"), "2")
	})
	f.story("a rollback deletes its unready pod", func(t *testing.T) {
		f.edit(t, sidecar{tag: imagekubelet.Crashing})
		must(t, contains(f.awaitPhase(t, "side", staging.RolledBack).Reason, f.canary+"/rollout/web failed"))
		f.awaitRunning(t, "side:2", "web")
	})
}
