package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/internal/testbed/programs"
	"github.com/injector/injector/internal/testbed/tier"
)

// cluster is a control plane with controllers, and the ways to talk to it as its administrator.
type cluster struct {
	*controlplane.ControlPlane
	api client.Client
}

// sharedCluster returns the control plane that tests share. A test on it keeps
// to namespaces of its own, and so do the webhooks that it registers.
func sharedCluster(t *testing.T) *cluster {
	t.Helper()
	tier.Full(t)
	plane, err := shared.controlPlane()
	must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(plane.Logs())
		}
	})
	return connect(t, plane)
}

// ownCluster starts a control plane for a test that would disturb others.
func ownCluster(t *testing.T) *cluster {
	t.Helper()
	return connect(t, controlplane.ForTest(t, controlplane.Options{Controllers: true}))
}

func connect(t *testing.T, plane *controlplane.ControlPlane) *cluster {
	t.Helper()
	config := rest.CopyConfig(plane.Config)
	config.WarningHandlerWithContext = warningCollector{}
	api, err := client.New(config, client.Options{})
	must(t, err)
	return &cluster{ControlPlane: plane, api: api}
}

// uniqueName returns the stem with a random suffix.
func uniqueName(stem string) string { return stem + "-" + strings.ToLower(rand.Text()[:6]) }

// newNamespace creates a namespace with a unique name and returns that name.
func (c *cluster) newNamespace(t *testing.T, labels map[string]string) string {
	t.Helper()
	name := uniqueName("test")
	c.createNamespace(t, metav1.ObjectMeta{Name: name, Labels: labels})
	return name
}

// createNamespace returns once the namespace has the service account that its pods need.
func (c *cluster) createNamespace(t *testing.T, meta metav1.ObjectMeta) {
	t.Helper()
	must(t, c.api.Create(t.Context(), &corev1.Namespace{ObjectMeta: meta}))
	eventually(t, "the default service account", func() error {
		return c.api.Get(t.Context(), client.ObjectKey{Namespace: meta.Name, Name: "default"}, &corev1.ServiceAccount{})
	})
}

// createForTest creates an object and deletes it when the test ends.
func (c *cluster) createForTest(t *testing.T, object client.Object) {
	t.Helper()
	must(t, c.api.Create(t.Context(), object))
	t.Cleanup(func() { must(t, client.IgnoreNotFound(c.api.Delete(context.Background(), object))) })
}

// tryCreate creates an object, which then holds what was stored, and returns the API server's warnings.
func (c *cluster) tryCreate(t *testing.T, object client.Object, options ...client.CreateOption) ([]string, error) {
	var warnings []string
	err := c.api.Create(context.WithValue(t.Context(), warningCollector{}, &warnings), object, options...)
	return warnings, err
}

// tryPatch sends a strategic merge patch of a pod or its subresource as a dry run, and returns the warnings.
func (c *cluster) tryPatch(t *testing.T, pod *corev1.Pod, subresource, patch string) ([]string, error) {
	var warnings []string
	ctx := context.WithValue(t.Context(), warningCollector{}, &warnings)
	raw := client.RawPatch(types.StrategicMergePatchType, []byte(patch))
	var err error
	if subresource == "" {
		err = c.api.Patch(ctx, pod, raw, client.DryRunAll)
	} else {
		err = c.api.SubResource(subresource).Patch(ctx, pod, raw, client.DryRunAll)
	}
	return warnings, err
}

// create creates the object of a manifest.
func (c *cluster) create(t *testing.T, namespace, manifest string) *unstructured.Unstructured {
	t.Helper()
	object := decode[unstructured.Unstructured](t, manifest)
	object.SetNamespace(namespace)
	must(t, c.api.Create(t.Context(), object))
	return object
}

// awaitPods waits until a namespace has exactly count pods that match, and returns them.
func (c *cluster) awaitPods(t *testing.T, namespace string, labels client.MatchingLabels, count int) []corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	eventually(t, fmt.Sprintf("%d pods with labels %v", count, labels), func() error {
		if err := c.api.List(t.Context(), &pods, client.InNamespace(namespace), labels); err != nil {
			return err
		}
		if len(pods.Items) != count {
			return fmt.Errorf("found %d; events: %q", len(pods.Items), c.events(t, namespace))
		}
		return nil
	})
	return pods.Items
}

// events returns a namespace's Events, each as "KIND/NAME TYPE REASON: MESSAGE".
func (c *cluster) events(t *testing.T, namespace string) []string {
	t.Helper()
	var events corev1.EventList
	must(t, c.api.List(t.Context(), &events, client.InNamespace(namespace)))
	lines := make([]string, len(events.Items))
	for i, e := range events.Items {
		lines[i] = fmt.Sprintf("%s/%s %s %s: %s", e.InvolvedObject.Kind, e.InvolvedObject.Name, e.Type, e.Reason, e.Message)
	}
	return lines
}

// awaitEvent waits for one of events to contain all the parts.
func (c *cluster) awaitEvent(t *testing.T, namespace string, parts ...string) {
	t.Helper()
	eventually(t, "an Event", func() error { return anyContains(c.events(t, namespace), parts...) })
}

// output is what a command printed.
type output struct{ stdout, stderr string }

// kubectl runs kubectl, which must succeed, and returns its standard output.
func (c *cluster) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	out, err := c.try(t, programs.Kubectl, args...)
	must(t, err)
	return out.stdout
}

// helm runs helm, which must succeed, and returns its standard output.
func (c *cluster) helm(t *testing.T, args ...string) string {
	t.Helper()
	out, err := c.try(t, programs.Helm, args...)
	must(t, err)
	return out.stdout
}

// try runs kubectl or helm in the repository's root. Its error includes standard error.
func (c *cluster) try(t *testing.T, program programs.Program, args ...string) (output, error) {
	t.Helper()
	// Not the test's context, which has ended by the time that cleanups run.
	cmd, err := c.Command(context.Background(), program, args...)
	must(t, err)
	return capture(cmd)
}

// tryInjector is try for a command of the built binary.
func (c *cluster) tryInjector(t *testing.T, args ...string) (output, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), binary(t), args...)
	cmd.Env = append(os.Environ(), c.Env()...)
	return capture(cmd)
}

func capture(cmd *exec.Cmd) (output, error) {
	var stdout, stderr strings.Builder
	cmd.Dir, cmd.Stdout, cmd.Stderr = "..", &stdout, &stderr
	err := cmd.Run()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "), err, stderr.String())
	}
	return output{stdout.String(), stderr.String()}, err
}

// decode reads one YAML or JSON document strictly.
func decode[T any](t *testing.T, manifest string) *T {
	t.Helper()
	var object T
	must(t, yaml.UnmarshalStrict([]byte(manifest), &object))
	return &object
}

// anyContains returns an error unless one of the texts contains all the parts.
func anyContains(texts []string, parts ...string) error {
	for _, text := range texts {
		if contains(text, parts...) == nil {
			return nil
		}
	}
	return fmt.Errorf("nothing with %q in %q", parts, texts)
}

// contains returns an error unless the text contains all the parts.
func contains(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("no %q in %q", part, text)
		}
	}
	return nil
}

// refused returns an error unless err is one whose message contains all the parts.
func refused(err error, parts ...string) error {
	if err == nil {
		return errors.New("it was accepted")
	}
	return contains(err.Error(), parts...)
}

// warningCollector appends warnings to the slice that the request's context holds under its name.
type warningCollector struct{}

func (key warningCollector) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if warnings, ok := ctx.Value(key).(*[]string); ok {
		*warnings = append(*warnings, text)
	}
}
