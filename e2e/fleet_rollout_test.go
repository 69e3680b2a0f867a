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
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/testbed/programs"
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

	// While the webhook fails open, a restart would be ready and still no good.
	r.setShipper(t, "3", "--set=webhook.failurePolicy=Ignore")
	r.killReplicas()
	eventually(t, "the webhook to fail open", func() error { return refused(r.serving(t.Context()), "it was accepted") })
	r.expect(t, 1, "rollout --yes --parallel=1", "not restarted: its next pod would be missing", "1 not started")
	same(t, "generations", r.generations(t), "a=2;b=2;")
	r.expect(t, 1, "rollout --yes --parallel=1 --as="+r.restarter(t), "still missing after the restart", "1 not started")
}

// restarter returns a user who may run a rollout, but may not create pods.
func (r *release) restarter(t *testing.T) string {
	t.Helper()
	user := uniqueName("restarter")
	r.kubectl(t, "create", "clusterrole", user, "--verb=get,list,patch", "--resource=mutatingwebhookconfigurations,validatingwebhookconfigurations,"+
		"namespaces,configmaps,events,pods,deployments,statefulsets,daemonsets,replicasets,replicationcontrollers,jobs,cronjobs")
	r.kubectl(t, "create", "clusterrolebinding", user, "--clusterrole="+user, "--user="+user)
	r.awaitCanI(t, "--as="+user, "list", "pods", "--all-namespaces")
	return user
}

func (c *cluster) awaitCanI(t *testing.T, args ...string) {
	t.Helper()
	eventually(t, "the permission", func() error {
		_, err := c.try(t, programs.Kubectl, append([]string{"auth", "can-i"}, args...)...)
		return err
	})
}

// createReady creates workloads, and returns once their controllers count their pods as available.
func (r *release) createReady(t *testing.T, manifests ...string) {
	t.Helper()
	var names []string
	for _, manifest := range manifests {
		object := r.create(t, r.apps, manifest)
		names = append(names, object.GetKind()+"/"+object.GetName())
	}
	r.kubectl(t, append([]string{"-n", r.apps, "rollout", "status"}, names...)...)
}

// restarted names the workloads that have the restart annotation.
func (r *release) restarted(t *testing.T) []string {
	t.Helper()
	const names = `{{range .items}}{{if .spec.template.metadata.annotations}}{{.metadata.name}} {{end}}{{end}}`
	return strings.Fields(r.kubectl(t, "-n", r.apps, "get", "deployments,statefulsets", "-o=go-template="+names))
}

func TestRolloutWhileTheInjectorIsDown(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, templateFlag(t, "logs", shipperAt("1")))
	r.playKubelet(t, r.apps, func(*corev1.Pod) bool { return true })
	r.createReady(t, workload("StatefulSet", "a", "", ""), workload("StatefulSet", "b", "", ""), workload("StatefulSet", "c", "", ""))
	r.setShipper(t, "2")
	blind := "rollout --yes --timeout=2s --as=" + r.restarter(t)
	r.killReplicas()

	r.expect(t, 1, "rollout --yes", "it will have downtime", "not restarted", "failed calling webhook", "0 done")
	same(t, "restarted", r.restarted(t), []string{})

	// Who cannot try a pod loses one workload, and no more however often they run it.
	r.expect(t, 1, blind+" --parallel=1", "warning: could not check its next pod without the permission to create pods", "2 not started")
	r.awaitStates(t, map[string]string{"StatefulSet/a": "failing 0", "StatefulSet/b": "outdated 1", "StatefulSet/c": "outdated 1"})
	r.expect(t, 1, "status", "it has 0 of 1 pods, since they are refused", "failed calling webhook")
	r.expect(t, 1, blind, "its last restart has not finished", "2 not started")
	r.expect(t, 1, "rollout --yes", "its last restart has not finished", "2 not started")
	same(t, "restarted", r.restarted(t), []string{"a"})

	r.startReplicas(t, 1)
	r.awaitServing(t)
	r.kubectl(t, "-n", r.apps, "label", "statefulset/a", "try=again") // Its controller has backed off.
	r.expect(t, 0, "rollout --yes", "0 stopped")
	r.awaitStates(t, map[string]string{"StatefulSet/a": "current 1", "StatefulSet/b": "current 1", "StatefulSet/c": "current 1"})
	managers := r.kubectl(t, "-n", r.apps, "get", "statefulset/b", "-o=jsonpath={.metadata.managedFields[*].manager}")
	if !strings.Contains(managers, "injector-rollout") || strings.Contains(managers, "kubectl") {
		t.Errorf("its fields are managed by %s", managers)
	}
}

func TestRolloutRestartsNothingWhosePodIsRefused(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, templateFlag(t, "logs", shipperAt("1")))
	r.playKubelet(t, r.apps, func(*corev1.Pod) bool { return true })
	r.createReady(t, workload("Deployment", "held", "", ""), workload("Deployment", "rolling", "", ""),
		workload("Deployment", "recreate", "strategy: {type: Recreate},", ""), workload("StatefulSet", "set", "", ""))
	r.kubectl(t, "-n", r.apps, "annotate", "deployment/held", "sidecar.injector/restart=false")

	r.kubectl(t, "label", "namespace", r.apps, "pod-security.kubernetes.io/enforce=baseline")
	must(t, r.upgrade(t, templateFlag(t, "logs", privilegedShipper)))
	r.awaitRefusal(t, "violates PodSecurity")
	r.expect(t, 1, "rollout --yes --parallel=1", "forbids a restart", "violates PodSecurity", "0 done, 3 stopped")
	same(t, "restarted", r.restarted(t), []string{})

	r.setShipper(t, "2")
	r.kubectl(t, "-n", r.apps, "create", "quota", "pods", "--hard=pods=4")
	r.awaitRefusal(t, "exceeded quota")
	r.expect(t, 1, "rollout --yes --parallel=1", "deployment/rolling: stopped: not restarted", "exceeded quota", "2 done, 1 stopped")
	same(t, "restarted", r.restarted(t), []string{"recreate", "set"})

	r.kubectl(t, "annotate", "namespace", r.apps, "sidecar.injector/restart=false")
	r.expect(t, 0, "rollout --yes", "its namespace's annotation sidecar.injector/restart forbids a restart", "Nothing to restart")
}

var privilegedShipper = strings.Replace(shipperAt("1"), "restartPolicy", "securityContext: {capabilities: {add: [SYS_ADMIN]}}, restartPolicy", 1)

func (r *release) awaitRefusal(t *testing.T, parts ...string) {
	t.Helper()
	eventually(t, "a refusal", func() error { return refused(r.api.Create(t.Context(), plainPod(r.apps), client.DryRunAll), parts...) })
}

func TestRolloutPrintsWhatFreesAStuckStatefulSet(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, templateFlag(t, "logs", shipperAt("1")))
	r.playKubelet(t, r.apps, func(pod *corev1.Pod) bool { return !strings.Contains(outline(pod), "typo") })
	r.createReady(t, workload("StatefulSet", "db", "replicas: 2,", ""))
	r.setShipper(t, "typo")
	r.expect(t, 1, "rollout --yes --timeout=2s", "not ready within 2s")
	eventually(t, "the broken pod", func() error { return contains(r.kubectl(t, "-n", r.apps, "get", "pods", "-o=yaml"), "shipper:typo") })

	r.setShipper(t, "1")
	free := "kubectl -n " + r.apps + " delete pod db-1"
	r.expect(t, 1, "status", free)
	r.expect(t, 1, "rollout --yes", "stopped: its last restart has not finished", "free it with: "+free)
	r.kubectl(t, strings.Fields(free)[1:]...)
	r.kubectl(t, "-n", r.apps, "rollout", "status", "statefulset/db")
	r.expect(t, 0, "rollout --yes", "Nothing to restart")
}
