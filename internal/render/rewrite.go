package render

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"text/template/parse"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/render/funcs"
	"github.com/injector/injector/internal/render/value"
)

// A rewriter turns the trees of one source into those of a program.
type rewriter struct {
	program *Program
	source  *Source
	errs    []*value.Error
	// cutShort means that part of a tree was left as it is, so it must not run.
	cutShort bool
}

type scope struct {
	dot       value.Origin
	variables map[string]value.Origin // those of range and with
	depth     int
}

// body rewrites a template or a loop's body, each run of which is a step. The
// writer counts the empty text that starts it.
func (w *rewriter) body(list *parse.ListNode, in scope) {
	w.weigh(list)
	w.list(list, in)
	list.Nodes = slices.Insert(list.Nodes, 0, parse.Node(&parse.TextNode{NodeType: parse.NodeText, Pos: list.Pos}))
}

func (w *rewriter) list(list *parse.ListNode, in scope) {
	if list == nil {
		return
	}
	for i, n := range list.Nodes {
		w.weigh(n)
		switch n := n.(type) {
		case *parse.TextNode:
			if len(n.Text) > 0 {
				w.program.texts[&n.Text[0]] = textOrigin{source: w.source, line: w.source.lineOf(n.Pos)}
			}
		case *parse.ActionNode:
			w.action(n.Pipe, in)
		case *parse.TemplateNode:
			list.Nodes[i] = w.template(n, in)
		case *parse.IfNode, *parse.WithNode, *parse.RangeNode:
			w.branch(branchOf(n), in)
		}
	}
}

func (w *rewriter) branch(n *parse.BranchNode, in scope) {
	inner := in
	inner.depth++
	if w.tooDeep(n, inner) {
		return
	}
	first, last := w.source.placeOf(n.Pos), w.source.placeOf(endOf(n))
	subject := w.pipe(n.Pipe, in, false)
	if subject.Origin&value.FromAuthor != 0 {
		w.program.choices = append(w.program.choices, lineRange{first, last})
	}
	if n.NodeType != parse.NodeIf {
		inner.dot = subject.Origin
	}
	if len(n.Pipe.Decl) > 0 {
		inner.variables = map[string]value.Origin{}
		maps.Copy(inner.variables, in.variables)
		for _, variable := range n.Pipe.Decl {
			inner.variables[variable.Ident[0]] = subject.Origin
		}
	}
	if n.NodeType == parse.NodeRange {
		w.body(n.List, inner)
	} else {
		w.list(n.List, inner)
	}
	w.list(n.ElseList, in)
}

// endOf returns about where a branch's last {{ end }} stands.
func endOf(n parse.Node) parse.Pos {
	switch n := n.(type) {
	case *parse.TextNode:
		return n.Pos + parse.Pos(len(n.Text))
	case *parse.ListNode:
		if len(n.Nodes) > 0 {
			return endOf(n.Nodes[len(n.Nodes)-1])
		}
	case *parse.BranchNode:
		return endOf(cmp.Or(n.ElseList, n.List))
	}
	if branch := branchOf(n); branch != nil {
		return endOf(branch)
	}
	return n.Position()
}

// branchOf returns the parts of an if, a with or a range, and nil for anything else.
func branchOf(n parse.Node) *parse.BranchNode {
	switch n := n.(type) {
	case *parse.IfNode:
		return &n.BranchNode
	case *parse.WithNode:
		return &n.BranchNode
	case *parse.RangeNode:
		return &n.BranchNode
	}
	return nil
}

func (w *rewriter) tooDeep(n parse.Node, in scope) bool {
	if in.depth <= value.MaxNesting {
		return false
	}
	w.errs = append(w.errs, value.TooDeep().At(w.source.placeOf(n.Position())))
	w.cutShort = true
	return true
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
	last := calledName(pipe.Cmds[len(pipe.Cmds)-1])
	if last == "" || isLogic(last) {
		pipe.Cmds = append(pipe.Cmds, pipeOf(pipe.Pos, parse.NewIdentifier(funcs.Print).SetPos(pipe.Pos)).Cmds...)
	}
	w.pipe(pipe, in, true)
	if !w.cutShort {
		w.program.sites[len(w.program.sites)-1].Prints = true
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
	return name == "trim" || name == "indent" || name == "nindent" || name == funcs.Print
}

func (w *rewriter) pipe(pipe *parse.PipeNode, in scope, final bool) operand {
	in.depth++
	if w.tooDeep(pipe, in) {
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
			first.Args = slices.Insert(first.Args, 2, command.Args[2:]...)
			last.Next = s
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
	w.weigh(command)
	name := calledName(command)
	result := operand{Text: message.Clip(command.String(), 200)}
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
		result.Text = message.Clip(piped.Text+" | "+result.Text, 200)
		if name == funcs.Print {
			result.Text = piped.Text
		}
	}
	for _, arg := range args {
		result.Origin |= arg.Origin
	}
	if name == "" || isLogic(name) {
		return result
	}
	s := &site{Place: w.source.placeOf(command.Pos), Name: name, Args: args, Result: result, Final: final}
	w.call(command, s)
	return s.Result
}

func (w *rewriter) call(command *parse.CommandNode, s *site) {
	f, cause := funcs.Find(s.Name)
	if f != nil {
		cause = wrongCount(s, f)
	}
	s.Function = f
	if cause != "" {
		w.errs = append(w.errs, s.Place.Errorf("%s", cause))
		// A stand-in lets a trial go on to find the other faults.
		s.Function = &funcs.Function{TakesMissing: true, Call: func([]any) (any, error) { return SampleText, nil }}
		s.Name, s.Result.Origin = "", value.FromObject
	}
	index := int64(len(w.program.sites))
	w.program.sites = append(w.program.sites, s)
	command.Args[0] = parse.NewIdentifier(callName).SetPos(command.Pos)
	command.Args = slices.Insert(command.Args, 1, parse.Node(&parse.NumberNode{
		NodeType: parse.NodeNumber, Pos: command.Pos, IsInt: true, Int64: index, Text: strconv.FormatInt(index, 10),
	}))
}

func wrongCount(s *site, f *funcs.Function) string {
	takes := strconv.Itoa(f.Arity)
	if f.Variadic {
		takes = "at least " + takes
	}
	fits := len(s.Args) == f.Arity || (len(s.Args) > f.Arity && f.Variadic)
	return message.Unless(fits, "wrong number of arguments for "+s.Name+": it takes "+takes+" and has "+strconv.Itoa(len(s.Args)))
}

func (w *rewriter) argument(n *parse.Node, in scope, final bool) operand {
	w.weigh(*n)
	arg := operand{Text: message.Clip((*n).String(), 200)}
	switch node := (*n).(type) {
	case *parse.IdentifierNode:
		*n = pipeOf(node.Pos, node)
		return w.argument(n, in, final)
	case *parse.PipeNode:
		return w.pipe(node, in, final && len(node.Decl) == 0)
	case *parse.ChainNode:
		arg.Origin = w.argument(&node.Node, in, false).Origin
	case *parse.DotNode:
		arg.Origin = in.dot
	case *parse.FieldNode:
		arg.Origin = originUnder(in.dot, node.Ident)
	case *parse.VariableNode:
		from, known := in.variables[node.Ident[0]]
		if !known {
			from = value.FromObject
		}
		arg.Origin = originUnder(from, node.Ident[1:])
	}
	return arg
}

func originUnder(base value.Origin, path []string) value.Origin {
	switch {
	case base != value.FromObject || len(path) == 0:
		return base
	case path[0] == "Values":
		return value.FromValues
	case path[0] == "Params":
		return value.FromParams
	}
	return value.FromObject
}
