package e2e

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestArgoRolloutsAreWorkloads(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, templateFlag(t, "logs", shipperAt("1")))
	r.playKubelet(t, r.apps, func(pod *corev1.Pod) bool { return !strings.Contains(outline(pod), "typo") })
	r.playArgo(t, r.apps)
	r.create(t, r.apps, argoRollout("web", "replicas: 2, strategy: {canary: {}},"))
	r.create(t, r.apps, argoRollout("releasing", "strategy: {blueGreen: {}},"))
	r.kubectl(t, "-n", r.apps, "annotate", "rollouts.argoproj.io/releasing", argoRelease+"=next")
	r.create(t, r.apps, workload("Deployment", "source", "replicas: 0,", ""))
	r.create(t, r.apps, `{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: single},
		spec: {workloadRef: {apiVersion: apps/v1, kind: Deployment, name: source}}}`)
	states := map[string]string{"Rollout/web": "current 2", "Rollout/releasing": "current 1", "Rollout/single": "current 1", "Deployment/source": "current 0"}
	r.awaitStates(t, states)
	r.expect(t, 0, "explain ro/single", "logs: applied")

	// Its one pod is evicted, Argo calls the restart done, and the new pod never starts.
	r.setShipper(t, "typo")
	r.expect(t, 0, "rollout --dry-run", "in the middle of its own release", "changed; it will have downtime\n  "+r.apps+"/rollout/web")
	r.expect(t, 1, "rollout --yes --parallel=1 --timeout=5s", "rollout/single: stopped: not ready within 5s", "1 not started")
	eventually(t, "the broken pod", func() error { return contains(r.kubectl(t, "-n", r.apps, "get", "pods", "-o=yaml"), "shipper:typo") })

	r.setShipper(t, "2")
	_, free, _ := strings.Cut(r.expect(t, 1, "rollout --yes", "its last restart has not finished", "1 not started"), "free it with: kubectl ")
	free, _, _ = strings.Cut(free, "\n")
	r.kubectl(t, strings.Fields(free)...)
	r.awaitCommand(t, 0, "rollout --yes", "rollout/web: done")
	states["Rollout/releasing"] = "outdated 1"
	r.awaitStates(t, states)
	same(t, "the pod template's annotations", r.kubectl(t, "-n", r.apps, "get", "rollouts.argoproj.io/web", "-o=jsonpath={.spec.template.metadata.annotations}"), "")

	// Who may not read Rollouts still learns of their pods.
	r.expect(t, 1, "status -o wide --as="+r.restarter(t), "rollout/releasing", "you may not list it")
}
