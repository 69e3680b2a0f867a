package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/render/value"
)

// A name that the data can never have is a missing value, which if, with and range
// pass over without a word. To find one, the text is walked with the type of each
// value in the place of the value. A nil type is one that is not known, and whatever
// is read from it passes.

// misspelt returns the names that the template's data can never have, each with a suggestion.
func (e *Engine) misspelt() []*value.Error {
	root := e.kinds.dataType()
	c := &speller{program: e.program, root: root, visited: map[typedVisit]bool{}, verdicts: map[parse.Node]*value.Error{}}
	c.tree(mainName, root)
	errs := slices.DeleteFunc(slices.Collect(maps.Values(c.verdicts)), func(e *value.Error) bool { return e == nil })
	slices.SortFunc(errs, func(a, b *value.Error) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Cause, b.Cause))
	})
	return errs
}

type speller struct {
	program *Program
	root    *podspec.Type
	visited map[typedVisit]bool
	// verdicts has nil for an expression that is sound for some caller of its helper.
	verdicts map[parse.Node]*value.Error
}

type typedVisit struct {
	name string
	dot  *podspec.Type
}

// typedScope is what . and the variables are at one place.
type typedScope struct {
	tree      *tree
	dot       *podspec.Type
	variables map[string]*podspec.Type
}

func (c *speller) tree(name string, dot *podspec.Type) {
	t := c.program.trees[name]
	if t != nil && !c.visited[typedVisit{name, dot}] {
		c.visited[typedVisit{name, dot}] = true
		c.list(t.written.Root, typedScope{tree: t, dot: dot, variables: map[string]*podspec.Type{"$": dot}})
	}
}

func (c *speller) list(list *parse.ListNode, in typedScope) {
	if list == nil {
		return
	}
	in.variables = maps.Clone(in.variables)
	for _, n := range list.Nodes {
		switch n := n.(type) {
		case *parse.ActionNode:
			c.pipe(n.Pipe, in)
		case *parse.TemplateNode:
			c.tree(n.Name, c.pipe(n.Pipe, in))
		case *parse.IfNode, *parse.WithNode, *parse.RangeNode:
			c.branch(branchOf(n), in)
		}
	}
}

func (c *speller) branch(n *parse.BranchNode, in typedScope) {
	in.variables = maps.Clone(in.variables)
	value := c.pipe(n.Pipe, in)
	c.list(n.ElseList, in)
	if n.NodeType == parse.NodeRange {
		value = itemOf(value)
		for i, variable := range n.Pipe.Decl {
			in.declare(variable, nil) // a key or an index
			if i == len(n.Pipe.Decl)-1 {
				in.declare(variable, value)
			}
		}
	}
	if n.NodeType != parse.NodeIf {
		in.dot = value
	}
	c.list(n.List, in)
}

// declare leaves the type of a variable unknown if anything assigns to it, since a loop may do so before it is read.
func (in typedScope) declare(variable *parse.VariableNode, value *podspec.Type) {
	if assigns(in.tree.written.Root, variable.Ident[0]) {
		value = nil
	}
	in.variables[variable.Ident[0]] = value
}

func assigns(list *parse.ListNode, name string) bool {
	isTarget := func(pipe *parse.PipeNode) bool {
		return pipe.IsAssign && slices.ContainsFunc(pipe.Decl, func(v *parse.VariableNode) bool { return v.Ident[0] == name })
	}
	return list != nil && slices.ContainsFunc(list.Nodes, func(n parse.Node) bool {
		if branch := branchOf(n); branch != nil {
			return isTarget(branch.Pipe) || assigns(branch.List, name) || assigns(branch.ElseList, name)
		}
		action, isAction := n.(*parse.ActionNode)
		return isAction && isTarget(action.Pipe)
	})
}

func (c *speller) pipe(pipe *parse.PipeNode, in typedScope) *podspec.Type {
	if pipe == nil {
		return nil
	}
	var value *podspec.Type
	for i, command := range pipe.Cmds {
		var args []*podspec.Type
		for _, arg := range command.Args {
			args = append(args, c.operand(arg, in))
		}
		if i > 0 {
			args = append(args, value)
		}
		value = c.result(command, args, in)
	}
	for _, variable := range pipe.Decl {
		in.declare(variable, value)
	}
	return value
}

// result returns the type of a command, given those of its words and of what is piped into it.
func (c *speller) result(command *parse.CommandNode, words []*podspec.Type, in typedScope) *podspec.Type {
	name, last := calledName(command), words[len(words)-1]
	switch {
	case name == "":
		return words[0]
	case len(command.Args) < 2 && len(words) < 2:
		return nil
	case (name == "index" || name == "get") && len(command.Args) > 2:
		return c.index(command, words[1], command.Args[2:], in)
	case name == "dig" && len(words) > 3:
		// The keys come before the default and the map. The result may be that default, so its type is not known.
		c.index(command, last, command.Args[1:len(words)-2], in)
	case name == "include" && len(command.Args) > 1:
		if helper, isLiteral := command.Args[1].(*parse.StringNode); isLiteral {
			c.tree(helper.Text, last)
		}
	case name == "first" || name == "last" || name == "mustFirst" || name == "mustLast":
		return itemOf(last)
	case name == "default" && len(command.Args) > 1 && slices.Contains([]string{"dict", "list"}, strings.Trim(command.Args[1].String(), "()")):
		return last
	case slices.Contains([]string{"required", "rest", "initial", "reverse", "uniq", "compact", "deepCopy"}, name):
		return last
	case name == "concat" && !slices.ContainsFunc(words[1:], func(t *podspec.Type) bool { return !sameItems(t, last) }):
		return last
	}
	return nil
}

func sameItems(a, b *podspec.Type) bool {
	return a.IsList() && b.IsList() && itemOf(a).GoName == itemOf(b).GoName
}

// index reports only a near miss, so that it can still reach a field that is newer than ours.
func (c *speller) index(command *parse.CommandNode, within *podspec.Type, keys []parse.Node, in typedScope) *podspec.Type {
	var verdict *value.Error
	for _, key := range keys {
		literal, isLiteral := key.(*parse.StringNode)
		if within == nil || within.Kind != podspec.Struct || !isLiteral {
			within = itemOf(within)
			continue
		}
		hint := message.DidYouMean(literal.Text, within.Names())
		if within.At(literal.Text) == nil && hint != "" {
			verdict = in.tree.source.placeOf(key.Position()).Errorf("%s: there is no field %s%s", command, literal.Text, hint)
		}
		within = within.At(literal.Text)
	}
	c.judge(command, verdict)
	return within
}

func itemOf(t *podspec.Type) *podspec.Type {
	if t == nil || (t.Kind != podspec.List && t.Kind != podspec.Map) {
		return nil
	}
	return t.At("")
}

func (c *speller) operand(n parse.Node, in typedScope) *podspec.Type {
	switch n := n.(type) {
	case *parse.DotNode:
		return in.dot
	case *parse.PipeNode:
		return c.pipe(n, in)
	case *parse.FieldNode:
		return c.fields(n, in.dot, n.Ident, in)
	case *parse.VariableNode:
		return c.fields(n, in.variables[n.Ident[0]], n.Ident[1:], in)
	case *parse.ChainNode:
		return c.fields(n, c.operand(n.Node, in), n.Field, in)
	}
	return nil
}

func (c *speller) fields(n parse.Node, value *podspec.Type, names []string, in typedScope) *podspec.Type {
	for i, name := range names {
		if value == nil || value.Kind == podspec.Opaque {
			value = nil
			break
		}
		if value.Kind != podspec.Map && (value.Kind != podspec.Struct || value.At(name) == nil) {
			c.judge(n, in.tree.source.placeOf(n.Position()).Errorf("%s: there is no field %s%s", n, name, c.hint(value, names[i:])))
			return nil
		}
		value = value.At(name)
	}
	c.judge(n, nil)
	return value
}

func (c *speller) judge(n parse.Node, verdict *value.Error) {
	if _, judged := c.verdicts[n]; !judged || verdict == nil {
		c.verdicts[n] = verdict
	}
}

// hint says what may have been meant by the first of some names, which a type lacks.
func (c *speller) hint(t *podspec.Type, names []string) string {
	name := names[0]
	pod := c.root.At("Pod")
	switch {
	case c.root.At(name) != nil:
		return `; within with and range, write "$.` + name + `"`
	case t.IsList():
		return ", since that is a list; use range, index or first"
	case t.Kind != podspec.Struct:
		return ", since that is a single value"
	case message.Closest(name, t.Names()) != "":
		return message.DidYouMean(name, t.Names())
	case len(names) > 1 && t.At(names[1]) != nil:
		return "; leave it out, and go straight to " + names[1]
	}
	// A field of the pod that was looked for on the wrong level, as in .Spec or .Workload.labels.
	isOuter := t == c.root || t == pod || t == c.root.At("Workload")
	for _, within := range [][]string{nil, {"metadata"}, {"spec"}} {
		level := pod.At(within...)
		if !isOuter || level == nil {
			continue
		}
		if near := message.Closest(name, level.Names()); near != "" {
			return `; did you mean ".Pod.` + strings.Join(append(within, near), ".") + `"?`
		}
	}
	if len(t.Names()) <= 8 {
		return "; there is " + message.OneOf(t.Names())
	}
	return "; if it is newer than this release, read it with index"
}
