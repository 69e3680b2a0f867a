package e2e

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// churn is a release of three replicas under continuous pod creation.
type churn struct {
	*release
	*traffic
	version int
}

func TestReleaseUnderContinuousPodCreation(t *testing.T) {
	t.Parallel()
	r := ownCluster(t).installChart(t, "injector", sidecarFlag(t, 0), "--set=shutdownDelaySeconds=5", "--set=extraArgs={--ca-overlap=5s}")
	r.startReplicas(t, 3)
	r.awaitServing(t)
	c := &churn{release: r, traffic: startTraffic(t, r)}

	for _, step := range []func(*testing.T){c.editTemplate, c.restartAll, c.rotateCA, c.breakTemplate, c.editTemplate} {
		c.awaitFlow(t, 50)
		step(t)
	}
	for admitted, _ := c.counts(); admitted < 1000; admitted, _ = c.counts() {
		c.awaitFlow(t, 50)
	}
	admitted, failures := c.counts()
	t.Logf("through planned changes: %d pods admitted, %d failed", admitted, len(failures))
	must(t, errors.Join(failures...))

	// Pods may be refused during these faults, but none may get through uninjected.
	for _, fault := range []func(*testing.T){c.killOne, c.clearBundle, c.deleteSecret, c.restartAPIServer, c.editTemplate} {
		fault(t)
		c.awaitFlow(t, 50)
		for _, replica := range c.replicas {
			replica.awaitReady(t)
		}
	}
	c.stop()

	admitted, failures = c.counts()
	t.Logf("with faults too: %d pods admitted, %d failed", admitted, len(failures))
	var pods corev1.PodList
	must(t, c.api.List(t.Context(), &pods, client.InNamespace(c.apps)))
	if len(pods.Items) < admitted {
		t.Errorf("%d pods are stored, but %d were admitted", len(pods.Items), admitted)
	}
	for _, pod := range pods.Items {
		if names := containerNames(&pod); !slices.Equal(names, []string{"app", "sidecar"}) {
			t.Fatalf("pod %s has containers %v", pod.Name, names)
		}
	}
}

func sidecarImage(version int) string { return fmt.Sprintf("example.com/sidecar:%d", version) }

func sidecarFlag(t *testing.T, version int) string {
	t.Helper()
	text := fmt.Sprintf("template: 'spec: {containers: [{name: sidecar, image: %q}]}'", sidecarImage(version))
	return "--set-file=templates.sidecar=" + tempFile(t, "sidecar.yaml", text)
}

func (c *churn) editTemplate(t *testing.T) {
	c.version++
	must(t, c.upgrade(t, sidecarFlag(t, c.version)))
	c.await(t, "the edited template", func() bool { return c.image == sidecarImage(c.version) })
}

// restartAll replaces each replica as a Deployment does. As in a cluster, the
// signal comes first and the endpoint is withdrawn once the replica is unready.
func (c *churn) restartAll(t *testing.T) {
	old := c.replicas
	for _, replica := range old {
		c.startReplicas(t, 1)
		replica.Terminate()
		eventually(t, "the replica to be unready", func() error { return refused(replica.ready(t.Context())) })
		c.withdraw(replica)
	}
	for _, replica := range old {
		must(t, replica.Wait())
	}
}

func (c *churn) rotateCA(t *testing.T) {
	old := c.bundle(t)
	c.kubectl(t, "--namespace=injector", "annotate", "secret", "injector-ca", "sidecar.injector/rotate=now")
	c.awaitNewCA(t, old)
}

// awaitNewCA waits until the old CA has left the bundle. Open connections would
// hide an untrusted certificate, so it shakes hands with every replica meanwhile.
func (c *churn) awaitNewCA(t *testing.T, old []byte) {
	t.Helper()
	eventually(t, "the old CA to be replaced", func() error {
		bundle := c.bundle(t)
		config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "injector.injector.svc", MinVersion: tls.VersionTLS12}
		config.RootCAs.AppendCertsFromPEM(bundle)
		for _, replica := range c.replicas {
			conn, err := (&tls.Dialer{Config: config}).DialContext(t.Context(), "tcp", replica.listen.Addr())
			must(t, err)
			must(t, conn.Close())
		}
		if bytes.Contains(bundle, old) {
			return errors.New("it is still published")
		}
		return nil
	})
}

func (c *churn) bundle(t *testing.T) []byte {
	t.Helper()
	var config admissionregistrationv1.MutatingWebhookConfiguration
	must(t, c.api.Get(t.Context(), client.ObjectKey{Name: c.Name}, &config))
	return config.Webhooks[0].ClientConfig.CABundle
}

// breakTemplate is refused at first, and then gets past the check, as it would while that fails open.
func (c *churn) breakTemplate(t *testing.T) {
	broken := "--set-file=templates.sidecar=" + tempFile(t, "broken.yaml", "template: 'spec: {containers: [{name: sidecar, imag: a}]}'")
	must(t, refused(c.upgrade(t, broken), "sidecar.yaml:1", "imag"))

	must(t, c.api.Delete(t.Context(), &admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: c.Name}}))
	eventually(t, "the broken template to be stored", func() error {
		patch := `{"data": {"sidecar.yaml": "template: '{{'"}}`
		configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: "injector-templates"}}
		return c.api.Patch(t.Context(), configMap, client.RawPatch("application/merge-patch+json", []byte(patch)))
	})
	for _, replica := range c.replicas {
		replica.awaitSample(t, "injector_template_errors 1")
	}
	c.awaitEvent(t, c.Namespace, "TemplateInvalid", "sidecar.yaml")
	c.awaitFlow(t, 100)
	must(t, c.upgrade(t, sidecarFlag(t, c.version), "--force-conflicts"))
}

func (c *churn) killOne(t *testing.T) {
	victim := c.replicas[0]
	victim.Kill()
	c.startReplicas(t, 1)
	c.withdraw(victim)
}

func (c *churn) clearBundle(t *testing.T) {
	for _, kind := range []string{"mutatingwebhookconfiguration", "validatingwebhookconfiguration"} {
		c.kubectl(t, "patch", kind, c.Name, "--type=json", `--patch=[{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]`)
	}
	eventually(t, "the bundle to be published again", func() error { return contains(string(c.bundle(t)), "CERTIFICATE") })
	c.awaitServing(t)
}

func (c *churn) deleteSecret(t *testing.T) {
	old := c.bundle(t)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: "injector-ca"}}
	must(t, c.api.Delete(t.Context(), secret))
	eventually(t, "the Secret to be back", func() error { return c.api.Get(t.Context(), client.ObjectKeyFromObject(secret), secret) })
	c.awaitNewCA(t, old)
}

func (c *churn) restartAPIServer(t *testing.T) {
	_, before := c.counts()
	c.StopAPIServer()
	c.await(t, "the outage to show", func() bool { return len(c.failures) > len(before)+50 })
	for _, replica := range c.replicas {
		must(t, replica.ready(t.Context()))
	}
	must(t, c.StartAPIServer(t.Context()))
}
