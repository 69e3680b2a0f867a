//go:build node

package node_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/testbed/programs"
)

// release is an installation of the chart that one test has to itself.
type release struct {
	// name is the name of the release, its namespace, its Deployment and its label.
	// With a label of its own, it sees no other test's namespaces. The prefix is the default.
	name string
	// apps is a namespace in which it injects.
	apps namespace
	// flags are given to Helm before a test's values.
	flags []string
}

// install installs the chart with values in YAML, and returns once pods in
// apps are injected. Unless the values say otherwise it has one small replica,
// since the node has few cores to promise.
func install(t *testing.T, values string, flags ...string) *release {
	t.Helper()
	r := newSmallRelease(t)
	r.upgrade(t, values, flags...)
	return r
}

// installWithOwnPrefix is install for a release with a controller. That judges every pod
// in the cluster that has its status annotation, and would take other tests' pods for its own.
func installWithOwnPrefix(t *testing.T, values string) *release {
	t.Helper()
	r := newSmallRelease(t)
	r.flags = append(r.flags, "--set=prefix="+r.ownPrefix())
	r.upgrade(t, values)
	return r
}

func (r *release) ownPrefix() string { return r.name + ".example.com" }

func newSmallRelease(t *testing.T) *release {
	t.Helper()
	r := newRelease(t)
	r.flags = append(r.flags, "--values="+tempFile(t, `{replicas: 1, resources: {requests: {cpu: 10m}}, controller: {resources: {requests: {cpu: 10m}}}}`))
	return r
}

// newRelease makes a release's namespaces. The first upgrade installs it, with the chart's own replicas and resources.
func newRelease(t *testing.T) *release {
	t.Helper()
	// The servers share a few cores with every other test's pods, and no test here is about speed.
	r := &release{name: uniqueName("injector"), flags: []string{"--values=" + tempFile(t, `webhook: {timeoutSeconds: 15}`)}}
	home := newNamespace(t, r.name, nil)
	t.Cleanup(func() {
		home.describeOnFailure(t)
		// Errors do not matter: the release may never have been installed, and the node is thrown away.
		_, _ = try(programs.Helm, "uninstall", r.name, "--namespace="+r.name, "--no-hooks")
	})
	r.apps = r.newAppNamespace(t)
	return r
}

// newAppNamespace makes another namespace in which the release injects.
func (r *release) newAppNamespace(t *testing.T) namespace {
	t.Helper()
	apps := newNamespace(t, uniqueName("apps"), map[string]string{r.name: "enabled"})
	t.Cleanup(func() { apps.describeOnFailure(t) })
	return apps
}

// upgrade replaces the release's values, under helm --wait. A changed template may reach the server a moment later: see awaitInjection.
func (r *release) upgrade(t *testing.T, values string, flags ...string) {
	t.Helper()
	must(t, r.tryUpgrade(t, values, flags...))
	eventually(t, "the API server to reach the release", func() error {
		_, err := r.apps.dryRun(t, plainPod)
		if err != nil && strings.Contains(err.Error(), "denied the request") {
			return nil
		}
		return err
	})
}

// tryUpgrade is upgrade for values that may be refused.
func (r *release) tryUpgrade(t *testing.T, values string, flags ...string) error {
	t.Helper()
	args := []string{"upgrade", "--install", r.name, "charts/injector", "--namespace=" + r.name, "--wait", "--timeout=" + patience.String(), "--set=label=" + r.name}
	_, err := try(programs.Helm, slices.Concat(args, r.flags, []string{"--values=" + tempFile(t, values)}, flags)...)
	return err
}

// awaitInjection waits until a new plain pod in apps would have all these texts in its JSON.
func (r *release) awaitInjection(t *testing.T, parts ...string) {
	t.Helper()
	eventually(t, "the templates to be served", func() error {
		pod, err := r.apps.dryRun(t, plainPod)
		if err != nil {
			return err
		}
		return contains(pod, parts...)
	})
}

// injector runs a command of the injector, such as status, on this release. It returns what the command printed, also when it fails.
func (r *release) injector(t *testing.T, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), cluster.Injector, append(args, "--injector-namespace="+r.name)...)
	cmd.Env = append(os.Environ(), cluster.Env()...)
	return capture(cmd)
}

// kubectl runs kubectl, which must succeed, and returns its standard output.
func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	out, err := try(programs.Kubectl, args...)
	must(t, err)
	return out
}

// try runs kubectl or helm as the administrator, and returns its standard output.
func try(program programs.Program, args ...string) (string, error) {
	// Not a test's context, which has ended by the time that cleanups run.
	cmd, err := cluster.Command(context.Background(), program, args...)
	if err != nil {
		return "", err
	}
	return capture(cmd)
}

// capture runs a command in the repository's root. Its error holds all that the command printed.
func capture(cmd *exec.Cmd) (string, error) {
	var stdout, stderr strings.Builder
	cmd.Dir, cmd.Stdout, cmd.Stderr = repository, &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s %s: %w\n%s%s", filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "), err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

// newNamespace returns once pods can be made in the namespace. They are deleted when the test ends.
func newNamespace(t *testing.T, name string, labels map[string]string) namespace {
	t.Helper()
	object := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	must(t, api.Create(t.Context(), object))
	t.Cleanup(func() {
		ctx := context.Background()
		must(t, api.Delete(ctx, object))
		must(t, api.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(name), client.GracePeriodSeconds(0)))
	})
	eventually(t, "the default service account", func() error {
		return api.Get(t.Context(), client.ObjectKey{Namespace: name, Name: "default"}, &corev1.ServiceAccount{})
	})
	return namespace(name)
}

// uniqueName returns the stem with a random suffix.
func uniqueName(stem string) string { return stem + "-" + strings.ToLower(rand.Text()[:6]) }

// tempFile writes a file that lasts as long as the test, and returns its path.
func tempFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
