package e2e

import (
	"testing"

	"github.com/injector/injector/internal/testbed/released"
	"github.com/injector/injector/pkg/templates"
)

// The recipe is onRequest, so a replica that cannot load it would otherwise be ready, and deny the pods that ask for it.
func TestAReplicaOfTheLastReleaseThatRestartsDuringTheUpgradeStaysUnready(t *testing.T) {
	t.Parallel()
	r, running := sharedCluster(t).installLastRelease(t, "--set=recipes.timezone=true")
	args, env, err := r.Container(t.Context())
	must(t, err)
	r.Chart = "../charts/injector"
	must(t, r.upgrade(t))

	restarted := startProgram(t, released.Binary(t), reservePort(t), args, env)
	restarted.awaitLog(t, templates.VersionGuard)
	eventually(t, "it to refuse the templates", func() error { return refused(restarted.ready(t.Context()), "503", templates.VersionGuard) })

	running.awaitLog(t, templates.VersionGuard)
	// A replica logs a fault before it acts on it, and this line afterwards.
	running.awaitLog(t, `"loaded templates"`, `"errors":3`)
	must(t, running.ready(t.Context()))
	pod := plainPod(r.apps)
	pod.Annotations = map[string]string{r.prefix + "/templates": "timezone"}
	must(t, contains(outline(r.admit(t, r.apps, pod)), "TZ="))
}

// The last release's chart has the Lease, which the controller now makes itself.
func TestARollbackTakesTheControllersLeaseBack(t *testing.T) {
	t.Parallel()
	r, _ := sharedCluster(t).installLastRelease(t, "--set=controller.enabled=true")
	r.Chart = "../charts/injector"
	must(t, r.upgrade(t))
	r.create(t, r.Namespace, "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: "+r.Name+"-controller}, spec: {holderIdentity: a}}")
	r.helm(t, "rollback", r.Name, "1", "--namespace="+r.Namespace)
}
