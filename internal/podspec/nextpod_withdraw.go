// A pod reaches the webhook with more than its manifest says. Templates can read those
// fields, and must not replace them without override. So they are filled in for the
// injector, and withdrawn from its result before that is written back.

package podspec

import (
	"github.com/injector/injector/internal/jsontree"
)

// Withdraw returns what is written with the differences between sent and result.
// sent is the pod that was made of written, and result is what injection made of sent.
// It may edit result. Nil stands for an absent value.
func Withdraw(result, sent, written *jsontree.Node) *jsontree.Node {
	switch {
	case jsontree.Same(result, sent):
		return written
	case jsontree.Same(sent, written) || result.Kind() != sent.Kind():
		return result
	case sent.Kind() == jsontree.KindObject:
		return withdrawMembers(result, sent, written)
	case sent.Kind() == jsontree.KindArray:
		return withdrawItems(result, sent, written)
	}
	return result
}

func withdrawMembers(result, sent, written *jsontree.Node) *jsontree.Node {
	for _, was := range sent.Items() {
		key := was.Key()
		member := result.Member(key)
		switch value := Withdraw(member, was, written.Member(key)); {
		case value == nil:
			result.Delete(key)
		case value != member:
			result.Set(key, value.Copy())
		}
	}
	// What the controller leaves out, such as a pod template's name, stays in the manifest.
	for _, own := range written.Items() {
		if sent.Member(own.Key()) == nil && result.Member(own.Key()) == nil {
			result.Set(own.Key(), own.Copy())
		}
	}
	return result
}

// withdrawItems relies on filling in to keep each written item at its index.
func withdrawItems(result, sent, written *jsontree.Node) *jsontree.Node {
	indexes := map[string][]int{}
	for i, was := range sent.Items() {
		key := identityOf(was)
		indexes[key] = append(indexes[key], i)
	}
	var items []*jsontree.Node
	for _, item := range result.Items() {
		key := identityOf(item)
		if len(indexes[key]) > 0 {
			at := indexes[key][0]
			indexes[key] = indexes[key][1:]
			item = Withdraw(item, sent.Items()[at], itemAt(written, at))
		}
		if item != nil {
			items = append(items, item.Copy())
		}
	}
	return jsontree.Array(items...)
}

// identityOf finds a list's item again after injection. Containers and variables are edited
// in place and keep their name; any other item is left as it is, or is another one.
func identityOf(item *jsontree.Node) string {
	if name := item.Get("name").Str(); name != "" || isContainer(item) {
		return name
	}
	return string(item.JSON())
}

// isContainer is for one with no name, as Knative allows. The API server gives each a pull policy.
func isContainer(item *jsontree.Node) bool { return item.Get("imagePullPolicy") != nil }

func itemAt(list *jsontree.Node, index int) *jsontree.Node {
	if index >= list.Len() {
		return nil
	}
	return list.Items()[index]
}
