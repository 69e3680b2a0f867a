package watch

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/metadata"

	"github.com/injector/injector/pkg/templates"
)

// Lookup finds a pod's namespace and service account in a cluster.
type Lookup struct{ Namespaces, Accounts *Metadata }

// NewLookup returns caches for the caller to start. Namespaces are always followed. A cluster
// has several accounts for each, so the caller follows those only while a template reads them.
func NewLookup(client metadata.Interface) Lookup {
	lookup := Lookup{newMetadata(client, "namespaces"), newMetadata(client, "serviceaccounts")}
	lookup.Namespaces.Follow(true)
	return lookup
}

// Namespace takes one that does not exist for one that nobody has labelled.
func (l Lookup) Namespace(ctx context.Context, name string) (templates.Namespace, error) {
	found, err := l.Namespaces.Get(ctx, "", name)
	switch {
	case apierrors.IsNotFound(err):
		return bareNamespace(name), nil
	case err != nil:
		return templates.Namespace{}, fmt.Errorf("read the namespace: %w", err)
	}
	return templates.Namespace{Name: found.Name, Labels: found.Labels, Annotations: found.Annotations}, nil
}

// ServiceAccount gives one that does not exist only its name.
func (l Lookup) ServiceAccount(ctx context.Context, namespace, name string) (templates.ServiceAccount, error) {
	found, err := l.Accounts.Get(ctx, namespace, name)
	switch {
	case err == nil:
		return templates.ServiceAccount{Name: found.Name, Labels: found.Labels, Annotations: found.Annotations}, nil
	case apierrors.IsNotFound(err) || namespace == "" || len(validation.IsDNS1123Subdomain(name)) > 0:
		// The client refuses to ask for a name that no account can have.
		return templates.ServiceAccount{Name: name}, nil
	}
	return templates.ServiceAccount{}, fmt.Errorf("read the service account: %w", err)
}

// FixedLookup stands in for a Lookup where there is no cluster.
type FixedLookup struct {
	// Namespaces are by name, and Accounts by NAMESPACE/NAME.
	Namespaces map[string]templates.Namespace
	Accounts   map[string]templates.ServiceAccount
}

// Namespace takes an unknown one for one that nobody has labelled.
func (l FixedLookup) Namespace(_ context.Context, name string) (templates.Namespace, error) {
	if found, known := l.Namespaces[name]; known {
		return found, nil
	}
	return bareNamespace(name), nil
}

// ServiceAccount gives an unknown one only its name.
func (l FixedLookup) ServiceAccount(_ context.Context, namespace, name string) (templates.ServiceAccount, error) {
	if found, known := l.Accounts[namespace+"/"+name]; known {
		return found, nil
	}
	return templates.ServiceAccount{Name: name}, nil
}

// bareNamespace has only the label that the API server gives to every namespace.
func bareNamespace(name string) templates.Namespace {
	return templates.Namespace{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}
}
