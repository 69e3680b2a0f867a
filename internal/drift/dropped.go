package drift

// The API server silently drops a field whose feature gate is off, or that is newer than it is. On
// Kubernetes 1.34 a template's image volume vanishes with its mounts, and the pod is admitted with
// half an injection, under a status annotation that says that all is well.
//
// Only the fields in the table below are looked for. Any other that a pod lacks was taken out by
// another webhook, on purpose, and that must not count as a fault of the template.

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

// gatedFields has the fields of a pod that some supported version of Kubernetes drops, each with the fields
// that it can be under. nil is for a name that means one thing wherever it is. A test holds this against k8s.io/api.
var gatedFields = map[string][]string{
	"appArmorProfile":          nil,
	"bindMountOptions":         nil,
	"claims":                   {"resources"},
	"clusterTrustBundle":       nil,
	"defaultUser":              nil,
	"evictionResponders":       nil,
	"fileKeyRef":               nil,
	"hostUsers":                nil,
	"hostnameOverride":         nil,
	"image":                    {"volumes"},
	"matchLabelKeys":           nil,
	"mismatchLabelKeys":        nil,
	"mode":                     {"emptyDir", "grpc"},
	"podCertificate":           nil,
	"protocol":                 {"httpGet"},
	"recursiveReadOnly":        nil,
	"resizePolicy":             nil,
	"resourceClaims":           nil,
	"resources":                {"spec"},
	"restartPolicy":            {"containers"},
	"restartPolicyRules":       nil,
	"schedulingGroup":          nil,
	"seLinuxChangePolicy":      nil,
	"sleep":                    {"preStop", "postStart"},
	"stopSignal":               nil,
	"supplementalGroupsPolicy": nil,
	"user":                     {"items", "serviceAccountToken", "clusterTrustBundle", "podCertificate"},
}

func isGated(parent, key string) bool {
	parents, listed := gatedFields[key]
	return listed && (parents == nil || slices.Contains(parents, parent))
}

// GatedFields returns the paths of the fields that injection has given a pod and that an API
// server may drop, such as spec.volumes[agent].image. own is the pod before injection.
func GatedFields(own, injected *jsontree.Node) []string {
	return DroppedFields(gatedIn(injected), own)
}

// DroppedFields returns those of GatedFields that a pod lacks.
func DroppedFields(gated []string, stored *jsontree.Node) []string {
	if len(gated) == 0 {
		return nil
	}
	kept := gatedIn(stored)
	return slices.DeleteFunc(slices.Clone(gated), func(path string) bool { return slices.Contains(kept, path) })
}

// DroppedMessage says what DroppedFields has found.
func DroppedMessage(dropped []string) string {
	return "the API server drops " + strings.Join(dropped, " and ") + ", as it does with a field whose feature gate is off"
}

func gatedIn(pod *jsontree.Node) []string {
	var paths []string
	var walk func(path, parent string, value *jsontree.Node)
	walk = func(path, parent string, value *jsontree.Node) {
		for _, item := range value.Items() {
			switch {
			case value.Kind() == jsontree.KindArray:
				walk(path+"["+item.Get("name").Str()+"]", parent, item)
			case item.Len() == 0 && item.Text() == "":
				// An empty value is not stored by any version.
			case isGated(parent, item.Key()):
				paths = union(paths, path+"."+item.Key())
				walk(path+"."+item.Key(), item.Key(), item)
			case item.Len() > 0:
				walk(path+"."+item.Key(), item.Key(), item)
			}
		}
	}
	walk("spec", "spec", pod.Get("spec"))
	return paths
}
