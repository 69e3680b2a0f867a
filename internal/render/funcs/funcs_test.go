package funcs

import (
	"regexp"
	"strings"
	"testing"

	"github.com/Masterminds/sprig/v3"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/injector/injector/internal/testbed/seeded"
)

// A new release of sprig may bring a function, which someone must judge.
func TestEverySprigFunctionIsAllowedOrRefused(t *testing.T) {
	for name := range sprig.TxtFuncMap() {
		if _, cause := Find(name); strings.HasPrefix(cause, "unknown") {
			t.Error(cause)
		}
	}
}

func TestNoFunctionChangesItsArguments(t *testing.T) {
	argumentLists := func() [][]any {
		list := func() any { return []any{"b", "a", "b"} }
		nested := func(key string) any { return map[string]any{key: 1, "inner": map[string]any{key: 2}} }
		return [][]any{{list()}, {nested("a")}, {list(), list()}, {list(), 1}, {nested("a"), "a", 1}, {nested("a"), nested("b")}, {map[string]any{}, nested("a"), nested("b")}}
	}
	for _, name := range Names() {
		f, _ := Find(name)
		for i, args := range argumentLists() {
			if f.Call == nil || len(args) < f.Arity || (len(args) > f.Arity && !f.Variadic) {
				continue
			}
			func() {
				defer func() { _ = recover() }() // The arguments do not suit it.
				_, _ = f.Call(append([]any(nil), args...))
			}()
			if diff := cmp.Diff(argumentLists()[i], args); diff != "" {
				t.Errorf("%s changes its arguments:\n%s", name, diff)
			}
		}
	}
}

// The cost of a result rests on the number of matches, so counting must not miss any.
func TestCountingFindsEveryMatch(t *testing.T) {
	parts := rapid.SampledFrom([]string{"a", "b", "é", ".", "a*", "b?", "|", "^", "$", `\b`, "(ab)+", "[^a]", "(?m)", " "})
	seeded.Check(t, func(t *rapid.T) {
		expression := strings.Join(rapid.SliceOfN(parts, 0, 5).Draw(t, "pattern"), "")
		text := rapid.StringOfN(rapid.RuneFrom([]rune("abé \n")), 0, 12, -1).Draw(t, "text")
		want := len(regexp.MustCompile(expression).FindAllString(text, -1))
		if _, matches := compilePattern(expression).count(text, true); int(matches) < want {
			t.Fatalf("counted %v of %d", matches, want)
		}
	})
}
