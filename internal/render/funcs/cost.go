package funcs

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/render/value"
)

// Cost is the most that a call may take, worked out before it is made. A running
// function cannot be stopped, and some make gigabytes or minutes of small arguments.
// The fields are fractions so that no product wraps round.
type Cost struct {
	Bytes float64 // of the result
	Items float64 // that it makes for lists and maps, each of which takes far more memory than its text
	Nodes float64 // that it reads or writes as YAML, for each of which the library holds some 2 KB
	Steps float64 // of at most about 10 ns
}

// The limits of one call.
const (
	// MaxArguments bounds what a function that looks inside its arguments is given.
	MaxArguments = 4 << 20
	// MaxBytes has slack, since an estimate may be several times too high. The result itself is checked later.
	MaxBytes = 8 * value.MaxRendered
	MaxItems = value.MaxRendered / value.ItemSize
	MaxNodes = 16_000
	MaxSteps = 64_000_000
)

// Arguments reads a call's arguments for its Cost. Those of a wrong type count
// as nothing, and the call itself reports them.
type Arguments []any

func (a Arguments) text(i int) string {
	text, _ := value.Text(a[i])
	return text
}

func (a Arguments) size(i int) float64 { return float64(len(a.text(i))) }

func (a Arguments) number(i int) float64 {
	number, _ := value.Int(a[i])
	return float64(number)
}

func (a Arguments) list(i int) []any {
	list, _ := a[i].([]any)
	return list
}

// costs returns the estimate for each group of functions.
func costs() map[string]func(Arguments) Cost {
	return map[string]func(Arguments) Cost{
		"repeat": func(a Arguments) Cost { return Cost{Bytes: a.number(0) * a.size(1)} },
		"indent nindent": func(a Arguments) Cost {
			return Cost{Bytes: a.number(0) * float64(1+strings.Count(a.text(1), "\n"))}
		},
		"join":     func(a Arguments) Cost { return Cost{Bytes: a.size(0) * float64(len(a.list(1)))} },
		"wrapWith": func(a Arguments) Cost { return Cost{Bytes: a.size(2) / max(a.number(0)/2, 1) * a.size(1)} },
		"printf":   printfCost,

		"contains": func(a Arguments) Cost { return Cost{Steps: searchSteps(a.text(1), a.text(0))} },
		"replace": func(a Arguments) Cost {
			found := occurrences(a.text(2), a.text(0))
			return Cost{Bytes: found.Items * a.size(1), Steps: found.Steps}
		},
		"split splitList": func(a Arguments) Cost { return occurrences(a.text(1), a.text(0)) },
		"splitn":          func(a Arguments) Cost { return occurrences(a.text(2), a.text(0)).atMost(a.number(1)) },
		// Each character at either end is looked for in the set.
		"trimAll trimall": func(a Arguments) Cost { return Cost{Steps: a.size(0) * a.size(1) / 4} },
		// The library searches a constraint again for each range in it, with a large pattern.
		"semverCompare": func(a Arguments) Cost { return Cost{Steps: a.size(0)*a.size(0) + 500*(a.size(0)+a.size(1))} },
		"semver":        func(a Arguments) Cost { return Cost{Steps: 500 * a.size(0)} },

		"until":     func(a Arguments) Cost { return rangeCost(0, a.number(0), 1) },
		"untilStep": func(a Arguments) Cost { return rangeCost(a.number(0), a.number(1), a.number(2)) },
		"seq":       seqCost,

		"uniq mustUniq":       func(a Arguments) Cost { return comparingEach(a.list(0), len(a.list(0))) },
		"without mustWithout": func(a Arguments) Cost { return comparingEach(a.list(0), len(a)) },
		"dict":                dictCost,
		"keys":                keysCost,

		"fromJson mustFromJson": func(a Arguments) Cost { return Cost{Items: itemsIn(a.text(0))} },
		"fromYaml":              fromYAMLCost,
		"toYaml":                func(a Arguments) Cost { return YAMLCost(a[0]) },
		"merge mustMerge mergeOverwrite mustMergeOverwrite": func(a Arguments) Cost {
			return Cost{Items: float64(value.Measure([]any(a), MaxArguments).Items)}
		},
	}
}

// YAMLCost is the cost of writing a value as YAML text.
func YAMLCost(v any) Cost {
	return Cost{Nodes: float64(1 + value.Measure(v, MaxArguments).Items)}
}

// atMost applies a count such as splitn's, where a negative one means all.
func (c Cost) atMost(items float64) Cost {
	if items >= 0 {
		c.Items = min(c.Items, items)
	}
	return c
}

// searchSteps allows for texts that are made to collide in the hash that package
// strings searches by, so that it compares all of the part at every place.
func searchSteps(text, part string) float64 {
	return max(float64(len(text)-len(part)), 0) * float64(len(part)) / 64
}

func occurrences(text, part string) Cost {
	cost := Cost{Steps: 2 * searchSteps(text, part)} // once to count them
	if cost.Steps <= MaxSteps {
		cost.Items = float64(strings.Count(text, part))
	}
	return cost
}

func rangeCost(start, stop, step float64) Cost {
	// Near the ends of the integers sprig's counter wraps round and never stops.
	if max(math.Abs(start), math.Abs(stop), math.Abs(step)) > 1<<52 {
		return Cost{Items: math.Inf(1)}
	}
	return Cost{Items: math.Abs(stop-start) / max(math.Abs(step), 1)}
}

func seqCost(a Arguments) Cost {
	switch len(a) {
	case 1:
		return rangeCost(1, a.number(0), 1)
	case 2:
		return rangeCost(a.number(0), a.number(1), 1)
	case 3:
		return rangeCost(a.number(0), a.number(2), a.number(1))
	}
	return Cost{}
}

// comparingEach is the cost of comparing every item of a list with some others, by reflection.
func comparingEach(list []any, others int) Cost {
	extent := value.Measure(list, MaxArguments)
	return Cost{Steps: float64(others) * (8*float64(extent.Items) + float64(extent.Bytes)/256)}
}

// dictCost allows for a list or map as a key, which sprig prints.
func dictCost(a Arguments) Cost {
	var cost Cost
	for i := 0; i < len(a); i += 2 {
		cost.Bytes += float64(value.Measure(a[i], MaxBytes).Bytes)
	}
	return cost
}

func keysCost(a Arguments) Cost {
	var cost Cost
	for _, arg := range a {
		entries, _ := arg.(map[string]any)
		cost.Items += float64(len(entries))
	}
	return cost
}

// itemsIn counts the signs that can start or part items of JSON or YAML.
func itemsIn(text string) float64 {
	items := 0
	for _, sign := range [...]string{",", "\n", "\r", "\u0085", "\u2028", "\u2029", "[", "{", "- ", "? ", "-\t", "?\t"} {
		items += strings.Count(text, sign)
	}
	return float64(items)
}

func fromYAMLCost(a Arguments) Cost {
	text := a.text(0)
	cost := Cost{Nodes: itemsIn(text)}
	if strings.Contains(text, "&") && strings.Contains(text, "*") {
		// Aliases may multiply them, up to a limit of their own.
		cost.Items = min(cost.Nodes*cost.Nodes*cost.Nodes, MaxItems)
	}
	return cost
}

var (
	printfVerb = regexp.MustCompile(`%[-+# 0-9.*\[\]]*.`)
	digits     = regexp.MustCompile(`[0-9]+`)
)

func printfCost(a Arguments) Cost {
	format := a.text(0)
	if !strings.ContainsAny(format, "0123456789*") {
		return Cost{}
	}
	total := float64(value.Measure([]any(a[1:]), MaxArguments).Bytes)
	pads := 1.0
	for _, arg := range a[1:] {
		if _, isScalar := value.Text(arg); !isScalar {
			pads = total // a width applies to every item
		}
	}
	var cost Cost
	for _, verb := range printfVerb.FindAllString(format, -1) {
		for _, number := range digits.FindAllString(verb, -1) {
			width, _ := strconv.ParseFloat(number, 64)
			cost.Bytes += width * pads
		}
		cost.Bytes += float64(strings.Count(verb, "*")) * 1e6 * pads // fmt's greatest width
		if strings.Contains(verb, "[") {
			cost.Bytes += total
		}
	}
	return cost
}
