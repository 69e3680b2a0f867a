package funcs

import (
	"strconv"
	"strings"

	"github.com/spf13/cast"

	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/render/value"
)

// arithmetic returns sprig's. It takes whatever it cannot read for zero, so it
// gets our spelled numbers as plain ones, and text that is no number is reported.
func arithmetic(theirs map[string]any) map[string]*Function {
	notWhole := func(text string) bool {
		_, err := cast.ToInt64E(text)
		return err != nil || text == ""
	}
	notNumber := func(text string) bool {
		_, err := cast.ToFloat64E(text)
		return err != nil || text == ""
	}
	// A conversion of empty text is how one says "0 if there is none".
	rows := map[string]func(string) bool{
		"add add1 biggest div max min mod mul sub":             notWhole,
		"add1f addf ceil divf floor maxf minf mulf round subf": notNumber,
		"int int64": func(text string) bool { return text != "" && notWhole(text) },
		"float64":   func(text string) bool { return text != "" && notNumber(text) },
	}
	functions := map[string]*Function{"quantity": adapt(quantity), "atoi": adapt(theirs["atoi"])}
	functions["atoi"].ReadsAsZero = func(text string) bool {
		_, err := strconv.Atoi(text)
		return err != nil && text != ""
	}
	for names, readsAsZero := range rows {
		for name := range strings.FieldsSeq(names) {
			functions[name] = onNumbers(adapt(theirs[name]))
			functions[name].ReadsAsZero = readsAsZero
		}
	}
	return functions
}

func onNumbers(f *Function) *Function {
	call := f.Call
	f.Call = func(args []any) (any, error) {
		for i, arg := range args {
			args[i] = value.Unspelled(arg)
		}
		return call(args)
	}
	return f
}

// quantity gives a whole number where it can, since a fraction loses digits above 2^53.
func quantity(text string) (any, error) {
	amount, err := podspec.ParseQuantity(strings.TrimSpace(text))
	if err != nil {
		return nil, err
	}
	whole, fraction, _ := strings.Cut(amount.AsDec().String(), ".")
	number, err := strconv.Atoi(whole)
	if err == nil && strings.Trim(fraction, "0") == "" {
		return number, nil
	}
	return strconv.ParseFloat(whole+"."+fraction, 64)
}
