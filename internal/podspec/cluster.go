package podspec

import "slices"

// IsClusterScoped knows the built-in kinds. Only a cluster could tell for a
// custom kind, so those count as namespaced.
func IsClusterScoped(group, kind string) bool {
	var kinds []string
	switch group {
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
	return slices.Contains(kinds, kind)
}

// SystemNamespaces returns those of the cluster's own pods, which are left alone by default.
func SystemNamespaces() []string { return []string{"kube-system", "kube-node-lease"} }
