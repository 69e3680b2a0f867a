package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/staging"
	"github.com/injector/injector/internal/testbed/imagekubelet"
	"github.com/injector/injector/internal/testbed/programs"
)

func TestStagedChangesSurviveFaults(t *testing.T) {
	t.Parallel()
	f := newStagedFleet(t)
	f.story("the controller's account can do no more than it must", f.leastPrivilege)
	f.story("with no controller, an edit reaches no pod", f.noController)
	f.story("the controller is killed in each phase of a good change", f.killedInEachPhase)
	f.story("a standby rolls back, across a restart of the API server", f.leaderChanges)
	f.story("the record is deleted or damaged", f.recordIsRestored)
	f.story("a lost record does not bless what was rolled back", f.recordIsLost)
	f.story("a full quota and an outage of the webhook are waited for, and a refused restart is left", f.obstacles)
	f.story("a broken workload and a team's bad deploy cause no rollback", f.othersFaults)
	f.story("neither rollout nor the controller can be taken from a text that was rolled back", f.controllerIsTakenAway)
}

func (f *stagedFleet) leastPrivilege(t *testing.T) {
	as := func(args ...string) error {
		_, err := f.try(t, programs.Kubectl, append(args, "--as=system:serviceaccount:injector:injector-controller")...)
		return err
	}
	patch := func(workload, change string) error {
		return as("-n", f.canary, "patch", workload, "--dry-run=server", "-p="+change)
	}
	const onlyRestart = "nothing in a workload but the restart annotation"
	eventually(t, "the policy to hold", func() error { return refused(patch("deploy/web", `{"spec":{"replicas":0}}`), onlyRestart) })
	for _, workload := range []string{"deploy/web", "sts/db", "ds/agent"} {
		must(t, patch(workload, `{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"now"}}}}}`))
		must(t, refused(patch(workload, `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"other"}]}}}}`), onlyRestart))
	}
	for _, change := range []string{
		`{"spec":{"template":{"metadata":{"annotations":{"sidecar.injector/inject":"false"}}}}}`,
		`{"spec":{"template":{"metadata":{"labels":{"more":"x"}}}}}`, `{"spec":{"paused":true}}`,
		`{"metadata":{"labels":{"more":"x"}}}`, `{"metadata":{"annotations":{"more":"x"}}}`, `{"metadata":{"finalizers":["example.com/x"]}}`,
	} {
		must(t, refused(patch("deploy/web", change), onlyRestart))
	}
	must(t, refused(as("-n", f.apps, "run", "pod", "--image=example.com/app:1"), "only as a dry run"))
	must(t, as("-n", f.apps, "run", "pod", "--image=example.com/app:1", "--dry-run=server"))
	must(t, refused(as("-n", f.canary, "delete", "pod", "db-0", "--wait=false"), "only the unready pods of"))
	must(t, refused(as("-n", f.canary, "delete", "pod", "-l=app=web", "--wait=false"), "only the unready pods of"))
	must(t, refused(as("-n", f.Namespace, "create", "configmap", "more-templates"), "forbidden"))
	must(t, refused(as("-n", f.Namespace, "get", "secrets"), "forbidden"))
}

// replaceReplicas leaves only replicas that have seen nothing but what the cluster has now.
func (f *stagedFleet) replaceReplicas(t *testing.T) {
	t.Helper()
	f.killReplicas()
	f.startReplicas(f.owner, 2)
	eventually(t, "a pod to be admitted", func() error { return f.api.Create(t.Context(), plainPod(f.apps), client.DryRunAll) })
}

func (f *stagedFleet) noController(t *testing.T) {
	f.killController(t)
	f.edit(t, sidecar{tag: "2", soak: longSoak})
	f.awaitProgress(t, "side", "waiting", func(p staging.Progress) bool { return p.Phase == staging.Waiting })
	out, _ := f.tryInjector(t, "doctor") // Without a kubelet, it also finds no endpoint.
	must(t, contains(out.stdout, "no controller is running"))
	f.replaceReplicas(t)
	same(t, "a new pod", f.newPodGets(t, f.canary, "db"), "side:1")

	// The check of ConfigMaps fails open, so a broken text gets in while no replica runs.
	f.killReplicas()
	f.kubectl(t, "-n", f.Namespace, "create", "configmap", "broken", "--from-literal=_helpers.tpl={{ define")
	f.kubectl(t, "-n", f.Namespace, "label", "configmap", "broken", "sidecar.injector/templates=true")
	f.replaceReplicas(t)
	same(t, "a new pod beside a broken text", f.newPodGets(t, f.canary, "db"), "side:1")
	f.kubectl(t, "-n", f.Namespace, "delete", "configmap", "broken")
}

func (f *stagedFleet) killedInEachPhase(t *testing.T) {
	before := f.edits(t)
	f.controller = f.startController(t)
	f.awaitProgress(t, "side", "begun", func(p staging.Progress) bool { return p.Percent == 50 })
	f.replaceController(t)
	f.awaitRestarting(t, "side")
	f.replaceController(t)
	f.awaitSoak(t, "side")
	f.replaceController(t)
	f.command(t, "rollout", "pause", "side")
	f.replaceController(t)
	f.awaitMetrics(t, `injector_rollout_phase{phase="paused",template="side"} 1`)
	same(t, "restarts in the first step", f.restartsSince(t, before), "agent:1 db:1 web:1")

	// A shorter soak is no new revision.
	f.edit(t, sidecar{tag: "2"})
	f.command(t, "rollout", "resume", "side")
	f.awaitProgress(t, "side", "in its last step", func(p staging.Progress) bool { return p.Percent == 100 })
	f.replaceController(t)
	f.awaitPhase(t, "side", staging.Stable)
	f.awaitRunning(t, "side:2", allWorkloads...)
	same(t, "restarts", f.restartsSince(t, before), eachOnce)
}

func (f *stagedFleet) leaderChanges(t *testing.T) {
	standby := f.startController(t)
	same(t, "a standby's metrics", len(standby.scrape(t)), 0)
	f.edit(t, sidecar{tag: imagekubelet.Crashing})
	watched := make(chan output, 1)
	go func() {
		out, _ := f.tryInjector(t, "rollout", "status", "--watch") // A rollback makes it fail.
		watched <- out
	}()
	f.awaitProgress(t, "side", "rolling back", func(p staging.Progress) bool { return p.Phase == staging.RolledBack })
	f.controller.Kill()
	f.controller = standby
	must(t, f.RestartAPIServer(t.Context()))
	f.awaitPhase(t, "side", staging.RolledBack)
	must(t, contains((<-watched).stdout, "TEMPLATE", "rolled-back"))
	f.awaitRunning(t, "side:2", allWorkloads...)
	must(t, lacksAll(fmt.Sprint(f.reached("side:"+imagekubelet.Crashing)), otherWorkloads...))
}

func (f *stagedFleet) record(t *testing.T) (*corev1.ConfigMap, error) {
	record := new(corev1.ConfigMap)
	return record, f.api.Get(t.Context(), client.ObjectKey{Namespace: f.Namespace, Name: "injector-record"}, record)
}

func (f *stagedFleet) recordIsRestored(t *testing.T) {
	sound, err := f.record(t)
	must(t, err)
	for _, harm := range [][]string{
		{"delete", "configmap", "injector-record", "--wait=false"},
		{"patch", "configmap", "injector-record", `-p={"data":{"record.json":"{"}}`},
		{"patch", "configmap", "injector-record", `-p={"binaryData":null}`},
	} {
		f.kubectl(t, append(harm, "-n", f.Namespace)...)
		same(t, "a new pod", f.newPodGets(t, f.canary, "db"), "side:2")
		eventually(t, "the record", func() error {
			now, err := f.record(t)
			if err == nil && (!maps.Equal(now.Data, sound.Data) || len(now.BinaryData) != len(sound.BinaryData)) {
				return fmt.Errorf("it has %v", now.Data)
			}
			return err
		})
	}

	// Helm takes the restored ConfigMap for its own, and leaves its content alone. A value that the template does not read is no edit of it.
	before := f.edits(t)
	f.values.SharedValues["unread"] = "1"
	must(t, f.upgrade(t, f.valuesFlag(t)))
	must(t, contains(f.awaitPhase(t, "side", staging.RolledBack).Reason, "container side: "))
	same(t, "restarts", f.restartsSince(t, before), "")
}

func (f *stagedFleet) recordIsLost(t *testing.T) {
	f.killController(t)
	must(t, f.api.Delete(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: f.Namespace, Name: "injector-record"}}))
	f.controller = f.startController(t)
	must(t, contains(f.awaitPhase(t, "side", staging.Paused).Reason, "injector rollout promote side"))
	same(t, "a new pod", f.newPodGets(t, f.canary, "db"), "side:2")

	f.edit(t, sidecar{tag: "2"})
	f.awaitPhase(t, "side", staging.Stable)
}

func (f *stagedFleet) obstacles(t *testing.T) {
	f.kubectl(t, "-n", f.canary, "create", "cronjob", "yearly", "--image=example.com/app:1", "--schedule=0 0 29 2 *")
	// Far below what is in use, so that not even a workload which deletes a pod first makes room.
	f.kubectl(t, "-n", f.canary, "create", "quota", "full", "--hard=pods=1")
	eventually(t, "the quota to be counted", func() error {
		return contains(f.kubectl(t, "-n", f.canary, "get", "quota", "full", "-o=jsonpath={.status.used.pods}"), "6")
	})
	// A webhook that changes a workload in the same request makes the restart more than the policy allows.
	f.values.OtherKinds = []map[string][]string{{"apiGroups": {"apps"}, "resources": {"deployments"}, "operations": {"UPDATE"}}}
	f.values.Templates["mark"] = `match: {kinds: [Deployment], operations: [UPDATE]}
template: 'metadata: {annotations: { {{ if eq .Object.metadata.name "shop" }}marked: "yes"{{ end }} }}'`
	before := f.edits(t)
	f.edit(t, sidecar{tag: "8", timeout: "10m"})
	awaitReason := func(part string) {
		f.awaitProgress(t, "side", "waiting for a workload", func(p staging.Progress) bool {
			return p.Percent == 50 && contains(p.Reason, "waiting for "+f.canary, part) == nil
		})
	}
	awaitReason("exceeded quota")
	same(t, "restarts under a full quota", f.restartsSince(t, before), "")
	f.killReplicas()
	awaitReason("failed calling webhook")
	f.replaceReplicas(t)
	f.kubectl(t, "-n", f.canary, "delete", "quota", "full")

	progress := f.awaitPhase(t, "side", staging.Stable)
	must(t, contains(progress.GivenUp[f.apps+"/deployment/shop"], "nothing in a workload but the restart annotation"))
	f.awaitEvent(t, f.apps, "Deployment/shop Warning GivenUp")
	same(t, "restarts", f.restartsSince(t, before), "agent:1 api:1 db:1 queue:1 web:1")
	f.kubectl(t, "-n", f.canary, "delete", "cronjob", "yearly")
	f.values.OtherKinds = nil
	delete(f.values.Templates, "mark")
}

func (f *stagedFleet) othersFaults(t *testing.T) {
	const broken = "app=example.com/app:" + imagekubelet.Missing
	f.kubectl(t, "-n", f.canary, "set", "image", "ds/agent", broken)
	f.kubectl(t, "-n", f.apps, "annotate", "sts/queue", "sidecar.injector/restart=false")
	eventually(t, "the broken pod", func() error {
		return contains(f.kubectl(t, "-n", f.canary, "get", "pods", "-l=app=agent"), "ImagePullBackOff")
	})
	// The record knows a workload by its kind in lower case.
	impostor := plainPod(f.canary)
	impostor.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "deployment", Name: "web", UID: "1", Controller: new(true)}}
	must(t, f.api.Create(t.Context(), impostor))
	before := f.edits(t)
	f.edit(t, sidecar{tag: "3", soak: longSoak})
	f.awaitSoak(t, "side")
	f.kubectl(t, "-n", f.canary, "set", "image", "deploy/web", broken)
	eventually(t, "the team's broken pod", func() error {
		return contains(f.kubectl(t, "-n", f.canary, "get", "pods", "-l=app=web"), "ImagePullBackOff")
	})

	f.edit(t, sidecar{tag: "3"})
	progress := f.awaitPhase(t, "side", staging.Stable)
	must(t, contains(progress.Unhealthy[f.canary+"/daemonset/agent"], "container app: "))
	f.awaitRunning(t, "side:3", "db", "api", "shop")
	same(t, "edits", f.restartsSince(t, before), "api:1 db:1 shop:1 web:2")
	must(t, client.IgnoreNotFound(f.api.Delete(t.Context(), impostor)))
	f.awaitMetrics(t, `injector_workloads{state="outdated"} 2`+"\n")
}

func (f *stagedFleet) controllerIsTakenAway(t *testing.T) {
	f.edit(t, sidecar{tag: "4", soak: longSoak})
	f.command(t, "rollout", "abort", "side")
	_, f.values.Templates["side"], _ = strings.Cut(f.values.Templates["side"], "}\n")
	must(t, f.upgrade(t, f.valuesFlag(t)))
	f.replaceReplicas(t)
	same(t, "a new pod, without rollout", f.newPodGets(t, f.canary, "db"), "side:3")
	_, err := f.Apply(t.Context(), patientWebhooks, f.valuesFlag(t))
	must(t, refused(err, "controller.enabled cannot be switched off while an edit of side"))

	// A tool that applies the rendered chart cannot refuse. It leaves the record, and that is enough.
	record, err := f.record(t)
	must(t, err)
	same(t, "Argo CD's option", record.Annotations["argocd.argoproj.io/sync-options"], "Prune=false")
	f.killReplicas()
	f.startReplicas(f.owner, 1, "--controller=false")
	f.awaitServing(t)
	same(t, "a new pod, without the controller", f.newPodGets(t, f.canary, "db"), "side:3")
	f.replaceReplicas(t)

	f.edit(t, sidecar{tag: "3"})
	f.awaitPhase(t, "side", staging.Stable)
	f.values.Templates["side"] = sidecar{tag: "4"}.String()
	notes, err := f.Apply(t.Context(), patientWebhooks, f.valuesFlag(t))
	must(t, err)
	must(t, contains(notes, "WARNING: controller.enabled is off, so rollout has no effect in side"))
	// The controller still runs, as its pod would for a moment, and must not leave a record behind.
	eventually(t, "the record to go", func() error {
		_, err := f.record(t)
		if apierrors.IsNotFound(err) {
			return nil
		}
		return fmt.Errorf("it is there (%w)", err)
	})
	f.controller.Kill()
	f.replaceReplicas(t)
	same(t, "a new pod", f.newPodGets(t, f.apps, "queue"), "side:4")
	eventually(t, "doctor's warning", func() error {
		out, _ := f.tryInjector(t, "doctor") // Without a kubelet, it also finds no endpoint.
		return contains(out.stdout, "the template side has rollout, but there is no controller")
	})
}
