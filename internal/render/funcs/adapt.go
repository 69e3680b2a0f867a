package funcs

import (
	"fmt"
	"reflect"

	"github.com/injector/injector/internal/render/value"
)

// ArgumentError is an argument of the wrong type. It quotes no value.
type ArgumentError struct {
	Index int
	Cause string // such as "is a list, not text"
}

func (e *ArgumentError) Error() string { return e.Cause }

// adapt makes a Function of a Go function. An argument is converted where that
// loses nothing, such as a number to text.
func adapt(fn any) *Function {
	value := reflect.ValueOf(fn)
	signature := value.Type()
	f := &Function{Arity: signature.NumIn(), Variadic: signature.IsVariadic()}
	if f.Variadic {
		f.Arity--
	}
	if direct, ok := fn.(func(any, ...any) any); ok { // default, which most actions call
		f.Call = func(args []any) (any, error) { return direct(args[0], args[1:]...), nil }
		return f
	}
	ofText, isOfText := fn.(func(string) string) // upper, trim and the like, which are common enough to spare the reflection
	f.Call = func(args []any) (any, error) {
		if isOfText {
			if text, isText := args[0].(string); isText {
				return ofText(text), nil
			}
		}
		in := make([]reflect.Value, len(args))
		for i, arg := range args {
			wanted := signature.In(min(i, f.Arity))
			if i >= f.Arity {
				wanted = wanted.Elem()
			}
			converted, err := convert(arg, wanted)
			if err != nil {
				return nil, &ArgumentError{Index: i, Cause: err.Error()}
			}
			in[i] = converted
		}
		out := value.Call(in)
		if len(out) == 2 && !out[1].IsNil() {
			err, _ := out[1].Interface().(error)
			return nil, err
		}
		return out[0].Interface(), nil
	}
	return f
}

func convert(arg any, wanted reflect.Type) (reflect.Value, error) {
	if arg == nil {
		return reflect.Zero(wanted), nil
	}
	v := reflect.ValueOf(arg)
	if v.Type().AssignableTo(wanted) {
		return v, nil
	}
	expected := "a map"
	switch wanted.Kind() {
	case reflect.String:
		if text, ok := value.Text(arg); ok {
			return reflect.ValueOf(text), nil
		}
		expected = "text"
	case reflect.Int:
		number, err := value.Int(arg)
		return reflect.ValueOf(number), err
	case reflect.Float64:
		if number, ok := value.Float(arg); ok {
			return reflect.ValueOf(number), nil
		}
		expected = "a number"
	case reflect.Bool:
		if truth, ok := value.Truth(arg); ok {
			return reflect.ValueOf(truth), nil
		}
		expected = "a boolean"
	case reflect.Slice:
		expected = "a list"
	}
	return v, fmt.Errorf("is %s, not %s", value.Describe(arg), expected)
}
