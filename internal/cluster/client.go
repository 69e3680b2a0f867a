// Package cluster reads a cluster's workloads and tries pods on its API server.
// An error names the permission that is lacking.
//
// Objects are read as JSON and not as Go types, which would drop the fields that are newer than ours.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
)

// Client is a connection to an API server.
type Client struct{ kubernetes.Interface }

// resource is a kind of object in the API.
type resource struct {
	// groupVersion is such as apps/v1, and empty for the core group.
	groupVersion, name string
	// metadataOnly keeps the contents, such as a Secret's, on the server.
	metadataOnly bool
}

func resourceOf(kind drift.Kind) resource {
	if kind.Group == "" {
		return resource{name: kind.Resource}
	}
	return resource{groupVersion: kind.Group + "/" + kind.Version, name: kind.Resource}
}

func (r resource) path(namespace, name string) string {
	api := "/api/v1"
	if r.groupVersion != "" {
		api = "/apis/" + r.groupVersion
	}
	if namespace == "" {
		return path.Join(api, r.name, name)
	}
	return path.Join(api, "namespaces", namespace, r.name, name)
}

// PermissionError means that RBAC does not let the user do something.
type PermissionError struct {
	// Permission is such as "list pods in the namespace shop".
	Permission string
	cause      error
}

func (e *PermissionError) Error() string {
	return fmt.Sprintf("this needs the permission to %s: %v", e.Permission, e.cause)
}

func (e *PermissionError) Unwrap() error { return e.cause }

// Failed says what could not be done. It returns nil for nil, and a *PermissionError if the cause is RBAC.
func Failed(err error, verb, what, namespace string) error {
	if err == nil {
		return nil
	}
	action := verb + " " + what
	if namespace != "" {
		action += " in the namespace " + namespace
	}
	if lacksPermission(err, verb) {
		return &PermissionError{Permission: action, cause: err}
	}
	return fmt.Errorf("cannot %s: %w", action, err)
}

// lacksPermission tells RBAC's refusal of the user from admission's of a write, which has the same code.
func lacksPermission(err error, verb string) bool {
	isRead := verb == "get" || verb == "list"
	return apierrors.IsForbidden(err) && (isRead || strings.Contains(err.Error(), "cannot "+verb+" resource "))
}

// Lacks returns the permission that an error is about, if it is about one.
func Lacks(err error) (permission string, lacking bool) {
	denied, lacking := errors.AsType[*PermissionError](err)
	if !lacking {
		return "", false
	}
	return denied.Permission, true
}

// CouldNotCheck is how every command says that it lacks a permission to look at something.
func CouldNotCheck(what, permission string) string {
	return "could not check " + what + " without the permission to " + permission
}

func parse(result rest.Result, shape jsontree.Shape) (*jsontree.Node, error) {
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ := result.Raw() // Its error is the one above.
	return jsontree.Parse(body, shape)
}

// reader starts a request for one object or, without a name, for a list.
func (c Client) reader(r resource, namespace, name string) *rest.Request {
	accept := "application/json"
	if r.metadataOnly {
		accept += ";g=meta.k8s.io;v=v1;as=PartialObjectMetadata"
	}
	if r.metadataOnly && name == "" {
		accept += "List"
	}
	return c.CoreV1().RESTClient().Get().AbsPath(r.path(namespace, name)).SetHeader("Accept", accept)
}

func (c Client) get(ctx context.Context, r resource, namespace, name string) (*jsontree.Node, error) {
	object, err := parse(c.reader(r, namespace, name).Do(ctx), nil)
	return object, Failed(err, "get", r.name, namespace)
}

func (c Client) patch(ctx context.Context, r resource, namespace, name string, format types.PatchType, patch []byte) error {
	request := c.CoreV1().RESTClient().Patch(format).AbsPath(r.path(namespace, name))
	err := request.Param("fieldManager", drift.FieldManager).Body(patch).Do(ctx).Error()
	return Failed(err, "patch", r.name, namespace)
}

// A query is a part of a list.
type query struct{ namespace, labels, fields string }

const pageSize = 500

// each visits a list page by page. An object shares memory with nothing but itself.
func (c Client) each(ctx context.Context, r resource, q query, visit func(*jsontree.Node) error) error {
	next := ""
	for {
		request := c.reader(r, q.namespace, "").Param("limit", strconv.Itoa(pageSize)).Param("continue", next).
			Param("labelSelector", q.labels).Param("fieldSelector", q.fields)
		page, err := parse(request.Do(ctx), jsontree.Shape{"items": nil})
		if fresh := freshToken(err); fresh != "" && fresh != next {
			next = fresh
			continue
		}
		if err != nil {
			return Failed(err, "list", r.name, q.namespace)
		}
		for _, item := range page.Get("items").Items() {
			object, err := jsontree.Parse(item.JSON(), nil)
			if err != nil {
				return Failed(err, "list", r.name, q.namespace)
			}
			if err := visit(object); err != nil {
				return err
			}
		}
		next = page.Get("metadata", "continue").Str()
		if next == "" {
			return nil
		}
	}
}

// freshToken returns the token that goes on with a list whose own has expired, or "" for any other error.
// That happens after a few minutes, when etcd forgets the moment at which the list began. The API server
// then offers the rest as it is now, so no object comes twice and none that was there all along is missed.
func freshToken(err error) string {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || !apierrors.IsResourceExpired(status) {
		return ""
	}
	return status.ErrStatus.Continue
}

// isOutOfReach reports whether an object or its kind does not exist, or the user may not read it.
// Without the permission one cannot tell which, since RBAC answers first.
func isOutOfReach(err error) bool {
	_, lacking := Lacks(err)
	return lacking || apierrors.IsNotFound(err)
}
