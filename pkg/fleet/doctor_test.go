package fleet

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
)

// The other checks run against a control plane in e2e, where a CA cannot grow old.
func TestTheLatestCADecidesOnExpiry(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	for want, days := range map[Level][]int{OK: {-1, 31}, Warning: {29, -1}, Error: {-1}} {
		var bundle []byte
		for _, left := range days {
			authority := &x509.Certificate{NotAfter: now.AddDate(0, 0, left)}
			der, err := x509.CreateCertificate(rand.Reader, authority, authority, public, private)
			if err != nil {
				t.Fatal(err)
			}
			bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
		}
		d := doctor{Fleet: Fleet{Installation: &Installation{mutating: []webhook{{client: admissionv1.WebhookClientConfig{CABundle: bundle}}}}}}
		d.checkBundles(now)
		if got := append(d.findings, Finding{Level: OK})[0]; got.Level != want {
			t.Errorf("with %v days left: got %+v, want %s", days, got, want)
		}
	}
}
