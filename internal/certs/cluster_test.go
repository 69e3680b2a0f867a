package certs

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	reviewv1 "k8s.io/api/admission/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/testbed/controlplane"
)

// A site is an installation on a real API server, which calls its replicas in
// turn, with a new handshake each time, for every ConfigMap in its namespace.
type site struct {
	Registration
	t        *testing.T
	port     int32
	replicas atomic.Pointer[[]*Managed]
	calls    atomic.Int64
}

func newSite(t *testing.T, plane *controlplane.ControlPlane) *site {
	t.Helper()
	name := "site-" + strings.ToLower(rand.Text()[:8])
	s := &site{t: t, Registration: Registration{Client: plane.Client, Namespace: name, Service: "injector", Configuration: name}}
	s.replicas.Store(new([]*Managed))
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review reviewv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err == nil {
			review.Response = &reviewv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(review)
		}
	}))
	server.TLS = &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		replicas := *s.replicas.Load()
		return replicas[int(s.calls.Add(1))%len(replicas)].GetCertificate(hello)
	}}
	server.Config.SetKeepAlivesEnabled(false)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	s.port = int32(server.Listener.Addr().(*net.TCPAddr).Port)

	s.must(s.Client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{}))
	s.must(s.Client.CoreV1().Services(name).Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: s.Service},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"},
	}, metav1.CreateOptions{}))
	return s
}

func (s *site) must(_ metav1.Object, err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) mutating(bundle []byte) *admissionv1.MutatingWebhookConfiguration {
	return &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: s.Configuration},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name: "test.example.com",
			ClientConfig: admissionv1.WebhookClientConfig{
				Service:  &admissionv1.ServiceReference{Namespace: s.Namespace, Name: s.Service, Port: &s.port},
				CABundle: bundle,
			},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
			}},
			NamespaceSelector:       &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.Namespace}},
			SideEffects:             new(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
}

func (s *site) registerMutating(bundle []byte) {
	s.must(s.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(s.t.Context(), s.mutating(bundle), metav1.CreateOptions{}))
}

func (s *site) registerValidating() {
	like := s.mutating(nil).Webhooks[0]
	s.must(s.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(s.t.Context(), &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: s.Configuration},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: like.Name, ClientConfig: like.ClientConfig, Rules: like.Rules, NamespaceSelector: like.NamespaceSelector,
			SideEffects: like.SideEffects, AdmissionReviewVersions: like.AdmissionReviewVersions,
		}},
	}, metav1.CreateOptions{}))
}

// start runs replicas together, and returns them and a function that stops them.
func (s *site) start(count int, lifetime, overlap time.Duration) ([]*Managed, func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	var replicas []*Managed
	for i := range count {
		m := &Managed{
			Registration: s.Registration, Secret: "ca", RotateAnnotation: "example.com/rotate", Lifetime: lifetime, Overlap: overlap,
			Log: slog.New(slog.NewTextHandler(s.t.Output(), nil)).With("replica", i),
		}
		replicas = append(replicas, m)
		running.Go(func() { _ = m.Start(ctx) })
	}
	s.replicas.Store(&replicas)
	stop := func() { cancel(); running.Wait() }
	s.t.Cleanup(stop)
	return replicas, stop
}

// call makes the API server call the webhooks.
func (s *site) call() error {
	before := s.calls.Load()
	_, err := s.Client.CoreV1().ConfigMaps(s.Namespace).Create(s.t.Context(),
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "probe"}}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err == nil && s.calls.Load() == before {
		return fmt.Errorf("no webhook of %s was called", s.Configuration)
	}
	return err
}

func (s *site) awaitServing() {
	s.t.Helper()
	for _, m := range *s.replicas.Load() {
		eventually(s.t, m.Ready)
	}
	eventually(s.t, s.call)
}

func (s *site) state() (state, error) {
	secret, err := s.Client.CoreV1().Secrets(s.Namespace).Get(s.t.Context(), "ca", metav1.GetOptions{})
	if err != nil {
		return state{}, err
	}
	return decodeState(secret.Data)
}

func (s *site) signer() *authority {
	s.t.Helper()
	found, err := s.state()
	s.must(nil, err)
	return found.current
}

// awaitRetired calls the webhooks without a break, and allows no failure,
// until no bundle has the CA any more.
func (s *site) awaitRetired(old *authority) {
	s.t.Helper()
	eventually(s.t, func() error {
		s.must(nil, s.call())
		configurations, err := s.configurations(s.t.Context())
		s.must(nil, err)
		for _, cert := range s.published(configurations) {
			if cert.Equal(old.cert) {
				return fmt.Errorf("%s is still published", cert.Subject)
			}
		}
		return nil
	})
	for range 10 {
		s.must(nil, s.call())
	}
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(25 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// awaitProblem waits for ready to give a reason that contains text.
func awaitProblem(t *testing.T, ready func() error, text string) {
	t.Helper()
	eventually(t, func() error {
		if got := fmt.Sprint(ready()); !strings.Contains(got, text) {
			return fmt.Errorf("readiness is %s, want %q", got, text)
		}
		return nil
	})
}
