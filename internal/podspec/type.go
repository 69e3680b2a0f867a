package podspec

import (
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Kind is what sort of value a type has in JSON.
type Kind uint8

// The kinds. Those before List are single values.
const (
	Text Kind = iota
	Bool
	Int
	Quantity
	Port // a number, or the name of a port
	List
	Map
	Struct
	Opaque // a type that writes its own JSON, such as a time
)

// Type is the type of a field. A nil Type is that of a field newer than ours.
type Type struct {
	Kind Kind
	Bits int // of an Int
	// GoName is the name of the Go type, such as PullPolicy.
	GoName string
	// Field names the Go struct and the JSON field that has the type, such as Container.image.
	Field string
	// Pointer means that a zero value is not the same as none.
	Pointer bool
	// OmitEmpty is how the API marks most of its optional fields.
	OmitEmpty bool

	isItem   bool   // it is in a list or map, where a zero value counts too
	fallback string // what the API server sets if there is none, in canonical form
	element  *Type
	fields   map[string]*Type
	names    []string
}

// PodType returns the type of a pod.
var PodType = sync.OnceValue(TypeOf[corev1.Pod])

// TypeOf describes a Go type that is made of the API's types, or in their manner.
func TypeOf[T any]() *Type { return describe(reflect.TypeFor[T](), defaults()) }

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
	described := &Type{Pointer: t.Kind() == reflect.Pointer}
	if described.Pointer {
		t = t.Elem()
	}
	described.Kind, described.GoName = kindOf(t), t.Name()
	switch described.Kind {
	case Int:
		described.Bits = t.Bits()
	case List, Map:
		described.element = describe(t.Elem(), defaults)
		described.element.isItem = true
	case Struct:
		described.fields = map[string]*Type{}
		described.addFields(t, defaults)
	default:
	}
	return described
}

func kindOf(t reflect.Type) Kind {
	switch {
	case t == reflect.TypeFor[resource.Quantity]():
		return Quantity
	case t == reflect.TypeFor[intstr.IntOrString]():
		return Port
	case t.Implements(reflect.TypeFor[json.Marshaler]()):
		return Opaque
	}
	switch t.Kind() {
	case reflect.String:
		return Text
	case reflect.Bool:
		return Bool
	case reflect.Slice:
		return List
	case reflect.Map:
		return Map
	case reflect.Struct:
		return Struct
	}
	return Int
}

// addFields adds a struct's JSON fields, those of embedded structs included. Of two with one name, the later counts.
func (t *Type) addFields(owner reflect.Type, defaults map[string]string) {
	for field := range owner.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous {
			t.addFields(field.Type, defaults)
		}
		if name == "" || name == "-" {
			continue
		}
		inner := describe(field.Type, defaults)
		inner.Field = owner.Name() + "." + name
		inner.OmitEmpty = strings.Contains(options, "omit")
		inner.fallback = defaults[inner.Field]
		if t.fields[name] == nil {
			t.names = append(t.names, name)
		}
		t.fields[name] = inner
	}
}

// At follows field names or map keys. In a list, any name leads to the items.
func (t *Type) At(path ...string) *Type {
	for _, name := range path {
		switch {
		case t == nil:
		case t.Kind == Struct:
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
func (t *Type) IsList() bool { return t != nil && t.Kind == List }
