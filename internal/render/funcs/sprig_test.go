package funcs

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/sprig/v3"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/injector/injector/internal/testbed/seeded"
)

func call(name string, args ...any) (any, error) {
	f, _ := Find(name)
	result, err := f.Call(slices.Clone(args))
	result, _ = Normalise(result)
	return result, err
}

func TestWhatSprigPassesOverFails(t *testing.T) {
	for _, c := range []struct {
		name string
		args []any
		want string
	}{
		{"div", []any{"512Mi", 2}, "with quantity"},
		{"add", []any{1, "0x10"}, "no number"},
		{"add", []any{1, []any{}}, "is a list"},
		{"addf", []any{"NaN"}, "no number"},
		{"mulf", []any{"1e99"}, "64 bits"},
		{"mulf", slices.Repeat([]any{"1e-99"}, 100), "digits"},
		{"add1", []any{math.MaxInt}, "64 bits"},
		{"divf", []any{1, 0}, "division by zero"},
		{"int", []any{""}, "no number"},
		{"int", []any{"9223372036854775808"}, "64 bits"},
		{"float64", []any{"a"}, "no number"},
		{"round", []any{1, 1000}, "from -40 to 40"},
		{"atoi", []any{"1.5"}, "no whole number"},
		{"toDecimal", []any{"089"}, "no octal number"},
		{"b64dec", []any{"not base64!"}, "not valid base64"},
		{"b32dec", []any{"1"}, "not valid base32"},
		{"fromJson", []any{"{"}, "not valid JSON"},
		{"toJson", []any{math.NaN()}, "unsupported value"},
		{"toPrettyJson", []any{math.NaN()}, "unsupported value"},
		{"regexMatch", []any{"(", "a"}, "error parsing regexp"},
		{"duration", []any{"1m"}, "not a whole number"},
		{"duration", []any{math.MaxInt}, "64 bits"},
		{"durationRound", []any{"2 days"}, "no duration"},
		{"abbrev", []any{3, "abcdef"}, "at least 4"},
		{"abbrevboth", []any{1, 6, "abcdefgh"}, "7 with an offset"},
		{"seq", []any{1, 2, 3, 4}, "it takes"},
		{"untilStep", []any{0, 5, 0}, "must not be 0"},
		{"chunk", []any{-2, []any{1, 2}}, "at least 1"},
		{"slice", []any{[]any{1, 2}, "a"}, "not a whole number"},
		{"slice", []any{[]any{1, 2, 3}[:2], 0, 3}, "not within the list"},
	} {
		got, err := call(c.name, c.args...)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %.40v gives %v, %v; want %q", c.name, c.args, got, err, c.want)
		}
		if f, _ := Find(c.name); !f.Corrected {
			t.Errorf("a stored template with this mistake in %s would not load", c.name)
		}
	}
}

func TestCorrectedFunctionsStillServe(t *testing.T) {
	for _, c := range []struct {
		name string
		args []any
		want string
	}{
		{"b64dec", []any{"YQ=="}, "a"},
		{"b32dec", []any{"ME======"}, "a"},
		{"fromJson", []any{" "}, "<nil>"},
		{"toDecimal", []any{"0644"}, "420"},
		{"duration", []any{95}, "1m35s"},
		{"duration", []any{"95"}, "1m35s"},
		{"durationRound", []any{"2h10m"}, "2h"},
		{"abbrev", []any{5, "hello world"}, "he..."},
		{"abbrev", []any{5, "aéééé"}, "a..."},
		{"trunc", []any{3, "éé"}, "é"},
		{"trunc", []any{-3, "éé"}, "é"},
		{"substr", []any{1, 5, "ééé"}, "é"},
		{"nospace", []any{"é à\tb"}, "éàb"},
		{"initials", []any{" Émile  Zola"}, "ÉZ"},
		{"seq", []any{0, 2, 4}, "0 2 4"},
		{"chunk", []any{2, []any{1, 2, 3}}, "[[1 2] [3]]"},
		{"slice", []any{[]any{1, 2, 3}, "1"}, "[2 3]"},
		{"dig", []any{"a", "b", "none", map[string]any{"a": map[string]any{"b": 1}}}, "1"},
		{"dig", []any{"x", "b", "none", map[string]any{}}, "none"},
		{"toString", []any{402653184.0}, "402653184"},
		{"printf", []any{"%v %.1f", 402653184.0, 1e6}, "402653184 1000000.0"},
		{"byName", []any{[]any{map[string]any{"name": "a", "v": 1}, map[string]any{"name": "a"}, "other"}}, "map[a:map[name:a]]"},
	} {
		if got, err := call(c.name, c.args...); fmt.Sprint(got) != c.want || err != nil {
			t.Errorf("%s %v gives %v, %v; want %s", c.name, c.args, got, err, c.want)
		}
	}
}

func TestMergingGivesWhatSprigGives(t *testing.T) {
	var maps func(depth int) *rapid.Generator[map[string]any]
	maps = func(depth int) *rapid.Generator[map[string]any] {
		values := rapid.SampledFrom([]any{"", "text", 0, 1, false, true, []any{}, []any{1}})
		if depth > 0 {
			values = rapid.OneOf(values, maps(depth-1).AsAny())
		}
		return rapid.MapOf(rapid.SampledFrom([]string{"a", "b"}), values)
	}
	theirs := sprig.TxtFuncMap()
	seeded.Check(t, func(t *rapid.T) {
		a, b := maps(2).Draw(t, "a"), maps(2).Draw(t, "b")
		for _, name := range []string{"merge", "mergeOverwrite"} {
			got, _ := call(name, a, b)
			copies, _ := adapt(theirs["deepCopy"]).Call([]any{[]any{a, b}})
			args, _ := copies.([]any)
			want, _ := adapt(theirs[name]).Call(args)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("%s %v %v:\n%s", name, a, b, diff)
			}
		}
	})
}
