package render

import "text/template/parse"

// These are estimates of the memory that the parts of a program hold, in bytes.
const (
	// A source's text, and its literal parts in both trees.
	weightPerByte = 4
	// A tree, an action, a command or an argument, in both trees and in a site.
	weightPerPart = 400
	// A tree, site or text in the tables, of which each program has its own copy.
	weightPerEntry = 64
	// A Use, and each name in its path, which may add a map to what the engine reads.
	weightPerUse  = 96
	weightPerName = 400
)

// Weight estimates the bytes of memory that a program adds to the one that it was made from.
func (p *Program) Weight() int {
	weight := p.sourceWeight + weightPerEntry*(len(p.trees)+len(p.sites)+len(p.texts)+len(p.choices)+len(p.comparisons))
	for _, use := range p.uses {
		weight += weightPerUse + weightPerName*len(use.Path)
	}
	return weight
}

// weigh accounts for a node of the source, but not for those within it.
func (w *rewriter) weigh(n parse.Node) {
	w.program.sourceWeight += weightPerPart
	switch n := n.(type) {
	case *parse.ListNode: // A define is two trees, with a parser's state each.
		w.program.sourceWeight += 2 * weightPerPart
	case *parse.FieldNode:
		w.program.sourceWeight += weightPerEntry * len(n.Ident)
	case *parse.VariableNode:
		w.program.sourceWeight += weightPerEntry * len(n.Ident)
	case *parse.ChainNode:
		w.program.sourceWeight += weightPerEntry * len(n.Field)
	}
}
