package e2e

// What a patch in place does to containers is tested on the node, in e2e/node. These are its dealings with the API server.

import (
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// setImageOnly changes nothing of shipperAt("1") but its image.
func (r *release) setImageOnly(t *testing.T, header, version string) {
	t.Helper()
	must(t, r.upgrade(t, templateFlag(t, "logs", header+strings.Replace(shipperAt("1"), "shipper:1", "shipper:"+version, 1))))
	eventually(t, "the new image", func() error {
		return contains(r.kubectl(t, "-n", r.apps, "run", "probe", "--image=a", "--dry-run=server", "-o=yaml"), "shipper:"+version)
	})
}

func TestPatchingBesideAnotherWebhook(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, templateFlag(t, "logs", shipperAt("1")))
	r.addNeighbour(t, r.apps, afterInjector, admissionregistrationv1.IfNeededReinvocationPolicy, func(pod *corev1.Pod) {
		useMirror(pod)
		for i := range pod.Spec.InitContainers {
			pod.Spec.InitContainers[i].Env = []corev1.EnvVar{{Name: "ROLE", Value: "reader"}}
		}
	})
	r.create(t, r.apps, workload("StatefulSet", "db", "", ""))
	r.create(t, r.apps, workload("Deployment", "web", "", ""))
	r.awaitPods(t, r.apps, nil, 2)
	r.expect(t, 0, "status --image */shipper:1", "statefulset/db", "deployment/web", "current")
	r.setImageOnly(t, "", "2")

	r.expect(t, 0, "rollout --in-place --yes --limit=1", "/deployment/web: done", "leaves 1 workload")
	r.expect(t, 0, "rollout --in-place --yes -o json", `"to": "mirror.example.com/shipper:2"`)
	r.expect(t, 0, "status --image shipper:1", "No injected container runs")
	r.expect(t, 0, "status --image shipper:2 -o json", `"images": [`, `"state": "current"`)

	r.kubectl(t, "-n", r.apps, "set", "image", "pod/db-0", "shipper=mirror.example.com/shipper:1")
	r.expect(t, 1, "status --image shipper:1", "outdated", "but a pod runs mirror.example.com/shipper:1")
	r.expect(t, 0, "rollout --in-place --yes", "1 done")
	r.expect(t, 0, "status")
}

func TestWhatKeepsAPodFromBeingPatched(t *testing.T) {
	t.Parallel()
	const required = "required: true\n"
	r := sharedCluster(t).installRelease(t, templateFlag(t, "logs", required+shipperAt("1")))
	// No kubelet replaces a container here, and the last pod never becomes ready.
	r.playKubelet(t, r.apps, func(pod *corev1.Pod) bool { return pod.Name != "spent-1" })
	r.createReady(t, workload("Deployment", "single", "", ""), workload("Deployment", "web", "", ""))
	r.create(t, r.apps, workload("StatefulSet", "spent", "replicas: 2,", ""))
	r.awaitPods(t, r.apps, client.MatchingLabels{"app": "spent"}, 2)
	r.kubectl(t, "-n", r.apps, "create", "pdb", "single", "--selector=app=single", "--min-available=1")
	r.kubectl(t, "-n", r.apps, "create", "pdb", "spent", "--selector=app=spent", "--min-available=1")
	r.setImageOnly(t, required, "2")

	r.awaitCommand(t, 0, "rollout --in-place --dry-run", "the PodDisruptionBudget single lets no pod be unready")
	r.expect(t, 1, "rollout --in-place --yes --timeout=1s -l app=spent", "pod spent-0: the PodDisruptionBudget spent allowed no disruption")
	r.expect(t, 0, "status --image shipper:2", "No injected container runs") // Not even spent-1, which could not have proved the image.
	r.expect(t, 1, "rollout --in-place --yes --timeout=1s -l app=web", "shipper has not been replaced yet; the old image was put back")
	r.expect(t, 1, "status -l app=web --image shipper:1", "or a parameter of it has changed")

	user := uniqueName("patcher")
	r.kubectl(t, "create", "clusterrole", user, "--verb=get,list", "--resource=*.*")
	r.kubectl(t, "create", "clusterrolebinding", user, "--clusterrole="+user, "--user="+user)
	r.awaitCommand(t, 0, "rollout --in-place --yes -l app=web --as="+user, "could not be taken back", "unless you may write the templates", "Nothing to patch")
}
