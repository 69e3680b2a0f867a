package offline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
)

// Target is a part of an object that reaches the webhook as one request.
type Target struct {
	Object *manifest.Object
	// Path leads to a workload's pod template. It is empty for the object itself.
	Path  []string
	IsPod bool
}

// Targets lists the object itself and then, for a workload, its pod template.
func Targets(object *manifest.Object) []Target {
	path, hasPod := object.PodPath()
	targets := []Target{{Object: object, IsPod: hasPod && len(path) == 0}}
	if hasPod && len(path) > 0 {
		targets = append(targets, Target{Object: object, Path: path, IsPod: true})
	}
	return targets
}

// Message places text at the target: "web.yaml:3: Deployment web: text".
func (t Target) Message(text string) *manifest.Error {
	name := strings.TrimSpace(t.Object.Kind + " " + workloadName(t.Object))
	return &manifest.Error{File: t.Object.File, Line: t.Object.Line, Cause: name + ": " + text}
}

func (t Target) read() (*jsontree.Node, error) {
	value := t.Object.Get(t.Path...)
	if !value.IsMap() {
		return nil, t.Message(strings.Join(t.Path, ".") + ": expected a map")
	}
	node, err := inject.Parse(value.JSON())
	if err != nil {
		return nil, t.Message(err.Error())
	}
	return node, nil
}

func (t Target) write(value *jsontree.Node) error {
	if err := t.Object.Set(t.Path, value.JSON()); err != nil {
		return fmt.Errorf("%w: %w", t.Message("cannot write the result"), err)
	}
	return nil
}

func workloadName(o *manifest.Object) string {
	return cmp.Or(o.Name, strings.TrimSuffix(o.Get("metadata", "generateName").Str(), "-"))
}

// isClusterScoped knows the built-in kinds. Only a cluster could tell for a
// custom kind, so those count as namespaced.
func isClusterScoped(o *manifest.Object) bool {
	var kinds []string
	switch o.Group() {
	case "admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "flowcontrol.apiserver.k8s.io", "node.k8s.io":
		return true
	case "":
		kinds = []string{"Namespace", "Node", "PersistentVolume"}
	case "certificates.k8s.io":
		kinds = []string{"CertificateSigningRequest", "ClusterTrustBundle"}
	case "networking.k8s.io":
		kinds = []string{"IngressClass", "IPAddress", "ServiceCIDR"}
	case "rbac.authorization.k8s.io":
		kinds = []string{"ClusterRole", "ClusterRoleBinding"}
	case "resource.k8s.io":
		kinds = []string{"DeviceClass", "DeviceTaintRule", "ResourceSlice"}
	case "scheduling.k8s.io":
		kinds = []string{"PriorityClass"}
	case "storage.k8s.io":
		kinds = []string{"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"}
	}
	return slices.Contains(kinds, o.Kind)
}
