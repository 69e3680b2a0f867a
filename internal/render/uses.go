package render

import (
	"slices"
	"text/template/parse"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/render/value"
)

// Use is a place where a template reads its data.
type Use struct {
	// Path is such as Pod, metadata, name. All that is under it may be read. It
	// is empty where the template passes all of its data on.
	Path []string
	File string
	Line int
}

// A comparison is an eq or ne of data with a literal: a branch worth trying.
type comparison struct {
	Path    []string
	Literal string
}

// An analysis finds what a program reads, so that a request decodes no more
// than that. On its way it finds each include of a helper that does not exist.
type analysis struct {
	program *Program
	errs    []*value.Error
	visited map[visit]bool
}

type visit struct {
	name string
	root bool
}

// A rootScope says whether . and $ are the whole of the template's data. Whatever
// else they are was reached through a path that is already a Use.
type rootScope struct {
	source      *Source
	dot, dollar bool
}

func analyse(p *Program) []*value.Error {
	a := &analysis{program: p, visited: map[visit]bool{}}
	a.tree(mainName, true)
	return a.errs
}

func (a *analysis) tree(name string, root bool) {
	t := a.program.trees[name]
	if t != nil && !a.visited[visit{name, root}] {
		a.visited[visit{name, root}] = true
		a.node(t.written.Root, rootScope{source: t.source, dot: root, dollar: root})
	}
}

func (a *analysis) node(n parse.Node, in rootScope) {
	switch n := n.(type) {
	case *parse.ListNode:
		for i := 0; n != nil && i < len(n.Nodes); i++ {
			a.node(n.Nodes[i], in)
		}
	case *parse.ActionNode:
		a.node(n.Pipe, in)
	case *parse.IfNode:
		a.branch(&n.BranchNode, in, in.dot)
	case *parse.WithNode:
		a.branch(&n.BranchNode, in, false)
	case *parse.RangeNode:
		a.branch(&n.BranchNode, in, false)
	case *parse.TemplateNode:
		a.include(n, n.Name, n.Pipe, in)
	case *parse.PipeNode:
		for i := 0; n != nil && i < len(n.Cmds); i++ {
			a.node(n.Cmds[i], in)
		}
	case *parse.CommandNode:
		a.command(n, in)
	case *parse.ChainNode:
		a.node(n.Node, in)
	default:
		if path, ok := pathOf(n, in); ok {
			a.use(n, path, in)
		}
	}
}

func (a *analysis) branch(n *parse.BranchNode, in rootScope, dot bool) {
	a.node(n.Pipe, in)
	a.node(n.ElseList, in)
	in.dot = dot
	a.node(n.List, in)
}

func (a *analysis) command(n *parse.CommandNode, in rootScope) {
	if path, ok := pathOf(n, in); ok {
		a.use(n, path, in)
		return
	}
	name := calledName(n)
	if name == "fromYaml" || name == "fromJson" || name == "mustFromJson" {
		a.parse(name, in.source.placeOf(n.Position()))
	}
	if name == "include" && len(n.Args) == 3 {
		if helper, ok := n.Args[1].(*parse.StringNode); ok {
			a.include(n, helper.Text, n.Args[2], in)
			return
		}
	}
	for _, arg := range n.Args {
		a.node(arg, in)
	}
	if (name == "eq" || name == "ne") && len(n.Args) > 2 {
		a.compare(n.Args[1], n.Args[2:], in)
	}
}

// compare holds the first argument against each of the others, as eq does. Either side may be the literal.
func (a *analysis) compare(first parse.Node, others []parse.Node, in rootScope) {
	note := func(path []string, isData bool, n parse.Node) {
		if literal, isLiteral := n.(*parse.StringNode); isData && isLiteral {
			a.program.comparisons = append(a.program.comparisons, comparison{Path: path, Literal: literal.Text})
		}
	}
	firstPath, firstIsData := pathOf(first, in)
	for _, other := range others {
		path, isData := pathOf(other, in)
		note(path, isData, first)
		note(firstPath, firstIsData, other)
	}
}

func (a *analysis) parse(function string, at value.Place) {
	parsesAuthorsText := func(s *site) bool {
		return s.Name == function && s.Place == at && len(s.Args) > 0 && s.Args[0].Origin&value.FromAuthor != 0
	}
	// A built-in helper parses only the JSON that another has written.
	if at.File != builtInFile && slices.ContainsFunc(a.program.sites, parsesAuthorsText) {
		a.program.parses = append(a.program.parses, Use{File: at.File, Line: at.Line})
	}
}

// maxHelperHints is how many unknown helpers get a suggestion, since each is compared with every helper that exists.
const maxHelperHints = 20

func (a *analysis) include(at parse.Node, name string, data parse.Node, in rootScope) {
	if a.program.trees[name] == nil {
		hint := ""
		if len(a.errs) < maxHelperHints {
			hint = message.DidYouMean(message.Clip(name, message.Short), a.program.helperNames())
		}
		a.errs = append(a.errs, in.source.placeOf(at.Position()).Errorf("no helper is named %q%s", name, hint))
	}
	path, ok := pathOf(data, in)
	root := ok && len(path) == 0
	if !root {
		a.node(data, in)
	}
	a.tree(name, root)
}

// pathOf returns the path from the template's data that n spells out, if it does.
func pathOf(n parse.Node, in rootScope) ([]string, bool) {
	switch n := n.(type) {
	case *parse.DotNode:
		return nil, in.dot
	case *parse.FieldNode:
		return n.Ident, in.dot
	case *parse.VariableNode:
		return n.Ident[1:], in.dollar && n.Ident[0] == "$"
	case *parse.PipeNode:
		if n != nil && len(n.Decl) == 0 && len(n.Cmds) == 1 {
			return pathOf(n.Cmds[0], in)
		}
	case *parse.CommandNode:
		if len(n.Args) == 1 {
			return pathOf(n.Args[0], in)
		}
		if calledName(n) != "index" {
			return nil, false
		}
		path, ok := pathOf(n.Args[1], in)
		path = slices.Clip(path) // It may be a part of the tree.
		for _, arg := range n.Args[2:] {
			key, isLiteral := arg.(*parse.StringNode)
			if !isLiteral {
				return nil, false
			}
			path = append(path, key.Text)
		}
		return path, ok
	}
	return nil, false
}

func (a *analysis) use(n parse.Node, path []string, in rootScope) {
	at := in.source.placeOf(n.Position())
	a.program.uses = append(a.program.uses, Use{Path: path, File: at.File, Line: at.Line})
}
