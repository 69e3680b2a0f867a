package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"time"
)

// SelfSigned is a certificate for loopback that no client trusts. NewSelfSigned makes one.
type SelfSigned struct{ served *tls.Certificate }

// NewSelfSigned makes a certificate that is valid for lifetime.
func NewSelfSigned(lifetime time.Duration) (SelfSigned, error) {
	if lifetime <= 0 {
		return SelfSigned{}, errors.New("the lifetime must be above zero")
	}
	ca, err := newAuthority(time.Now(), lifetime)
	if err != nil {
		return SelfSigned{}, err
	}
	served, err := ca.issue()
	return SelfSigned{served}, err
}

// GetCertificate is for tls.Config.
func (s SelfSigned) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if s.served == nil {
		return nil, errors.New("a SelfSigned must come from NewSelfSigned")
	}
	return s.served, nil
}

// Ready returns nil until the certificate expires.
func (s SelfSigned) Ready() error { return unexpired(s.GetCertificate(nil)) }

// Start has nothing to maintain.
func (SelfSigned) Start(context.Context) error { return nil }
