package cluster

// What templates and pods refer to. Only metadata is read.

import (
	"context"
	"strconv"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

var (
	namespaces      = resource{name: "namespaces", metadataOnly: true}
	serviceAccounts = resource{name: "serviceaccounts", metadataOnly: true}
	configMaps      = resource{name: "configmaps", metadataOnly: true}
)

// Namespace reads a namespace's labels and annotations.
func (c Client) Namespace(ctx context.Context, name string) (templates.Namespace, error) {
	object, err := c.get(ctx, namespaces, "", name)
	return namespaceOf(object), err
}

// Namespaces reads one namespace, or all if none is named.
func (c Client) Namespaces(ctx context.Context, only string) (map[string]templates.Namespace, error) {
	if only != "" {
		namespace, err := c.Namespace(ctx, only)
		if err != nil {
			return nil, err
		}
		return map[string]templates.Namespace{only: namespace}, nil
	}
	all := map[string]templates.Namespace{}
	err := c.each(ctx, namespaces, query{}, func(object *jsontree.Node) error {
		namespace := namespaceOf(object)
		all[namespace.Name] = namespace
		return nil
	})
	return all, err
}

func namespaceOf(object *jsontree.Node) templates.Namespace {
	metadata := object.Get("metadata")
	return templates.Namespace{Name: metadata.Get("name").Str(), Labels: metadata.Get("labels").Strings(), Annotations: metadata.Get("annotations").Strings()}
}

// Accounts looks up service accounts. It lists a namespace's when the first of
// them is asked for, and remembers them. It is safe for concurrent use.
type Accounts struct {
	Client Client

	mu          sync.Mutex
	byNamespace map[string]map[string]templates.ServiceAccount
}

// Get returns an account. One that does not exist has only its name.
func (a *Accounts) Get(ctx context.Context, namespace, name string) (templates.ServiceAccount, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byNamespace == nil {
		a.byNamespace = map[string]map[string]templates.ServiceAccount{}
	}
	if a.byNamespace[namespace] == nil {
		listed, err := a.Client.listAccounts(ctx, namespace)
		if err != nil {
			return templates.ServiceAccount{}, err
		}
		a.byNamespace[strings.Clone(namespace)] = listed
	}
	account := a.byNamespace[namespace][name]
	account.Name = name
	return account, nil
}

func (c Client) listAccounts(ctx context.Context, namespace string) (map[string]templates.ServiceAccount, error) {
	byName := map[string]templates.ServiceAccount{}
	err := c.each(ctx, serviceAccounts, query{namespace: namespace}, func(object *jsontree.Node) error {
		metadata := object.Get("metadata")
		byName[metadata.Get("name").Str()] = templates.ServiceAccount{Labels: metadata.Get("labels").Strings(), Annotations: metadata.Get("annotations").Strings()}
		return nil
	})
	return byName, err
}

// Absence says that a namespace lacks a ConfigMap or Secret, or that this could
// not be checked. It returns "" if the object is there.
func (c Client) Absence(ctx context.Context, namespace string, object drift.Reference) (string, error) {
	r := resource{name: strings.ToLower(object.Kind) + "s", metadataOnly: true}
	_, err := c.get(ctx, r, namespace, object.Name)
	if permission, lacking := Lacks(err); lacking {
		return CouldNotCheck(object.String(), permission), nil
	}
	if apierrors.IsNotFound(err) {
		return object.String() + " is absent from the namespace, and an injected pod cannot start without it", nil
	}
	return "", err
}

// LabelledConfigMaps names the ConfigMaps of all namespaces that a label selector matches.
func (c Client) LabelledConfigMaps(ctx context.Context, selector string) ([]drift.ID, error) {
	var found []drift.ID
	err := c.each(ctx, configMaps, query{labels: selector}, func(object *jsontree.Node) error {
		found = append(found, drift.IDOf("ConfigMap", object))
		return nil
	})
	return found, err
}

// Names returns those of a kind's objects in a namespace.
func (c Client) Names(ctx context.Context, kind drift.Kind, namespace string) ([]string, error) {
	r := resourceOf(kind)
	r.metadataOnly = true
	var names []string
	err := c.each(ctx, r, query{namespace: namespace}, func(object *jsontree.Node) error {
		names = append(names, drift.IDOf(kind.Name, object).Name)
		return nil
	})
	return names, err
}

// SomePodWith names a pod of a namespace that has an annotation, or returns "". It looks at one page of them.
func (c Client) SomePodWith(ctx context.Context, namespace, annotation string) (string, error) {
	pods := resource{name: drift.KindPod.Resource, metadataOnly: true}
	page, err := parse(c.reader(pods, namespace, "").Param("limit", strconv.Itoa(pageSize)).Do(ctx), nil)
	for _, pod := range page.Get("items").Items() {
		if pod.Get("metadata", "annotations", annotation) != nil {
			return pod.Get("metadata", "name").Str(), nil
		}
	}
	return "", Failed(err, "list", pods.name, namespace)
}
