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

// HasGeneratedName reports whether a name is one that the API server makes of generateName, which it does after admission.
func HasGeneratedName(metadata *jsontree.Node) bool {
	const maxStem, letters = 58, "bcdfghjklmnpqrstvwxz2456789"
	stem := metadata.StrAt("generateName")
	suffix, found := strings.CutPrefix(metadata.StrAt("name"), stem[:min(len(stem), maxStem)])
	return stem != "" && found && len(suffix) == 5 && strings.Trim(suffix, letters) == ""
}

// The API server gives a pod its service account's token in a volume whose name has this prefix, and mounts that at this path.
const (
	TokenVolumePrefix = "kube-api-access-"
	TokenPath         = "/var/run/secrets/kubernetes.io/serviceaccount"
)
