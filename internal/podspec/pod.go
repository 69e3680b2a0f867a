package podspec

import "github.com/injector/injector/internal/jsontree"

// Finishes reports whether a pod is one that runs to completion.
func Finishes(pod *jsontree.Node) bool {
	policy := pod.Get("spec", "restartPolicy").Str()
	return policy == "Never" || policy == "OnFailure"
}
