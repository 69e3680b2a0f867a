//go:build node

package node_test

import (
	"testing"

	"github.com/injector/injector/internal/testbed/node"
)

func TestSidecarRunsBesideTheApplication(t *testing.T) {
	t.Parallel()
	push(t, "example.com/greeter:1", node.Image{Entrypoint: []string{"sh", "-c", `echo "hello from $HOSTNAME" | tee /shared/greeting; ` + node.Idle}})
	r := install(t, `
templates:
  greeter:
    template: |
      spec:
        containers: [{name: greeter, image: "example.com/greeter:1", volumeMounts: [{name: shared, mountPath: /shared}]}]
        volumes: [{name: shared, emptyDir: {}}]
      appContainers:
      - volumeMounts: [{name: shared, mountPath: /shared}]
`)
	pod := r.apps.start(t, plainPod)
	r.apps.awaitLogs(t, pod.Name, "greeter", "hello")
	same(t, "what the application reads", r.apps.exec(t, pod.Name, "app", "cat /shared/greeting"), "hello from "+pod.Name+"\n")

	status, err := r.injector(t, "status", "--namespace="+string(r.apps))
	must(t, err)
	must(t, contains(status, "greeter"))
}
