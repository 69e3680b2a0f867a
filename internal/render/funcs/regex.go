package funcs

import (
	"io"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/injector/injector/internal/render/value"
)

// A search takes the size of its pattern times the text that it reads, and a
// pod's author may choose both. One for every match starts anew after each, and
// may read to the end each time: `a*b|a` does on a run of a's. So the size of a
// pattern is limited, and a search that could be long is first made with a reader
// that counts, and that ends the text when the steps are used up.

const (
	// MaxPatternSize bounds PatternSize, and ParseSize too.
	MaxPatternSize = 32_000
	// smallSearch is the most steps for which counting them is not worth while.
	smallSearch = 8 << 20
	// stepsPerPart is what a part of a pattern counts for at each character. It takes only two or three, but a
	// search cannot be stopped at the deadline, and 32 at once must all have ended soon after it.
	stepsPerPart = 8
)

// A search is one of sprig's functions that take a pattern and a text.
type search struct {
	// run returns the Go function, which compiles its pattern with compile.
	run   func(compile compiler) any
	every bool // it goes on after the first match
	// literal means that it replaces each match with its last argument as it is.
	literal bool
	// corrected is for regexMatch, where sprig takes a pattern that is not valid to match nothing.
	corrected bool
	// result gives the cost of the result for some matches.
	result func(a Arguments, matches float64) Cost
}

type compiler func(expression string) (*regexp.Regexp, error)

func searches() map[string]search {
	none := func(Arguments, float64) Cost { return Cost{} }
	listed := func(a Arguments, matches float64) Cost { return Cost{Items: matches}.atMost(a.number(2)) }
	replaced := func(a Arguments, matches float64) Cost {
		groups := float64(strings.Count(a.text(2), "$")) * a.size(1)
		return Cost{Bytes: matches*a.size(2) + groups, Steps: matches * a.size(2)}
	}
	all := map[string]search{
		"mustRegexMatch":             {run: ofText((*regexp.Regexp).MatchString), result: none},
		"mustRegexFind":              {run: ofText((*regexp.Regexp).FindString), result: none},
		"mustRegexFindAll":           {run: ofTextAnd((*regexp.Regexp).FindAllString), every: true, result: listed},
		"mustRegexSplit":             {run: ofTextAnd((*regexp.Regexp).Split), every: true, result: listed},
		"mustRegexReplaceAll":        {run: ofTextAnd((*regexp.Regexp).ReplaceAllString), every: true, result: replaced},
		"mustRegexReplaceAllLiteral": {run: ofTextAnd((*regexp.Regexp).ReplaceAllLiteralString), every: true, literal: true, result: replaced},
		"regexMatch":                 {run: ofText((*regexp.Regexp).MatchString), result: none, corrected: true},
	}
	for _, name := range []string{"Find", "FindAll", "Split", "ReplaceAll", "ReplaceAllLiteral"} {
		all["regex"+name] = all["mustRegex"+name]
	}
	return all
}

func ofText[R any](method func(*regexp.Regexp, string) R) func(compiler) any {
	return func(compile compiler) any {
		return func(expression, text string) (result R, err error) {
			pattern, err := compile(expression)
			if err != nil {
				return result, err
			}
			return method(pattern, text), nil
		}
	}
}

func ofTextAnd[A, R any](method func(*regexp.Regexp, string, A) R) func(compiler) any {
	return func(compile compiler) any {
		return func(expression, text string, last A) (result R, err error) {
			pattern, err := compile(expression)
			if err != nil {
				return result, err
			}
			return method(pattern, text, last), nil
		}
	}
}

// function remembers the last pattern of its one call in a template, so that a literal is seldom compiled.
func (s search) function() *Function {
	var last Weak[pattern]
	find := func(expression string) *pattern {
		p := last.Load()
		if p == nil || p.expression != expression {
			p = compilePattern(strings.Clone(expression))
			last.Store(p)
		}
		return p
	}
	f := adapt(s.run(func(expression string) (*regexp.Regexp, error) {
		p := find(expression)
		return p.compiled, p.err
	}))
	f.Corrected, f.StandIn = s.corrected, false
	f.Subject = 1
	if s.literal {
		f.Joins, f.Replacement = true, 2
	}
	f.Cost = func(a Arguments) Cost { return s.cost(find(a.text(0)), a) }
	return f
}

func (s search) cost(p *pattern, a Arguments) Cost {
	length := a.size(1) + 1
	matches := 1.0
	if s.every {
		matches = length
	}
	cost := s.result(a, matches)
	steps := stepsPerPart * p.size * length
	if p.err == nil && (steps*matches > smallSearch || cost.Bytes > value.MaxRendered) {
		steps, matches = p.count(a.text(1), s.every)
		cost = s.result(a, matches)
	}
	cost.Steps += steps + p.parseSteps
	return cost
}

type pattern struct {
	expression string
	compiled   *regexp.Regexp
	err        error
	size       float64
	parseSteps float64
	// onward finds the next match in a text that starts one character early, which ^ and \b look at.
	onward func() (*regexp.Regexp, error)
}

// wideRange is the end of a range of characters that may reach far into Unicode.
var wideRange = regexp.MustCompile(`-(\\x\{|[^\x00-\x7f])`)

func compilePattern(expression string) *pattern {
	tooLarge := &pattern{expression: expression, err: value.OverLimit("the pattern is larger than the limit of 32,000 parts, counting repeats")}
	weight := ParseSize(expression)
	if weight > MaxPatternSize {
		return tooLarge
	}
	p := &pattern{expression: expression, size: float64(PatternSize(expression)), parseSteps: 64 * float64(weight)}
	if p.size > MaxPatternSize {
		return tooLarge
	}
	p.compiled, p.err = regexp.Compile(expression)
	p.onward = sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(`\A(?s:..*?)(?:` + expression + `)`) })
	return p
}

// ParseSize says, in the unit of PatternSize, what it costs to parse a regular expression. It does not parse it.
func ParseSize(expression string) int {
	// Parsing alone takes 5 KB for a Unicode class, and 3 ms to fold the case of a wide range.
	size := 2*len(expression) + 128*(strings.Count(expression, `\p`)+strings.Count(expression, `\P`))
	if size <= MaxPatternSize && strings.Contains(expression, "(?") {
		size += 1000 * len(wideRange.FindAllStringIndex(expression, -1))
	}
	return size
}

// PatternSize returns the most steps that a regular expression takes for a byte of text, or 0 if it is not valid.
func PatternSize(expression string) int {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return 0
	}
	// Every way of matching that is still open carries the places of all groups.
	return instructions(parsed) * (1 + parsed.MaxCap()/8)
}

func instructions(part *syntax.Regexp) int {
	inner := 0
	for _, sub := range part.Sub {
		inner += instructions(sub)
	}
	switch part.Op {
	case syntax.OpLiteral:
		return len(part.Rune)
	case syntax.OpConcat:
		return inner
	case syntax.OpRepeat:
		return max(part.Min, part.Max, 1) * (inner + 1)
	default:
		return inner + 1 + len(part.Sub) + len(part.Rune)/64
	}
}

// count searches as package regexp will, and gives up once it is past MaxSteps.
func (p *pattern) count(text string, every bool) (steps, matches float64) {
	// A character takes some 80 ns to read however small the pattern is.
	perCharacter := stepsPerPart*p.size + 8
	allowed := int(MaxSteps/perCharacter) + 1
	reader := &countingReader{left: allowed}
	reader.Reset(text)
	found := p.compiled.FindReaderIndex(reader)
	start, readFrom := 0, 0
	for found != nil && every && reader.left > 0 {
		matches++
		// The next search starts where this match ended, or a character on if this one started there.
		end := readFrom + found[1]
		if end == start {
			_, width := utf8.DecodeRuneInString(text[end:])
			end += width
		}
		if end == start {
			break
		}
		_, width := utf8.DecodeLastRuneInString(text[:end])
		start, readFrom = end, end-width
		onward, err := p.onward()
		if err != nil { // as after a \Q with no end
			return p.size * float64(len(text)) * float64(len(text)), float64(len(text))
		}
		reader.Reset(text[readFrom:])
		found = onward.FindReaderIndex(reader)
	}
	return perCharacter * float64(allowed-reader.left), matches
}

// A countingReader ends its text early when it has no characters left to give.
type countingReader struct {
	strings.Reader
	left int
}

func (r *countingReader) ReadRune() (char rune, size int, err error) {
	if r.left <= 0 {
		return 0, 0, io.EOF
	}
	r.left--
	return r.Reader.ReadRune()
}
