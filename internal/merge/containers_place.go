// Where a template's containers go. By default its init containers go first and its other containers last, in the
// order of the templates. With position.after: [istio-proxy], the init containers of a pod that has
// [istio-init, istio-proxy, migrate] become [istio-init, istio-proxy, OURS, migrate].

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// placeContainers puts the new containers in a list. It goes by priority alone, so that a required template can follow an optional one.
func placeContainers(ed *editor, in *collection) {
	front := 0
	ahead := map[*jsontree.Node]bool{} // the containers of the templates so far that go first
	var native []*Edit
	for _, report := range ed.ledger.Reports {
		t := report.Template
		goesFirst, at := t.goesFirst(in.field), front
		if goesFirst && len(t.Position.After) > 0 && in.field == initList() {
			at = max(at, indexAfter(ed, t, in.node()))
			for at > front && at < in.node().Len() && ahead[in.node().Items()[at]] {
				at++
			}
		}
		isAtFront := at == front
		for _, e := range ed.ledger.pending(t.own) {
			c := ed.doc.byID[e.Key]
			switch {
			case e.Field != in.field || c == nil || c.owner != t || c.list != in.field:
			case e.madeNative && c.isNew:
				native = append(native, e)
			case e.madeNative:
			case c.isNew && !goesFirst:
				ed.add(in, e, c.node, last)
			case c.isNew:
				ed.add(in, e, c.node, at)
				ahead[c.node] = true
				at++
			case goesFirst && ed.isListed(c):
				ed.budget.spendBytes(t, in.node().Len())
				ahead[c.node] = true
				at = max(at, slices.Index(in.node().Items(), c.node)+1)
			}
		}
		if isAtFront {
			front = at
		}
	}
	// As plain containers these would have started after every init container, and they may count on that.
	for _, e := range native {
		ed.add(in, e, ed.doc.byID[e.Key].node, last)
	}
}

// indexAfter returns the index behind the last of the pod's init containers that a template's position.after names, or 0.
func indexAfter(ed *editor, t *Template, list *jsontree.Node) int {
	ed.budget.spendBytes(t, len(t.Position.After)*(list.Size()+list.Len()*bytesPerStep))
	for at, node := range slices.Backward(list.Items()) {
		name := node.StrAt("name")
		c := ed.doc.byID[name]
		if c != nil && !c.isNew && !ed.isListed(c) && matchesAny(t.Position.After, name) {
			return at + 1
		}
	}
	return 0
}

// followLateContainers is for a second call. If a later webhook has added one of the
// containers that position.after names, and has put it behind ours, ours move behind it.
func followLateContainers(ed *editor, in *collection) {
	for _, report := range slices.Backward(ed.ledger.Reports) {
		t := report.Template
		if len(t.Position.After) == 0 {
			continue
		}
		for _, e := range slices.Backward(t.own) {
			c := ed.doc.byID[e.Key]
			if e.Field != in.field || c == nil || c.owner != t || !c.isInit() || !ed.isListed(c) {
				continue
			}
			behind := indexAfter(ed, t, in.node())
			if slices.Index(in.node().Items(), c.node) >= behind {
				continue
			}
			old := c.node
			c.node, c.collections = old.Copy(), nil
			in.removeFunc(func(n *jsontree.Node) bool { return n == old })
			ed.write(in, Entry{Edit: e, Action: Replaced}, nil, c.node, behind-1)
		}
	}
}

func (t *Template) goesFirst(list *podspec.Field) bool {
	if list == initList() {
		return !t.InitContainersLast()
	}
	return t.ContainersFirst()
}

const defaultContainerKey = "kubectl.kubernetes.io/default-container"

// keepDefaultContainer tells kubectl which container was first, if one of ours now is.
func keepDefaultContainer(ed *editor) {
	all := ed.doc.root.node.Get("spec", "containers").Items()
	if len(all) == 0 {
		return
	}
	first := ed.doc.byID[all[0].StrAt("name")]
	annotations := ed.doc.root.in(podField("metadata.annotations"))
	if first == nil || !first.isNew || annotations.find(defaultContainerKey) != nil {
		return
	}
	for _, c := range ed.doc.containers {
		name := c.node.StrAt("name")
		if c.list == mainList() && c.owner == nil && name != "" && !ed.isListed(c) {
			e := &Edit{By: first.owner, Field: annotations.field, Key: defaultContainerKey, Want: jsontree.String(name)}
			ed.add(annotations, e, e.Want, last)
			return
		}
	}
}
