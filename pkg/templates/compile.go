package templates

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"
)

// mainTree is the name of a template's own text. No define can have it.
const mainTree = "\x00"

// A source is Go template text and where it stands in its file.
type source struct {
	text   string
	file   File
	first  int  // the line of the file's text at which it starts
	folded bool // its lines are not the file's, as in a quoted YAML string
	breaks []int
}

func (s *source) placeOf(position parse.Pos) place { return s.line(s.lineOf(position)) }

func (s *source) lineOf(position parse.Pos) int {
	if s.breaks == nil {
		s.breaks = []int{}
		for i := range len(s.text) {
			if s.text[i] == '\n' {
				s.breaks = append(s.breaks, i)
			}
		}
	}
	line, _ := slices.BinarySearch(s.breaks, int(position))
	return line
}

// line returns the place of a line of the text, counted from 0.
func (s *source) line(index int) place {
	if s.folded {
		index = 0
	}
	return s.file.place(s.first + index)
}

// A tree is a template's text or one define.
type tree struct {
	source    *source
	written   *parse.Tree // as the author wrote it
	rewritten *parse.Tree // as it runs
}

// A program is Go template text made safe to run. Every function call and every
// printing action is turned into a call of one function, with the index of a
// site that says what was meant. The renderer then sees each value on its way.
type program struct {
	trees map[string]*tree
	sites []*site
	texts map[*byte]textOrigin // by the first byte of a text node
}

type textOrigin struct {
	source *source
	line   int // of the source's text, counted from 0
}

// A site is a function call or a printing action.
type site struct {
	place    place
	name     string
	function *function
	args     []operand
	result   operand
	final    bool // what it returns is printed, with at most its layout changed
	prints   bool
	// next is the call that this one is piped into, if both are made in one go.
	next *site
}

// An operand is an expression as the author wrote it.
type operand struct {
	text   string
	origin origin
}

// origin says what a value may depend on. Loading uses it to tell a fault of
// the template from one that only a sample object caused.
type origin uint8

const (
	fromValues origin = 1 << iota
	fromParams
	fromObject // or from anywhere: a variable or a helper's argument
)

var parseError = regexp.MustCompile(`(?s)^template: [^:]*:(\d+):(?:\d+:)? (.*)$`)

// compile adds a source to the shared helpers, which stay as they are.
func (helpers *program) compile(src *source) (*program, Errors) {
	if at := strings.IndexAny(src.text, tokenStart+tokenEnd); at >= 0 {
		return nil, Errors{src.placeOf(parse.Pos(at)).errorf(causeReserved)}
	}
	src.lineOf(0) // Requests share the source, so its line breaks are found now.
	written, err := parseText(src.text)
	if err != nil {
		return nil, Errors{syntaxError(src, err)}
	}
	// A second parse, since Tree.Copy shares the pipeline in (...).field.
	copies, _ := parseText(src.text)
	p := &program{trees: map[string]*tree{}, sites: slices.Clone(helpers.sites), texts: map[*byte]textOrigin{}}
	maps.Copy(p.trees, helpers.trees)
	maps.Copy(p.texts, helpers.texts)
	w := rewriter{program: p, source: src}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		rewritten := copies[name]
		w.body(rewritten.Root, scope{dot: fromObject})
		p.trees[name] = &tree{source: src, written: written[name], rewritten: rewritten}
	}
	if w.cutShort {
		return nil, w.errs
	}
	return p, w.errs
}

func parseText(text string) (map[string]*parse.Tree, error) {
	trees, parser := map[string]*parse.Tree{}, parse.New(mainTree)
	parser.Mode = parse.SkipFuncCheck
	_, err := parser.Parse(text, "", "", trees)
	return trees, err
}

func syntaxError(src *source, err error) *Error {
	match := parseError.FindStringSubmatch(err.Error())
	if match == nil {
		return src.line(0).errorf("%v", err)
	}
	line, _ := strconv.Atoi(match[1])
	cause := match[2]
	if before, started, found := strings.Cut(cause, " started at "+mainTree+":"); found {
		cause = before
		line, _ = strconv.Atoi(started)
	}
	if strings.Contains(cause, "bad character U+002D") {
		cause += `; for a key with '-' use index, as in: index .Pod.metadata.labels "my-key"`
	} else if cause == "unexpected EOF" {
		cause, line = "an if, with, range or define has no {{ end }}", min(line, strings.Count(strings.TrimSpace(src.text), "\n")+1)
	}
	return src.line(line-1).errorf("%s", cause)
}
