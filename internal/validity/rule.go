package validity

// These are the rules that many subjects share.

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
)

var (
	filled        = checked(notEmpty)
	dnsLabel      = checked(DNSLabel)
	dnsSubdomain  = checked(DNSSubdomain)
	labelKey      = checked(LabelKey)
	labelValue    = checked(LabelValue)
	annotationKey = checked(AnnotationKey)

	noBacksteps  = text("must not contain '..'", func(text string) bool { return !hasBackstep(text) })
	relativePath = checked(descendingPath)

	notNegative = between(0, math.MaxInt32)
	positive    = between(1, math.MaxInt32)
)

// checked makes a rule of one of the checks of a text.
func checked(check func(string) string) rule {
	return func(value *jsontree.Node) *flaw {
		if cause := check(value.Str()); cause != "" {
			return wrong(value, cause)
		}
		return nil
	}
}

// keys holds each key of a map to a rule.
func keys(check rule) rule {
	return func(values *jsontree.Node) *flaw {
		for _, value := range values.Items() {
			found := check(jsontree.String(value.Key()))
			if found != nil {
				return &flaw{cause: "one of its keys: " + found.cause, detail: found.detail}
			}
		}
		return nil
	}
}

func isSubdomain(name string) bool { return len(content.IsDNS1123Subdomain(name)) == 0 }

func hasBackstep(name string) bool { return slices.Contains(strings.Split(name, "/"), "..") }

func isDescending(name string) bool { return !path.IsAbs(name) && !hasBackstep(name) }

// at returns a flaw of one of a value's fields.
func at(field, cause string) *flaw { return &flaw{path: "." + field, cause: cause} }

// wrong returns the flaw of a scalar, which it quotes.
func wrong(value *jsontree.Node, cause string) *flaw {
	return &flaw{cause: cause, detail: "it is " + quote(value)}
}

func quote(value *jsontree.Node) string {
	spelt := message.Clip(value.Text(), message.Short)
	if value.Kind() == jsontree.KindString {
		return strconv.Quote(spelt)
	}
	return spelt
}

func text(cause string, valid func(string) bool) rule {
	return func(value *jsontree.Node) *flaw {
		if valid(value.Str()) {
			return nil
		}
		return wrong(value, cause)
	}
}

func without(part string) rule {
	return text("must not contain '"+part+"'", func(text string) bool { return !strings.Contains(text, part) })
}

// format is text for one of Kubernetes' own checks, whose messages may quote the value.
func format(cause string, check func(string) []string) rule {
	return text(cause, func(text string) bool { return len(check(text)) == 0 })
}

// unlessEmpty is for a field in which "" means none, or the default.
func unlessEmpty(check rule) rule {
	return func(value *jsontree.Node) *flaw {
		if value.Str() == "" {
			return nil
		}
		return check(value)
	}
}

func oneOf(choices ...string) rule {
	return func(value *jsontree.Node) *flaw {
		if slices.Contains(choices, value.Str()) {
			return nil
		}
		found := wrong(value, "must be "+message.OneOf(choices))
		found.detail += message.DidYouMean(value.Str(), choices)
		return found
	}
}

func between(least, most int64) rule {
	return func(value *jsontree.Node) *flaw {
		if number(value) >= least && number(value) <= most {
			return nil
		}
		return wrong(value, fmt.Sprintf("must be from %d to %d", least, most))
	}
}

// number returns 0 for a field that is absent, as the API server reads it.
func number(value *jsontree.Node) int64 {
	whole, _ := value.Int()
	return whole
}

func refused(cause string) rule {
	return func(*jsontree.Node) *flaw { return &flaw{cause: cause} }
}

// isSet is false for an absent field, and for "", 0 and [], which the API server cannot tell from one.
func isSet(value *jsontree.Node) bool {
	switch value.Kind() {
	case jsontree.KindNull:
		return false
	case jsontree.KindString:
		return value.Str() != ""
	case jsontree.KindNumber:
		return number(value) != 0
	case jsontree.KindArray:
		return value.Len() > 0
	default:
		return true
	}
}

func isFalse(value *jsontree.Node) bool { return value != nil && !value.Bool() }

func needs(fields ...string) rule {
	return func(value *jsontree.Node) *flaw {
		for _, field := range fields {
			if !isSet(value.Get(field)) {
				return at(field, "is required")
			}
		}
		return nil
	}
}

func countSet(value *jsontree.Node, fields []string) int {
	count := 0
	for _, field := range fields {
		if isSet(value.Get(field)) {
			count++
		}
	}
	return count
}

func exactlyOne(fields ...string) rule {
	return func(value *jsontree.Node) *flaw {
		if countSet(value, fields) == 1 {
			return nil
		}
		return &flaw{cause: "must have exactly one of " + message.OneOf(fields)}
	}
}

func atMostOne(fields ...string) rule {
	return func(value *jsontree.Node) *flaw {
		if countSet(value, fields) <= 1 {
			return nil
		}
		return &flaw{cause: "can have only one of " + message.OneOf(fields)}
	}
}

func atMost(count int) rule {
	return func(items *jsontree.Node) *flaw {
		if items.Len() <= count {
			return nil
		}
		return &flaw{cause: fmt.Sprintf("can have at most %d items", count)}
	}
}

// distinct is for a list in which no two items may have one value in a field.
func distinct(field string) rule {
	return func(items *jsontree.Node) *flaw {
		_, second := repeated(items.Items(), field)
		if second == nil {
			return nil
		}
		return &flaw{cause: "two items have the same " + field, detail: "it is " + quote(second.Get(field))}
	}
}

// repeated returns the first two items that have one value in a field, other than "".
func repeated(items []*jsontree.Node, field string) (first, second *jsontree.Node) {
	if len(items) < 2 {
		return nil, nil
	}
	seen := map[string]*jsontree.Node{}
	for _, item := range items {
		value := item.Get(field).Str()
		if value != "" && seen[value] != nil {
			return seen[value], item
		}
		seen[value] = item
	}
	return nil, nil
}
