package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/aymanbagabas/go-udiff"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const plainNamespace = "default"

// tokenVolume has a random name, which would show as a difference.
var tokenVolume = regexp.MustCompile(`kube-api-access-\w+`)

// showInjection creates the same Deployment with and without injection, and prints how their pods differ.
func (d demo) showInjection(ctx context.Context) error {
	step("Creating a Deployment there, and one in a namespace without the label")
	injected, err := d.examplePod(ctx, injectedNamespace)
	if err != nil {
		return err
	}
	plain, err := d.examplePod(ctx, plainNamespace)
	if err != nil {
		return err
	}

	step("What was added to the pod")
	fmt.Println(udiff.Unified("pod in "+plainNamespace, "pod in "+injectedNamespace, plain, injected))
	return nil
}

// examplePod creates the example Deployment and returns its pod's annotations and spec as YAML.
func (d demo) examplePod(ctx context.Context, namespace string) (string, error) {
	if err := d.kubectl(ctx, "-n", namespace, "apply", "-f", exampleDeployment); err != nil {
		return "", err
	}
	var pods *corev1.PodList
	if err := await(ctx, func(ctx context.Context) (err error) {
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
