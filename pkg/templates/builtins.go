package templates

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

// ownFunctions are Helm's, and those of text/template and sprig that must know
// of missing values, keep integers whole or give a stable order.
func ownFunctions() map[string]*function {
	return map[string]*function{
		printName:  {arity: 1, call: func(_ *renderer, _ *site, args []any) (any, error) { return args[0], nil }},
		"include":  {arity: 2, call: includeText},
		"fail":     {arity: 1, call: func(_ *renderer, s *site, args []any) (any, error) { return nil, refusal(s, args[0]) }},
		"required": {arity: 2, call: required},

		"toYaml":       adapt(yamlText),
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

func includeText(r *renderer, _ *site, args []any) (any, error) {
	p, fault := r.include(args, true)
	if fault != nil {
		return nil, fault
	}
	return p.skeleton, nil
}

// refusal carries the author's words. Unless they are a literal, they may quote values.
func refusal(s *site, message any) *Error {
	text, _ := scalarText(message)
	if text = clip(text, 1000); s.args[0].origin&(fromObject|fromParams) == 0 && text != "" {
		return &Error{Fault: FaultRefusal, Cause: text}
	}
	return &Error{Fault: FaultRefusal, Cause: "refused by " + s.name, Detail: text}
}

func required(r *renderer, s *site, args []any) (any, error) {
	if args[1] != nil && args[1] != "" {
		return args[1], nil
	}
	fault := refusal(s, args[0])
	if !r.mode.trial {
		return nil, fault
	}
	if s.args[1].origin&(fromObject|fromParams) != 0 {
		return sampleText, nil
	}
	fault.Fault = FaultMissing // no object can supply it
	return nil, fault
}

func fromYAML(text string) (any, error) {
	root, fault := parseYAML(text, true)
	if fault != nil && fault.Fault == FaultLimit {
		return nil, fault
	} else if fault != nil {
		return nil, errors.New(fault.Cause)
	}
	var duplicates Errors
	value := root.value(&duplicates)
	if len(duplicates) > 0 {
		return nil, errors.New(duplicates[0].Error())
	}
	return value, nil
}

func fromJSON(text string) (any, error) {
	root, err := jsontree.Parse([]byte(text), nil)
	if err != nil {
		return nil, fmt.Errorf("not valid JSON: %w", err)
	}
	return jsonValue(root), nil
}

// index gives a missing value for what is not there, in a list too.
func index(value any, keys ...any) (any, error) {
	for _, key := range keys {
		if value == nil || key == nil {
			return nil, nil
		}
		switch v := value.(type) {
		case map[string]any:
			text, _ := scalarText(key)
			value = v[text]
		case []any:
			at, err := intArgument(key)
			if err != nil {
				return nil, fmt.Errorf("the index of a list %w", err)
			}
			if value = nil; at >= 0 && at < len(v) {
				value = v[at]
			}
		default:
			return nil, fmt.Errorf("%s has no keys or items", describe(value))
		}
	}
	return value, nil
}

func length(value any) (int, error) {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Slice || v.Kind() == reflect.Map || v.Kind() == reflect.String {
		return v.Len(), nil
	}
	return 0, fmt.Errorf("%s has no length", describe(value))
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

// equalsAny compares numbers by value and booleans by truth. Anything compares
// with text by how it prints, since labels and annotations are always text.
func equalsAny(value, first any, more ...any) (bool, error) {
	for _, other := range append([]any{first}, more...) {
		if value == nil || other == nil {
			if value == nil && other == nil {
				return true, nil
			}
			continue
		}
		a, aIsScalar := scalarText(value)
		b, bIsScalar := scalarText(other)
		if !aIsScalar || !bIsScalar {
			return false, errors.New("lists and maps compare only with deepEqual")
		}
		same := a == b
		if kind := describe(value); kind == describe(other) && kind == "a boolean" {
			same = reflect.ValueOf(value).Bool() == reflect.ValueOf(other).Bool()
		} else if kind == describe(other) && kind == "a number" {
			order, _ := compare(value, other)
			same = order == 0
		}
		if same {
			return true, nil
		}
	}
	return false, nil
}

func ordering(holds func(order int) bool) *function {
	return adapt(func(a, b any) (bool, error) {
		order, err := compare(a, b)
		return holds(order), err
	})
}

func compare(a, b any) (int, error) {
	if first, isText := a.(string); isText {
		if second, isText := b.(string); isText {
			return cmp.Compare(first, second), nil
		}
	}
	if first, err := intArgument(a); err == nil {
		if second, err := intArgument(b); err == nil {
			return cmp.Compare(first, second), nil
		}
	}
	first, firstOK := floatArgument(a)
	second, secondOK := floatArgument(b)
	if !firstOK || !secondOK {
		return 0, fmt.Errorf("%s and %s have no order", describe(a), describe(b))
	}
	return cmp.Compare(first, second), nil
}
