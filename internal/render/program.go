package render

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/render/funcs"
	"github.com/injector/injector/internal/render/value"
)

// A program is Go template text that has been made safe to run. Every function call and every
// printing action becomes a call of one function, with the index of a site that says what was meant:
//
//	{{ .Params.level | upper }}    becomes    {{ $_ := _call 7 .Params.level }}
//
// The renderer then sees each value on its way, and can count its cost and keep it out of the YAML.

const (
	// mainName is the name of a template's own text. No define can have it.
	mainName = "\x00"
	// callName is the one function that a rewritten tree calls.
	callName = "_call"
	// SampleText stands in for data that is not at hand while a template is tried.
	SampleText = funcs.SampleText
)

// A Source is Go template text and where it stands in its file.
type Source struct {
	Text string
	// Line returns the place of a line of the text, counted from 0.
	Line   func(index int) value.Place
	breaks []int
}

func (s *Source) placeOf(position parse.Pos) value.Place { return s.Line(s.lineOf(position)) }

func (s *Source) lineOf(position parse.Pos) int {
	line, _ := slices.BinarySearch(s.breaks, int(position))
	return line
}

// A tree is a template's text or one define.
type tree struct {
	source    *Source
	written   *parse.Tree // as the author wrote it
	rewritten *parse.Tree // as it runs
}

// A Program is a template with its helpers, or the shared helpers alone. The zero value has none. It never changes.
type Program struct {
	sites []*site
	// uses is where the template, and the helpers that it passes its data to, read that data.
	uses []Use
	// parses is where it gives fromYaml or fromJson a text that a pod's author may choose.
	parses      []Use
	comparisons []comparison

	trees   map[string]*tree
	texts   map[*byte]textOrigin // by the first byte of a text node
	choices []lineRange          // the branches and loops that a pod's author may steer

	sourceWeight int // of the last source alone
}

type textOrigin struct {
	source *Source
	line   int // of the source's text, counted from 0
}

type lineRange struct{ first, last value.Place }

// A site is a function call or a printing action.
type site struct {
	Place    value.Place
	Name     string
	Function *funcs.Function
	Args     []operand
	Result   operand
	Final    bool // what it returns is printed, with at most its layout changed
	Prints   bool
	// Next is the call that this one is piped into, if both are made in one go.
	Next *site
}

// An operand is an expression as the author wrote it.
type operand struct {
	Text   string
	Origin value.Origin
}

// With returns a program of these helpers and another source. It returns one
// beside its errors if that may still be tried, to find the other faults.
func (p *Program) With(source Source) (*Program, []*value.Error) {
	src := &source
	for i := range len(src.Text) {
		if src.Text[i] == '\n' {
			src.breaks = append(src.breaks, i)
		}
	}
	if at := strings.IndexAny(src.Text, value.TokenStart+value.TokenEnd); at >= 0 {
		return nil, []*value.Error{src.placeOf(parse.Pos(at)).Errorf(value.Reserved)}
	}
	written, err := parseText(src.Text)
	if err != nil {
		return nil, []*value.Error{syntaxError(src, err)}
	}
	copies, _ := parseText(src.Text) // A second parse, since Tree.Copy shares the pipeline in (...).field.
	next := &Program{sites: slices.Clone(p.sites), choices: slices.Clone(p.choices), trees: map[string]*tree{}, texts: map[*byte]textOrigin{}}
	next.sourceWeight = weightPerByte * len(src.Text)
	maps.Copy(next.trees, p.trees)
	maps.Copy(next.texts, p.texts)
	w := rewriter{program: next, source: src}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		w.body(copies[name].Root, scope{dot: value.FromObject})
		next.trees[name] = &tree{source: src, written: written[name], rewritten: copies[name]}
	}
	if w.cutShort {
		return nil, w.errs
	}
	return next, w.errs
}

// Compile is With for a template's own text, of which it also finds what it reads.
func (p *Program) Compile(source Source) (*Program, []*value.Error) {
	next, errs := p.With(source)
	if next == nil {
		return nil, errs
	}
	return next, append(errs, analyse(next)...)
}

// Start returns where the template's own text starts.
func (p *Program) Start() value.Place { return p.trees[mainName].source.Line(0) }

// helperNames lists the names that include takes.
func (p *Program) helperNames() []string { return slices.Collect(maps.Keys(p.trees)) }

// runnable returns the template's own text or a helper as it runs, and where it starts; or nil.
func (p *Program) runnable(name string) (*parse.Tree, value.Place) {
	t := p.trees[name]
	if t == nil {
		return nil, value.Place{}
	}
	return t.rewritten, t.source.placeOf(t.written.Root.Pos)
}

// placeOfText returns the source of a line, counted from 0, of literal text that the program wrote.
func (p *Program) placeOfText(text []byte, line int) value.Place {
	from := p.texts[&text[0]]
	return from.source.Line(from.line + line)
}

// isSteered reports whether a pod's author may steer a branch or a loop that
// touches some lines of the template's own text. For other lines, such as a
// helper's, it says so if there is any such branch.
func (p *Program) isSteered(first, last value.Place) bool {
	start := p.Start()
	isOwn := first.File == start.File && last.File == start.File && start.Line <= first.Line && first.Line <= last.Line
	return slices.ContainsFunc(p.choices, func(s lineRange) bool {
		if s.first.File == builtInFile {
			return first.File == builtInFile
		}
		return !isOwn || (s.first.File == start.File && s.first.Line <= last.Line && first.Line <= s.last.Line)
	})
}

func parseText(text string) (map[string]*parse.Tree, error) {
	trees := map[string]*parse.Tree{}
	parser := parse.New(mainName)
	parser.Mode = parse.SkipFuncCheck
	_, err := parser.Parse(text, "", "", trees)
	return trees, err
}

// complaint matches an error of text/template, with its line.
var complaint = regexp.MustCompile(`(?s)^template: [^:]*:(\d+):(?:\d+:)? (.*)$`)

func syntaxError(src *Source, err error) *value.Error {
	match := complaint.FindStringSubmatch(err.Error())
	if match == nil {
		return src.Line(0).Errorf("%v", err)
	}
	line, _ := strconv.Atoi(match[1])
	cause := match[2]
	if before, started, found := strings.Cut(cause, " started at "+mainName+":"); found {
		cause = before
		line, _ = strconv.Atoi(started)
	}
	switch {
	case strings.Contains(cause, "bad character U+002D"):
		cause += `; for a key with '-' use index, as in: index .Pod.metadata.labels "my-key"`
	case strings.Contains(cause, "U+00A0"):
		cause = "a no-break space (U+00A0) stands within {{ }}; replace it with a plain space"
	case cause == "unexpected EOF":
		cause = "an if, with, range or define has no {{ end }}"
		line = min(line, strings.Count(strings.TrimSpace(src.Text), "\n")+1)
	}
	return src.Line(line-1).Errorf("%s", cause)
}

// unevaluated follows the expression in the cause of an executionError.
const unevaluated = "cannot be evaluated"

// executionError reads text/template's own complaints from running a tree, such as of a range over text.
func (p *Program) executionError(name string, err error) *value.Error {
	src := p.trees[name].source
	e := &value.Error{Fault: value.FaultFunction, Origin: value.FromObject, Cause: "an action cannot be evaluated", Detail: err.Error()}
	match := complaint.FindStringSubmatch(err.Error())
	if match == nil {
		return e.At(src.Line(0))
	}
	line, _ := strconv.Atoi(match[1])
	_, at, _ := strings.Cut(match[2], " at <")
	expression, cause, _ := strings.Cut(at, ">: ")
	e.Detail = message.Clip(cause, 200)
	if !strings.Contains(expression, callName) {
		e.Cause = expression + " " + unevaluated
	}
	return e.At(src.Line(line - 1))
}
