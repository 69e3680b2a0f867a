package templates

import (
	"maps"
	"slices"
	"strconv"
	"text/template/parse"

	"github.com/injector/injector/internal/core/suggest"
)

// A rewriter turns the trees of one source into those of a program.
type rewriter struct {
	program *program
	source  *source
	errs    Errors
	// cutShort means that part of a tree was left as it is, so it must not run.
	cutShort bool
}

type scope struct {
	dot       origin
	variables map[string]origin // those of range and with
	depth     int
}

// body rewrites a template or a loop's body, each run of which is a step. The
// writer counts the empty text that starts it.
func (w *rewriter) body(list *parse.ListNode, in scope) {
	w.list(list, in)
	list.Nodes = slices.Insert(list.Nodes, 0, parse.Node(&parse.TextNode{NodeType: parse.NodeText, Pos: list.Pos}))
}

func (w *rewriter) list(list *parse.ListNode, in scope) {
	if list == nil {
		return
	}
	for i, n := range list.Nodes {
		switch n := n.(type) {
		case *parse.TextNode:
			if len(n.Text) > 0 {
				w.program.texts[&n.Text[0]] = textOrigin{source: w.source, line: w.source.lineOf(n.Pos)}
			}
		case *parse.ActionNode:
			w.action(n.Pipe, in)
		case *parse.TemplateNode:
			list.Nodes[i] = w.template(n, in)
		case *parse.IfNode:
			w.branch(&n.BranchNode, in)
		case *parse.WithNode:
			w.branch(&n.BranchNode, in)
		case *parse.RangeNode:
			w.branch(&n.BranchNode, in)
		}
	}
}

func (w *rewriter) branch(n *parse.BranchNode, in scope) {
	inner := in
	if inner.depth++; w.tooDeep(n, inner) {
		return
	}
	value := w.pipe(n.Pipe, in, false)
	if n.NodeType != parse.NodeIf {
		inner.dot = value.origin
	}
	if len(n.Pipe.Decl) > 0 {
		inner.variables = map[string]origin{}
		maps.Copy(inner.variables, in.variables)
		for _, variable := range n.Pipe.Decl {
			inner.variables[variable.Ident[0]] = value.origin
		}
	}
	if n.NodeType == parse.NodeRange {
		w.body(n.List, inner)
	} else {
		w.list(n.List, inner)
	}
	w.list(n.ElseList, in)
}

func (w *rewriter) tooDeep(n parse.Node, in scope) bool {
	if in.depth > maxNesting {
		fault, at := errNesting(), w.source.placeOf(n.Position())
		fault.File, fault.Line = at.file, at.line
		w.errs, w.cutShort = append(w.errs, fault), true
	}
	return in.depth > maxNesting
}

// template turns {{ template NAME X }} into {{ include NAME X }}.
func (w *rewriter) template(n *parse.TemplateNode, in scope) parse.Node {
	var data parse.Node = &parse.NilNode{NodeType: parse.NodeNil, Pos: n.Pos}
	if n.Pipe != nil {
		data = n.Pipe
	}
	name := &parse.StringNode{NodeType: parse.NodeString, Pos: n.Pos, Quoted: strconv.Quote(n.Name), Text: n.Name}
	pipe := pipeOf(n.Pos, parse.NewIdentifier("include").SetPos(n.Pos), name, data)
	w.action(pipe, in)
	return &parse.ActionNode{NodeType: parse.NodeAction, Pos: n.Pos, Pipe: pipe}
}

func pipeOf(position parse.Pos, args ...parse.Node) *parse.PipeNode {
	command := &parse.CommandNode{NodeType: parse.NodeCommand, Pos: position, Args: args}
	return &parse.PipeNode{NodeType: parse.NodePipe, Pos: position, Cmds: []*parse.CommandNode{command}}
}

func (w *rewriter) action(pipe *parse.PipeNode, in scope) {
	if len(pipe.Decl) > 0 {
		w.pipe(pipe, in, false)
		for _, variable := range pipe.Decl {
			delete(in.variables, variable.Ident[0])
		}
		return
	}
	if name := calledName(pipe.Cmds[len(pipe.Cmds)-1]); name == "" || isLogic(name) {
		pipe.Cmds = append(pipe.Cmds, pipeOf(pipe.Pos, parse.NewIdentifier(printName).SetPos(pipe.Pos)).Cmds...)
	}
	w.pipe(pipe, in, true)
	if !w.cutShort {
		w.program.sites[len(w.program.sites)-1].prints = true
	}
	// The site prints. Assigning its result keeps text/template from doing so too.
	pipe.Decl = []*parse.VariableNode{{NodeType: parse.NodeVariable, Pos: pipe.Pos, Ident: []string{"$ "}}}
}

func calledName(command *parse.CommandNode) string {
	if name, ok := command.Args[0].(*parse.IdentifierNode); ok {
		return name.Ident
	}
	return ""
}

// isLogic reports the built-ins that stay text/template's, since they evaluate lazily.
func isLogic(name string) bool { return name == "and" || name == "or" || name == "not" }

func isLayout(name string) bool {
	return name == "trim" || name == "indent" || name == "nindent" || name == printName
}

func (w *rewriter) pipe(pipe *parse.PipeNode, in scope, final bool) operand {
	if in.depth++; w.tooDeep(pipe, in) {
		return operand{}
	}
	firstFinal := len(pipe.Cmds) - 1
	for firstFinal > 0 && isLayout(calledName(pipe.Cmds[firstFinal])) {
		firstFinal--
	}
	var piped *operand
	for i, command := range pipe.Cmds {
		result := w.command(command, piped, in, final && i >= firstFinal)
		piped = &result
	}
	w.chain(pipe)
	return *piped
}

// chain joins the calls of a pipeline into one where their arguments are plain
// values, since text/template's way to a function costs more than most functions do.
func (w *rewriter) chain(pipe *parse.PipeNode) {
	isComputed := func(n parse.Node) bool { return n.Type() == parse.NodePipe || n.Type() == parse.NodeChain }
	var joined []*parse.CommandNode
	var last *site
	for _, command := range pipe.Cmds {
		s := w.siteOf(command)
		if s != nil && last != nil && !slices.ContainsFunc(command.Args, isComputed) {
			// The later arguments go first, as what is piped into the first call comes last.
			first := joined[len(joined)-1]
			first.Args, last.next = slices.Insert(first.Args, 2, command.Args[2:]...), s
		} else {
			joined = append(joined, command)
		}
		last = s
	}
	pipe.Cmds = joined
}

func (w *rewriter) siteOf(command *parse.CommandNode) *site {
	if calledName(command) != callName {
		return nil
	}
	index, _ := command.Args[1].(*parse.NumberNode)
	return w.program.sites[index.Int64]
}

func (w *rewriter) command(command *parse.CommandNode, piped *operand, in scope, final bool) operand {
	name, result := calledName(command), operand{text: clip(command.String(), 200)}
	first := 0
	if name != "" {
		first = 1
	}
	var args []operand
	for i := first; i < len(command.Args); i++ {
		last := piped == nil && i == len(command.Args)-1 && (i == 0 || isLayout(name))
		args = append(args, w.argument(&command.Args[i], in, final && last))
	}
	if piped != nil {
		args = append(args, *piped)
		result.text = clip(piped.text+choose(name == printName, "", " | "+result.text), 200)
	}
	for _, arg := range args {
		result.origin |= arg.origin
	}
	if name == "" || isLogic(name) {
		return result
	}
	s := &site{place: w.source.placeOf(command.Pos), name: name, args: args, result: result, final: final}
	w.call(command, s)
	return s.result
}

func (w *rewriter) call(command *parse.CommandNode, s *site) {
	before := len(w.errs)
	s.function = functions()[s.name]
	switch f := s.function; {
	case f == nil && refusedFunctions()[s.name] != "":
		w.errs = append(w.errs, s.place.errorf("the function %s is not available: %s", s.name, refusedFunctions()[s.name]))
	case f == nil:
		w.errs = append(w.errs, s.place.errorf("unknown function %q%s", s.name, suggest.Hint(s.name, slices.Collect(maps.Keys(functions())))))
	case len(s.args) < f.arity || (len(s.args) > f.arity && !f.variadic):
		w.errs = append(w.errs, s.place.errorf("wrong number of arguments for %s: it takes %s%d and has %d", s.name, choose(f.variadic, "at least ", ""), f.arity, len(s.args)))
	}
	if len(w.errs) > before {
		s.function = standIn() // so that a trial goes on to find the other faults
		s.name, s.result.origin = "", fromObject
	}
	index := int64(len(w.program.sites))
	w.program.sites = append(w.program.sites, s)
	command.Args[0] = parse.NewIdentifier(callName).SetPos(command.Pos)
	command.Args = slices.Insert(command.Args, 1, parse.Node(&parse.NumberNode{
		NodeType: parse.NodeNumber, Pos: command.Pos, IsInt: true, Int64: index, Text: strconv.FormatInt(index, 10),
	}))
}

func standIn() *function {
	return &function{takesMissing: true, call: func(*renderer, *site, []any) (any, error) { return sampleText, nil }}
}

func (w *rewriter) argument(n *parse.Node, in scope, final bool) operand {
	arg := operand{text: clip((*n).String(), 200)}
	switch value := (*n).(type) {
	case *parse.IdentifierNode:
		*n = pipeOf(value.Pos, value)
		return w.argument(n, in, final)
	case *parse.PipeNode:
		return w.pipe(value, in, final && len(value.Decl) == 0)
	case *parse.ChainNode:
		arg.origin = w.argument(&value.Node, in, false).origin
	case *parse.DotNode:
		arg.origin = in.dot
	case *parse.FieldNode:
		arg.origin = originUnder(in.dot, value.Ident)
	case *parse.VariableNode:
		from, known := in.variables[value.Ident[0]]
		if !known {
			from = fromObject
		}
		arg.origin = originUnder(from, value.Ident[1:])
	}
	return arg
}

func originUnder(base origin, path []string) origin {
	switch {
	case base != fromObject || len(path) == 0:
		return base
	case path[0] == "Values":
		return fromValues
	case path[0] == "Params":
		return fromParams
	}
	return fromObject
}
