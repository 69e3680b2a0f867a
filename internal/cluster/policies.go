package cluster

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
)

// PoliciesOnPods names the MutatingAdmissionPolicies that are for new pods and have a binding, without
// which a policy does nothing. served is false if the API server has no version of that API.
func (c Client) PoliciesOnPods(ctx context.Context) (names []string, served bool, err error) {
	for _, version := range []string{"v1", "v1beta1", "v1alpha1"} {
		names, err = c.policiesOnPods(ctx, admissionv1.GroupName+"/"+version)
		if !apierrors.IsNotFound(err) {
			return names, true, err
		}
	}
	return nil, false, nil
}

func (c Client) policiesOnPods(ctx context.Context, groupVersion string) ([]string, error) {
	// Discovery is open to all, while RBAC would refuse a list before it is known whether there is such a thing.
	api, err := c.Discovery().ServerResourcesForGroupVersion(groupVersion)
	policies := resource{groupVersion: groupVersion, name: "mutatingadmissionpolicies"}
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(api.APIResources, func(r metav1.APIResource) bool { return r.Name == policies.name }) {
		return nil, apierrors.NewNotFound(admissionv1.Resource(policies.name), "")
	}

	bound := map[string]bool{}
	err = c.each(ctx, resource{groupVersion: groupVersion, name: "mutatingadmissionpolicybindings"}, query{}, func(binding *jsontree.Node) error {
		bound[binding.Get("spec", "policyName").Str()] = true
		return nil
	})
	if err != nil {
		return nil, err
	}
	var names []string
	err = c.each(ctx, policies, query{}, func(policy *jsontree.Node) error {
		var rules []admissionv1.RuleWithOperations
		_ = json.Unmarshal(policy.Get("spec", "matchConstraints", "resourceRules").JSON(), &rules) // One with no rules matches nothing.
		if name := policy.Get("metadata", "name").Str(); bound[name] && slices.ContainsFunc(rules, drift.CoversNewPods) {
			names = append(names, name)
		}
		return nil
	})
	return names, err
}
