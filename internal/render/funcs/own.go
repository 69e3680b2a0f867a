package funcs

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/render/value"
)

// own returns Helm's functions, and those of text/template and sprig that must know
// of missing values, keep integers whole, give a stable order or leave their arguments alone.
func own(theirs map[string]any) map[string]*Function {
	same := func(args []any) (any, error) { return args[0], nil }
	return map[string]*Function{
		Print:      {Arity: 1, Call: same},
		"include":  {Arity: 2},
		"fail":     {Arity: 1},
		"required": {Arity: 2},

		"toYaml":       adapt(value.ToYAML),
		"fromYaml":     adapt(fromYAML),
		"mustFromJson": adapt(fromJSON),
		"fromJson": adapt(func(text string) any {
			value, _ := fromJSON(text) // as in sprig, what does not parse is a missing value
			return value
		}),

		"index":  adapt(index),
		"len":    adapt(length),
		"keys":   adapt(sortedKeys),
		"values": adapt(sortedValues),
		"printf": adapt(printf),

		// No value ever changes, so it can serve as its own copy.
		"deepCopy":           {Arity: 1, Call: same},
		"mustDeepCopy":       {Arity: 1, Call: same},
		"merge":              onCopies(adapt(theirs["mustMerge"])),
		"mustMerge":          onCopies(adapt(theirs["mustMerge"])),
		"mergeOverwrite":     onCopies(adapt(theirs["mustMergeOverwrite"])),
		"mustMergeOverwrite": onCopies(adapt(theirs["mustMergeOverwrite"])),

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

// onCopies copies every argument, not only the first: a map that one brings into the result is changed by the next.
func onCopies(f *Function) *Function {
	call := f.Call
	f.Call = func(args []any) (any, error) {
		for i, arg := range args {
			args[i] = copyMaps(arg)
		}
		return call(args)
	}
	return f
}

func copyMaps(value any) any {
	entries, isMap := value.(map[string]any)
	if !isMap {
		return value
	}
	copied := make(map[string]any, len(entries))
	for key, inner := range entries {
		copied[key] = copyMaps(inner)
	}
	return copied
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
		return reflect.ValueOf(a).Bool() == reflect.ValueOf(b).Bool(), nil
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
func Normalise(result any) (v any, size int) {
	switch v := result.(type) {
	case string:
		return result, len(v)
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
