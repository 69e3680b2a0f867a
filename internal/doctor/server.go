package doctor

// Whether the server can run, be reached, and see what it must watch.

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/injector/injector/internal/cluster"
)

func (d *doctor) checkVersion(context.Context) (string, error) {
	info, err := d.client.Discovery().ServerVersion()
	if err != nil {
		return "", cluster.Failed(err, "get", "/version", "")
	}
	return d.judgeVersion(info.GitVersion), nil
}

func (d *doctor) judgeVersion(text string) string {
	running, err := version.ParseGeneric(text)
	if err != nil || running.LessThan(version.MajorMinor(1, 29)) {
		d.report(Error, "upgrade to Kubernetes 1.29, or put sidecars under containers",
			"Kubernetes %s drops restartPolicy from init containers, so a native sidecar hangs its pod", text)
	}
	return "Kubernetes " + text + " has native sidecars"
}

func (d *doctor) checkEndpoints(ctx context.Context) (string, error) {
	if d.Configuration == "" {
		d.report(Error, d.upgrade(), "there is no MutatingWebhookConfiguration, so no pod is injected")
		return "", nil
	}
	address := d.Chain.Mutating[0].Client
	if address.Service == nil {
		return "reviews go to " + *address.URL, nil
	}
	name := address.Service.Name
	service, err := d.client.CoreV1().Services(d.Namespace).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		d.report(Error, d.upgrade(), "the Service %s is missing", name)
		return "", nil
	case err != nil:
		return "", cluster.Failed(err, "get", "services", d.Namespace)
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		return "reviews go to " + service.Spec.ExternalName + ", outside the cluster", nil
	}
	found, err := d.client.DiscoveryV1().EndpointSlices(d.Namespace).List(ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + name})
	if err != nil {
		return "", cluster.Failed(err, "list", "endpointslices", d.Namespace)
	}
	ready := readyEndpoints(found.Items)
	switch ready {
	case 0:
		d.report(Error, "see why with kubectl -n "+d.Namespace+" describe pods, and "+d.logs(), "no replica is ready")
	case 1:
		d.report(Warning, "set the Helm value replicas to 2 or more", "only one replica is ready, so its loss stops new pods")
	}
	return fmt.Sprintf("%d replicas are ready", ready), nil
}

// readyEndpoints counts a pod once, although it is in a slice for each address family.
func readyEndpoints(all []discoveryv1.EndpointSlice) int {
	byFamily := map[discoveryv1.AddressType]int{}
	most := 0
	for _, slice := range all {
		for _, endpoint := range slice.Endpoints {
			if ready := endpoint.Conditions.Ready; ready == nil || *ready {
				byFamily[slice.AddressType]++
				most = max(most, byFamily[slice.AddressType])
			}
		}
	}
	return most
}

// A watched resource is one that the server must list and watch.
type watched struct{ resource, namespace, name, effect string }

func (d *doctor) watched() []watched {
	all := []watched{{resource: "namespaces", effect: "it goes by labels and annotations that may be out of date"}}
	if d.Settings.TemplatesPath == "" {
		all = append(all, watched{resource: "configmaps", namespace: d.Namespace, effect: "it serves frozen templates, and a new replica stays unready"})
	}
	if d.Settings.TeamTemplates {
		all = append(all, watched{resource: "configmaps", effect: "pods may start without their team's templates"})
	}
	if d.Settings.CASecret != "" {
		all = append(all, watched{resource: "secrets", namespace: d.Namespace, name: d.Settings.CASecret, effect: "it cannot read its CA, and a new replica stays unready"})
	}
	if d.Chain.Policy.Injector.Templates.ReadsServiceAccount() {
		all = append(all, watched{resource: "serviceaccounts", effect: "it goes by service accounts that may be out of date"})
	}
	return all
}

// checkPermissions asks RBAC, since a watch that is open goes on for minutes after its permission is gone.
func (d *doctor) checkPermissions(ctx context.Context) (string, error) {
	if d.Deployment == nil {
		return "", d.Unread.Deployment
	}
	account := cmp.Or(d.Deployment.Spec.Template.Spec.ServiceAccountName, "default")
	for _, w := range d.watched() {
		var lacking []string
		for _, verb := range []string{"list", "watch"} {
			allowed, err := d.may(ctx, account, authorizationv1.ResourceAttributes{Verb: verb, Resource: w.resource, Namespace: w.namespace, Name: w.name})
			if err != nil {
				return "", err
			}
			if !allowed {
				lacking = append(lacking, verb)
			}
		}
		if len(lacking) > 0 {
			d.report(Error, "restore its RBAC: "+d.upgrade(), "the server's account %s may not %s %s, so %s", account, strings.Join(lacking, " or "), w.resource, w.effect)
		}
	}
	return "the server's account may watch all that it needs", nil
}

func (d *doctor) may(ctx context.Context, account string, action authorizationv1.ResourceAttributes) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               "system:serviceaccount:" + d.Namespace + ":" + account,
		Groups:             []string{"system:serviceaccounts", "system:serviceaccounts:" + d.Namespace, "system:authenticated"},
		ResourceAttributes: &action,
	}}
	review, err := d.client.AuthorizationV1().SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
	if err != nil {
		return false, cluster.Failed(err, "create", "subjectaccessreviews", "")
	}
	return review.Status.Allowed, nil
}
