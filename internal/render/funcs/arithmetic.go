package funcs

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/render/value"
)

// Arithmetic has sprig's names, but is exact and decimal, and fails where sprig would go on with 0:
//
//	                   sprig    here
//	mul 512 0.75       0        384
//	add 9000 "010"     9008     9010
//	div "512Mi" 2      0        fails
//	div 7 2            3        3, since both are whole

// An operation combines two numbers. It may change the first, and returns the result.
type operation func(a, b *big.Rat) (*big.Rat, error)

// A resultType turns an exact number into a value.
type resultType func(*big.Rat) (any, error)

// maxBits bounds a number on its way through many arguments, since a long one is slow to compute with.
const maxBits = 2048

var (
	errTooLarge       = errors.New("the result does not fit in 64 bits")
	errDivisionByZero = errors.New("division by zero")
)

// arithmetic returns the functions on numbers. Those whose names end in f give a fraction
// even if it is whole, so that it still suits printf's %f.
func arithmetic() map[string]*Function {
	add := func(a, b *big.Rat) (*big.Rat, error) { return a.Add(a, b), nil }
	subtract := func(a, b *big.Rat) (*big.Rat, error) { return a.Sub(a, b), nil }
	multiply := func(a, b *big.Rat) (*big.Rat, error) { return a.Mul(a, b), nil }
	addOne := func(a *big.Rat) *big.Rat { return a.Add(a, big.NewRat(1, 1)) }
	same := func(a *big.Rat) *big.Rat { return a }
	return map[string]*Function{
		"add": forSmall(fold(add, asNumber, 0), func(a, b int) int { return a + b }),
		"sub": forSmall(binary(subtract), func(a, b int) int { return a - b }),
		"mul": forSmall(fold(multiply, asNumber, 1), func(a, b int) int { return a * b }),
		"div": binary(divideWhole),

		"addf": fold(add, asFraction, 0), "subf": fold(subtract, asFraction, 1),
		"mulf": fold(multiply, asFraction, 1), "divf": fold(divide, asFraction, 1),
		"max": fold(larger, asNumber, 1), "maxf": fold(larger, asFraction, 1),
		"min": fold(smaller, asNumber, 1), "minf": fold(smaller, asFraction, 1),
		"add1": unary(addOne, asNumber), "add1f": unary(addOne, asFraction),

		"biggest": fold(larger, asNumber, 1),
		"mod":     binary(remainder),
		"floor":   unary(floor, asFraction),
		"ceil":    unary(ceiling, asFraction),
		"round":   {Arity: 2, Variadic: true, Call: round},
		"int":     unary(truncate, asNumber),
		"int64":   unary(truncate, asNumber),
		"float64": unary(same, asFraction),
		"atoi":    adapt(atoi),
	}
}

// forSmall gives a function a short cut for two numbers that cannot overflow, which saves a dozen allocations.
func forSmall(f *Function, combine func(a, b int) int) *Function {
	small := func(arg any) (int, bool) {
		whole, isWhole := arg.(int)
		return whole, isWhole && whole >= math.MinInt32 && whole <= math.MaxInt32
	}
	call := f.Call
	f.Call = func(args []any) (any, error) {
		if len(args) == 2 {
			a, aIsSmall := small(args[0])
			b, bIsSmall := small(args[1])
			if aIsSmall && bIsSmall {
				return combine(a, b), nil
			}
		}
		return call(args)
	}
	return f
}

func unary(change func(*big.Rat) *big.Rat, result resultType) *Function {
	return &Function{Arity: 1, Call: func(args []any) (any, error) {
		number, err := exact(args, 0)
		if err != nil {
			return nil, err
		}
		return result(change(number))
	}}
}

func binary(combine operation) *Function {
	f := fold(combine, asNumber, 2)
	f.Variadic = false
	return f
}

// fold makes a function that combines at least some arguments, from left to right.
func fold(combine operation, result resultType, least int) *Function {
	return &Function{Arity: least, Variadic: true, Call: func(args []any) (any, error) {
		if len(args) == 0 {
			return result(new(big.Rat))
		}
		total, err := exact(args, 0)
		if err != nil {
			return nil, err
		}
		for i := 1; i < len(args); i++ {
			next, err := exact(args, i)
			if err != nil {
				return nil, err
			}
			if total, err = combine(total, next); err != nil {
				return nil, err
			}
			if total.Num().BitLen()+total.Denom().BitLen() > maxBits {
				return nil, errors.New("the result has too many digits")
			}
		}
		return result(total)
	}}
}

// decimalNumber is bounded, so that no number takes long to compute with.
var decimalNumber = regexp.MustCompile(`^[+-]?(\d{1,40}(\.\d{0,80})?|\.\d{1,80})([eE][+-]?\d{1,2})?$`)

// exact reads an argument. Text is decimal, while 0644 in a values file is octal, as YAML has it.
func exact(args []any, index int) (*big.Rat, error) {
	arg := args[index]
	if whole, isWhole := value.Unspelled(arg).(int); isWhole {
		return new(big.Rat).SetInt64(int64(whole)), nil
	}
	if truth, isBoolean := value.Truth(arg); isBoolean {
		if truth {
			return big.NewRat(1, 1), nil
		}
		return new(big.Rat), nil
	}
	text, isScalar := value.Text(arg)
	text = strings.TrimSpace(text)
	switch {
	case !isScalar:
		return nil, &ArgumentError{Index: index, Cause: "is " + value.Describe(arg) + ", not a number"}
	case !decimalNumber.MatchString(text):
		return nil, &ArgumentError{Index: index, Cause: "is text that is no number; read an amount such as 512Mi with quantity"}
	}
	number, _ := new(big.Rat).SetString(text)
	return number, nil
}

// asNumber gives a whole number where it can.
func asNumber(number *big.Rat) (any, error) {
	if number.IsInt() && number.Num().IsInt64() {
		return int(number.Num().Int64()), nil
	}
	return asFraction(number)
}

// asFraction gives a float64, unless that would lose digits that can be written down. A third is rounded.
func asFraction(number *big.Rat) (any, error) {
	if !truncate(new(big.Rat).Set(number)).Num().IsInt64() {
		return nil, errTooLarge
	}
	nearest, _ := number.Float64()
	places, ends := number.FloatPrec()
	if !ends || places > 40 {
		return nearest, nil
	}
	digits := number.FloatString(places)
	switch {
	case digits == strconv.FormatFloat(nearest, 'f', -1, 64):
		return nearest, nil
	case number.IsInt():
		return int(number.Num().Int64()), nil
	}
	return value.Spelled(digits), nil
}

func divide(a, b *big.Rat) (*big.Rat, error) {
	if b.Sign() == 0 {
		return nil, errDivisionByZero
	}
	return a.Quo(a, b), nil
}

// divideWhole drops the remainder if both numbers are whole.
func divideWhole(a, b *big.Rat) (*big.Rat, error) {
	areWhole := a.IsInt() && b.IsInt()
	quotient, err := divide(a, b)
	if err != nil || !areWhole {
		return quotient, err
	}
	return truncate(quotient), nil
}

func remainder(a, b *big.Rat) (*big.Rat, error) {
	quotient, err := divide(new(big.Rat).Set(a), b)
	if err != nil {
		return nil, err
	}
	return a.Sub(a, quotient.Mul(truncate(quotient), b)), nil
}

func larger(a, b *big.Rat) (*big.Rat, error) {
	if b.Cmp(a) > 0 {
		return b, nil
	}
	return a, nil
}

func smaller(a, b *big.Rat) (*big.Rat, error) {
	if b.Cmp(a) < 0 {
		return b, nil
	}
	return a, nil
}

// truncate rounds towards zero.
func truncate(a *big.Rat) *big.Rat { return a.SetInt(new(big.Int).Quo(a.Num(), a.Denom())) }

func floor(a *big.Rat) *big.Rat { return a.SetInt(new(big.Int).Div(a.Num(), a.Denom())) }

func ceiling(a *big.Rat) *big.Rat { return a.Neg(floor(a.Neg(a))) }

// round takes a number, its decimal places, and the rest from which it rounds away from zero, which is 0.5 unless given.
func round(args []any) (any, error) {
	number, err := exact(args, 0)
	if err != nil {
		return nil, err
	}
	places, err := value.Int(args[1])
	if err != nil || places < -40 || places > 40 {
		return nil, &ArgumentError{Index: 1, Cause: "must be a whole number from -40 to 40"}
	}
	threshold := big.NewRat(1, 2)
	if len(args) > 2 {
		if threshold, err = exact(args, 2); err != nil {
			return nil, err
		}
	}
	scale, _ := new(big.Rat).SetString("1e" + strconv.Itoa(places))
	scaled := number.Mul(number, scale)
	rounded := truncate(new(big.Rat).Set(scaled))
	rest := new(big.Rat).Sub(scaled, rounded)
	if rest.Sign() != 0 && rest.Abs(rest).Cmp(threshold) >= 0 {
		rounded.Add(rounded, big.NewRat(int64(scaled.Sign()), 1))
	}
	return asFraction(rounded.Quo(rounded, scale))
}

func atoi(text string) (int, error) {
	number, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil {
		return 0, &ArgumentError{Cause: "is no whole number of 64 bits; read an amount such as 512Mi with quantity"}
	}
	return number, nil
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

// A decimal is a fraction that Go's printing writes out in full: 402653184, and not 4.02653184e+08.
type decimal float64

func (d decimal) String() string { return strconv.FormatFloat(float64(d), 'f', -1, 64) }

// inDecimal makes a function that prints its arguments write fractions as an action does.
func inDecimal(f *Function) *Function {
	needsExponent := func(scalar any) (any, bool) {
		fraction, isFraction := scalar.(float64)
		if isFraction && (math.Abs(fraction) >= 1e6 || math.Abs(fraction) < 1e-4) {
			return decimal(fraction), true
		}
		return scalar, false
	}
	call := f.Call
	f.Call = func(args []any) (any, error) {
		for i, arg := range args {
			args[i], _ = value.Replace(arg, needsExponent)
		}
		return call(args)
	}
	return f
}
