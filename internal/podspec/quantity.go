package podspec

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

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
