package apitype

import (
	"encoding/json"
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/injector/injector/internal/jsontree"
)

type shape uint8

const (
	scalar shape = iota
	quantity
	list
	dictionary
	structure
)

// Type is the type of a field. A nil Type is that of a field newer than ours.
type Type struct {
	shape    shape
	pointer  bool   // a zero value is not the same as none
	fallback string // what the API server sets if there is none, in canonical form
	element  *Type
	fields   map[string]*Type
	names    []string
}

// Pod returns the type of a pod.
var Pod = sync.OnceValue(func() *Type { return describe(reflect.TypeFor[corev1.Pod](), defaults()) })

// defaults are those of the API server that depend on nothing else, by struct and field.
func defaults() map[string]string {
	return map[string]string{
		"Container.terminationMessagePath":   `"/dev/termination-log"`,
		"Container.terminationMessagePolicy": `"File"`,
		"ContainerPort.protocol":             `"TCP"`,
		"FileKeySelector.optional":           `false`,
		"GRPCAction.service":                 `""`,
		"HTTPGetAction.path":                 `"/"`,
		"HTTPGetAction.scheme":               `"HTTP"`,
		"ObjectFieldSelector.apiVersion":     `"v1"`,
		"Probe.failureThreshold":             `3`,
		"Probe.periodSeconds":                `10`,
		"Probe.successThreshold":             `1`,
		"Probe.timeoutSeconds":               `1`,
		"Toleration.operator":                `"Equal"`, // never set, but meant

		"AzureDiskVolumeSource.cachingMode":               `"ReadWrite"`,
		"AzureDiskVolumeSource.fsType":                    `"ext4"`,
		"AzureDiskVolumeSource.kind":                      `"Shared"`,
		"AzureDiskVolumeSource.readOnly":                  `false`,
		"ConfigMapVolumeSource.defaultMode":               `420`,
		"DownwardAPIVolumeSource.defaultMode":             `420`,
		"HostPathVolumeSource.type":                       `""`,
		"ISCSIVolumeSource.iscsiInterface":                `"default"`,
		"PersistentVolumeClaimSpec.volumeMode":            `"Filesystem"`,
		"PodCertificateProjection.maxExpirationSeconds":   `86400`,
		"ProjectedVolumeSource.defaultMode":               `420`,
		"RBDVolumeSource.keyring":                         `"/etc/ceph/keyring"`,
		"RBDVolumeSource.pool":                            `"rbd"`,
		"RBDVolumeSource.user":                            `"admin"`,
		"ScaleIOVolumeSource.fsType":                      `"xfs"`,
		"ScaleIOVolumeSource.storageMode":                 `"ThinProvisioned"`,
		"SecretVolumeSource.defaultMode":                  `420`,
		"ServiceAccountTokenProjection.expirationSeconds": `3600`,
	}
}

func describe(t reflect.Type, defaults map[string]string) *Type {
	described := &Type{pointer: t.Kind() == reflect.Pointer}
	if described.pointer {
		t = t.Elem()
	}
	switch {
	case t == reflect.TypeFor[resource.Quantity]():
		described.shape = quantity
	case t.Implements(reflect.TypeFor[json.Marshaler]()):
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Map:
		described.shape, described.element = list, describe(t.Elem(), defaults)
		if described.element.pointer = true; t.Kind() == reflect.Map {
			described.shape = dictionary
		}
	case t.Kind() == reflect.Struct:
		described.shape, described.fields = structure, map[string]*Type{}
		for _, field := range Fields(t) {
			inner := describe(field.Type, defaults)
			inner.fallback = defaults[field.Owner.Name()+"."+field.Name]
			described.fields[field.Name], described.names = inner, append(described.names, field.Name)
		}
	}
	return described
}

// At follows field names or map keys. In a list, any name leads to the items.
func (t *Type) At(path ...string) *Type {
	for _, name := range path {
		switch {
		case t == nil:
		case t.shape == structure:
			t = t.fields[name]
		default:
			t = t.element
		}
	}
	return t
}

// Names lists the fields of a struct.
func (t *Type) Names() []string { return t.names }

// IsList reports whether a value of the type is a list.
func (t *Type) IsList() bool { return t != nil && t.shape == list }

// SpecDefaults returns the fields that the API server gives every pod's spec, with their values.
func SpecDefaults() *jsontree.Node {
	return jsontree.Object(
		jsontree.String("ClusterFirst").As("dnsPolicy"),
		jsontree.Bool(true).As("enableServiceLinks"),
		jsontree.String("PreemptLowerPriority").As("preemptionPolicy"),
		jsontree.String("Always").As("restartPolicy"),
		jsontree.String("default-scheduler").As("schedulerName"),
		jsontree.String("default").As("serviceAccountName"),
		jsontree.Int(30).As("terminationGracePeriodSeconds"),
	)
}

// Finishes reports whether a pod is one that runs to completion.
func Finishes(pod *jsontree.Node) bool {
	policy := pod.Get("spec", "restartPolicy").Str()
	return policy == "Never" || policy == "OnFailure"
}

// SystemNamespaces returns those of the cluster's own pods, which are left alone by default.
func SystemNamespaces() []string { return []string{"kube-system", "kube-node-lease"} }
