package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// generations counts the edits to each Deployment's spec, and so its restarts.
func (r *release) generations(t *testing.T) string {
	t.Helper()
	return r.kubectl(t, "-n", r.apps, "get", "deployments", "-o=jsonpath={range .items[*]}{.metadata.name}={.metadata.generation};{end}")
}

func TestRollout(t *testing.T) {
	t.Parallel()
	// A DaemonSet needs a node, which would give other tests' DaemonSets a pod too.
	r := ownCluster(t).installRelease(t, templateFlag(t, "logs", shipperAt("1")))
	must(t, r.api.Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}}))
	r.kubectl(t, "taint", "node", "node", "node.kubernetes.io/not-ready-")
	r.playKubelet(t, r.apps, func(*corev1.Pod) bool { return true })
	for _, manifest := range []string{
		workload("Deployment", "web", "replicas: 2,", ""), workload("StatefulSet", "db", "replicas: 2,", ""), workload("DaemonSet", "agent", "", ""),
		workload("Deployment", "paused", "", ""), workload("StatefulSet", "manual", "updateStrategy: {type: OnDelete},", ""), workload("Job", "job", "", ""),
		`{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {containers: [{name: app, image: a}]}}`,
		r.injector(t, "inject", "--templates="+tempFile(t, "logs.yaml", shipperAt("1")), "-f", tempFile(t, "offline.yaml", workload("Deployment", "offline", "", ""))),
	} {
		r.create(t, r.apps, manifest)
	}
	r.awaitPods(t, r.apps, nil, 10)
	r.expect(t, 0, "status")
	r.kubectl(t, "-n", r.apps, "rollout", "pause", "deployment/paused")
	r.setShipper(t, "2")

	before := r.generations(t)
	r.expect(t, 0, "rollout --dry-run", "To restart:", "it is paused", "OnDelete", "it is a Job", "bare pod", "injected offline")
	r.expect(t, 1, "rollout", "Restart them?", "nothing was restarted")
	r.expect(t, 2, "rollout --yes --template=log", `did you mean "logs"`)
	same(t, "generations", r.generations(t), before)

	r.expect(t, 0, "rollout --yes --template=logs --limit=1", "[1/1] "+r.apps+"/daemonset/agent: done", "leaves 2 workloads")
	r.expect(t, 0, "rollout --yes -o json", `"done": [`, "2 done, 0 stopped")
	r.awaitStates(t, map[string]string{
		"Deployment/web": "current 2", "StatefulSet/db": "current 2", "DaemonSet/agent": "current 1", "Deployment/paused": "outdated 1",
		"StatefulSet/manual": "outdated 1", "Job/job": "outdated 1", "Pod/bare": "outdated 1", "Deployment/offline": "outdated 1",
	})
	r.expect(t, 0, "rollout --yes", "Nothing to restart")
}

func TestRolloutThatFailsOrIsInterrupted(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, templateFlag(t, "logs", shipperAt("1")))
	var stuck atomic.Bool
	r.playKubelet(t, r.apps, func(*corev1.Pod) bool { return !stuck.Load() })
	for _, name := range []string{"a", "b"} {
		r.create(t, r.apps, workload("Deployment", name, "", ""))
		r.kubectl(t, "-n", r.apps, "rollout", "status", "deployment/"+name)
	}
	r.setShipper(t, "2")
	stuck.Store(true)

	cmd := exec.CommandContext(t.Context(), binary(t), "rollout", "--injector-namespace="+r.Namespace, "-n", r.apps, "--parallel=1")
	cmd.Env, cmd.Stdin = append(os.Environ(), r.Env()...), strings.NewReader("y\n")
	progress, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	var printed strings.Builder
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		if printed.WriteString(lines.Text() + "\n"); strings.HasSuffix(lines.Text(), "/a: restarted") {
			must(t, cmd.Process.Signal(os.Interrupt))
		}
	}
	must(t, refused(cmd.Wait(), "exit status 1"))
	must(t, contains(printed.String(), "0 done, 1 stopped, 1 not started"))
	same(t, "generations", r.generations(t), "a=2;b=1;")

	r.expect(t, 1, "rollout --yes --parallel=1 --timeout=2s", "already restarting", "not ready within 2s", "1 not started", "describe deployment/a", "again")
	same(t, "generations", r.generations(t), "a=2;b=1;")

	stuck.Store(false)
	r.expect(t, 0, "rollout --yes --parallel=1", "/b: done")
	same(t, "generations", r.generations(t), "a=2;b=2;")
	r.awaitStates(t, map[string]string{"Deployment/a": "current 1", "Deployment/b": "current 1"})

	// While the webhook fails open, a restart is ready and still no good.
	r.setShipper(t, "3", "--set=webhook.failurePolicy=Ignore")
	r.killReplicas()
	eventually(t, "the webhook to fail open", func() error { return refused(r.serving(t.Context()), "it was accepted") })
	r.expect(t, 1, "rollout --yes --parallel=1", "still missing after the restart", "1 not started")
}
