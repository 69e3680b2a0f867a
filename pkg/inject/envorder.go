package inject

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

// The kubelet expands $(NAME) only if NAME comes earlier in the list. So a
// container's new variables wait until every template has had its turn, and
// are then placed together.
type pendingVariables struct {
	list  []pendingVariable
	index map[string]int // once the list is long
	// texts are those with references that templates wrote to any of the container's variables.
	texts []referringText
}

type pendingVariable struct {
	name string
	node *jsontree.Node
	by   *step
	// after is how many of the container's own variables go before it.
	after int
}

type referringText struct {
	name, text string
	by         *step
}

func (p *pendingVariables) add(name string, node *jsontree.Node, by *step, value string) {
	if p.list = append(p.list, pendingVariable{name: name, node: node, by: by}); len(p.list) > 2*maxScans {
		if p.index == nil {
			p.index = map[string]int{}
		}
		for at := len(p.index); at < len(p.list); at++ {
			p.index[p.list[at].name] = at
		}
	}
	p.edited(name, by, value)
}

func (p *pendingVariables) edited(name string, by *step, text string) {
	if strings.Contains(text, "$(") {
		p.texts = append(p.texts, referringText{name: name, text: text, by: by})
	}
}

func (p *pendingVariables) position(name string) int {
	if p.index == nil {
		return slices.IndexFunc(p.list, func(v pendingVariable) bool { return v.name == name })
	}
	if at, found := p.index[name]; found {
		return at
	}
	return -1
}

func (p *pendingVariables) find(name string) *jsontree.Node {
	if at := p.position(name); at >= 0 {
		return p.list[at].node
	}
	return nil
}

// replace reports whether there was such a variable.
func (p *pendingVariables) replace(name string, node *jsontree.Node) bool {
	at := p.position(name)
	if at >= 0 {
		p.list[at].node = node
	}
	return at >= 0
}

// variable finds one of a container's own variables, or a new one.
func (c *container) variable(name string) *jsontree.Node {
	if n := c.pending.find(name); n != nil {
		return n
	}
	return c.env.find(name)
}

func (m *merger) isPending(i item) bool {
	c := m.container(i.container)
	return i.place == places().env && c != nil && c.pending.find(i.key) != nil
}

func reference(name string) string { return "$(" + name + ")" }

// references yields the names in a value as the kubelet reads it, where $$ is a $.
func references(value string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, rest, found := strings.Cut(value, "$"); found; _, rest, found = strings.Cut(rest, "$") {
			if !strings.HasPrefix(rest, "(") {
				rest = strings.TrimPrefix(rest, "$")
				continue
			}
			var name string
			if name, rest, found = strings.Cut(rest[1:], ")"); !found || !yield(name) {
				return
			}
		}
	}
}

// placeVariables puts each new variable before the container's own, so that
// those can refer to it, but after any that it refers to.
func (m *merger) placeVariables() {
	for _, c := range m.containers {
		ordered := c.pending.list
		if len(c.pending.texts) > 0 {
			ordered = c.orderVariables()
		}
		for at, v := range ordered {
			c.env.insert(v.after+at, v.name, v.node)
		}
		if len(c.pending.texts) > 0 {
			m.checkReferences(c)
		}
	}
	m.step = nil
}

// positions returns the index of each variable, the last if its name is repeated.
func positions(env []*jsontree.Node) map[string]int {
	found := make(map[string]int, len(env))
	for at, n := range env {
		found[n.Get("name").Str()] = at
	}
	return found
}

func (c *container) orderVariables() []pendingVariable {
	p, own := &c.pending, positions(c.env.node().Items())
	ordered, visited := make([]pendingVariable, 0, len(p.list)), make([]bool, len(p.list))
	var visit func(at int) int
	visit = func(at int) int {
		v := &p.list[at]
		if visited[at] {
			return v.after
		}
		visited[at] = true
		for name := range references(v.node.Get("value").Str()) {
			if other := p.position(name); other >= 0 {
				v.after = max(v.after, visit(other))
			} else if other, found := own[name]; found {
				v.after = max(v.after, other+1)
			}
		}
		ordered = append(ordered, *v)
		return v.after
	}
	for at := range p.list {
		visit(at)
	}
	slices.SortStableFunc(ordered, func(a, b pendingVariable) int { return cmp.Compare(a.after, b.after) })
	return ordered
}

// checkReferences warns of each reference, from our text or to our variable, that points down the list.
func (m *merger) checkReferences(c *container) {
	env := c.env.node().Items()
	last, defined := positions(env), make(map[string]bool, len(env))
	for _, n := range env {
		name := n.Get("name").Str()
		for target := range references(n.Get("value").Str()) {
			if _, exists := last[target]; !exists || defined[target] || target == name {
				continue
			}
			if m.step = c.pending.blame(name, target); m.step != nil {
				m.warn(ReasonEnv, "%s refers to %s, and no order of the variables lets the kubelet expand that", c.env.item(name), clip(reference(target)))
			}
		}
		defined[name] = true
	}
}

// blame returns the template that wrote a reference or added its target, or nil.
func (p *pendingVariables) blame(name, target string) *step {
	if at := p.position(target); at >= 0 {
		return p.list[at].by
	}
	for _, t := range p.texts {
		if t.name == name && strings.Contains(t.text, reference(target)) {
			return t.by
		}
	}
	return nil
}
