package cluster

import (
	"errors"
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A refusal rolls an edit back, and a lacking permission lets a restart go ahead untried. The API server's own trouble may do neither.
func TestWhatAFailedDryRunIsAbout(t *testing.T) {
	forbidden := func(text string) error {
		return apierrors.NewForbidden(schema.GroupResource{Resource: "pods"}, "web", errors.New(text))
	}
	internal := func(text string) error { return apierrors.NewInternalError(errors.New(text)) }
	withoutReason := func(text string) error {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Code: http.StatusInternalServerError, Message: text}}
	}
	for want, answers := range map[string][]error{
		"the pod": {
			forbidden(`violates PodSecurity "restricted:latest"`),
			forbidden("failed quota: q: must specify limits.cpu for: shipper"),
			internal(`failed calling webhook "a.example.com": connection refused`),
			internal("add operation does not apply: doc is missing path"),
			withoutReason(`admission webhook "a.example.com" denied the request: not yet ready to handle request`),
		},
		"the user": {forbidden(`User "a" cannot create resource "pods" in API group ""`)},
		"the server": {
			forbidden("not yet ready to handle request"),
			forbidden("status unknown for quota: q, resources: pods"),
			internal("resource quota evaluation timed out"),
			internal("etcdserver: leader changed"),
			withoutReason("rpc error: code = Unavailable desc = error reading from server"),
			apierrors.NewServiceUnavailable("shutting down"),
		},
	} {
		for _, answer := range answers {
			err := dryRunError(answer, "shop")
			_, refused := errors.AsType[Refusal](err)
			_, lacking := Lacks(err)
			if err == nil || refused != (want == "the pod") || lacking != (want == "the user") {
				t.Errorf("%q is about %s, but gives a %T", answer, want, err)
			}
		}
	}
}

func TestAPolicysDenialIsNoLackOfPermission(t *testing.T) {
	for _, c := range []struct {
		verb, cause string
		lacking     bool
	}{
		{"patch", "ValidatingAdmissionPolicy 'freeze' with binding 'freeze' denied request", false},
		{"update", `admission webhook "a.example.com" denied the request`, false},
		{"patch", `User "a" cannot patch resource "deployments" in API group "apps"`, true},
		{"list", "a proxy's own words", true},
	} {
		answer := apierrors.NewForbidden(schema.GroupResource{Group: "apps", Resource: "deployments"}, "web", errors.New(c.cause))
		err := Failed(answer, c.verb, "deployments", "shop")
		if _, lacking := Lacks(err); lacking != c.lacking {
			t.Errorf("%s gives %q", c.cause, err)
		}
	}
}
