// The kubelet expands $(NAME) only if NAME comes earlier in the list. So a new variable goes
// before the container's own, which can then refer to it, but after any that it refers to.

package merge

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

// A placement is the new variables of one container, which are placed together.
type placement struct {
	in   *collection
	list []newVariable
	// written has each reference that a template wrote to any of the container's variables.
	written map[link]*Template
}

type newVariable struct {
	name string
	node *jsontree.Node
	// more has further entries of the name, which follow the first and refer to nothing.
	more []*jsontree.Node
	by   *Template
	// after is how many of the container's own variables go before it.
	after int
}

// A link is a reference from one variable to another.
type link struct{ from, to string }

func (p *placement) add(by *Template, name string, node *jsontree.Node, more []*jsontree.Node) {
	p.list = append(withRoom(p.list), newVariable{name: name, node: node, more: more, by: by})
}

// addOriginal adds the entries of the NAME_ORIGINAL that a variable refers to.
func (p *placement) addOriginal(by *Template, name string, entries []*jsontree.Node) {
	p.add(by, originalOf(name), entries[0], entries[1:])
	p.noteLink(link{name, originalOf(name)}, by)
}

func (p *placement) noteReferences(e *Edit) {
	if !e.Want.MayHold("$(") {
		return
	}
	for _, name := range references(e.Want.StrAt("value")) {
		p.noteLink(link{e.Key, name}, e.By)
	}
}

func (p *placement) noteLink(l link, by *Template) {
	if p.written == nil {
		p.written = map[link]*Template{}
	}
	p.written[l] = by
}

func reference(name string) string { return "$(" + name + ")" }

// references yields the names in a value as the kubelet reads it, where $$ is a $, each with the place of its "$(".
func references(value string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for _, rest, found := strings.Cut(value, "$"); found; _, rest, found = strings.Cut(rest, "$") {
			if !strings.HasPrefix(rest, "(") {
				rest = strings.TrimPrefix(rest, "$")
				continue
			}
			at := len(value) - len(rest) - 1
			var name string
			name, rest, found = strings.Cut(rest[1:], ")")
			if !found || !yield(at, name) {
				return
			}
		}
	}
}

func (p *placement) place(ed *editor) {
	if p.written != nil {
		p.order()
	}
	// Neighbours go in together, since each insertion moves the rest of the list.
	var run []*jsontree.Node
	placed := 0
	for at, v := range p.list {
		run = append(append(run, v.node.Copy()), v.more...)
		if at+1 == len(p.list) || p.list[at+1].after != v.after {
			ed.budget.spendBytes(v.by, p.in.node().Len()/4)
			insertVariables(p.in, v.after+placed, run)
			placed, run = placed+len(run), run[:0]
		}
	}
	if p.written != nil {
		p.warnOfLateReferences(ed.ledger)
	}
}

// positions returns the index of each variable, the last if its name is repeated.
func positions(env []*jsontree.Node) map[string]int {
	found := make(map[string]int, len(env))
	for at, n := range env {
		found[n.StrAt("name")] = at
	}
	return found
}

// order works out where each new variable goes, and sorts them by that.
func (p *placement) order() {
	own := positions(p.in.node().Items())
	added := make(map[string]*newVariable, len(p.list))
	for at := range p.list {
		added[p.list[at].name] = &p.list[at]
	}
	ordered := make([]newVariable, 0, len(p.list))
	visited := make(map[*newVariable]bool, len(p.list))
	var visit func(v *newVariable) int
	visit = func(v *newVariable) int {
		if visited[v] {
			return v.after
		}
		visited[v] = true
		for _, name := range references(v.node.StrAt("value")) {
			if other := added[name]; other != nil {
				v.after = max(v.after, visit(other))
			} else if other, found := own[name]; found {
				v.after = max(v.after, other+1)
			}
		}
		ordered = append(ordered, *v)
		return v.after
	}
	for at := range p.list {
		visit(&p.list[at])
	}
	slices.SortStableFunc(ordered, func(a, b newVariable) int { return cmp.Compare(a.after, b.after) })
	p.list = ordered
}

// warnOfLateReferences warns of each reference, from our text or to our variable, that points down the list.
func (p *placement) warnOfLateReferences(l *Ledger) {
	addedBy := make(map[string]*Template, len(p.list))
	for _, v := range p.list {
		addedBy[v.name] = v.by
	}
	env := p.in.node().Items()
	exists, defined := positions(env), make(map[string]bool, len(env))
	for _, n := range env {
		name := n.StrAt("name")
		for _, target := range references(n.StrAt("value")) {
			_, isLater := exists[target]
			blamed := cmp.Or(addedBy[target], p.written[link{name, target}])
			if isLater && !defined[target] && target != name && blamed != nil && !l.Warnings.IsFull() {
				l.warn(blamed, problemf(ReasonEnv, "%s refers to %s, and no order of the variables lets the kubelet expand that",
					p.in.scope.nameOf(p.in.field, name), Clip(reference(target))))
			}
		}
		defined[name] = true
	}
}

// insertVariables puts entries, whose names the container lacks, before the one at an index.
func insertVariables(in *collection, at int, entries []*jsontree.Node) {
	in.ensure().Insert(at, entries...)
	if in.index == nil {
		return
	}
	for _, entry := range entries {
		key := in.field.Listed(in.field.KeyOf(entry))
		in.index[key] = append(in.index[key], entry)
	}
}
