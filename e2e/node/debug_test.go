//go:build node

package node_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/testbed/node"
)

// The registry has these images only under the mirror's path, so a container that was not moved cannot start.
func TestADebugContainerAndAnUpdatedImageAreMirrored(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"debugger:1", "updated:2"} {
		push(t, "example.com/mirrored/"+name, node.Image{Entrypoint: []string{"sh", "-c", `echo "` + name + ` in $ZONE"; ` + node.Idle}})
	}
	// The edit has every kind of field that a debug container may not have.
	r := install(t, `
templates:
  mirror:
    template: |
      spec:
        volumes: [{name: scratch, emptyDir: {}}]
      appContainers:
      - include: [debug]
        imageRewrite: [{from: upstream.example.org, to: example.com/mirrored}]
        env: [{name: ZONE, value: west}]
        volumeMounts: [{name: scratch, mountPath: /whole}, {name: scratch, mountPath: /part, subPath: part}]
        ports: [{containerPort: 9090}]
        resources: {requests: {cpu: 1m}}
        resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
        lifecycle: {postStart: {exec: {command: ["true"]}}}
        livenessProbe: {exec: {command: ["true"]}}
`)
	pod, namespace := r.apps.start(t, plainPod), "--namespace="+string(r.apps)

	kubectl(t, "debug", namespace, pod.Name, "--container=debug", "--profile=general", "--image=upstream.example.org/debugger:1")
	r.apps.awaitLogs(t, pod.Name, "debug", "debugger:1 in west")

	kubectl(t, "set", "image", namespace, "pod/"+pod.Name, "app=upstream.example.org/updated:2")
	r.apps.awaitLogs(t, pod.Name, "app", "updated:2 in west")
}

func TestAJobWithAPlainSidecarFinishesWithNoToken(t *testing.T) {
	t.Parallel()
	push(t, "example.com/endless:1", node.Image{Entrypoint: []string{"sh", "-c", node.Idle}})
	r := install(t, `
templates:
  endless:
    template: |
      spec:
        automountServiceAccountToken: false
        containers: [{name: endless, image: "example.com/endless:1"}]
`)
	name := r.apps.create(t, `{apiVersion: v1, kind: Pod, metadata: {name: once}, spec: {restartPolicy: Never,
		containers: [{name: app, image: "`+appImage+`", command: [sh, -c, "test ! -e /var/run/secrets/kubernetes.io/serviceaccount/token"]}]}}`)
	pod := r.apps.awaitPod(t, name, "to end", hasEnded)
	same(t, "the phase", pod.Status.Phase, corev1.PodSucceeded)
	same(t, "the sidecar", pod.Spec.InitContainers[0].Name, "endless")
}
