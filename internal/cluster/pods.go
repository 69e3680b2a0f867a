package cluster

// What a patch in place reads and writes.

import (
	"context"

	authorizationv1 "k8s.io/api/authorization/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
)

// Pod reads one pod.
func (c Client) Pod(ctx context.Context, namespace, name string) (*jsontree.Node, error) {
	return c.get(ctx, resourceOf(drift.KindPod), namespace, name)
}

// PatchPod applies a JSON patch to a pod, under our field manager.
func (c Client) PatchPod(ctx context.Context, namespace, name string, patch []byte) error {
	return c.patch(ctx, resourceOf(drift.KindPod), namespace, name, types.JSONPatchType, patch)
}

// DisruptionBudgets lists those of a namespace.
func (c Client) DisruptionBudgets(ctx context.Context, namespace string) ([]policyv1.PodDisruptionBudget, error) {
	found, err := c.PolicyV1().PodDisruptionBudgets(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, Failed(err, "list", "poddisruptionbudgets", namespace)
	}
	return found.Items, nil
}

// KubeletVersion returns that of a node, such as v1.34.3. It is "" if the node is gone or the user may not read it.
func (c Client) KubeletVersion(ctx context.Context, node string) (string, error) {
	object, err := c.get(ctx, resource{name: "nodes"}, "", node)
	if isOutOfReach(err) {
		return "", nil
	}
	return object.Get("status", "nodeInfo", "kubeletVersion").Str(), err
}

// May asks the API server whether the user may do something.
func (c Client) May(ctx context.Context, action authorizationv1.ResourceAttributes) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &action}}
	review, err := c.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
	if err != nil {
		return false, Failed(err, "create", "selfsubjectaccessreviews", "")
	}
	return review.Status.Allowed, nil
}
