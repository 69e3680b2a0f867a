package webhook

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"

	"github.com/injector/injector/internal/watch"
	"github.com/injector/injector/pkg/templates"
)

var errNoClient = errors.New("a ClusterNamespaces must come from NewClusterNamespaces, with a client")

// ClusterNamespaces is a cache of the metadata of a cluster's namespaces. NewClusterNamespaces makes one.
type ClusterNamespaces struct {
	client metadata.ResourceInterface
	mirror *watch.Mirror[*metav1.PartialObjectMetadata]
}

// NewClusterNamespaces returns a cache that Start fills.
func NewClusterNamespaces(client metadata.Interface) *ClusterNamespaces {
	if client == nil {
		return new(ClusterNamespaces)
	}
	namespaces := client.Resource(corev1.SchemeGroupVersion.WithResource("namespaces"))
	return &ClusterNamespaces{namespaces, watch.New(namespaces, &metav1.PartialObjectMetadata{}, watch.Options{})}
}

// Start keeps the cache current until ctx ends.
func (n *ClusterNamespaces) Start(ctx context.Context) error {
	if n.mirror == nil {
		return errNoClient
	}
	return n.mirror.Start(ctx)
}

// Ready returns nil once the cache has been filled, and until then why not.
func (n *ClusterNamespaces) Ready() error {
	if n.mirror == nil {
		return errNoClient
	}
	return n.mirror.Ready()
}

// WatchFailure returns since when and why the watch has been failing, or a nil error.
func (n *ClusterNamespaces) WatchFailure() (since time.Time, cause error) {
	if n.mirror == nil {
		return time.Time{}, errNoClient
	}
	return n.mirror.WatchFailure()
}

// Get asks the API server about a namespace that is not in the cache, since a
// pod can arrive before the watch tells of its namespace.
func (n *ClusterNamespaces) Get(ctx context.Context, name string) (templates.Namespace, error) {
	if n.mirror == nil {
		return templates.Namespace{}, errNoClient
	}
	found, cached := n.mirror.Get(name)
	if !cached {
		var err error
		found, err = n.client.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return bareNamespace(name), nil
		}
		if err != nil {
			return templates.Namespace{}, fmt.Errorf("read the namespace: %w", err)
		}
	}
	return templates.Namespace{Name: found.Name, Labels: found.Labels, Annotations: found.Annotations}, nil
}

// FixedNamespaces stands in for a cluster's namespaces, by name.
type FixedNamespaces map[string]templates.Namespace

// Get takes an unknown namespace for one that nobody has labelled.
func (n FixedNamespaces) Get(_ context.Context, name string) (templates.Namespace, error) {
	if found, ok := n[name]; ok {
		return found, nil
	}
	return bareNamespace(name), nil
}

// bareNamespace has only the label that the API server gives to every namespace.
func bareNamespace(name string) templates.Namespace {
	return templates.Namespace{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}
}
