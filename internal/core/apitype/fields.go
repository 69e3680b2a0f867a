// Package apitype knows what the Kubernetes API types mean for raw JSON: which
// fields there are, and when the API server takes two values to be the same.
package apitype

import (
	"errors"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Field is a struct field as it appears in JSON.
type Field struct {
	Name      string
	Type      reflect.Type
	Owner     reflect.Type // the struct that declares it
	OmitEmpty bool
}

// Fields lists a struct's JSON fields, those of embedded structs included.
func Fields(t reflect.Type) []Field {
	var fields []Field
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous:
			fields = append(fields, Fields(field.Type)...)
		case name != "" && name != "-":
			fields = append(fields, Field{Name: name, Type: field.Type, Owner: t, OmitEmpty: strings.Contains(options, "omit")})
		}
	}
	return fields
}

var errQuantity = errors.New("not a quantity such as 500m, 2 or 64Mi")

// ParseQuantity is resource.ParseQuantity without the inputs, such as
// 1e999999999, that take minutes to compare.
func ParseQuantity(text string) (resource.Quantity, error) {
	exponent := strings.IndexAny(text, "eE")
	if len(text) > 64 || (exponent >= 0 && len(text)-exponent > len("e+99")) {
		return resource.Quantity{}, errQuantity
	}
	quantity, err := resource.ParseQuantity(text)
	if err != nil || !strings.ContainsAny(text, "0123456789") {
		return resource.Quantity{}, errQuantity
	}
	return quantity, nil
}
