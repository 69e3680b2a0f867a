package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/testbed/imagekubelet"
)

// stagingFlags switch the controller on, and give the example template rollout.
func stagingFlags() []string {
	return []string{"--set=controller.enabled=true", `--set-json=templates.logs.rollout={"steps":[25,100]}`}
}

// showRollback mistypes the sidecar's image under four Deployments, and lets the controller deal with it.
func (d demo) showRollback(ctx context.Context) error {
	step("Running the controller, and a stand-in for the kubelet that cannot pull the tag " + imagekubelet.Missing)
	starting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	controller, err := d.release.StartController(starting, d.binary)
	if err != nil {
		return err
	}
	defer controller.Stop()
	var kubelet sync.WaitGroup
	defer kubelet.Wait()
	playing, stop := context.WithCancel(ctx)
	defer stop()
	kubelet.Go(func() { imagekubelet.Play(playing, d.plane.Client, "app", nil) })

	step("Creating four Deployments")
	for _, name := range []string{"api", "cart", "search", "web"} {
		err = d.kubectl(ctx, "-n", injectedNamespace, "create", "deployment", name, "--image=nginx:1.29", "--replicas=2")
		if err != nil {
			return err
		}
	}
	err = d.await(ctx, d.settled)
	if err != nil {
		return err
	}

	step("Giving the sidecar an image that does not exist")
	mistake := "--set=templates.logs.values.image=busybox:" + imagekubelet.Missing
	fmt.Println("    helm upgrade injector charts/injector --reuse-values", mistake)
	_, err = d.release.Apply(ctx, "--reuse-values", mistake)
	if err != nil {
		return err
	}
	// A change that does not end in stable gives exit status 1.
	err = d.injectorCommand(ctx, "rollout", "status", "--watch")
	exit, hasExited := errors.AsType[*exec.ExitError](err)
	if !hasExited || exit.ExitCode() != 1 {
		return errors.Join(errors.New("the edit was not rolled back"), err)
	}

	step("Every pod has the working sidecar")
	return d.injectorCommand(ctx, "status", "-n", injectedNamespace)
}

// settled returns nil once every Deployment has all its pods.
func (d demo) settled(ctx context.Context) error {
	deployments, err := d.plane.Client.AppsV1().Deployments(injectedNamespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, deployment := range deployments.Items {
		if deployment.Status.AvailableReplicas != *deployment.Spec.Replicas {
			return fmt.Errorf("the Deployment %s lacks pods", deployment.Name)
		}
	}
	return nil
}

func (d demo) injectorCommand(ctx context.Context, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	fmt.Println("    injector", strings.Join(args, " "))
	cmd := exec.CommandContext(ctx, d.binary, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), d.plane.Env()...), os.Stdout, os.Stderr
	return cmd.Run()
}
