// Whether a container is a template's or the application's. An optional template goes by the container's name and
// the status annotation. A required one cannot: an author could call the application "shipper", as another
// template calls its sidecar, and escape the required edits. So for a required template, a container is
// another template's only if it has the image, command and arguments that an injection would give it.
// That image must come from the template's registry, or from a mirror that the allow-list admits.

package merge

import (
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// A sidecar is what is known of a container that the pod came with, under the name of a template's.
type sidecar struct {
	// expected is the template's container with the other templates' edits.
	expected *jsontree.Node
	// runsAsExpected means that the pod's has the template's program, before or after those edits.
	runsAsExpected bool
}

// isInjected reports whether a template is to take a container for another template's.
func (ch *chooser) isInjected(c *scope, by *Template) bool {
	switch {
	case c.isNew:
		return true
	case !by.Required:
		return c.owner != nil || ch.editor.isListed(c)
	}
	return c.owner != nil && ch.sidecar(c).runsAsExpected
}

// sidecar works out what an injection would make of a template's container. The edits
// are made to a copy, with no status annotation and with a ledger that is thrown away.
func (ch *chooser) sidecar(c *scope) sidecar {
	if c.isNew {
		return sidecar{expected: c.node, runsAsExpected: true}
	}
	if known, found := ch.sidecars[c]; found {
		return known
	}
	b := ch.editor.budget
	ed := &editor{doc: ch.editor.doc, ledger: newLedger(ch.templates, b, false), budget: b, outside: ch.editor.outside}
	aside := chooser{editor: ed, templates: ch.templates, skipped: ch.skipped}
	copied := &scope{id: c.id, node: c.wanted.Copy(), list: c.list, owner: c.owner, wanted: c.wanted, isNew: true}
	b.spend(c.owner, stepsPerEdit*len(ch.templates))
	ed.applyPlan(copied, aside.planFor(copied, ch.templates))

	if ch.sidecars == nil {
		ch.sidecars = map[*scope]sidecar{}
	}
	runsAs := func(expected *jsontree.Node) bool {
		// EnforceRegistries judges the registry of a required container.
		return runsAlike(c.node, expected) && (c.owner.Required || ed.outside.isSameSource(c.node.StrAt("image"), expected.StrAt("image")))
	}
	ch.sidecars[c] = sidecar{expected: copied.node, runsAsExpected: runsAs(c.wanted) || runsAs(copied.node)}
	return ch.sidecars[c]
}

// runsAlike reports whether two containers run the same program.
func runsAlike(a, b *jsontree.Node) bool {
	fields := containerField("")
	return podspec.SameImage(a.Get("image").Str(), b.Get("image").Str()) &&
		fields.Equal("command", a.Get("command"), b.Get("command")) &&
		fields.Equal("args", a.Get("args"), b.Get("args"))
}
