// Package mirror keeps a local copy of some API objects through a watch.
//
// Unlike an informer, a mirror says why it is not filled yet, and reconnects
// within seconds of an outage rather than within a minute.
package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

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
	// Changed, if set, is sent to after each change, without waiting. Give it a
	// buffer of one.
	Changed chan<- struct{}
}

// Mirror holds objects of one kind, without their managed fields. They stay
// while the API server is away. They are shared: do not change them.
type Mirror[T Object] struct {
	store     *store
	reflector *cache.Reflector
	failure   atomic.Pointer[error]
}

// New returns a mirror of objects of the type of example, which Start fills.
func New[T Object, List runtime.Object](client Client[List], example T, options Options) *Mirror[T] {
	m := &Mirror[T]{store: &store{
		Store:   cache.NewStore(cache.MetaNamespaceKeyFunc, cache.WithTransformer(dropManagedFields)),
		changed: options.Changed,
	}}
	m.failure.Store(new(errors.New("no answer from the API server yet")))
	selected := func(list metav1.ListOptions) metav1.ListOptions {
		list.LabelSelector, list.FieldSelector = options.LabelSelector, options.FieldSelector
		return list
	}
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, list metav1.ListOptions) (runtime.Object, error) {
			objects, err := client.List(ctx, selected(list))
			return objects, m.note(err)
		},
		WatchFuncWithContext: func(ctx context.Context, list metav1.ListOptions) (watch.Interface, error) {
			changes, err := client.Watch(ctx, selected(list))
			return changes, m.note(err)
		},
	}
	m.reflector = cache.NewReflectorWithOptions(source, example, m.store, cache.ReflectorOptions{
		Name:    "mirror",
		Backoff: &wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 1, Steps: 4, Cap: 2 * time.Second},
	})
	return m
}

func (m *Mirror[T]) note(err error) error {
	if err != nil {
		m.failure.Store(&err)
	}
	return err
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
	return fmt.Errorf("not listed yet: %w", *m.failure.Load())
}

// Get returns the object whose key is NAME, or NAMESPACE/NAME.
func (m *Mirror[T]) Get(key string) (T, bool) {
	item, _, _ := m.store.GetByKey(key) // A store in memory cannot fail.
	object, found := item.(T)
	return object, found
}

// List returns the objects in order of name.
func (m *Mirror[T]) List() []T {
	var objects []T
	for _, item := range m.store.List() {
		if object, ok := item.(T); ok {
			objects = append(objects, object)
		}
	}
	slices.SortFunc(objects, func(a, b T) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return objects
}

// store is a cache.Store that announces its changes.
type store struct {
	cache.Store
	changed chan<- struct{}
	filled  atomic.Bool
}

func (s *store) Add(object any) error    { return s.announce(s.Store.Add(object)) }
func (s *store) Update(object any) error { return s.announce(s.Store.Update(object)) }
func (s *store) Delete(object any) error { return s.announce(s.Store.Delete(object)) }

func (s *store) Replace(objects []any, version string) error {
	if err := s.Store.Replace(objects, version); err != nil {
		return err
	}
	s.filled.Store(true)
	return s.announce(nil)
}

func (s *store) announce(err error) error {
	select {
	case s.changed <- struct{}{}:
	default:
	}
	return err
}

func dropManagedFields(item any) (any, error) {
	if object, ok := item.(metav1.Object); ok {
		object.SetManagedFields(nil)
	}
	return item, nil
}
