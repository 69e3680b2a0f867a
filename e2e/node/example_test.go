//go:build node

package node_test

import (
	"testing"

	"github.com/injector/injector/internal/testbed/node"
)

// This is the example in docs/development.md.
func TestSidecarGreets(t *testing.T) {
	t.Parallel()
	push(t, "example.com/hello:1", node.Image{Entrypoint: []string{"sh", "-c", "echo hello; " + node.Idle}})
	r := install(t, `templates: {hello: {template: 'spec: {containers: [{name: hello, image: "example.com/hello:1"}]}'}}`)
	pod := r.apps.start(t, plainPod)
	r.apps.awaitLogs(t, pod.Name, "hello", "hello\n")
}
