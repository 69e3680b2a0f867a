// Package watch keeps local copies of API objects through watches: a Mirror of
// whole objects, the Lookup of namespaces and service accounts, and the templates of Teams.
//
// Unlike an informer, a mirror says why it is not filled yet, and reconnects
// within seconds of an outage rather than within a minute.
package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

var errNoAnswer = errors.New("no answer from the API server")

// Object is a pointer to an API type.
type Object interface {
	runtime.Object
	metav1.Object
}

// Client is the part of a typed or metadata client that a mirror uses.
type Client[List runtime.Object] interface {
	List(ctx context.Context, options metav1.ListOptions) (List, error)
	Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error)
}

// Options say which objects to mirror, and whom to tell.
type Options struct {
	LabelSelector, FieldSelector string
	// ByNamespace makes InNamespace work. It is for a mirror of names and versions, so labels and annotations are dropped too.
	ByNamespace bool
	// Changed, if set, is sent to after each change, without waiting. Give it a
	// buffer of one.
	Changed chan<- struct{}
}

// Mirror holds objects of one kind, without their managed fields. Of an object
// that is only metadata, it holds the name, labels and annotations. They stay
// while the API server is away. They are shared: do not change them.
type Mirror[T Object] struct {
	store     *store
	reflector *cache.Reflector
	// failure is nil while a watch is open.
	failure atomic.Pointer[failure]
}

// A failure is a run of calls to the API server in which no watch opened.
type failure struct {
	since time.Time
	last  error
}

// New returns a mirror of objects of the type of example, which Start fills.
func New[T Object, List runtime.Object](client Client[List], example T, options Options) *Mirror[T] {
	indexers, transform := cache.Indexers{}, trim
	if options.ByNamespace {
		indexers[cache.NamespaceIndex], transform = cache.MetaNamespaceIndexFunc, trimToVersion
	}
	m := &Mirror[T]{store: &store{
		Indexer: cache.NewIndexer(cache.MetaNamespaceKeyFunc, indexers, cache.WithTransformer(transform)),
		changed: options.Changed,
	}}
	selected := func(list metav1.ListOptions) metav1.ListOptions {
		list.LabelSelector, list.FieldSelector = options.LabelSelector, options.FieldSelector
		return list
	}
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, list metav1.ListOptions) (runtime.Object, error) {
			objects, err := client.List(ctx, selected(list))
			if err != nil {
				m.noteFailure(err)
			}
			return objects, err
		},
		WatchFuncWithContext: func(ctx context.Context, list metav1.ListOptions) (watch.Interface, error) {
			changes, err := client.Watch(ctx, selected(list))
			m.noteWatch(changes, err)
			return changes, err
		},
	}
	m.reflector = cache.NewReflectorWithOptions(source, example, m.store, cache.ReflectorOptions{
		Name:    "mirror",
		Backoff: &wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 1, Steps: 4, Cap: 2 * time.Second},
	})
	return m
}

func (m *Mirror[T]) noteWatch(changes watch.Interface, err error) {
	switch {
	case err != nil:
		m.noteFailure(err)
	case reflect.TypeOf(changes) == reflect.TypeOf(watch.NewEmptyWatch()):
		// This is how client-go reports a timeout or a dropped connection.
		m.noteFailure(errNoAnswer)
	default:
		m.failure.Store(nil)
	}
}

func (m *Mirror[T]) noteFailure(err error) {
	since := time.Now()
	if earlier := m.failure.Load(); earlier != nil {
		since = earlier.since
	}
	m.failure.Store(&failure{since, err})
}

// WatchFailure returns since when and why the mirror has been unable to watch,
// or a nil error. Meanwhile it holds what it last saw.
func (m *Mirror[T]) WatchFailure() (since time.Time, cause error) {
	failed := m.failure.Load()
	if failed == nil {
		return time.Time{}, nil
	}
	return failed.since, failed.last
}

// Start keeps the mirror current until ctx ends.
func (m *Mirror[T]) Start(ctx context.Context) error {
	m.reflector.RunWithContext(ctx)
	return nil
}

// Ready returns nil once the mirror has been filled, and until then why not.
func (m *Mirror[T]) Ready() error {
	if m.store.filled.Load() {
		return nil
	}
	_, cause := m.WatchFailure()
	return fmt.Errorf("not listed yet: %w", cmp.Or(cause, errNoAnswer))
}

// Changes returns a number that grows whenever the mirror's content may have changed.
func (m *Mirror[T]) Changes() uint64 { return m.store.changes.Load() }

// Get returns the object whose key is NAME, or NAMESPACE/NAME.
func (m *Mirror[T]) Get(key string) (T, bool) {
	item, _, _ := m.store.GetByKey(key) // A store in memory cannot fail.
	object, found := item.(T)
	return object, found
}

// List returns the objects in order of name.
func (m *Mirror[T]) List() []T { return sortedByName[T](m.store.List()) }

// InNamespace is List for one namespace.
func (m *Mirror[T]) InNamespace(name string) []T {
	items, _ := m.store.ByIndex(cache.NamespaceIndex, name) // It fails only without Options.ByNamespace.
	return sortedByName[T](items)
}

func sortedByName[T Object](items []any) []T {
	var objects []T
	for _, item := range items {
		if object, ok := item.(T); ok {
			objects = append(objects, object)
		}
	}
	slices.SortFunc(objects, func(a, b T) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return objects
}

// store is a cache.Indexer that announces its changes.
type store struct {
	cache.Indexer
	changed chan<- struct{}
	filled  atomic.Bool
	changes atomic.Uint64
}

func (s *store) Add(object any) error    { return s.announce(s.Indexer.Add(object)) }
func (s *store) Update(object any) error { return s.announce(s.Indexer.Update(object)) }
func (s *store) Delete(object any) error { return s.announce(s.Indexer.Delete(object)) }

func (s *store) Replace(objects []any, version string) error {
	if err := s.Indexer.Replace(objects, version); err != nil {
		return err
	}
	s.filled.Store(true)
	return s.announce(nil)
}

func (s *store) announce(err error) error {
	s.changes.Add(1)
	select {
	case s.changed <- struct{}{}:
	default:
	}
	return err
}

// trim drops what no reader needs, since a cluster can have many thousands of objects.
func trim(item any) (any, error) {
	switch object := item.(type) {
	case *metav1.PartialObjectMetadata:
		// A copy, because an item of a list would keep the whole list in memory.
		return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
			Name: object.Name, Namespace: object.Namespace, ResourceVersion: object.ResourceVersion,
			Labels: object.Labels, Annotations: object.Annotations,
		}}, nil
	case metav1.Object:
		object.SetManagedFields(nil)
	}
	return item, nil
}

func trimToVersion(item any) (any, error) {
	if object, isMetadata := item.(*metav1.PartialObjectMetadata); isMetadata {
		object.Labels, object.Annotations = nil, nil
	}
	return trim(item)
}
