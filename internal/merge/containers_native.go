// A Job's pod is done when all of its containers have ended, and a log shipper never ends. So in a pod whose
// restartPolicy is not Always, a template's plain container is added as a native sidecar: an init
// container with restartPolicy: Always, which the kubelet stops once the others are done.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// willFinish reports whether the pod runs to completion, once the templates have had their say.
func (j *Job) willFinish() bool {
	const key = "restartPolicy"
	for _, t := range requiredFirst(j.Templates) {
		if t.Body.Get("spec", key).Str() != "" && (t.Required || podspec.IsOverridden(t.Override, false, podField("spec"), key)) {
			return podspec.Finishes(t.Body)
		}
	}
	return podspec.Finishes(j.Object)
}

// withNativeSidecars returns a template's edits with native sidecars in the place of its plain ones.
// A container with a restartPolicy such as Never is meant to end, and stays as it is.
func withNativeSidecars(edits []*Edit) []*Edit {
	edits = slices.Clone(edits)
	for at, e := range edits {
		if e.Field != mainList() || e.By.Accepts("plain-sidecar") {
			continue
		}
		if policy := e.Want.StrAt("restartPolicy"); policy == "" || policy == "Always" {
			native := e.Want.Copy()
			native.Set("restartPolicy", jsontree.String("Always"))
			edits[at] = &Edit{By: e.By, Field: initList(), Key: e.Key, Want: native.Copy(), madeNative: true}
		}
	}
	return edits
}
