package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/injector/injector/internal/staging"
	"github.com/injector/injector/internal/watch"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// A recordFollower keeps a replica's templates in line with the text and the record. It
// reads both from watches, so admission never waits for the API server or the
// controller. While the record is absent or damaged, it keeps the last that it saw.
type recordFollower struct {
	*watch.Mirror[*corev1.ConfigMap]
	changed chan struct{}
	log     *slog.Logger
	// serving is told of each Served as it goes into use.
	serving func(*staging.Served)
	served  atomic.Pointer[staging.Served]

	mu       sync.Mutex
	composer staging.Composer
	written  *staging.Written
	record   *staging.Record
}

// newRecordFollower follows the record of a name, once started. The text comes through Read.
func newRecordFollower(configMaps corev1client.ConfigMapInterface, name string, log *slog.Logger, serving func(*staging.Served)) *recordFollower {
	changed := make(chan struct{}, 1)
	return &recordFollower{
		Mirror:  watch.New(configMaps, &corev1.ConfigMap{}, watch.Options{FieldSelector: "metadata.name=" + name, Changed: changed}),
		changed: changed, log: log, serving: serving,
	}
}

// Start follows the record until ctx ends.
func (f *recordFollower) Start(ctx context.Context) error {
	var watch errgroup.Group
	watch.Go(func() error { return f.Mirror.Start(ctx) })
	for {
		select {
		case <-ctx.Done():
			return watch.Wait()
		case <-f.changed:
			f.update(nil)
		}
	}
}

// Read takes the templates as they are now written.
func (f *recordFollower) Read(files []templates.File, set *templates.Set, faults templates.Errors) {
	f.update(&staging.Written{Files: files, Set: set, Faults: faults})
}

func (f *recordFollower) update(written *staging.Written) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if written != nil {
		f.written = written
	}
	// Until the record has been looked for, the text might be an edit that no pod may get.
	if f.written == nil || f.Mirror.Ready() != nil {
		return
	}
	served, err := f.composeStored()
	if f.composer.NoController && errors.Is(err, staging.ErrNoRecord) {
		f.record = nil // Nobody will write it again.
	}
	if err != nil {
		if f.record != nil || !errors.Is(err, staging.ErrNoRecord) {
			f.log.Warn("cannot read the controller's record", "error", err, "keepsTheLast", f.record != nil)
		}
		served, err = f.composer.Compose(*f.written, f.record)
	}
	// A replica that is serving keeps serving without a template that has never loaded.
	if err == nil && (served.Complete || f.served.Load() != nil) {
		f.serving(served)
		f.served.Store(served)
	}
}

func (f *recordFollower) composeStored() (*staging.Served, error) {
	found := f.List()
	if len(found) == 0 {
		return nil, fmt.Errorf("its ConfigMap is gone, or %w", staging.ErrNoRecord)
	}
	record, err := staging.Read(found[0])
	if err != nil {
		return nil, err
	}
	served, err := f.composer.Compose(*f.written, record)
	if err == nil {
		f.record = record
	}
	return served, err
}

// Ready returns nil once the record has been looked for, and until then why not.
func (f *recordFollower) Ready() error {
	err := f.Mirror.Ready()
	if err != nil {
		return fmt.Errorf("the record is %w", err)
	}
	return nil
}

// Templates returns the stable templates, or nil until there are any to serve.
func (f *recordFollower) Templates() *templates.Set {
	served := f.served.Load()
	if served == nil {
		return nil
	}
	return served.Stable
}

// For is Served.For of the templates in use, which there must be.
func (f *recordFollower) For(ctx context.Context, injector inject.Injector, req inject.Request) (given, alsoValid *templates.Set) {
	return f.served.Load().For(ctx, injector, req)
}
