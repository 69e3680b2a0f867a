package e2e

import (
	"context"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/testbed/localrelease"
)

// patientWebhooks keeps a loaded machine from looking like an outage.
const patientWebhooks = "--set=webhook.timeoutSeconds=30"

// release is the chart installed by Helm. The test plays kubelet and kube-proxy:
// replicas are processes with the Deployment's arguments, environment and
// ServiceAccount, and the Service is a proxy on loopback.
type release struct {
	*cluster
	localrelease.Release
	service  *serviceProxy
	replicas []*server
	// flags are the Helm flags that it was installed with.
	flags []string
	// label and prefix are the values of those names.
	label, prefix string
	// apps is a namespace that is labelled for injection.
	apps string
}

// installRelease installs the chart with more Helm flags, starts one replica
// and returns once the API server calls it. Its name, namespace and label are
// unique, so that many can share a cluster.
func (c *cluster) installRelease(t *testing.T, flags ...string) *release {
	t.Helper()
	name := uniqueName("injector")
	r := c.installChart(t, name, append([]string{"--set=label=" + name}, flags...)...)
	r.startReplicas(t, 1)
	r.awaitServing(t)
	return r
}

// installChart installs the chart in a namespace of the release's name, and starts no replica.
func (c *cluster) installChart(t *testing.T, name string, flags ...string) *release {
	t.Helper()
	r := c.newRelease(t, name)
	r.flags = append([]string{patientWebhooks}, flags...)
	must(t, r.upgrade(t))
	t.Cleanup(func() { c.helm(t, "uninstall", name, "--namespace="+name, "--ignore-not-found") })

	values := decode[map[string]any](t, c.helm(t, "get", "values", name, "--namespace="+name, "--all", "--output=json"))
	r.label, _ = (*values)["label"].(string)
	r.prefix, _ = (*values)["prefix"].(string)
	r.apps = c.newNamespace(t, map[string]string{r.label: "enabled"})
	return r
}

// newRelease starts the Service of a release that is yet to be installed.
func (c *cluster) newRelease(t *testing.T, name string) *release {
	t.Helper()
	port := reservePort(t)
	return &release{
		cluster: c,
		Release: localrelease.Release{Plane: c.ControlPlane, Chart: "../charts/injector", Name: name, Namespace: name, Port: port.Number},
		service: startServiceProxy(t, port.Addr()),
		label:   "sidecar-injection",
		prefix:  "sidecar.injector",
	}
}

// upgrade runs helm upgrade with the flags of the installation and then these.
// Helm runs in this folder, so the repository's files start with "../".
func (r *release) upgrade(t *testing.T, flags ...string) error {
	t.Helper()
	_, err := r.Apply(t.Context(), slices.Concat(r.flags, flags)...)
	return err
}

// startReplicas starts some replicas at once, and adds each to the Service when it is ready.
func (r *release) startReplicas(t *testing.T, count int, extraArgs ...string) {
	t.Helper()
	args, env, err := r.Container(t.Context())
	must(t, err)
	var started []*server
	for range count {
		started = append(started, startServer(t, reservePort(t), slices.Concat(args, extraArgs), env))
	}
	for _, replica := range started {
		replica.awaitReady(t)
		r.service.add(replica.listen.Addr())
		r.replicas = append(r.replicas, replica)
	}
}

// withdraw takes a replica out of the Service. Connections to it stay open.
func (r *release) withdraw(replica *server) {
	r.service.remove(replica.listen.Addr())
	r.replicas = slices.DeleteFunc(slices.Clone(r.replicas), func(s *server) bool { return s == replica })
}

// killReplicas takes the injector down.
func (r *release) killReplicas() {
	for _, replica := range r.replicas {
		r.withdraw(replica)
		replica.Kill()
	}
}

// awaitServing waits until the API server gets answers through both webhook configurations.
func (r *release) awaitServing(t *testing.T) {
	t.Helper()
	eventually(t, "the API server to call the injector", func() error { return r.serving(t.Context()) })
}

func (r *release) serving(ctx context.Context) error {
	pod := plainPod(r.apps)
	pod.Annotations = map[string]string{r.prefix + "/templates": "no-such-template"}
	if err := refused(r.api.Create(ctx, pod, client.DryRunAll), "denied", "no-such-template"); err != nil {
		return err
	}
	broken := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: "probe", Labels: map[string]string{r.prefix + "/templates": "true"}},
		Data:       files{"probe.yaml": "template: '{{'"},
	}
	return refused(r.api.Create(ctx, broken, client.DryRunAll), "denied", "probe.yaml")
}
