package merge

import (
	"github.com/cespare/xxhash/v2"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// An Edit is one value that a template wants at one item.
type Edit struct {
	By    *Template
	Field *podspec.Field
	Key   string
	Want  *jsontree.Node

	// replaces means that it beats the object's own value.
	replaces bool
	// extension is set if Want is text to join to a variable.
	extension *extension
	// move is set if Want is a rule of imageRewrite.
	move move
	// madeNative means that Want is a native sidecar that the template has as a plain container.
	madeNative bool

	// These take a hash each, and many containers may share an edit, so they are worked out once.
	added *annotation.Item
	sum   uint64
}

// equals reports whether a value is the wanted one.
func (e *Edit) equals(have *jsontree.Node) bool { return e.Field.Equal(e.Key, have, e.Want) }

// isStoredAs is equals for an item of a pod to which the API server may have added since.
func (e *Edit) isStoredAs(have, pod *jsontree.Node) bool {
	return e.Field.IsStoredAs(e.Key, have, e.Want, pod)
}

// wantsNothing reports whether the value says no more than its absence, as hostNetwork: false does.
func (e *Edit) wantsNothing() bool { return !e.Field.IsList() && e.Field.Type.At(e.Key).IsZero(e.Want) }

// listAsAdded returns the edit's item for the status annotation, as one that the object lacked.
func (e *Edit) listAsAdded() *annotation.Item {
	if e.added == nil {
		e.added = &annotation.Item{Field: e.Field, Key: e.Field.Listed(e.Key), Digest: itemDigest(e.Field, e.Want)}
	}
	return e.added
}

// listAsReplacing returns the edit's item for the status annotation, as one that took the place of old.
func (e *Edit) listAsReplacing(old *jsontree.Node) *annotation.Item {
	return &annotation.Item{Field: e.Field, Key: e.Field.Listed(e.Key), Replaced: replacedDigest(e.Field, e.Key, old)}
}

// itemDigest tells an item from others with its key, in a list where there can be such.
func itemDigest(f *podspec.Field, value *jsontree.Node) string {
	if f.Repeats == podspec.Never {
		return ""
	}
	return f.Digest("", value, 2)
}

func replacedDigest(f *podspec.Field, key string, value *jsontree.Node) string {
	return f.Digest(key, value, 2)
}

// digest is the edit's part of Report.Digest. It is stored in pods, so it must not change.
func (e *Edit) digest() uint64 {
	if e.sum == 0 {
		e.sum = jsontree.Mix(jsontree.Mix(xxhash.Sum64String(e.Field.Name), xxhash.Sum64String(e.Key)), e.Want.Sum())
		if e.extension != nil {
			e.sum = jsontree.Mix(e.sum, xxhash.Sum64String(string(e.extension.mode)+e.extension.separator))
		}
	}
	return e.sum
}
