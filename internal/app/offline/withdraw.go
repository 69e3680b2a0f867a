package offline

import (
	"bytes"
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

// A pod reaches the webhook with more than its manifest says. Templates can
// read those fields and must not replace them without override, so they are
// filled in for the injector and withdrawn from its result.

// withdraw returns result without what was sent but not written, as far as
// injection has left that alone. Nil stands for an absent value.
func withdraw(result, sent, written *jsontree.Node) *jsontree.Node {
	switch {
	case same(result, sent):
		return written
	case result.Kind() != sent.Kind():
	case sent.Kind() == jsontree.KindObject:
		for _, was := range sent.Items() {
			key := was.Key()
			if value := withdraw(member(result, key), was, member(written, key)); value != nil {
				result.Set(key, value.Copy())
			} else {
				result.Delete(key)
			}
		}
	case sent.Kind() == jsontree.KindArray:
		items := slices.Clone(result.Items())
		for i, was := range sent.Items() {
			var asWritten *jsontree.Node
			if i < written.Len() {
				asWritten = written.Items()[i]
			}
			if at := named(result, was.Get("name").Str()); at >= 0 && items[at] != nil && !same(was, asWritten) {
				items[at] = withdraw(items[at], was, asWritten)
			}
		}
		return jsontree.Array(slices.DeleteFunc(items, func(n *jsontree.Node) bool { return n == nil })...)
	}
	return result
}

func same(a, b *jsontree.Node) bool { return bytes.Equal(a.JSON(), b.JSON()) }

// member is Get, except that it tells null from absent.
func member(object *jsontree.Node, key string) *jsontree.Node {
	for _, value := range object.Items() {
		if value.Key() == key {
			return value
		}
	}
	return nil
}

func named(list *jsontree.Node, name string) int {
	return slices.IndexFunc(list.Items(), func(item *jsontree.Node) bool { return item.Get("name").Str() == name })
}
