package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/drift"
)

// cacheOptions returns the options of a cache that watchWorkloads can use. Its pods and
// their owners are stripped to types of this package, so only an inventory can read those.
func cacheOptions(watches *watchHealth) cache.Options {
	return cache.Options{
		DefaultTransform: watches.strip,
		NewInformer:      watches.newInformer,
		// Handlers see every change, so handing them everything again would only cost.
		SyncPeriod:                  new(time.Duration(0)),
		ReaderFailOnMissingInformer: true,
		ByObject:                    map[client.Object]cache.ByObject{},
	}
}

// strip keeps only the name of an object that it cannot read. An error would stop the list of its whole kind.
func (w *watchHealth) strip(object any) (any, error) {
	full, isWorkload := object.(*unstructured.Unstructured)
	if !isWorkload {
		return cache.TransformStripManagedFields()(object)
	}
	var kept any
	err := guard(func() (err error) {
		if full.GetKind() == drift.KindPod.Name {
			kept, err = stripPod(full)
		} else {
			kept, err = stripOwner(full)
		}
		return err
	})
	if err != nil {
		w.log.Warn("passing over an object that cannot be read", "kind", full.GetKind(), "namespace", full.GetNamespace(), "name", full.GetName(), "error", err)
		return new(identityOf(full)), nil
	}
	return kept, nil
}

var errPanic = errors.New("panic")

// guard turns a panic into an error. Anyone who may create a pod or a workload writes our
// input, so a fault in reading one must cost no more than that one.
func guard(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errPanic, cause)
		}
	}()
	return read()
}

const pageSize = 250

// newInformer lists in pages, and strips each before it asks for the next. An informer
// asks for a list that the API server sends in one piece, and strips only afterwards:
// for 10,000 pods that peak is several times the memory that they need later.
func (w *watchHealth) newInformer(source toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	whole := toolscache.ToListerWatcherWithContext(source)
	kind := fmt.Sprintf("%T %s", example, example.GetObjectKind().GroupVersionKind())
	paged := &toolscache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			opened, err := whole.WatchWithContext(ctx, options)
			return w.track(kind, opened, err)
		},
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.ResourceVersion, options.ResourceVersionMatch, options.Limit = "", "", pageSize
			page, err := whole.ListWithContext(ctx, options)
			if err != nil {
				return nil, err
			}
			return w.stripPage(page)
		},
	}
	return toolscache.NewSharedIndexInformer(paged, example, resync, indexers)
}

func (w *watchHealth) stripPage(page runtime.Object) (runtime.Object, error) {
	position, err := meta.ListAccessor(page)
	if err != nil {
		return nil, err
	}
	stripped := &metainternalversion.List{ListMeta: metav1.ListMeta{ResourceVersion: position.GetResourceVersion(), Continue: position.GetContinue()}}
	err = meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
		kept, err := w.strip(item)
		object, isObject := kept.(runtime.Object)
		if err == nil && isObject {
			stripped.Items = append(stripped.Items, object)
		}
		return err
	})
	return stripped, err
}

// watchWorkloads returns an inventory that follows a cache, and a test for whether it has been filled.
func watchWorkloads(ctx context.Context, informers cache.Informers, ownerKinds []drift.Kind) (*inventory, []toolscache.InformerSynced, error) {
	in := newInventory()
	var (
		filled []toolscache.InformerSynced
		failed error
	)
	note := func(synced toolscache.InformerSynced, err error) {
		filled = append(filled, synced)
		failed = errors.Join(failed, err)
	}
	note(handle(ctx, informers, exampleOf(drift.KindPod), in.setPod))
	note(handle(ctx, informers, metadataOnly("Namespace"), in.setNamespace))
	note(handle(ctx, informers, metadataOnly("ServiceAccount"), in.setAccount))
	for _, kind := range ownerKinds {
		note(handle(ctx, informers, exampleOf(kind), in.setOwner))
	}
	return in, filled, failed
}

func exampleOf(kind drift.Kind) *unstructured.Unstructured {
	example := new(unstructured.Unstructured)
	example.SetGroupVersionKind(schema.GroupVersionKind{Group: kind.Group, Version: kind.Version, Kind: kind.Name})
	return example
}

// metadataOnly returns an empty object of a core kind of which only the metadata is cached.
func metadataOnly(kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
}

// handle has set called with each object of a kind as it comes, changes and goes. T is what the cache holds of it.
func handle[T any](ctx context.Context, informers cache.Informers, example client.Object, set func(object T, exists bool)) (toolscache.InformerSynced, error) {
	informer, err := informers.GetInformer(ctx, example, cache.BlockUntilSynced(false))
	if err != nil {
		return nil, fmt.Errorf("watching %T: %w", example, err)
	}
	tell := func(item any, exists bool) {
		if missed, wasMissed := item.(toolscache.DeletedFinalStateUnknown); wasMissed {
			item = missed.Obj
		}
		if object, isExpected := item.(T); isExpected {
			set(object, exists)
		}
	}
	registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(item any) { tell(item, true) },
		DeleteFunc: func(item any) { tell(item, false) },
		UpdateFunc: func(before, after any) {
			if _, isReadable := after.(T); !isReadable || hasMoved(before, after) {
				tell(before, false)
			}
			tell(after, true)
		},
	})
	if err != nil {
		return nil, fmt.Errorf("watching %T: %w", example, err)
	}
	return registration.HasSynced, nil
}

// hasMoved reports whether a pod has been adopted or orphaned, or has been replaced by another of its name.
func hasMoved(before, after any) bool {
	old, wasPod := before.(*cachedPod)
	now, isPod := after.(*cachedPod)
	return wasPod && isPod && (old.owner != now.owner || old.UID != now.UID)
}
