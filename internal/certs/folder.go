package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
)

const (
	filesInterval   = 2 * time.Second // for changes that the file system does not announce
	bundlesInterval = 10 * time.Second
)

// Folder is the certificate in a folder's tls.crt and tls.key. When they change
// it serves the new pair, once that is whole.
type Folder struct {
	watcher      *certwatcher.CertWatcher
	registration *Registration
	published    atomic.Pointer[[]configuration]
}

// NewFolder reads the certificate in dir. With a registration, it is ready
// only while the bundles published there trust it.
func NewFolder(dir string, registration *Registration) (*Folder, error) {
	watcher, err := certwatcher.New(filepath.Join(dir, corev1.TLSCertKey), filepath.Join(dir, corev1.TLSPrivateKeyKey))
	if err != nil {
		return nil, fmt.Errorf("read the certificate in %s: %w", dir, err)
	}
	return &Folder{watcher: watcher.WithWatchInterval(filesInterval), registration: registration}, nil
}

// GetCertificate is for tls.Config.
func (f *Folder) GetCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	return f.watcher.GetCertificate(hello)
}

// Ready returns nil, or why the API server would refuse the certificate.
func (f *Folder) Ready() error {
	served, err := f.GetCertificate(nil)
	if err := unexpired(served, err); err != nil || f.registration == nil {
		return err
	}
	published := f.published.Load()
	if published == nil {
		return errors.New("the webhook configurations have not been read yet")
	}
	return f.registration.verify(*published, served)
}

// Start follows the files and the published bundles until ctx ends.
func (f *Folder) Start(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return f.watcher.Start(ctx) })
	for f.registration != nil && ctx.Err() == nil {
		f.readBundles(ctx)
		pause := bundlesInterval
		if f.Ready() != nil {
			pause = retryInterval
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return group.Wait()
}

// readBundles keeps the last bundles while the API server is away. A
// configuration that we may not read is not checked.
func (f *Folder) readBundles(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	published, err := f.registration.configurations(ctx)
	if err == nil || apierrors.IsForbidden(err) {
		f.published.Store(&published)
	}
}
