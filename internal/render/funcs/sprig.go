package funcs

import (
	"encoding/base32"
	"encoding/base64"
	"errors"
	"maps"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/injector/injector/internal/render/value"
)

// Some functions of sprig print an error as their result, swallow one, or change their argument.
// So each is listed as sound, corrected or refused, or is replaced in own.go or regex.go. A test fails for one that is not.

// sound are the functions that templates get as they are. Those that panic on bad input fail the template by that.
const sound = `adler32sum all any append b32enc b64enc base camelcase clean coalesce compact concat contains deepEqual default
	dict dir empty ext first get has hasKey hasPrefix hasSuffix indent initial isAbs kebabcase last list lower
	mustAppend mustCompact mustFirst mustHas mustInitial mustLast mustPrepend mustPush mustRest mustReverse mustToJson
	mustToPrettyJson mustToRawJson mustUniq mustWithout nindent omit pick pluck plural prepend push regexQuoteMeta
	repeat replace rest reverse semver semverCompare sha1sum sha256sum sha512sum snakecase sortAlpha split splitList splitn
	substr swapcase ternary title toRawJson trim trimAll trimall trimPrefix trimSuffix trunc tuple typeIs typeIsLike typeOf
	uniq until untitle upper urlJoin urlParse without wrap wrapWith`

// cutting count bytes, and so can cut a character such as é in two.
const cutting = `abbrev abbrevboth substr trunc`

// printing are sound too, but for writing a large fraction with an exponent.
const printing = `cat join quote squote toString toStrings`

// A correction is a function that fails where sprig's goes on with a wrong result.
type correction struct {
	function *Function
	// standIn is what a trial goes on with after such a failure.
	standIn any
}

// corrections says beside each what sprig's function does. Arithmetic is in arithmetic.go, and regexMatch in regex.go.
func corrections(theirs map[string]any) map[string]correction {
	only := func(name string, check func(Arguments) error) *Function { return checked(adapt(theirs[name]), check) }
	all := map[string]correction{
		"b64dec":        {adapt(decoder(base64.StdEncoding.DecodeString, "base64")), SampleText}, // gives its error as the text
		"b32dec":        {adapt(decoder(base32.StdEncoding.DecodeString, "base32")), SampleText}, // gives its error as the text
		"fromJson":      {adapt(fromJSONOrNothing), nil},                                         // gives nothing for bad JSON
		"toJson":        {adapt(theirs["mustToJson"]), ""},                                       // gives "" for an error
		"toPrettyJson":  {adapt(theirs["mustToPrettyJson"]), ""},                                 // gives "" for an error
		"toDecimal":     {adapt(fromOctal), 1},                                                   // gives 0 for what is not octal
		"duration":      {adapt(secondsAsDuration), "1s"},                                        // gives 0s for any int, and for bad text
		"durationRound": {durationRound(theirs), "1s"},                                           // gives 0s for any int, and for bad text
		"abbrev":        {only("abbrev", hasRoomForDots), SampleText},                            // does not shorten if the width is small
		"abbrevboth":    {only("abbrevboth", hasRoomForBothDots), SampleText},                    // does not shorten if the width is small
		"seq":           {only("seq", isSequence), "1"},                                          // gives "" for a step of 0, or four arguments
		"untilStep":     {only("untilStep", hasStep), []any{}},                                   // gives nothing for a step of 0
		"chunk":         {only("mustChunk", hasChunkSize), []any{}},                              // gives nothing for a negative size
		"slice":         {adapt(slice), []any{}},                                                 // takes text for index 0, and reads past the end
	}
	all["mustChunk"], all["mustSlice"] = all["chunk"], all["slice"]
	for name, f := range arithmetic() { // takes text and fractions for 0, reads "010" as 8, and wraps round
		all[name] = correction{f, 1}
	}
	return all
}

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

// fromSprig returns the sound functions and the corrected ones.
func fromSprig(theirs map[string]any) map[string]*Function {
	functions := map[string]*Function{}
	for name := range strings.FieldsSeq(sound) {
		functions[name] = adapt(theirs[name])
	}
	for name := range strings.FieldsSeq(printing) {
		functions[name] = inDecimal(adapt(theirs[name]))
	}
	for name, c := range corrections(theirs) {
		c.function.Corrected, c.function.StandIn = true, c.standIn
		functions[name] = c.function
	}
	for name := range strings.FieldsSeq(cutting) {
		functions[name] = inWholeCharacters(functions[name])
	}
	// Sprig's take each byte for a character, and make Ã© of é.
	functions["nospace"] = adapt(func(text string) string { return strings.Join(strings.Fields(text), "") })
	functions["initials"] = adapt(initials)
	maps.Copy(functions, own())
	return functions
}

// inWholeCharacters drops what a function has left of a character that it cut.
func inWholeCharacters(f *Function) *Function {
	call := f.Call
	f.Call = func(args []any) (any, error) {
		result, err := call(args)
		if text, isText := result.(string); isText && !utf8.ValidString(text) {
			return strings.ToValidUTF8(text, ""), err
		}
		return result, err
	}
	return f
}

func initials(text string) string {
	var letters strings.Builder
	for word := range strings.FieldsSeq(text) {
		_, size := utf8.DecodeRuneInString(word)
		letters.WriteString(word[:size])
	}
	return letters.String()
}

func checked(f *Function, check func(Arguments) error) *Function {
	call := f.Call
	f.Call = func(args []any) (any, error) {
		if err := check(args); err != nil {
			return nil, err
		}
		return call(args)
	}
	return f
}

func require(holds bool, cause string) error {
	if holds {
		return nil
	}
	return errors.New(cause)
}

func hasRoomForDots(a Arguments) error {
	return require(a.number(0) >= 4, "the width must be at least 4")
}

func hasRoomForBothDots(a Arguments) error {
	return require(a.number(1) >= 7 || (a.number(1) >= 4 && a.number(0) <= 0), "the width must be at least 4, and 7 with an offset")
}

func isSequence(a Arguments) error {
	return require(len(a) == 1 || len(a) == 2 || (len(a) == 3 && a.number(1) != 0), "it takes an end, a start and an end, or a start, a step other than 0 and an end")
}

func hasStep(a Arguments) error { return require(a.number(2) != 0, "the step must not be 0") }

func hasChunkSize(a Arguments) error { return require(a.number(0) >= 1, "the size must be at least 1") }

func decoder(decode func(string) ([]byte, error), encoding string) func(string) (string, error) {
	return func(text string) (string, error) {
		decoded, err := decode(text)
		if err != nil {
			return "", &ArgumentError{Cause: "is not valid " + encoding}
		}
		return string(decoded), nil
	}
}

// fromJSONOrNothing gives a missing value for empty text, as fromYaml does.
func fromJSONOrNothing(text string) (any, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	return fromJSON(text)
}

func fromOctal(text string) (int64, error) {
	number, err := strconv.ParseInt(text, 8, 64)
	if err != nil {
		return 0, &ArgumentError{Cause: "is no octal number"}
	}
	return number, nil
}

func secondsAsDuration(seconds int) (string, error) {
	const most = math.MaxInt64 / int(time.Second)
	if seconds > most || seconds < -most {
		return "", errTooLarge
	}
	return (time.Duration(seconds) * time.Second).String(), nil
}

func durationRound(theirs map[string]any) *Function {
	rounded := adapt(theirs["durationRound"])
	return adapt(func(given any) (any, error) {
		text, _ := value.Text(given)
		duration, err := time.ParseDuration(text)
		if nanoseconds, isWhole := given.(int); isWhole {
			duration, err = time.Duration(nanoseconds), nil
		}
		if err != nil {
			return nil, &ArgumentError{Cause: "is no duration such as 30s or 1h30m"}
		}
		return rounded.Call([]any{int64(duration)})
	})
}

func slice(list []any, bounds ...int) ([]any, error) {
	start, end := 0, len(list)
	if len(bounds) > 0 {
		start = bounds[0]
	}
	if len(bounds) > 1 {
		end = bounds[1]
	}
	if len(list) == 0 {
		return list, nil
	}
	if start < 0 || start > end || end > len(list) {
		return nil, errors.New("the indexes are not within the list")
	}
	return list[start:end:end], nil
}
