//go:build node

package node_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func sidecarValues(tag int) string {
	return fmt.Sprintf(`templates: {side: {template: 'spec: {containers: [{name: side, image: "example.com/side:%d"}]}'}}`, tag)
}

// The chart has its defaults here: two replicas, its probes, its security context and its image's name.
func TestNoPodIsRefusedWhileTheReleaseChanges(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	kubectl(t, "label", "namespace", r.name, "pod-security.kubernetes.io/enforce=restricted")
	r.upgrade(t, sidecarValues(1))
	r.awaitInjection(t, "side:1")
	same(t, "replicas", len(r.replicas(t)), 2)
	flow := startFlow(t, r.apps)

	flow.through(t, "a rolling restart", func() {
		r.replacingReplicas(t, func() {
			kubectl(t, "rollout", "restart", "deployment/"+r.name, "--namespace="+r.name)
		})
	})
	flow.through(t, "an upgrade of the template and the Deployment", func() {
		r.replacingReplicas(t, func() { r.upgrade(t, sidecarValues(2), "--set=extraArgs={--ca-overlap=15s}") })
		r.awaitInjection(t, "side:2")
	})
	flow.through(t, "a rotation of the CA", func() {
		old := r.caBundle(t)
		kubectl(t, "annotate", "secret", r.name+"-ca", "sidecar.injector/rotate=now", "--namespace="+r.name)
		eventually(t, "the old CA to leave the bundle", func() error {
			r.servedCertificates(t)
			if strings.Contains(r.caBundle(t), old) {
				return errors.New("it is still there")
			}
			return nil
		})
		r.servedCertificates(t)
	})

	findings, err := r.injector(t, "doctor")
	must(t, err)
	must(t, contains(findings, "2 replicas are ready"))
}

func TestNoPodIsRefusedWhileAMountedSecretIsRenewed(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	first, firstKey, err := cert.GenerateSelfSignedCertKey(r.serviceHost(), nil, nil)
	must(t, err)
	second, secondKey, err := cert.GenerateSelfSignedCertKey(r.serviceHost(), nil, nil)
	must(t, err)
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.name, Name: "serving"},
		Data:       map[string][]byte{corev1.TLSCertKey: first, corev1.TLSPrivateKeyKey: firstKey},
	}
	must(t, api.Create(t.Context(), secret))
	r.upgrade(t, sidecarValues(1), "--set=certificates.source=secret,certificates.secretName=serving",
		"--set-file=certificates.caBundle="+tempFile(t, string(first)+string(second)))
	r.awaitInjection(t, "side:1")
	before := r.replicas(t)

	startFlow(t, r.apps).through(t, "the renewal", func() {
		secret.Data = map[string][]byte{corev1.TLSCertKey: second, corev1.TLSPrivateKeyKey: secondKey}
		must(t, api.Update(t.Context(), secret))
		renewed, err := cert.ParseCertsPEM(second)
		must(t, err)
		eventually(t, "every replica to serve the new certificate", func() error {
			for _, served := range r.servedCertificates(t) {
				if !served.Equal(renewed[0]) {
					return errors.New("one has the old")
				}
			}
			return nil
		})
	})
	for i, pod := range r.replicas(t) {
		same(t, "the replica's container", pod.Status.ContainerStatuses[0].ContainerID, before[i].Status.ContainerStatuses[0].ContainerID)
	}
}

func (r *release) serviceHost() string { return r.name + "." + r.name + ".svc" }

func (r *release) replicas(t *testing.T) []corev1.Pod {
	t.Helper()
	return namespace(r.name).pods(t, client.MatchingLabels{"app.kubernetes.io/name": "injector"})
}

// replacingReplicas calls change, and waits until the replicas from before it have ended and others are ready.
func (r *release) replacingReplicas(t *testing.T, change func()) {
	t.Helper()
	old := r.replicas(t)
	change()
	kubectl(t, "rollout", "status", "deployment/"+r.name, "--namespace="+r.name, "--timeout="+patience.String())
	for _, pod := range old {
		kubectl(t, "wait", "--for=delete", "pod/"+pod.Name, "--namespace="+r.name, "--timeout="+patience.String())
	}
}

func (r *release) caBundle(t *testing.T) string {
	t.Helper()
	var configuration admissionregistrationv1.MutatingWebhookConfiguration
	must(t, api.Get(t.Context(), client.ObjectKey{Name: r.name}, &configuration))
	return string(configuration.Webhooks[0].ClientConfig.CABundle)
}

// servedCertificates connects to each replica, and fails the test unless the webhook's bundle trusts it.
// The API server's open connections would hide a certificate that it does not trust.
func (r *release) servedCertificates(t *testing.T) []*x509.Certificate {
	t.Helper()
	roots, err := cert.NewPoolFromBytes([]byte(r.caBundle(t)))
	must(t, err)
	dialer := tls.Dialer{Config: &tls.Config{RootCAs: roots, ServerName: r.serviceHost(), MinVersion: tls.VersionTLS12}}
	var served []*x509.Certificate
	for _, pod := range r.replicas(t) {
		connection, err := dialer.DialContext(t.Context(), "tcp", net.JoinHostPort(pod.Status.PodIP, "9443"))
		must(t, err)
		served = append(served, connection.(*tls.Conn).ConnectionState().PeerCertificates[0])
		must(t, connection.Close())
	}
	return served
}

// flow submits pods without pause until the test ends. They are dry runs,
// which pass through admission like any pod and leave the node nothing to start.
type flow struct {
	mu       sync.Mutex
	injected int
	failures []error
}

func startFlow(t *testing.T, ns namespace) *flow {
	f := &flow{}
	var senders sync.WaitGroup
	t.Cleanup(senders.Wait)
	// With several requests in flight, the API server opens connections to several replicas.
	for range 3 {
		senders.Go(func() {
			for ; t.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
				f.submit(context.WithoutCancel(t.Context()), ns)
			}
		})
	}
	return f
}

func (f *flow) submit(ctx context.Context, ns namespace) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: string(ns), GenerateName: "flow-"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: appImage}}},
	}
	err := api.Create(ctx, pod, client.DryRunAll)
	if err == nil && len(pod.Spec.Containers) != 2 {
		err = errors.New("a pod got no sidecar")
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil {
		f.failures = append(f.failures, err)
		return
	}
	f.injected++
}

// through makes a change while pods are submitted, and ends the test if any was refused or not injected.
func (f *flow) through(t *testing.T, what string, change func()) {
	t.Helper()
	before := f.awaitMore(t)
	change()
	t.Logf("%s: %d pods were injected", what, f.awaitMore(t)-before)
}

// awaitMore waits for some more pods, and returns how many there have been in all.
func (f *flow) awaitMore(t *testing.T) int {
	t.Helper()
	wanted := f.count(t) + 20
	eventually(t, "more pods", func() error {
		if count := f.count(t); count < wanted {
			return fmt.Errorf("there were %d of %d", count, wanted)
		}
		return nil
	})
	return f.count(t)
}

func (f *flow) count(t *testing.T) int {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	must(t, errors.Join(f.failures...))
	return f.injected
}
