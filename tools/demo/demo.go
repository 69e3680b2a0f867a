package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/internal/testbed/programs"
)

const (
	chart             = "charts/injector"
	exampleValues     = "config/examples/log-shipper.yaml"
	exampleDeployment = "config/examples/deployment.yaml"
	injectedNamespace = "demo"
	// patience bounds each wait.
	patience = 5 * time.Minute
)

// demo is a cluster to show something on, with or without a node.
type demo struct {
	plane  *controlplane.ControlPlane
	binary string
	// clusterFlags are what Helm needs on this kind of cluster, and are not shown.
	clusterFlags []string
}

// switchOn returns once a namespace's pods are injected.
func (d demo) switchOn(ctx context.Context) error {
	step("Labelling a namespace")
	if err := d.kubectl(ctx, "create", "namespace", injectedNamespace); err != nil {
		return err
	}
	if err := d.kubectl(ctx, "label", "namespace", injectedNamespace, "sidecar-injection=enabled"); err != nil {
		return err
	}
	return await(ctx, d.injecting)
}

// injecting returns nil once the API server calls the injector and trusts its certificate.
func (d demo) injecting(ctx context.Context) error {
	pod, err := d.plane.Client.CoreV1().Pods(injectedNamespace).Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "probe"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "probe"}}},
	}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err == nil && len(pod.Annotations) == 0 {
		return errors.New("pods are not injected")
	}
	return err
}

// deploy creates Deployments of two pods each, and returns once all the pods are ready.
func (d demo) deploy(ctx context.Context, image string, names ...string) error {
	for _, name := range names {
		if err := d.kubectl(ctx, "-n", injectedNamespace, "create", "deployment", name, "--image="+image, "--replicas=2"); err != nil {
			return err
		}
	}
	return await(ctx, d.settled)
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

// helm installs or upgrades the release.
func (d demo) helm(ctx context.Context, flags ...string) error {
	args := append([]string{"upgrade", "--install", "injector", chart, "--namespace=injector", "--create-namespace"}, flags...)
	announce("helm", args)
	_, err := d.output(ctx, programs.Helm, append(args, d.clusterFlags...)...)
	return err
}

func (d demo) kubectl(ctx context.Context, args ...string) error {
	announce("kubectl", args)
	_, err := d.output(ctx, programs.Kubectl, args...)
	return err
}

// show runs kubectl and prints its output.
func (d demo) show(ctx context.Context, args ...string) error {
	announce("kubectl", args)
	out, err := d.output(ctx, programs.Kubectl, args...)
	fmt.Print(out)
	return err
}

func (d demo) output(ctx context.Context, program programs.Program, args ...string) (string, error) {
	cmd, err := d.plane.Command(ctx, program, args...)
	if err != nil {
		return "", err
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return string(out), nil
}

func (d demo) injector(ctx context.Context, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	announce("injector", args)
	cmd := exec.CommandContext(ctx, d.binary, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), d.plane.Env()...), os.Stdout, os.Stderr
	return cmd.Run()
}

func announce(program string, args []string) { fmt.Println("   ", program, strings.Join(args, " ")) }

// await calls check until it returns nil. If time runs out, it returns the last error.
func await(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(200 * time.Millisecond)
	}
}
