package podspec

import (
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

// Finishes reports whether a pod is one that runs to completion.
func Finishes(pod *jsontree.Node) bool {
	policy := pod.Get("spec", "restartPolicy").Str()
	return policy == "Never" || policy == "OnFailure"
}

// Capability returns one spelling of a capability's name: NET_ADMIN for net_admin and CAP_NET_ADMIN.
func Capability(name string) string { return strings.TrimPrefix(strings.ToUpper(name), "CAP_") }
