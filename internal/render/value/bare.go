package value

import (
	"maps"
	"slices"
)

// Bare returns a value as a function of sprig expects it: with ordinary text in the place of
// a PodText, or of a word such as No. It reports whether that changed anything.
func Bare(value any) (bare any, changed bool) { return Replace(value, BareScalar) }

// BareScalar is Bare for a function that does not look inside lists and maps.
func BareScalar(value any) (bare any, changed bool) {
	switch v := value.(type) {
	case *PodText:
		return v.text, true
	case spelledTrue:
		return string(v), true
	case spelledFalse:
		return v.bare(), true
	}
	return value, false
}

// Replace returns a value with each scalar in it replaced, and reports whether any was.
// It copies only the lists and maps that change, since requests share values.
func Replace(value any, scalar func(any) (any, bool)) (replaced any, changed bool) {
	switch v := value.(type) {
	case []any:
		var copied []any
		for i, item := range v {
			if next, differs := Replace(item, scalar); differs {
				if copied == nil {
					copied = slices.Clone(v)
				}
				copied[i] = next
			}
		}
		if copied != nil {
			return copied, true
		}
	case map[string]any:
		var copied map[string]any
		for key, item := range v {
			if next, differs := Replace(item, scalar); differs {
				if copied == nil {
					copied = maps.Clone(v)
				}
				copied[key] = next
			}
		}
		if copied != nil {
			return copied, true
		}
	default:
		return scalar(value)
	}
	return value, false
}
