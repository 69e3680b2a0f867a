package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestServerDryRunShowsTheInjectionAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	in := sharedCluster(t).install(t, files{"logs.yaml": shipperTemplate})
	shown := in.kubectl(t, "-n", in.apps, "apply", "--dry-run=server", "-o=json", "-f", tempFile(t, "pod.yaml", "---\n"+ownPod))
	same(t, "pod", outline(decode[corev1.Pod](t, shown)), ownSpecInjected)
	same(t, "stored pods", in.kubectl(t, "-n", in.apps, "get", "pods", "-o=name"), "")

	// Events go out in order, so once the real pod's is there, the dry run's would be too.
	warnAbout := func(owner string, options ...client.CreateOption) {
		warnings, err := in.tryCreate(t, decode[corev1.Pod](t, fmt.Sprintf(`{metadata: {namespace: %s, generateName: app-,
			annotations: {sidecar.injector/logs.colour: debug},
			ownerReferences: [{apiVersion: batch/v1, kind: Job, name: %[2]s, uid: %[2]s, controller: true}]}, spec: {%s}}`, in.apps, owner, ownSpec)), options...)
		must(t, err)
		must(t, anyContains(warnings, "colour"))
	}
	warnAbout("dry", client.DryRunAll)
	warnAbout("real")
	in.awaitEvent(t, in.apps, "Job/real", "colour")
	if events := in.events(t, in.apps); anyContains(events, "Job/dry") == nil {
		t.Errorf("a dry run posted an Event: %q", events)
	}
}

// The copy has the injected items but no status annotation to say so.
func TestDebugCopyIsNotInjectedTwice(t *testing.T) {
	t.Parallel()
	in := sharedCluster(t).install(t, files{"logs.yaml": shipperTemplate})
	in.admit(t, in.apps, decode[corev1.Pod](t, ownPod))
	in.kubectl(t, "-n", in.apps, "debug", "own", "--copy-to=copy", "--profile=general", "--container=debugger", "--image=busybox:1.37")
	same(t, "copy", outline(decode[corev1.Pod](t, in.kubectl(t, "-n", in.apps, "get", "pod", "copy", "-o=json"))), `
init shipper example.com/shipper:3 [LEVEL=info] [logs:/logs token]
init migrate example.com/migrate:1 [] [token]
container app example.com/app:1 [Z=first OPTS=-Xmx1g -Dlogs] [data:/data token logs:/var/log/app]
container debugger busybox:1.37 [OPTS=-Dlogs] [token logs:/var/log/app]
volumes [data token logs]`)
}

func TestManifestInjectedOfflineIsNotInjectedTwice(t *testing.T) {
	t.Parallel()
	in := sharedCluster(t).install(t, files{"logs.yaml": shipperTemplate})
	folder := filepath.Dir(tempFile(t, "logs.yaml", shipperTemplate))
	offline, err := in.tryInjector(t, "inject", "--templates", folder, "-n", in.apps, "-f", tempFile(t, "pod.yaml", "---\n"+ownPod))
	must(t, err)
	pod := decode[corev1.Pod](t, offline.stdout)
	status := pod.Annotations["sidecar.injector/status"]
	must(t, contains(status, `"name":"logs"`))

	in.admit(t, in.apps, pod)
	same(t, "status", pod.Annotations["sidecar.injector/status"], status)
	same(t, "pod", outline(pod), `
init shipper example.com/shipper:3 [LEVEL=info] [logs:/logs token]
init migrate example.com/migrate:1 [] [token]
container app example.com/app:1 [Z=first OPTS=-Xmx1g -Dlogs] [data:/data logs:/var/log/app token]
volumes [data logs token]`)
}
