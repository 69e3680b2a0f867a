package webhook

import (
	"errors"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
)

const reviewVersion = "admission.k8s.io/v1"

// A review is the request of an AdmissionReview. Its strings share the whole
// body's memory: clone those that outlive it.
type review struct {
	inject.Request
	uid    string
	user   *jsontree.Node
	dryRun bool
}

func reviewShape() jsontree.Shape {
	return jsontree.Shape{"request": {"kind": nil, "object": inject.Shape()}}
}

// readReview leaves the object for the caller to judge. Its errors quote
// nothing of body.
func readReview(arena *jsontree.Arena, body []byte, shape jsontree.Shape) (*review, error) {
	root, err := arena.Parse(body, shape)
	if err != nil {
		return nil, errors.New("the body is not an AdmissionReview: it is not valid JSON")
	}
	if root.Get("kind").Str() != "AdmissionReview" || root.Get("apiVersion").Str() != reviewVersion {
		return nil, errors.New("the body is not an AdmissionReview of " + reviewVersion)
	}
	request := root.Get("request")
	r := &review{
		Request: inject.Request{
			Object:      request.Get("object"),
			Old:         request.Get("oldObject"),
			Group:       request.Get("kind", "group").Str(),
			Kind:        request.Get("kind", "kind").Str(),
			Operation:   request.Get("operation").Str(),
			Subresource: request.Get("subResource").Str(),
			FromNode:    isNode(request.Get("userInfo")),
		},
		uid:    request.Get("uid").Str(),
		user:   request.Get("userInfo"),
		dryRun: request.Get("dryRun").Bool(),
	}
	r.Namespace.Name = request.Get("namespace").Str()
	if r.uid == "" || r.Kind == "" || r.Operation == "" {
		return nil, errors.New("the AdmissionReview has no request with a uid, kind and operation")
	}
	return r, nil
}

// isNode identifies a kubelet as the API server's node authorizer does.
func isNode(user *jsontree.Node) bool {
	return user.MayHold("system:node:") && strings.HasPrefix(user.Get("username").Str(), "system:node:") &&
		slices.ContainsFunc(user.Get("groups").Items(), func(group *jsontree.Node) bool { return group.Str() == "system:nodes" })
}

func (r *review) is(coreKind string) bool { return r.Group == "" && r.Kind == coreKind }

// name is the object's name, or the stem from which it will get one.
func (r *review) name() string {
	if name := r.Object.Get("metadata", "name").Str(); name != "" {
		return name
	}
	return r.Object.Get("metadata", "generateName").Str()
}
