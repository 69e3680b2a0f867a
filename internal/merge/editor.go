package merge

import (
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
)

// An editor is what a strategy has to make edits with.
type editor struct {
	doc *document
	// earlier is what the status annotation says of earlier calls. It may be nil.
	earlier *annotation.Status
	ledger  *Ledger
	budget  *budget
	outside *Outside
}

// last is the index that stands for the end of a list.
const last = -1

// applyPlan gives each field's edits to its strategy.
func (ed *editor) applyPlan(s *scope, p plan) {
	for _, edits := range p {
		in := s.in(edits.field)
		in.abortIfMalformed()
		items := giveWayToRequired(ed.ledger, in, p, edits.items)
		if len(items) > 0 {
			strategies[edits.field.Strategy].apply(ed, in, items)
		}
	}
}

// write puts a value in a collection and enters that: before the item at an index, or else in the place of old, or else last.
func (ed *editor) write(in *collection, entry Entry, old, value *jsontree.Node, at int) {
	entry.scope = in.scope
	entry.was = in.beginWrite(entry.Key, old)
	in.put(entry.Key, old, value, at)
	if old != nil || at != last {
		ed.budget.spendBytes(entry.By, in.node().Len())
	}
	ed.budget.grow(entry.By, in.sizeInPatch(entry.Key, value))
	ed.ledger.enter(entry)
}

// add writes an item that the collection lacks, at an index or last.
func (ed *editor) add(in *collection, e *Edit, value *jsontree.Node, at int) {
	ed.write(in, Entry{Edit: e, Action: Added, listed: e.listAsAdded()}, nil, value, at)
}

// writeWhole sets the container's field that an edit is within, such as the command for wrapCommand.
func (ed *editor) writeWhole(c *scope, entry Entry, value *jsontree.Node) {
	fields, key := c.in(containerField("")), entry.Field.Within
	fields.put(key, fields.find(key), value, last)
	ed.budget.grow(entry.By, value.Size()+operationSize+len(key))
	entry.scope = c
	ed.ledger.enter(entry)
}

// listedFor returns what the status annotation lists of an edit's item, for the edit's template.
func (ed *editor) listedFor(s *scope, e *Edit) []*annotation.Item {
	if ed.earlier.IsEmpty() {
		return nil
	}
	return e.By.Recorded.In(s.id).About(e.Field, e.Key)
}

// isListed reports whether the status annotation lists a container as any template's.
func (ed *editor) isListed(c *scope) bool { return ed.earlier.Created("", c.list, c.id) }
