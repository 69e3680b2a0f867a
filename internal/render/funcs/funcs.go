// package funcs holds what a template can call. A function depends only on
// its arguments and changes none of them. One whose time or result can outgrow
// its arguments says so beforehand, in its Cost.
package funcs

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/render/value"
)

// A Function is something that a template can call.
type Function struct {
	// Call is nil for those that act on the render itself, such as include.
	Call     func(args []any) (any, error)
	Arity    int
	Variadic bool
	// Cost is nil if the time and the result are in proportion to the arguments.
	Cost func(Arguments) Cost
	// ReadsAsZero is set for arithmetic. It reports a text that would silently count as 0.
	ReadsAsZero func(text string) bool

	TakesMissing bool
	Shallow      bool // does not look inside its arguments
	Selects      bool // returns an argument or a part of one
}

// Print is the function of an action that only prints. Nobody can type it.
const Print = "(print)"

// The functions of sprig that templates get as they are.
const (
	sprigText = `abbrev abbrevboth adler32sum b32dec b32enc b64dec b64enc base camelcase cat clean contains dir duration
		durationRound ext hasPrefix hasSuffix indent initials isAbs kebabcase lower nindent nospace plural repeat replace
		sha1sum sha256sum sha512sum snakecase split splitList splitn substr swapcase title trim trimAll trimall trimPrefix
		trimSuffix trunc untitle upper urlJoin urlParse wrap wrapWith semver semverCompare quote squote toString toStrings
		regexQuoteMeta toJson toPrettyJson toRawJson mustToJson mustToPrettyJson mustToRawJson toDecimal seq until untilStep`
	sprigData = `all any append chunk coalesce compact concat deepEqual default dict dig empty first get has hasKey
		initial join kindIs kindOf last list omit pick pluck prepend push rest reverse slice sortAlpha ternary tuple typeIs
		typeIsLike typeOf uniq without mustAppend mustChunk mustCompact mustFirst mustHas mustInitial mustLast
		mustPrepend mustPush mustRest mustReverse mustSlice mustUniq mustWithout`

	takingMissing = `index eq ne default empty coalesce required ` + Print
	selecting     = `index default coalesce required get dig first last mustFirst mustLast ternary ` + Print
	shallow       = selecting + ` all any append dict empty hasKey include keys kindIs kindOf len list mustAppend mustPrepend
		mustPush omit pick prepend push tuple typeIs typeIsLike typeOf values`
)

// refused says why each of the other functions of sprig, text/template and Helm is left out.
func refused() map[string]string {
	return map[string]string{
		"it reads the environment or the network": `env expandenv getHostByName lookup osBase osClean osDir osExt osIsAbs`,
		"it reads the clock or the time zone, and a second call must render the same": `ago date dateInZone dateModify date_in_zone
			date_modify htmlDate htmlDateInZone mustDateModify must_date_modify mustToDate now toDate unixEpoch`,
		"it is random, and a second call must render the same": `bcrypt encryptAES genCA genCAWithKey genPrivateKey genSelfSignedCert
			genSelfSignedCertWithKey genSignedCert genSignedCertWithKey htpasswd randAlpha randAlphaNum randAscii randBytes
			randInt randNumeric shuffle uuidv4`,
		"it changes its argument, which other requests share; use mergeOverwrite or omit": `set unset`,
		"secrets do not belong in a pod's spec":                                           `buildCustomCert decryptAES derivePassword`,
		"it would run data as code":                                                       `call tpl`,
		"it has no use in a pod":                                                          `hello html js`,
	}
}

var all = sync.OnceValue(func() map[string]*Function {
	theirs := sprig.TxtFuncMap()
	all := map[string]*Function{"print": adapt(fmt.Sprint), "println": adapt(fmt.Sprintln), "urlquery": adapt(template.URLQueryEscaper)}
	for name := range strings.FieldsSeq(sprigText + " " + sprigData) {
		all[name] = adapt(theirs[name])
	}
	maps.Copy(all, arithmetic(theirs))
	maps.Copy(all, own(theirs))
	for names, cost := range costs() {
		for name := range strings.FieldsSeq(names) {
			all[name].Cost = cost
		}
	}
	for name := range strings.FieldsSeq(takingMissing) {
		all[name].TakesMissing = true
	}
	for name := range strings.FieldsSeq(shallow) {
		all[name].Shallow = true
	}
	for name := range strings.FieldsSeq(selecting) {
		all[name].Selects = true
	}
	return all
})

// Names lists the functions.
func Names() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(all())), maps.Keys(searches()))
}

// Find returns the function for one call in a template's text, or why there is none.
func Find(name string) (f *Function, cause string) {
	if f := all()[name]; f != nil {
		return f, ""
	}
	if s, found := searches()[name]; found {
		return s.function(), ""
	}
	for reason, names := range refused() {
		if slices.Contains(strings.Fields(names), name) {
			return nil, "the function " + name + " is not available: " + reason
		}
	}
	return nil, fmt.Sprintf("unknown function %q%s", name, message.DidYouMean(name, Names()))
}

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
	f.Call = func(args []any) (any, error) {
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
		if v.Kind() == reflect.Bool {
			return v.Convert(wanted), nil
		}
		expected = "a boolean"
	}
	return v, fmt.Errorf("is %s, not %s", value.Describe(arg), expected)
}
