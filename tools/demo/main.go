// Demo starts a throwaway control plane, installs the chart with an example
// template, creates a Deployment and shows what was added to its pod. It runs
// in the repository's root: see `make demo`.
//
//	demo [-keep] INJECTOR
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/internal/testbed/localrelease"
	"github.com/injector/injector/internal/testbed/process"
	"github.com/injector/injector/internal/testbed/programs"
)

const (
	exampleValues     = "config/examples/log-shipper.yaml"
	exampleDeployment = "config/examples/deployment.yaml"
	// patience bounds each wait.
	patience = 2 * time.Minute
)

func main() {
	keep := flag.Bool("keep", false, "keep running until interrupted")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: demo [-keep] INJECTOR")
		os.Exit(2)
	}
	if err := run(flag.Arg(0), *keep); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(binary string, keep bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	step("Starting etcd, kube-apiserver and kube-controller-manager on loopback")
	plane, err := controlplane.Start(ctx, controlplane.Options{Controllers: true})
	if err != nil {
		return err
	}
	defer func() {
		step("Cleaning up")
		plane.Stop()
	}()

	step("Installing the chart with " + exampleValues + ", and running the injector")
	var ports [3]process.Port
	for i := range ports {
		if ports[i], err = process.ReservePort(); err != nil {
			return err
		}
		defer ports[i].Release()
	}
	injector, err := startInjector(ctx, plane, binary, ports[0], ports[1], ports[2])
	if err != nil {
		return err
	}
	defer injector.Kill()

	d := demo{plane: plane, injector: injector}
	if err := d.show(ctx); err != nil {
		return err
	}
	if !keep {
		return nil
	}
	kubectl, err := programs.Find(ctx, programs.Kubectl)
	if err != nil {
		return err
	}
	fmt.Printf("In another terminal:\n\n  export KUBECONFIG=%s\n  %s -n %s get pods -o yaml\n\n", plane.Kubeconfig, kubectl, injectedNamespace)
	fmt.Println("There is no kubelet, so pods stay Pending. Press Ctrl-C to stop.")
	<-ctx.Done()
	return nil
}

// startInjector installs the chart and, in place of a kubelet, runs its Deployment's command.
func startInjector(ctx context.Context, plane *controlplane.ControlPlane, binary string, listen, health, metrics process.Port) (*process.Process, error) {
	release := localrelease.Release{Plane: plane, Chart: "charts/injector", Name: "injector", Namespace: "injector", Port: listen.Number}
	if _, err := release.Apply(ctx, "--values="+exampleValues); err != nil {
		return nil, err
	}
	args, env, err := release.Container(ctx)
	if err != nil {
		return nil, err
	}
	return process.Start(binary, append(args, "--listen="+listen.Addr(), "--health-listen="+health.Addr(), "--metrics-listen="+metrics.Addr()), env)
}

func step(text string) { fmt.Println("==>", text) }
