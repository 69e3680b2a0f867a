// Demo starts a throwaway control plane, installs the chart with an example
// template, creates a Deployment and shows what was added to its pod. With
// -rollback it shows a bad edit of the template being rolled back instead. It
// runs in the repository's root: see `make demo`.
//
//	demo [-keep] [-rollback] INJECTOR
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"k8s.io/client-go/rest"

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
	rollback := flag.Bool("rollback", false, "show a bad sidecar being caught and rolled back")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: demo [-keep] [-rollback] INJECTOR")
		os.Exit(2)
	}
	if err := run(flag.Arg(0), *keep, *rollback); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(binary string, keep, rollback bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	// Warnings about the pod that probes the webhook are no part of the show.
	rest.SetDefaultWarningHandlerWithContext(rest.NoWarnings{})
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
	port, err := process.ReservePort()
	if err != nil {
		return err
	}
	defer port.Release()
	d := demo{plane: plane, binary: binary}
	d.release = localrelease.Release{Plane: plane, Chart: "charts/injector", Name: "injector", Namespace: "injector", Port: port.Number}
	flags, show := []string{"--values=" + exampleValues}, demo.showInjection
	if rollback {
		flags, show = append(flags, stagingFlags()...), demo.showRollback
	}
	d.injector, err = d.install(ctx, flags)
	if err != nil {
		return err
	}
	defer d.injector.Stop()

	err = d.switchOn(ctx)
	if err == nil {
		err = show(d, ctx)
	}
	if err != nil {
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
	fmt.Println("There is no kubelet, so new pods stay Pending. Press Ctrl-C to stop.")
	<-ctx.Done()
	return nil
}

// install installs the chart and, in place of a kubelet, runs its Deployment's command.
func (d demo) install(ctx context.Context, flags []string) (*localrelease.Replica, error) {
	_, err := d.release.Apply(ctx, flags...)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return d.release.StartServer(ctx, d.binary)
}

func step(text string) { fmt.Println("==>", text) }
