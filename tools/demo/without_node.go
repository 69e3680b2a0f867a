package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/internal/testbed/imagekubelet"
	"github.com/injector/injector/internal/testbed/localrelease"
	"github.com/injector/injector/internal/testbed/process"
	"github.com/injector/injector/internal/testbed/programs"
)

// runWithoutNode needs no root. The chart's Deployments run as processes, and no other pod runs at all.
func runWithoutNode(binary string, o options) error {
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

	step("Installing the chart, and running the injector")
	port, err := process.ReservePort()
	if err != nil {
		return err
	}
	defer port.Release()
	release := localrelease.Release{Plane: plane, Name: "injector", Namespace: "injector", Port: port.Number}
	d := demo{plane: plane, binary: binary, clusterFlags: release.Flags()}
	if err := d.helm(ctx, o.helmFlags()...); err != nil {
		return err
	}
	starting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	server, err := release.StartServer(starting, binary)
	if err != nil {
		return err
	}
	defer server.Stop()

	if err := d.switchOn(ctx); err != nil {
		return err
	}
	if o.rollback {
		err = d.showRollbackWithoutNode(ctx, release)
	} else {
		err = d.showInjection(ctx)
	}
	if err != nil || !o.keep {
		return err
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

func (d demo) showRollbackWithoutNode(ctx context.Context, release localrelease.Release) error {
	step("Running the controller, and a stand-in for the kubelet that cannot pull the tag " + imagekubelet.Missing)
	starting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	controller, err := release.StartController(starting, d.binary)
	if err != nil {
		return err
	}
	defer controller.Stop()
	var kubelet sync.WaitGroup
	defer kubelet.Wait()
	playing, stop := context.WithCancel(ctx)
	defer stop()
	kubelet.Go(func() { imagekubelet.Play(playing, d.plane.Client, "app", nil) })
	return d.showRollback(ctx, "nginx:1.29", "busybox:"+imagekubelet.Missing, "does not exist")
}
