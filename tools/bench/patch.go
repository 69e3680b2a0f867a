package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/injector/injector/internal/testbed/node"
	"github.com/injector/injector/internal/testbed/programs"
)

const (
	// patchCommand runs the part patch. It takes a process of its own, which the node starts once more inside its namespaces.
	patchCommand = "patch-on-the-node"

	patchedWorkloads, patchedReplicas = 3, 10
)

// patch times a new image for a sidecar of 30 pods on a real node, in place and by restarts. It needs root.
func (b *bench) patch(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self, patchCommand)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

func patchOnTheNode() error {
	if node.Main(node.Options{Repository: "."}, measurePatching) != 0 {
		return errors.New("the measurement on the node has failed")
	}
	return nil
}

func measurePatching(ctx context.Context, n *node.Node) error {
	for _, image := range []string{"app:1", "sidecar:1", "sidecar:2", "sidecar:3"} {
		if err := n.Push(ctx, "example.com/"+image, node.Image{Entrypoint: []string{"sh", "-c", node.Idle}, Env: []string{"IMAGE=" + image}}); err != nil {
			return err
		}
	}
	helm, err := programs.Find(ctx, programs.Helm)
	kubectl, later := programs.Find(ctx, programs.Kubectl)
	if err := errors.Join(err, later); err != nil {
		return err
	}
	// shell runs a script, whose commands must all succeed.
	shell := func(script string) error {
		cmd := exec.CommandContext(ctx, "sh", "-ec", script)
		cmd.Env = append(append(os.Environ(), n.Env()...), "helm="+helm, "kubectl="+kubectl, "injector="+n.Injector)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", script, err, out)
		}
		return nil
	}

	setUp := []byte("$kubectl create namespace shop; $kubectl label namespace shop sidecar-injection=enabled\n" + installSidecar(1))
	for i := range patchedWorkloads {
		setUp = fmt.Appendf(setUp, "$kubectl -n shop create deployment web%d --image=example.com/app:1 --replicas=%d\n", i, patchedReplicas)
	}
	if err := shell(string(setUp) + "$kubectl -n shop rollout status deployments --timeout=5m"); err != nil {
		return err
	}
	for i, way := range []struct{ name, flag string }{{"in place", "--in-place"}, {"by restarting them", ""}} {
		if err := shell(installSidecar(2 + i)); err != nil {
			return err
		}
		start := time.Now()
		if err := shell("$injector rollout -n shop --yes " + way.flag); err != nil {
			return err
		}
		took := time.Since(start)
		// A rollout that finds nothing to do succeeds too.
		if err := shell("$injector status -n shop"); err != nil {
			return err
		}
		fmt.Printf("  a new sidecar for %d pods in %d Deployments, %s: %.0f s\n", patchedWorkloads*patchedReplicas, patchedWorkloads, way.name, took.Seconds())
	}
	return nil
}

// installSidecar returns a script that installs a version of the sidecar, and waits until new pods get it.
func installSidecar(version int) string {
	const script = `$helm upgrade --install injector charts/injector -n injector --create-namespace --wait -f - <<EOF
replicas: 1
templates: {sidecar: {template: 'spec: {initContainers: [{name: sidecar, image: "IMAGE", restartPolicy: Always}]}'}}
EOF
timeout 60 sh -c 'until $kubectl -n shop run probe --image=app --dry-run=server -o yaml | grep -q IMAGE; do sleep 0.5; done'
`
	return strings.ReplaceAll(script, "IMAGE", fmt.Sprint("example.com/sidecar:", version))
}
