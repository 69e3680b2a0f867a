package controller

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/injector/injector/internal/cluster"
)

func TestOnlyALastingRefusalGivesAWorkloadUp(t *testing.T) {
	for cause, want := range map[string]bool{
		"ValidatingAdmissionPolicy 'freeze' with binding 'freeze' denied request": true,
		`User "a" cannot patch resource "deployments" in API group "apps"`:        false,
		"not yet ready to handle request":                                         false,
	} {
		err := apierrors.NewForbidden(schema.GroupResource{Group: "apps", Resource: "deployments"}, "web", errors.New(cause))
		got := isDenial(cluster.Failed(err, "patch", "deployments", "shop"))
		if got != want {
			t.Errorf("%s: got %t", cause, got)
		}
	}
}
