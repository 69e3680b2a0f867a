package e2e

import (
	"strings"
	"testing"

	"github.com/injector/injector/internal/testbed/released"
)

// installLastRelease installs the last release's chart, and starts a replica of its binary.
func (c *cluster) installLastRelease(t *testing.T, flags ...string) (*release, *server) {
	t.Helper()
	r := c.newRelease(t, uniqueName("injector"))
	r.Chart, r.label = released.Chart(t), r.Name
	r.flags = append([]string{patientWebhooks, "--set=label=" + r.label}, flags...)
	must(t, r.upgrade(t))
	t.Cleanup(func() { c.helm(t, "uninstall", r.Name, "--namespace="+r.Namespace) })
	r.apps = c.newNamespace(t, map[string]string{r.label: "enabled"})
	args, env, err := r.Container(t.Context())
	must(t, err)
	replica := startProgram(t, released.Binary(t), reservePort(t), args, env)
	replica.awaitReady(t)
	r.service.add(replica.listen.Addr())
	r.awaitServing(t)
	return r, replica
}

func TestPodsOfTheLastReleaseAreCurrentBeforeAndAfterTheUpgrade(t *testing.T) {
	t.Parallel()
	// Doctor looks at every namespace.
	r, replica := ownCluster(t).installLastRelease(t, templateFlag(t, "logs", shipperAt("1")),
		"--set=allowedImages={example.com}", "--set=extraArgs={--allowed-images=example.org}")
	r.create(t, r.apps, workload("Deployment", "web", "", ""))
	r.create(t, r.apps, strings.Replace(workload("StatefulSet", "db", "", ""), "example.com", "example.org", 1))
	states := map[string]string{"Deployment/web": "current 1", "StatefulSet/db": "current 1"}
	r.awaitStates(t, states)
	r.expect(t, 0, "doctor", "ok      ca-secret")
	r.expect(t, 0, "diff --upgrade", "0 changed, 0 denied, 2 unchanged")

	r.Chart = "../charts/injector"
	must(t, r.upgrade(t))
	r.startReplicas(t, 1)
	r.withdraw(replica)
	replica.Kill()
	r.awaitServing(t)
	r.kubectl(t, "-n", r.apps, "scale", "deployment/web", "--replicas=2")
	states["Deployment/web"] = "current 2"
	r.awaitStates(t, states)
	r.expect(t, 0, "rollout --yes", "Nothing to restart")
	r.setShipper(t, "2")
	r.expect(t, 1, "status -o wide", `"example.com/shipper:1" -> "example.com/shipper:2"`)
}
