package funcs

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"text/template"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/render/value"
)

// own returns Helm's functions, and those of text/template and sprig that must know
// of missing values, keep integers whole, give a stable order or leave their arguments alone.
func own() map[string]*Function {
	same := func(args []any) (any, error) { return args[0], nil }
	return map[string]*Function{
		Print:      {Arity: 1, Call: same},
		"include":  {Arity: 2},
		"fail":     {Arity: 1},
		"required": {Arity: 2},

		"toYaml":       adapt(value.ToYAML),
		"fromYaml":     adapt(fromYAML),
		"mustFromJson": adapt(fromJSON),
		"quantity":     adapt(quantity),
		"byName":       adapt(byName),

		"print":    inDecimal(adapt(fmt.Sprint)),
		"println":  inDecimal(adapt(fmt.Sprintln)),
		"printf":   inDecimal(adapt(printf)),
		"urlquery": adapt(template.URLQueryEscaper),

		"kindOf": adapt(kindOf),
		"kindIs": adapt(func(kind string, v any) bool { return kind == kindOf(v) }),
		"dig":    {Arity: 0, Variadic: true, Call: dig},
		"index":  adapt(index),
		"len":    adapt(length),
		"keys":   adapt(sortedKeys),
		"values": adapt(sortedValues),

		// No value ever changes, so it can serve as its own copy.
		"deepCopy":           {Arity: 1, Call: same},
		"mustDeepCopy":       {Arity: 1, Call: same},
		"merge":              merging(false),
		"mustMerge":          merging(false),
		"mergeOverwrite":     merging(true),
		"mustMergeOverwrite": merging(true),

		"eq": adapt(equalsAny),
		"ne": adapt(func(a, b any) (bool, error) {
			same, err := equalsAny(a, b)
			return !same, err
		}),
		"lt": ordering(func(order int) bool { return order < 0 }),
		"le": ordering(func(order int) bool { return order <= 0 }),
		"gt": ordering(func(order int) bool { return order > 0 }),
		"ge": ordering(func(order int) bool { return order >= 0 }),
	}
}

// merging makes merge, in which the first value that is not empty wins, or mergeOverwrite, in which the last value does.
func merging(overwrite bool) *Function {
	return adapt(func(merged map[string]any, more ...map[string]any) map[string]any {
		merged = maps.Clone(merged)
		for _, next := range more {
			mergeInto(merged, next, overwrite)
		}
		return merged
	})
}

// mergeInto changes only the outermost map, and copies the inner ones that it must change.
func mergeInto(merged, next map[string]any, overwrite bool) {
	for key, added := range next {
		had, hadMap := merged[key].(map[string]any)
		inner, addsMap := added.(map[string]any)
		isSet, _ := template.IsTrue(merged[key])
		switch {
		case hadMap && addsMap:
			had = maps.Clone(had)
			mergeInto(had, inner, overwrite)
			merged[key] = had
		case overwrite || !isSet:
			merged[key] = added
		}
	}
}

// byName makes a map of a list such as a pod's volumes. Of two items with one name the last counts, as for variables.
func byName(items []any) map[string]any {
	named := make(map[string]any, len(items))
	for _, item := range items {
		fields, _ := item.(map[string]any)
		if name, hasName := value.Text(fields["name"]); hasName {
			named[name] = item
		}
	}
	return named
}

// dig takes keys, a default and a map.
func dig(args []any) (any, error) {
	if len(args) < 3 {
		return nil, errors.New("it takes at least one key, a default and a map")
	}
	keys, fallback, within := args[:len(args)-2], args[len(args)-2], args[len(args)-1]
	for _, key := range keys {
		entries, isMap := within.(map[string]any)
		if !isMap {
			return nil, fmt.Errorf("%s has no keys", value.Describe(within))
		}
		text, _ := value.Text(key)
		if within = entries[text]; within == nil {
			return fallback, nil
		}
	}
	return within, nil
}

// kindOf names Go's kind, and takes No and the like for booleans, as Helm does.
func kindOf(v any) string {
	if _, isBoolean := value.Truth(v); isBoolean {
		return "bool"
	}
	bare, _ := value.BareScalar(v)
	return reflect.ValueOf(bare).Kind().String()
}

func fromYAML(text string) (any, error) {
	root, err := value.ParseFile(text)
	if err != nil && err.Fault == value.FaultLimit {
		return nil, err
	}
	if err != nil {
		return nil, errors.New(err.Cause)
	}
	var duplicates []*value.Error
	value := root.Value(&duplicates)
	if len(duplicates) > 0 {
		return nil, errors.New(duplicates[0].Field + ": " + duplicates[0].Cause)
	}
	return value, nil
}

func fromJSON(text string) (any, error) {
	root, err := jsontree.Parse([]byte(text), nil)
	if err != nil {
		return nil, fmt.Errorf("not valid JSON: %w", err)
	}
	return value.FromJSON(root), nil
}

// index gives a missing value for what is not there, in a list too.
func index(within any, keys ...any) (any, error) {
	for _, key := range keys {
		if within == nil || key == nil {
			return nil, nil
		}
		switch v := within.(type) {
		case map[string]any:
			text, _ := value.Text(key)
			within = v[text]
		case []any:
			at, err := value.Int(key)
			if err != nil {
				return nil, fmt.Errorf("the index of a list %w", err)
			}
			if at < 0 || at >= len(v) {
				return nil, nil
			}
			within = v[at]
		default:
			return nil, fmt.Errorf("%s has no keys or items", value.Describe(within))
		}
	}
	return within, nil
}

func length(v any) (int, error) {
	switch v := reflect.ValueOf(v); v.Kind() {
	case reflect.Slice, reflect.Map, reflect.String:
		return v.Len(), nil
	}
	return 0, fmt.Errorf("%s has no length", value.Describe(v))
}

func sortedKeys(all ...map[string]any) []string {
	var keys []string
	for _, entries := range all {
		keys = slices.AppendSeq(keys, maps.Keys(entries))
	}
	slices.Sort(keys)
	return keys
}

func sortedValues(entries map[string]any) []any {
	values := make([]any, 0, len(entries))
	for _, key := range sortedKeys(entries) {
		values = append(values, entries[key])
	}
	return values
}

// printf is fmt.Sprintf, but fails where that would print "%!d(string=x)".
func printf(format string, args ...any) (string, error) {
	text := fmt.Sprintf(format, args...)
	if !strings.Contains(text, "%!") {
		return text, nil
	}
	// The mark may only be part of a value, so try again without the values.
	blank := make([]any, len(args))
	for i, arg := range args {
		blank[i] = reflect.Zero(reflect.TypeOf(arg)).Interface()
	}
	if strings.Contains(fmt.Sprintf(strings.ReplaceAll(format, "%%", ""), blank...), "%!") {
		return "", errors.New("the format does not fit its arguments; %v takes any value")
	}
	return text, nil
}

func equalsAny(value, first any, more ...any) (bool, error) {
	same, err := equals(value, first)
	for i := 0; i < len(more) && !same && err == nil; i++ {
		same, err = equals(value, more[i])
	}
	return same, err
}

// equals compares numbers by value and booleans by truth. Anything compares
// with text by how it prints, since labels and annotations are always text.
func equals(a, b any) (bool, error) {
	if a == nil || b == nil {
		return a == nil && b == nil, nil
	}
	aText, aIsScalar := value.Text(a)
	bText, bIsScalar := value.Text(b)
	both := func(kind string) bool { return value.Describe(a) == kind && value.Describe(b) == kind }
	switch {
	case !aIsScalar || !bIsScalar:
		return false, errors.New("lists and maps compare only with deepEqual")
	case both("a boolean"):
		aTruth, _ := value.Truth(a)
		bTruth, _ := value.Truth(b)
		return aTruth == bTruth, nil
	case both("a number"):
		order, err := compare(a, b)
		return order == 0, err
	}
	return aText == bText, nil
}

func ordering(holds func(order int) bool) *Function {
	return adapt(func(a, b any) (bool, error) {
		order, err := compare(a, b)
		return holds(order), err
	})
}

func compare(a, b any) (int, error) {
	aText, aIsText := a.(string)
	bText, bIsText := b.(string)
	if aIsText && bIsText {
		return cmp.Compare(aText, bText), nil
	}
	aWhole, aErr := value.Int(a)
	bWhole, bErr := value.Int(b)
	if aErr == nil && bErr == nil {
		return cmp.Compare(aWhole, bWhole), nil
	}
	aNumber, aOK := value.Float(a)
	bNumber, bOK := value.Float(b)
	if !aOK || !bOK {
		return 0, fmt.Errorf("%s and %s have no order", value.Describe(a), value.Describe(b))
	}
	return cmp.Compare(aNumber, bNumber), nil
}

// Normalise gives a result one of the types of template data, and returns the
// size of what is new in it.
func Normalise(result any) (normal any, size int) {
	switch v := result.(type) {
	case string:
		return result, len(v)
	case *value.PodText:
		return result, len(v.String())
	case int64:
		return int(v), 0
	case []string:
		return Normalise(value.List(v))
	case []int:
		return Normalise(value.List(v))
	case [][]any:
		return Normalise(value.List(v))
	case map[string]string:
		return Normalise(value.Map(v))
	case []any:
		for _, item := range v {
			text, _ := item.(string)
			size += value.ItemSize + len(text)
		}
	case map[string]any:
		for key, item := range v {
			text, _ := item.(string)
			size += value.ItemSize + len(key) + len(text)
		}
	}
	return result, size
}
