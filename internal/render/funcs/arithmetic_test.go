package funcs

import (
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"github.com/injector/injector/internal/render/value"
	"github.com/injector/injector/internal/testbed/seeded"
)

func TestArithmetic(t *testing.T) {
	for _, c := range []struct {
		name string
		args []any
		want any
	}{
		{"mul", []any{512, 0.75}, 384},
		{"mul", []any{3, 0.5}, 1.5},
		{"mul", []any{9007199254740993, "0.5"}, value.Spelled("4503599627370496.5")},
		{"add", []any{9000, "010"}, 9010},
		{"add", []any{0, value.Spelled("0644")}, 420},
		{"add", []any{0.1, 0.2}, 0.3},
		{"add", []any{" 1e3 ", value.Spelled("1.10")}, 1001.1},
		{"add", nil, 0},
		{"add1", []any{"08"}, 9},
		{"sub", []any{1, 0.25}, 0.75},
		{"div", []any{7, 2}, 3},
		{"div", []any{-7, "2.0"}, -3},
		{"div", []any{1, 0.25}, 4},
		{"div", []any{1.5, 2}, 0.75},
		{"mod", []any{-7, 2}, -1},
		{"mod", []any{5.5, 2}, 1.5},
		{"max", []any{0.5, "0.25"}, 0.5},
		{"min", []any{"010", 9}, 9},
		{"divf", []any{7, 2}, 3.5},
		{"divf", []any{1, 3}, 1.0 / 3},
		{"mulf", []any{2, 3}, 6.0},
		{"addf", []any{9007199254740992, 1}, 9007199254740993},
		{"floor", []any{-1.5}, -2.0},
		{"ceil", []any{"1.01"}, 2.0},
		{"round", []any{1.005, 2}, 1.01},
		{"round", []any{-1.4, 0}, -1.0},
		{"round", []any{1250, -2}, 1300.0},
		{"round", []any{1.3, 0, 0.25}, 2.0},
		{"int", []any{"010"}, 10},
		{"int", []any{"-1.9"}, -1},
		{"int", []any{true}, 1},
		{"int64", []any{"9007199254740993"}, 9007199254740993},
		{"float64", []any{"010"}, 10.0},
		{"atoi", []any{"010"}, 10},
	} {
		if got, err := call(c.name, c.args...); got != c.want {
			t.Errorf("%s %v gives %#v, %v; want %#v", c.name, c.args, got, err, c.want)
		}
	}
}

func TestWholeNumbersAreExactOrFail(t *testing.T) {
	numbers := rapid.OneOf(rapid.Int(), rapid.IntRange(-3, 3), rapid.SampledFrom([]int{math.MaxInt, math.MinInt}))
	operations := map[string]func(z, a, b *big.Int) *big.Int{"add": (*big.Int).Add, "sub": (*big.Int).Sub, "mul": (*big.Int).Mul, "div": (*big.Int).Quo, "mod": (*big.Int).Rem}
	seeded.Check(t, func(t *rapid.T) {
		a, b := numbers.Draw(t, "a"), numbers.Filter(func(n int) bool { return n != 0 }).Draw(t, "b")
		for name, operation := range operations {
			want := operation(new(big.Int), big.NewInt(int64(a)), big.NewInt(int64(b)))
			got, err := call(name, a, b)
			if (err == nil) != want.IsInt64() || (err == nil && got != int(want.Int64())) {
				t.Fatalf("%s %d %d gives %v, %v; want %s", name, a, b, got, err, want)
			}
		}
	})
}
