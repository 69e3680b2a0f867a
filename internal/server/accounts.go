package server

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/metadata"

	"github.com/injector/injector/internal/watch"
	"github.com/injector/injector/pkg/templates"
)

// clusterAccounts is a cache of the labels and annotations of a cluster's
// service accounts. There are several for each namespace, so it is kept only
// while a template reads them. What it lacks is read live.
type clusterAccounts struct {
	client  metadata.Getter
	wanted  atomic.Bool
	changed chan struct{}
	// mirror is nil while nothing is watched.
	mirror atomic.Pointer[watch.Mirror[*metav1.PartialObjectMetadata]]
}

func newClusterAccounts(client metadata.Interface) *clusterAccounts {
	return &clusterAccounts{
		client:  client.Resource(corev1.SchemeGroupVersion.WithResource("serviceaccounts")),
		changed: make(chan struct{}, 1),
	}
}

// Follow says whether the accounts are to be watched from now on.
func (a *clusterAccounts) Follow(wanted bool) {
	a.wanted.Store(wanted)
	select {
	case a.changed <- struct{}{}:
	default:
	}
}

// Start begins and ends the watch as Follow says, until ctx ends.
func (a *clusterAccounts) Start(ctx context.Context) error {
	for a.await(ctx, true) {
		watching, stop := context.WithCancel(ctx)
		accounts := watch.New(a.client, &metav1.PartialObjectMetadata{}, watch.Options{})
		a.mirror.Store(accounts)
		go func() { _ = accounts.Start(watching) }() // A mirror ends only with its context.
		a.await(ctx, false)
		a.mirror.Store(nil)
		stop()
	}
	return nil
}

// await returns once Follow has said wanted, or with false once ctx has ended.
func (a *clusterAccounts) await(ctx context.Context, wanted bool) bool {
	for a.wanted.Load() != wanted && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-a.changed:
		}
	}
	return ctx.Err() == nil
}

// Ready always returns nil. Waiting for the cache would take every replica out
// of service at once, when a template first reads an account.
func (*clusterAccounts) Ready() error { return nil }

// WatchFailure returns since when and why the watch has been failing, or a nil error.
func (a *clusterAccounts) WatchFailure() (time.Time, error) {
	accounts := a.mirror.Load()
	if accounts == nil {
		return time.Time{}, nil
	}
	return accounts.WatchFailure()
}

// Get asks the API server about an account that is not in the cache, since an
// account and its first pod are often created together.
func (a *clusterAccounts) Get(ctx context.Context, namespace, name string) (templates.ServiceAccount, error) {
	if accounts := a.mirror.Load(); accounts != nil {
		if found, cached := accounts.Get(namespace + "/" + name); cached {
			return accountOf(found), nil
		}
	}
	if namespace == "" || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return templates.ServiceAccount{Name: name}, nil // No account can have this name.
	}
	found, err := a.client.Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return templates.ServiceAccount{Name: name}, nil
	}
	if err != nil {
		return templates.ServiceAccount{}, fmt.Errorf("read the service account: %w", err)
	}
	return accountOf(found), nil
}

func accountOf(object *metav1.PartialObjectMetadata) templates.ServiceAccount {
	return templates.ServiceAccount{Name: object.Name, Labels: object.Labels, Annotations: object.Annotations}
}

// fixedAccounts stands in for a cluster's accounts, by NAMESPACE/NAME.
type fixedAccounts map[string]templates.ServiceAccount

// Get gives an unknown account only its name.
func (a fixedAccounts) Get(_ context.Context, namespace, name string) (templates.ServiceAccount, error) {
	if found, known := a[namespace+"/"+name]; known {
		return found, nil
	}
	return templates.ServiceAccount{Name: name}, nil
}
