package templates

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A function's result is checked against the limit once it is there. Some can
// make gigabytes from small arguments, so theirs is estimated first. An
// estimate may be several times too high, hence the slack.
const maxEstimate = 8 * maxRendered

// arguments reads a call's arguments for an estimate. Those of a wrong type
// count as nothing, and the call itself reports them.
type arguments []any

func (a arguments) text(i int) string {
	text, _ := scalarText(a[i])
	return text
}

func (a arguments) size(i int) float64 { return float64(len(a.text(i))) }

func (a arguments) number(i int) float64 {
	number, _ := intArgument(a[i])
	return float64(number)
}

func (a arguments) items(i int) float64 {
	list, _ := a[i].([]any)
	return float64(len(list))
}

func (a arguments) total() float64 {
	size, _ := measure([]any(a), maxArgument, 0)
	return float64(size)
}

func guarded(f *function, estimate func(arguments) float64) *function {
	call := f.call
	f.call = func(r *renderer, s *site, args []any) (any, error) {
		size := estimate(args)
		if size > maxEstimate {
			return nil, s.tooLarge()
		}
		if fault := r.charge(int(max(size, 0))); fault != nil {
			return nil, fault
		}
		return call(r, s, args)
	}
	return f
}

func resultEstimates() map[string]func(arguments) float64 {
	indent := func(a arguments) float64 { return a.number(0) * float64(1+strings.Count(a.text(1), "\n")) }
	// These compare every item with every other; the estimate is of that work.
	uniq := func(a arguments) float64 { return a.items(0) * a.items(0) }
	without := func(a arguments) float64 { return a.items(0) * float64(len(a)) }
	return map[string]func(arguments) float64{
		"repeat":   func(a arguments) float64 { return a.number(0) * a.size(1) },
		"indent":   indent,
		"nindent":  indent,
		"join":     func(a arguments) float64 { return a.size(0) * a.items(1) },
		"replace":  func(a arguments) float64 { return float64(strings.Count(a.text(2), a.text(0))) * a.size(1) },
		"wrapWith": func(a arguments) float64 { return a.size(2) / max(a.number(0)/2, 1) * a.size(1) },
		"printf":   estimatePrintf,
		"keys": func(a arguments) float64 {
			var count int
			for _, arg := range a {
				entries, _ := arg.(map[string]any)
				count += len(entries)
			}
			return float64(count * itemSize)
		},

		"until":     func(a arguments) float64 { return estimateRange(0, a.number(0), 1) },
		"untilStep": func(a arguments) float64 { return estimateRange(a.number(0), a.number(1), a.number(2)) },
		"seq":       estimateSeq,

		"uniq": uniq, "mustUniq": uniq, "without": without, "mustWithout": without,

		"regexReplaceAll": estimateRegexReplace, "regexReplaceAllLiteral": estimateRegexReplace,
		"mustRegexReplaceAll": estimateRegexReplace, "mustRegexReplaceAllLiteral": estimateRegexReplace,
	}
}

func estimateRange(start, stop, step float64) float64 {
	// Near the ends of the integers sprig's counter wraps round and never stops.
	if max(math.Abs(start), math.Abs(stop), math.Abs(step)) > 1<<52 {
		return math.Inf(1)
	}
	return math.Abs(stop-start) / max(math.Abs(step), 1) * itemSize
}

func estimateSeq(a arguments) float64 {
	switch len(a) {
	case 1:
		return estimateRange(1, a.number(0), 1)
	case 2:
		return estimateRange(a.number(0), a.number(1), 1)
	case 3:
		return estimateRange(a.number(0), a.number(2), a.number(1))
	}
	return 0
}

func estimateRegexReplace(a arguments) float64 {
	groups := float64(strings.Count(a.text(2), "$")) * a.size(1)
	if worst := (a.size(1)+1)*a.size(2) + groups; worst <= maxRendered {
		return worst
	}
	pattern, err := regexp.Compile(a.text(0))
	if err != nil {
		return 0
	}
	return float64(len(pattern.FindAllStringIndex(a.text(1), maxRendered)))*a.size(2) + groups
}

var (
	printfVerb = regexp.MustCompile(`%[-+# 0-9.*\[\]]*.`)
	digits     = regexp.MustCompile(`[0-9]+`)
)

func estimatePrintf(a arguments) float64 {
	format := a.text(0)
	if !strings.ContainsAny(format, "0123456789*") {
		return 0
	}
	var size float64
	total, pads := a[1:].total(), 1.0
	for _, arg := range a[1:] {
		if _, isScalar := scalarText(arg); !isScalar {
			pads = total // a width applies to every item
		}
	}
	for _, verb := range printfVerb.FindAllString(format, -1) {
		for _, number := range digits.FindAllString(verb, -1) {
			width, _ := strconv.ParseFloat(number, 64)
			size += width * pads
		}
		size += float64(strings.Count(verb, "*")) * 1e6 * pads // fmt's greatest width
		if strings.Contains(verb, "[") {
			size += total
		}
	}
	return size
}
