// Package localrelease installs the chart with Helm on a control plane that has
// no kubelet, and says how to run its Deployment as a process on this machine.
//
// The Service is an ExternalName for localhost from the start, so the API
// server calls a loopback port and checks the certificate as in production.
package localrelease

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/internal/testbed/programs"
)

// Release is a Helm release whose server runs outside the cluster.
type Release struct {
	Plane *controlplane.ControlPlane
	// Chart is the path of the chart's folder or package.
	Chart           string
	Name, Namespace string
	// Port is where the API server sends reviews, on loopback.
	Port int
}

// Flags returns the Helm flags that point the Service at Port.
func (r Release) Flags() []string {
	return []string{"--set=service.externalName=localhost", "--set=service.port=" + strconv.Itoa(r.Port)}
}

// Apply installs or upgrades the release with more Helm flags, and returns what Helm printed.
func (r Release) Apply(ctx context.Context, flags ...string) (string, error) {
	args := []string{"upgrade", "--install", r.Name, r.Chart, "--namespace=" + r.Namespace, "--create-namespace"}
	helm, err := r.Plane.Command(ctx, programs.Helm, slices.Concat(args, flags, r.Flags())...)
	if err != nil {
		return "", err
	}
	out, err := helm.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("helm upgrade --install %s: %w\n%s", r.Name, err, out)
	}
	return string(out), nil
}

// Container returns the arguments and environment of the release's Deployment,
// with a KUBECONFIG that holds the token of its ServiceAccount.
func (r Release) Container(ctx context.Context) (args, env []string, err error) {
	return r.containerOf(ctx, "injector")
}

// Controller is Container for the controller's Deployment.
func (r Release) Controller(ctx context.Context) (args, env []string, err error) {
	return r.containerOf(ctx, "injector-controller")
}

func (r Release) containerOf(ctx context.Context, app string) (args, env []string, err error) {
	own := metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=" + app + ",app.kubernetes.io/instance=" + r.Name}
	deployments, err := r.Plane.Client.AppsV1().Deployments(r.Namespace).List(ctx, own)
	if err != nil {
		return nil, nil, fmt.Errorf("find the Deployment of %s: %w", r.Name, err)
	}
	if len(deployments.Items) != 1 {
		return nil, nil, fmt.Errorf("%s has %d Deployments in %s, want one", r.Name, len(deployments.Items), r.Namespace)
	}
	pod := deployments.Items[0].Spec.Template.Spec
	kubeconfig, err := r.Plane.ServiceAccountKubeconfig(ctx, r.Namespace, pod.ServiceAccountName)
	if err != nil {
		return nil, nil, err
	}
	env = []string{"KUBECONFIG=" + kubeconfig}
	for _, variable := range pod.Containers[0].Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	return pod.Containers[0].Args, env, nil
}
