package watch

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
)

// Metadata is a cache of the names, labels and annotations of one core resource,
// such as namespaces. It watches only while it is told to follow the resource.
type Metadata struct {
	client  metadata.Getter
	wanted  atomic.Bool
	changed chan struct{}
	// mirror is nil while nothing is watched.
	mirror atomic.Pointer[Mirror[*metav1.PartialObjectMetadata]]
}

// newMetadata returns a cache that does not follow its resource yet.
func newMetadata(client metadata.Interface, resource string) *Metadata {
	return &Metadata{
		client:  client.Resource(corev1.SchemeGroupVersion.WithResource(resource)),
		changed: make(chan struct{}, 1),
	}
}

// Follow says whether the resource is to be watched from now on.
func (m *Metadata) Follow(wanted bool) {
	m.wanted.Store(wanted)
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

// Start begins and ends the watch as Follow says, until ctx ends.
func (m *Metadata) Start(ctx context.Context) error {
	for m.await(ctx, true) {
		watching, stop := context.WithCancel(ctx)
		mirror := New(m.client, &metav1.PartialObjectMetadata{}, Options{})
		m.mirror.Store(mirror)
		go func() { _ = mirror.Start(watching) }() // A mirror ends only with its context.
		m.await(ctx, false)
		m.mirror.Store(nil)
		stop()
	}
	return nil
}

// await returns once Follow has said wanted, or with false once ctx has ended.
func (m *Metadata) await(ctx context.Context, wanted bool) bool {
	for m.wanted.Load() != wanted && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-m.changed:
		}
	}
	return ctx.Err() == nil
}

// Ready returns nil once the cache has been filled, and until then why not.
func (m *Metadata) Ready() error {
	mirror := m.mirror.Load()
	if mirror == nil {
		return errors.New("not watched yet")
	}
	return mirror.Ready()
}

// WatchFailure returns since when and why the watch has been failing, or a nil error.
func (m *Metadata) WatchFailure() (since time.Time, cause error) {
	mirror := m.mirror.Load()
	if mirror == nil {
		return time.Time{}, nil
	}
	return mirror.WatchFailure()
}

// Get returns an object from the cache, or else from the API server: a pod is often
// created right after its namespace or account, before the watch has told of those.
// The namespace is empty for a cluster-scoped object.
func (m *Metadata) Get(ctx context.Context, namespace, name string) (*metav1.PartialObjectMetadata, error) {
	if mirror := m.mirror.Load(); mirror != nil {
		if found, cached := mirror.Get(cache.NewObjectName(namespace, name).String()); cached {
			return found, nil
		}
	}
	return m.client.Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
}
