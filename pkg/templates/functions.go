package templates

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

// A function is something that a template can call.
type function struct {
	call     func(r *renderer, s *site, args []any) (any, error)
	arity    int
	variadic bool

	takesMissing bool
	shallow      bool // does not look inside its arguments
	selects      bool // returns an argument or a part of one
}

// The functions of sprig that templates get as they are. Each depends only on
// its arguments and changes none of them.
const (
	sprigText = `abbrev abbrevboth adler32sum b32dec b32enc b64dec b64enc base camelcase cat clean contains dir duration
		durationRound ext hasPrefix hasSuffix indent initials isAbs kebabcase lower nindent nospace plural repeat replace
		sha1sum sha256sum sha512sum snakecase split splitList splitn substr swapcase title trim trimAll trimall trimPrefix
		trimSuffix trunc untitle upper urlJoin urlParse wrap wrapWith semver semverCompare quote squote toString toStrings
		regexFind regexFindAll regexMatch regexQuoteMeta regexReplaceAll regexReplaceAllLiteral regexSplit mustRegexFind
		mustRegexFindAll mustRegexMatch mustRegexReplaceAll mustRegexReplaceAllLiteral mustRegexSplit
		toJson toPrettyJson toRawJson mustToJson mustToPrettyJson mustToRawJson atoi toDecimal seq until untilStep`
	sprigMath = `add add1 add1f addf biggest ceil div divf float64 floor int int64 max maxf min minf mod mul mulf round sub subf`
	sprigData = `all any append chunk coalesce compact concat deepCopy deepEqual default dict dig empty first get has hasKey
		initial join kindIs kindOf last list omit pick pluck prepend push rest reverse slice sortAlpha ternary tuple typeIs
		typeIsLike typeOf uniq without mustAppend mustChunk mustCompact mustDeepCopy mustFirst mustHas mustInitial mustLast
		mustPrepend mustPush mustRest mustReverse mustSlice mustUniq mustWithout`

	takingMissing = `index eq ne default empty coalesce required ` + printName
	selecting     = `index default coalesce required get dig first last mustFirst mustLast ternary ` + printName
	shallow       = selecting + ` all any append dict empty hasKey include keys kindIs kindOf len list mustAppend mustPrepend
		mustPush omit pick prepend push tuple typeIs typeIsLike typeOf values`
)

// refusedFunctions says why each of the other functions of sprig, text/template and Helm is left out.
var refusedFunctions = sync.OnceValue(func() map[string]string {
	reasons := map[string]string{}
	for reason, names := range map[string]string{
		"it reads the environment or the network": `env expandenv getHostByName lookup osBase osClean osDir osExt osIsAbs`,
		"it reads the clock or the time zone, and a second call must render the same": `ago date dateInZone dateModify date_in_zone
			date_modify htmlDate htmlDateInZone mustDateModify must_date_modify mustToDate now toDate unixEpoch`,
		"it is random, and a second call must render the same": `bcrypt encryptAES genCA genCAWithKey genPrivateKey genSelfSignedCert
			genSelfSignedCertWithKey genSignedCert genSignedCertWithKey htpasswd randAlpha randAlphaNum randAscii randBytes
			randInt randNumeric shuffle uuidv4`,
		"it changes its argument, which other requests share": `merge mergeOverwrite mustMerge mustMergeOverwrite set unset`,
		"secrets do not belong in a pod's spec":               `buildCustomCert decryptAES derivePassword`,
		"it would run data as code":                           `call tpl`,
		"it has no use in a pod":                              `hello html js`,
	} {
		for name := range strings.FieldsSeq(names) {
			reasons[name] = reason
		}
	}
	return reasons
})

var functions = sync.OnceValue(func() map[string]*function {
	all, theirs := map[string]*function{}, sprig.TxtFuncMap()
	for name := range strings.FieldsSeq(sprigText + " " + sprigData) {
		all[name] = adapt(theirs[name])
	}
	for name := range strings.FieldsSeq(sprigMath) {
		all[name] = onNumbers(adapt(theirs[name]))
	}
	all["print"], all["println"], all["urlquery"] = adapt(fmt.Sprint), adapt(fmt.Sprintln), adapt(template.URLQueryEscaper)
	maps.Copy(all, ownFunctions())
	for name, estimate := range resultEstimates() {
		all[name] = guarded(all[name], estimate)
	}
	for name := range strings.FieldsSeq(takingMissing) {
		all[name].takesMissing = true
	}
	for name := range strings.FieldsSeq(shallow) {
		all[name].shallow = true
	}
	for name := range strings.FieldsSeq(selecting) {
		all[name].selects = true
	}
	return all
})

// adapt makes a function of a Go function. An argument is converted where that
// loses nothing, such as a number to text.
func adapt(fn any) *function {
	value := reflect.ValueOf(fn)
	signature := value.Type()
	f := &function{arity: signature.NumIn(), variadic: signature.IsVariadic()}
	if f.variadic {
		f.arity--
	}
	if direct, ok := fn.(func(any, ...any) any); ok { // default, which most actions call
		f.call = func(_ *renderer, _ *site, args []any) (any, error) { return direct(args[0], args[1:]...), nil }
		return f
	}
	f.call = func(_ *renderer, s *site, args []any) (any, error) {
		in := make([]reflect.Value, len(args))
		for i, arg := range args {
			wanted := signature.In(min(i, f.arity))
			if i >= f.arity {
				wanted = wanted.Elem()
			}
			var err error
			if in[i], err = convert(arg, wanted); err != nil {
				return nil, &Error{Fault: FaultFunction, Cause: fmt.Sprintf("%s: %s %v", s.name, s.args[i].text, err)}
			}
		}
		out := value.Call(in)
		if len(out) == 2 {
			if err, failed := out[1].Interface().(error); failed {
				return nil, err
			}
		}
		return out[0].Interface(), nil
	}
	return f
}

var errWidth = errors.New("the width must be a whole number that is not negative")

func convert(arg any, wanted reflect.Type) (reflect.Value, error) {
	value := reflect.ValueOf(arg)
	if arg == nil {
		return reflect.Zero(wanted), nil
	}
	if value.Type().AssignableTo(wanted) {
		return value, nil
	}
	expected := "a map"
	switch wanted.Kind() {
	case reflect.String:
		if text, ok := scalarText(arg); ok {
			return reflect.ValueOf(text), nil
		}
		expected = "text"
	case reflect.Int:
		number, err := intArgument(arg)
		return reflect.ValueOf(number), err
	case reflect.Float64:
		if number, ok := floatArgument(arg); ok {
			return reflect.ValueOf(number), nil
		}
		expected = "a number"
	case reflect.Bool:
		if value.Kind() == reflect.Bool {
			return value.Convert(wanted), nil
		}
		expected = "a boolean"
	default:
	}
	return value, fmt.Errorf("is %s, not %s", describe(arg), expected)
}

func intArgument(arg any) (int, error) {
	if s, ok := arg.(spelled); ok {
		arg = s.number()
	}
	text, _ := scalarText(arg)
	number, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("is %s, not a whole number", describe(arg))
	}
	return number, nil
}

func floatArgument(arg any) (float64, bool) {
	if s, ok := arg.(spelled); ok {
		arg = s.number()
	}
	text, _ := scalarText(arg)
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil
}

// onNumbers hands sprig numbers, where it would take ours for zero.
func onNumbers(f *function) *function {
	call := f.call
	f.call = func(r *renderer, s *site, args []any) (any, error) {
		for i, arg := range args {
			if number, ok := arg.(spelled); ok {
				args[i] = number.number()
			}
		}
		return call(r, s, args)
	}
	return f
}

// normalise gives a result one of the types of template data, and returns the
// size of what is new in it.
func normalise(result any) (any, int) {
	switch v := result.(type) {
	case string:
		return result, len(v)
	case int64:
		return int(v), 0
	case []string:
		return normalise(listOf(v))
	case []int:
		return normalise(listOf(v))
	case [][]any:
		return normalise(listOf(v))
	case map[string]string:
		return normalise(mapOf(v))
	case []any:
		size := len(v) * itemSize
		for _, item := range v {
			text, _ := item.(string)
			size += len(text)
		}
		return result, size
	case map[string]any:
		size := len(v) * itemSize
		for key, item := range v {
			text, _ := item.(string)
			size += len(key) + len(text)
		}
		return result, size
	}
	return result, 0
}

func listOf[T any](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}

func mapOf(texts map[string]string) map[string]any {
	entries := make(map[string]any, len(texts))
	for key, text := range texts {
		entries[key] = text
	}
	return entries
}
