// Package fleet compares a cluster's pods with what its injector would give them
// now, and restarts the workloads that differ. It acts with the user's own
// credentials, so that the webhook needs no rights over pods.
package fleet

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

// Fleet is a cluster and the injector in it.
type Fleet struct {
	Client kubernetes.Interface
	*Installation
}

// A resource is a kind of object in the API.
type resource struct{ kind, api, name string }

var (
	pods        = resource{"Pod", "/api/v1", "pods"}
	namespaces  = resource{"Namespace", "/api/v1", "namespaces"}
	deployments = resource{"Deployment", "/apis/apps/v1", "deployments"}
	cronJobs    = resource{"CronJob", "/apis/batch/v1", "cronjobs"}
	// controllers has each owner before what it owns.
	controllers = []resource{
		deployments, {"StatefulSet", "/apis/apps/v1", "statefulsets"}, {"DaemonSet", "/apis/apps/v1", "daemonsets"}, cronJobs,
		{"ReplicaSet", "/apis/apps/v1", "replicasets"}, {"Job", "/apis/batch/v1", "jobs"}, {"ReplicationController", "/api/v1", "replicationcontrollers"},
	}
)

func (r resource) path(namespace, name string) string {
	if namespace == "" {
		return path.Join(r.api, r.name, name)
	}
	return path.Join(r.api, "namespaces", namespace, r.name, name)
}

// failed says what could not be done and, if the cause is RBAC, which permission is lacking.
func failed(err error, verb, what, namespace string) error {
	where := ""
	if namespace != "" {
		where = " in the namespace " + namespace
	}
	switch {
	case err == nil:
		return nil
	case apierrors.IsForbidden(err):
		return fmt.Errorf("this needs the permission to %s %s%s: %w", verb, what, where, err)
	}
	return fmt.Errorf("cannot %s %s%s: %w", verb, what, where, err)
}

// Objects are read as JSON and not as Go types, which would drop the fields that are newer than ours.
func (f Fleet) read(ctx context.Context, at string, query url.Values) (*jsontree.Node, error) {
	request := f.Client.CoreV1().RESTClient().Get().AbsPath(at).SetHeader("Accept", "application/json")
	for key := range query {
		request.Param(key, query.Get(key))
	}
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ := result.Raw() // Its error is the one above.
	return jsontree.Parse(body, jsontree.Shape{"items": nil})
}

func (f Fleet) get(ctx context.Context, r resource, namespace, name string) (*jsontree.Node, error) {
	object, err := f.read(ctx, r.path(namespace, name), nil)
	return object, failed(err, "get", r.name, namespace)
}

const pageSize = 500

// each visits a list page by page. An object shares memory with nothing but itself.
func (f Fleet) each(ctx context.Context, r resource, namespace string, query url.Values, visit func(*jsontree.Node)) error {
	if query == nil {
		query = url.Values{}
	}
	for query.Set("limit", strconv.Itoa(pageSize)); ; {
		page, err := f.read(ctx, r.path(namespace, ""), query)
		if err != nil {
			return failed(err, "list", r.name, namespace)
		}
		for _, item := range page.Get("items").Items() {
			object, err := jsontree.Parse(item.JSON(), nil)
			if err != nil {
				return failed(err, "list", r.name, namespace)
			}
			visit(object)
		}
		if query.Set("continue", page.Get("metadata", "continue").Str()); query.Get("continue") == "" {
			return nil
		}
	}
}

// GetNamespace reads a namespace's labels and annotations.
func (f Fleet) GetNamespace(ctx context.Context, name string) (templates.Namespace, error) {
	object, err := f.get(ctx, namespaces, "", name)
	return namespaceOf(object), err
}

// listNamespaces reads one namespace, or all if none is named.
func (f Fleet) listNamespaces(ctx context.Context, only string) (map[string]templates.Namespace, error) {
	if only != "" {
		namespace, err := f.GetNamespace(ctx, only)
		return map[string]templates.Namespace{only: namespace}, err
	}
	all := map[string]templates.Namespace{}
	return all, f.each(ctx, namespaces, "", nil, func(object *jsontree.Node) {
		namespace := namespaceOf(object)
		all[namespace.Name] = namespace
	})
}

func namespaceOf(object *jsontree.Node) templates.Namespace {
	metadata := object.Get("metadata")
	return templates.Namespace{Name: metadata.Get("name").Str(), Labels: metadata.Get("labels").Strings(), Annotations: metadata.Get("annotations").Strings()}
}
