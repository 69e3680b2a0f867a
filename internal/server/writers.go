package server

import (
	"context"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// templateWriters asks the API server who may write the release's ConfigMap of templates.
type templateWriters struct {
	client               kubernetes.Interface
	namespace, configMap string
}

// include is webhook.Options.MayWriteTemplates.
func (w templateWriters) include(ctx context.Context, user authenticationv1.UserInfo) (bool, error) {
	extra := map[string]authorizationv1.ExtraValue{}
	for key, values := range user.Extra {
		extra[key] = authorizationv1.ExtraValue(values)
	}
	for _, verb := range []string{"update", "patch"} {
		review, err := w.client.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{
				User: user.Username, UID: user.UID, Groups: user.Groups, Extra: extra,
				ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Resource: "configmaps", Namespace: w.namespace, Name: w.configMap},
			},
		}, metav1.CreateOptions{})
		if err != nil {
			return false, fmt.Errorf("ask the API server: %w", err)
		}
		if review.Status.Allowed {
			return true, nil
		}
	}
	return false, nil
}
