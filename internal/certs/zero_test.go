package certs

import (
	"context"
	"crypto/tls"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
)

type source interface {
	Start(ctx context.Context) error
	Ready() error
	GetCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error)
}

func TestIncompleteSourcesGiveErrors(t *testing.T) {
	installation := Installation{Client: new(kubernetes.Clientset), Namespace: "a", Service: "b", Configuration: "c"}
	for name, zero := range map[string]source{
		"Managed":                 new(Managed),
		"Managed with no overlap": &Managed{Installation: installation, Secret: "d", Lifetime: time.Hour},
		"Folder":                  new(Folder),
		"SelfSigned":              SelfSigned{},
	} {
		_ = zero.Start(t.Context()) // It must return; a SelfSigned has nothing to fail at.
		if _, err := zero.GetCertificate(nil); err == nil || zero.Ready() == nil {
			t.Errorf("%s has a certificate, or is ready", name)
		}
	}
	if _, err := NewSelfSigned(0); err == nil {
		t.Error("a certificate was made with no lifetime")
	}
	if _, err := NewFolder(t.TempDir(), new(Installation)); err == nil {
		t.Error("an installation with no client was accepted")
	}
}
