package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/internal/testbed/localrelease"
	"github.com/injector/injector/internal/testbed/programs"
)

const (
	plainNamespace    = "default"
	injectedNamespace = "demo"
)

// tokenVolume has a random name, which would show as a difference.
var tokenVolume = regexp.MustCompile(`kube-api-access-\w+`)

type demo struct {
	plane    *controlplane.ControlPlane
	release  localrelease.Release
	binary   string
	injector *localrelease.Replica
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
	return d.await(ctx, d.injecting)
}

// showInjection creates the same Deployment with and without injection, and prints how their pods differ.
func (d demo) showInjection(ctx context.Context) error {
	step("Creating a Deployment there, and one in a namespace without the label")
	injected, err := d.deploy(ctx, injectedNamespace)
	if err != nil {
		return err
	}
	plain, err := d.deploy(ctx, plainNamespace)
	if err != nil {
		return err
	}

	step("What was added to the pod")
	fmt.Println(udiff.Unified("pod in "+plainNamespace, "pod in "+injectedNamespace, plain, injected))
	return nil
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

// deploy creates the example Deployment and returns its pod's annotations and spec as YAML.
func (d demo) deploy(ctx context.Context, namespace string) (string, error) {
	if err := d.kubectl(ctx, "-n", namespace, "apply", "-f", exampleDeployment); err != nil {
		return "", err
	}
	var pods *corev1.PodList
	if err := d.await(ctx, func(ctx context.Context) (err error) {
		pods, err = d.plane.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
		if err == nil && len(pods.Items) == 0 {
			return errors.New("the Deployment has no pod")
		}
		return err
	}); err != nil {
		return "", err
	}
	pod := pods.Items[0]
	text, err := yaml.Marshal(corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Name: "web", Annotations: pod.Annotations}, Spec: pod.Spec})
	return tokenVolume.ReplaceAllString(string(text), "kube-api-access"), err
}

func (d demo) kubectl(ctx context.Context, args ...string) error {
	fmt.Println("    kubectl", strings.Join(args, " "))
	cmd, err := d.plane.Command(ctx, programs.Kubectl, args...)
	if err != nil {
		return err
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("kubectl: %w\n%s", err, out)
	}
	return nil
}

func (d demo) await(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return d.injector.Await(ctx, check)
}
