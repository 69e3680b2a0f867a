package certs

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/injector/injector/internal/testbed/controlplane"
)

// shortOverlap leaves a loaded machine time to follow each step.
const shortOverlap = 3 * time.Second

func TestOnACluster(t *testing.T) {
	plane := controlplane.ForTest(t, controlplane.Options{})
	t.Run("sites", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T, *site){
			"replicas agree and write only the bundle": testAgreement,
			"forced rotation":                          testForcedRotation,
			"rotation by age":                          testRotationByAge,
			"deleted Secret":                           testDeletedSecret,
			"Secret deleted with no replica running":   testSecretLostWhileDown,
			"configurations come, go and are cleared":  testBundleRepair,
			"someone else's Secret":                    testForeignSecret,
			"someone else's configuration":             testForeignConfiguration,
			"folder that the bundle does not trust":    testFolderTrust,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, newSite(t, plane))
			})
		}
	})
	t.Run("API server outage", func(t *testing.T) {
		s := newSite(t, plane)
		s.registerMutating(nil)
		replicas, _ := s.start(1, time.Hour, shortOverlap)
		s.awaitServing()
		plane.StopAPIServer()
		late, _ := s.start(1, time.Hour, shortOverlap)
		awaitProblem(t, late[0].Ready, "connection refused")
		s.must(nil, replicas[0].Ready())
		s.must(nil, plane.StartAPIServer(t.Context()))
		s.clearBundle()
		s.awaitServing()
	})
}

func (s *site) clearBundle() {
	s.must(s.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Patch(s.t.Context(), s.Configuration,
		types.JSONPatchType, []byte(`[{"op":"remove","path":"/webhooks/0/clientConfig/caBundle"}]`), metav1.PatchOptions{}))
}

// awaitBundles waits for count configurations to have exactly the Secret's bundle.
func (s *site) awaitBundles(count int) {
	s.t.Helper()
	eventually(s.t, func() error {
		found, stateErr := s.state()
		configurations, err := s.configurations(s.t.Context())
		if err := errors.Join(stateErr, err); err != nil {
			return err
		}
		for _, c := range configurations {
			if string(c.entries[0].client.CABundle) != string(found.bundle()) {
				return errors.New(c.title + " has another bundle")
			}
		}
		if len(configurations) != count {
			return errors.New("a configuration is missing")
		}
		return nil
	})
}

func testAgreement(t *testing.T, s *site) {
	api := s.Client.AdmissionregistrationV1().MutatingWebhookConfigurations()
	config := s.mutating(nil)
	other := *config.Webhooks[0].DeepCopy()
	other.Name, other.Rules, other.ClientConfig.Service.Name = "other.example.com", nil, "other"
	config.Webhooks = append(config.Webhooks, other)
	want, err := api.Create(t.Context(), config, metav1.CreateOptions{})
	s.must(want, err)

	replicas, _ := s.start(5, time.Hour, time.Minute)
	s.awaitServing()
	ca := s.signer()
	for _, m := range replicas {
		s.must(nil, m.served.Load().Leaf.CheckSignatureFrom(ca.cert))
	}
	got, err := api.Get(t.Context(), s.Configuration, metav1.GetOptions{})
	s.must(got, err)
	want.Webhooks[0].ClientConfig.CABundle = encodeCerts(ca.cert)
	if diff := cmp.Diff(want.Webhooks, got.Webhooks); diff != "" {
		t.Error(diff)
	}
	if got.Generation != want.Generation+1 {
		t.Errorf("the configuration was written %d times", got.Generation-want.Generation)
	}
}

func testForcedRotation(t *testing.T, s *site) {
	s.registerMutating(nil)
	s.registerValidating()
	s.start(3, time.Hour, shortOverlap)
	s.awaitServing()
	old, secrets := s.signer(), s.Client.CoreV1().Secrets(s.Namespace)
	s.must(secrets.Patch(t.Context(), "ca", types.MergePatchType, []byte(`{"metadata":{"annotations":{"example.com/rotate":"now"}}}`), metav1.PatchOptions{}))
	s.awaitRetired(old)

	secret, err := secrets.Get(t.Context(), "ca", metav1.GetOptions{})
	s.must(secret, err)
	if len(secret.Annotations) != 0 || len(secret.Data) != 3 {
		t.Errorf("after the rotation the Secret has annotations %v and %d keys", secret.Annotations, len(secret.Data))
	}
}

func testRotationByAge(t *testing.T, s *site) {
	// A CA with a few seconds to go until its last third.
	old, err := newAuthority(time.Now().Add(-2*time.Hour+5*time.Second), 3*time.Hour)
	s.must(nil, err)
	data, err := encodeState(state{current: old})
	s.must(nil, err)
	s.must(s.Client.CoreV1().Secrets(s.Namespace).Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "ca"}, Data: data}, metav1.CreateOptions{}))
	s.registerMutating(nil)
	s.start(2, 3*time.Hour, shortOverlap)
	s.awaitServing()
	s.awaitRetired(old)
}

func testDeletedSecret(t *testing.T, s *site) {
	s.registerMutating(nil)
	s.start(3, time.Hour, shortOverlap)
	s.awaitServing()
	old := s.signer()
	s.must(nil, s.Client.CoreV1().Secrets(s.Namespace).Delete(t.Context(), "ca", metav1.DeleteOptions{}))
	s.awaitRetired(old)
	s.awaitBundles(1)
}

func testSecretLostWhileDown(t *testing.T, s *site) {
	s.registerMutating(nil)
	before, stop := s.start(1, time.Hour, time.Minute)
	s.awaitServing()
	stop()
	s.must(nil, s.Client.CoreV1().Secrets(s.Namespace).Delete(t.Context(), "ca", metav1.DeleteOptions{}))
	s.start(2, time.Hour, time.Minute)
	s.awaitServing()

	// A replica that is cut off from the API server is still trusted.
	s.replicas.Store(&before)
	s.must(nil, s.call())
}

func testBundleRepair(_ *testing.T, s *site) {
	replicas, _ := s.start(2, time.Hour, time.Minute)
	eventually(s.t, replicas[0].Ready)
	s.registerValidating()
	s.awaitBundles(1)
	s.registerMutating(nil)
	s.awaitBundles(2)
	s.clearBundle()
	s.awaitBundles(2)
	s.awaitServing()
}

func testForeignSecret(t *testing.T, s *site) {
	secrets := s.Client.CoreV1().Secrets(s.Namespace)
	want, err := secrets.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "ca"}, StringData: map[string]string{"password": "x"}}, metav1.CreateOptions{})
	s.must(want, err)
	replicas, _ := s.start(1, time.Hour, time.Minute)
	awaitProblem(t, replicas[0].Ready, "holds other data")
	got, err := secrets.Get(t.Context(), "ca", metav1.GetOptions{})
	s.must(got, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	s.must(nil, secrets.Delete(t.Context(), "ca", metav1.DeleteOptions{}))
	eventually(t, replicas[0].Ready)
}

func testForeignConfiguration(t *testing.T, s *site) {
	s.registerMutating(nil)
	s.Service = "second"
	replicas, _ := s.start(1, time.Hour, time.Minute)
	awaitProblem(t, replicas[0].Ready, "calls Service "+s.Namespace+"/second")
}
