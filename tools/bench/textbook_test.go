package main

import (
	"cmp"
	"encoding/json"
	"slices"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	gocmp "github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// The comparison is fair only while both do the same job.
func TestTheTextbookDoesTheSameJob(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var review admissionv1.AdmissionReview
	must(json.Unmarshal(reviewOf(typical.pod()), &review))
	specAfter := func(patch []byte) corev1.PodSpec {
		operations, err := jsonpatch.DecodePatch(patch)
		must(err)
		text, err := operations.Apply(review.Request.Object.Raw)
		must(err)
		var pod corev1.Pod
		must(json.Unmarshal(text, &pod))
		for _, c := range pod.Spec.Containers {
			slices.SortFunc(c.Env, func(a, b corev1.EnvVar) int { return cmp.Compare(a.Name, b.Name) })
		}
		return pod.Spec
	}

	set, err := templates.Load([]templates.File{{Name: "job.yaml", Text: []byte(job)}})
	must(err)
	object, err := inject.Parse(review.Request.Object.Raw)
	must(err)
	ours := inject.Injector{Templates: set}.Inject(t.Context(), inject.Request{Object: object, Kind: "Pod", Operation: "CREATE"})
	theirs, err := json.Marshal(textbook()(t.Context(), admission.Request{AdmissionRequest: *review.Request}).Patches)
	must(err)
	if diff := gocmp.Diff(specAfter(ours.Patch), specAfter(theirs)); diff != "" {
		t.Error(diff)
	}
}
