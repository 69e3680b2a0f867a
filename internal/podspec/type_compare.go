package podspec

import (
	"bytes"
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/injector/injector/internal/jsontree"
)

// Canonical returns a text that two values share if the API server would store
// them alike. It is empty for a value that is the same as none.
func (t *Type) Canonical(n *jsontree.Node) []byte {
	n.OpenAll()
	return t.appendCanonical(make([]byte, 0, n.Size()), n)
}

// Equal reports whether the API server would store two values alike. Either may be nil.
func (t *Type) Equal(a, b *jsontree.Node) bool {
	return jsontree.SameText(a, b) || bytes.Equal(t.Canonical(a), t.Canonical(b))
}

// IsZero reports whether a value is the same as none.
func (t *Type) IsZero(n *jsontree.Node) bool { return len(t.Canonical(n)) == 0 }

// Covers reports whether have has all that want sets, and perhaps more.
func (t *Type) Covers(have, want *jsontree.Node) bool {
	switch {
	case have == nil || want.Kind() < jsontree.KindArray || jsontree.SameText(have, want):
		return t.Equal(have, want)
	case want.Kind() == jsontree.KindArray:
		return !slices.ContainsFunc(want.Items(), func(wanted *jsontree.Node) bool {
			return !slices.ContainsFunc(have.Items(), func(item *jsontree.Node) bool { return t.At("").Covers(item, wanted) })
		})
	}
	return !slices.ContainsFunc(want.Items(), func(wanted *jsontree.Node) bool {
		return !t.At(wanted.Key()).Covers(have.Get(wanted.Key()), wanted)
	})
}

func (t *Type) appendCanonical(out []byte, n *jsontree.Node) []byte {
	start := len(out)
	switch n.Kind() {
	case jsontree.KindNull:
		return out
	case jsontree.KindArray:
		out = append(out, '[')
		for _, item := range n.Items() {
			out = append(t.At("").appendCanonical(out, item), ',')
		}
		out = append(out, ']')
	case jsontree.KindObject:
		out = t.appendMembers(out, n)
	default:
		out = t.appendScalar(out, n)
	}
	switch text := out[start:]; {
	case t != nil && string(text) == t.fallback:
	case t != nil && (t.Pointer || t.isItem):
		return out
	case !slices.Contains([]string{`""`, `0`, `false`, `[]`, `{}`}, string(text)):
		return out
	}
	return out[:start]
}

func (t *Type) appendMembers(out []byte, n *jsontree.Node) []byte {
	out = append(out, '{')
	for _, member := range byKey(n.Items()) {
		before := len(out)
		out = append(jsontree.AppendString(out, member.Key()), ':')
		named := len(out)
		out = t.At(member.Key()).appendCanonical(out, member)
		if len(out) == named {
			out = out[:before]
		} else {
			out = append(out, ',')
		}
	}
	return append(out, '}')
}

// byKey returns members in the order of their keys, and leaves the given list as it is.
func byKey(members []*jsontree.Node) []*jsontree.Node {
	order := func(a, b *jsontree.Node) int { return cmp.Compare(a.Key(), b.Key()) }
	if !slices.IsSortedFunc(members, order) {
		members = slices.Clone(members)
		slices.SortFunc(members, order)
	}
	return members
}

func (t *Type) appendScalar(out []byte, n *jsontree.Node) []byte {
	if t != nil && t.Kind == Quantity {
		if amount, err := ParseQuantity(n.Text()); err == nil {
			amount.RoundUp(resource.Milli) // as the API server does
			return append(out, resource.NewDecimalQuantity(*amount.AsDec(), resource.DecimalExponent).String()...)
		}
	}
	if n.Kind() == jsontree.KindString {
		return jsontree.AppendString(out, n.Str())
	}
	return append(out, n.Text()...)
}
