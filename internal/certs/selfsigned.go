package certs

import (
	"context"
	"crypto/tls"
	"time"
)

// SelfSigned is a certificate for loopback that no client trusts.
type SelfSigned struct{ served *tls.Certificate }

// NewSelfSigned makes a certificate that is valid for lifetime.
func NewSelfSigned(lifetime time.Duration) (SelfSigned, error) {
	ca, err := newAuthority(time.Now(), lifetime)
	if err != nil {
		return SelfSigned{}, err
	}
	served, err := ca.issue()
	return SelfSigned{served}, err
}

// GetCertificate is for tls.Config.
func (s SelfSigned) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	return s.served, nil
}

// Ready returns nil until the certificate expires.
func (s SelfSigned) Ready() error { return unexpired(s.GetCertificate(nil)) }

// Start has nothing to maintain.
func (SelfSigned) Start(context.Context) error { return nil }
