package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/injector/injector/internal/watch"
)

const (
	apiTimeout    = 10 * time.Second
	retryInterval = time.Second
	checkInterval = 30 * time.Second
)

// Managed is a serving certificate from a CA that the replicas share through a
// Secret. Every replica runs the same loop, and the first to write a step wins.
// Set the exported fields, then call Start.
type Managed struct {
	Registration
	Secret string
	// RotateAnnotation on the Secret asks for a rotation.
	RotateAnnotation string
	// Overlap is how long a new CA is published before it signs, and an old one
	// afterwards. It must be at most a quarter of Lifetime.
	Lifetime, Overlap time.Duration
	Log               *slog.Logger

	known   state      // the Secret as last seen
	signer  *authority // of served
	served  atomic.Pointer[tls.Certificate]
	problem atomic.Pointer[error]
}

// GetCertificate is for tls.Config.
func (m *Managed) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if served := m.served.Load(); served != nil {
		return served, nil
	}
	return nil, errors.New("none has been issued yet")
}

// Ready returns nil if the published bundles trusted the certificate when they
// were last read, and otherwise why not.
func (m *Managed) Ready() error {
	if problem := m.problem.Load(); problem != nil && *problem != nil {
		return *problem
	}
	return unexpired(m.GetCertificate(nil))
}

// Start maintains the Secret, the bundles and the certificate until ctx ends.
func (m *Managed) Start(ctx context.Context) error {
	var watches sync.WaitGroup
	defer watches.Wait()
	changed := m.watch(ctx, &watches)
	// The limit matters only if something else keeps overwriting the bundle.
	passes := rate.NewLimiter(5, 20)
	for passes.Wait(ctx) == nil {
		due, err := m.reconcile(ctx)
		switch {
		case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
			continue // Another replica was first.
		case err != nil && ctx.Err() == nil:
			m.Log.Error("cannot maintain the certificate", "error", err)
			if m.served.Load() == nil {
				m.problem.Store(&err)
			}
			due = time.Now().Add(retryInterval)
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(min(time.Until(due), checkInterval)):
		}
	}
	return nil
}

// watch signals changes to the three objects. Each pass then reads them live,
// since its decisions depend on the order of the reads.
func (m *Managed) watch(ctx context.Context, watches *sync.WaitGroup) <-chan struct{} {
	changed := make(chan struct{}, 1)
	named := func(name string) watch.Options {
		return watch.Options{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String(), Changed: changed}
	}
	api := m.Client.AdmissionregistrationV1()
	for _, start := range []func(context.Context) error{
		watch.New(m.Client.CoreV1().Secrets(m.Namespace), &corev1.Secret{}, named(m.Secret)).Start,
		watch.New(api.MutatingWebhookConfigurations(), &admissionv1.MutatingWebhookConfiguration{}, named(m.Configuration)).Start,
		watch.New(api.ValidatingWebhookConfigurations(), &admissionv1.ValidatingWebhookConfiguration{}, named(m.Configuration)).Start,
	} {
		watches.Go(func() { _ = start(ctx) }) // A mirror ends only with ctx.
	}
	return changed
}

// reconcile makes one pass and returns when the next is due.
func (m *Managed) reconcile(ctx context.Context) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	// With the configurations read before the Secret and written only if they
	// are unchanged, no replica can replace a bundle with an older one.
	configurations, err := m.configurations(ctx)
	if err != nil {
		return time.Time{}, err
	}
	secret, err := m.load(ctx, configurations)
	if err != nil {
		return time.Time{}, errors.Join(err, m.judge(configurations))
	}
	now, published := time.Now(), false
	var publishErr error
	if m.known.current.usable(now) {
		published, publishErr = m.publishAll(ctx, configurations)
	}
	if apierrors.IsConflict(publishErr) {
		return time.Time{}, publishErr
	}
	step, due := m.known.plan(now, m.Overlap, published)
	if step != stepWait {
		err = m.take(ctx, secret, m.known, step)
	}
	return due, errors.Join(publishErr, err)
}

// load reads the Secret into m.known, and first restores it if it is lost.
func (m *Managed) load(ctx context.Context, configurations []configuration) (*corev1.Secret, error) {
	secret, err := m.Client.CoreV1().Secrets(m.Namespace).Get(ctx, m.Secret, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
			Name:   m.Secret,
			Labels: map[string]string{"app.kubernetes.io/managed-by": fieldManager},
		}}
	} else if err != nil {
		return nil, fmt.Errorf("read Secret %s/%s: %w", m.Namespace, m.Secret, err)
	}
	found, err := decodeState(secret.Data)
	switch {
	case errors.Is(err, errLost):
		restored := m.known.restored(m.published(configurations), time.Now())
		if restored.current == nil {
			return secret, m.take(ctx, secret, restored, stepCreate)
		}
		m.Log.Warn("restoring the Secret", "secret", m.Secret, "cause", err)
		return secret, m.save(ctx, secret, restored)
	case err != nil:
		return nil, fmt.Errorf("cannot use Secret %s/%s: %w", m.Namespace, m.Secret, err)
	}
	_, found.forced = secret.Annotations[m.RotateAnnotation]
	m.known = found
	return secret, nil
}

// publishAll publishes the known bundle and then signs with its current CA.
// It reports whether every webhook had that bundle already.
func (m *Managed) publishAll(ctx context.Context, configurations []configuration) (published bool, err error) {
	published = true
	for _, c := range configurations {
		written, writeErr := m.publish(ctx, c, m.known.bundle())
		if written {
			m.Log.Info("published the CA bundle", "in", c.title, "certificates", len(m.known.trusted()))
		}
		published, err = published && !written, errors.Join(err, writeErr)
	}
	if apierrors.IsConflict(err) {
		return false, err
	} else if err != nil {
		return false, errors.Join(err, m.judge(configurations))
	}
	if m.signer == nil || !m.signer.cert.Equal(m.known.current.cert) {
		served, err := m.known.current.issue(m.host())
		if err != nil {
			return false, err
		}
		m.signer = m.known.current
		m.served.Store(served)
		m.Log.Info("serving a new certificate", "issuer", served.Leaf.Issuer.CommonName, "expires", served.Leaf.NotAfter)
	}
	m.problem.Store(nil)
	return published, nil
}

// judge records whether bundles that could not be brought up to date still
// trust the certificate.
func (m *Managed) judge(configurations []configuration) error {
	served := m.served.Load()
	if served == nil {
		return nil
	}
	err := m.verify(configurations, served)
	m.problem.Store(&err)
	return err
}

func (m *Managed) take(ctx context.Context, secret *corev1.Secret, from state, step step) (err error) {
	now := time.Now()
	var fresh *authority
	if step == stepCreate || step == stepPublish {
		if fresh, err = newAuthority(now, m.Lifetime); err != nil {
			return err
		}
	}
	if err := m.save(ctx, secret, from.take(step, now, fresh)); err != nil {
		return err
	}
	m.Log.Info("took a step of CA rotation", "step", step)
	return nil
}

// save writes s to secret, unless that has changed since it was read.
func (m *Managed) save(ctx context.Context, secret *corev1.Secret, s state) (err error) {
	if secret.Data, err = encodeState(s); err != nil {
		return err
	}
	_, asked := secret.Annotations[m.RotateAnnotation]
	if s.forced && !asked {
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, m.RotateAnnotation, "restored")
	} else if !s.forced {
		delete(secret.Annotations, m.RotateAnnotation)
	}
	secrets := m.Client.CoreV1().Secrets(m.Namespace)
	var saved *corev1.Secret
	if secret.ResourceVersion == "" {
		saved, err = secrets.Create(ctx, secret, metav1.CreateOptions{FieldManager: fieldManager})
	} else {
		saved, err = secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: fieldManager})
	}
	if err != nil {
		return fmt.Errorf("write Secret %s/%s: %w", m.Namespace, m.Secret, err)
	}
	*secret, m.known = *saved, s
	return nil
}

func unexpired(served *tls.Certificate, err error) error {
	if err == nil && time.Now().After(served.Leaf.NotAfter) {
		return fmt.Errorf("expired at %s", served.Leaf.NotAfter.UTC().Format(time.RFC3339))
	}
	return err
}
