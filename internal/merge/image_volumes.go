// An entry of appContainers with no names is for the whole pod, so its imageRewrite also moves the images of volumes:
// {name: site, image: {reference: shop/site:4}} gets the reference mirror.example.com/shop/site:4.
// As with containers, another template's volume needs include: [injected], and a required template's stays as it is.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
)

// volumeRules returns the rules of imageRewrite that are for a volume, in the order of their templates.
func volumeRules(doc *document, templates []*Template, volume *jsontree.Node) itemEdits {
	source := volume.Get("image")
	if source.StrAt("pullPolicy") == "Never" {
		return nil
	}
	var owner *Template
	wanted := doc.plan.edits(podField("spec.volumes"), volume.StrAt("name"))
	if at := slices.IndexFunc(wanted, func(e *Edit) bool { return e.Want.Get("image").StrAt("reference") == source.StrAt("reference") }); at >= 0 {
		owner = wanted[at].By
	}
	var rules itemEdits
	for _, t := range templates {
		for _, entry := range t.apps {
			if entry.all && (owner == nil || (entry.injected && owner != t && !owner.Required)) {
				rules = append(rules, entry.imageRules...)
			}
		}
	}
	return rules
}

// eachVolumeMove visits each image volume that a rule of the templates would move.
func eachVolumeMove(doc *document, b *budget, templates []*Template, visit func(volume *jsontree.Node, rule *Edit)) {
	var first *Template // with any rule, which pays for all
	entries := 0
	for _, t := range templates {
		entries += 1 + len(t.apps)
		if first == nil && slices.ContainsFunc(t.apps, func(entry *appEntry) bool { return len(entry.imageRules) > 0 }) {
			first = t
		}
	}
	if first == nil {
		return
	}
	for _, volume := range doc.root.node.Get("spec", "volumes").Items() {
		if !volume.MayHold("reference") || volume.Get("image", "reference") == nil {
			continue
		}
		image, rules := volume.Get("image", "reference").Str(), volumeRules(doc, templates, volume)
		b.spend(first, entries+stepsOfMove(image, rules))
		if rule := firstMove(image, rules); rule != nil {
			visit(volume, rule)
		}
	}
}

func moveImageVolumes(ed *editor, templates []*Template) {
	eachVolumeMove(ed.doc, ed.budget, templates, func(volume *jsontree.Node, rule *Edit) {
		source := volume.Get("image")
		image, span := rule.move.apply(source.StrAt("reference"))
		source.Set("reference", jsontree.String(image))
		e := &Edit{By: rule.By, Field: podField("spec.volumes"), Key: volume.StrAt("name"), Want: rule.Want, move: rule.move}
		ed.budget.grow(e.By, len(image)+operationSize)
		ed.ledger.enter(Entry{Edit: e, Action: Replaced, scope: ed.doc.root, listed: &annotation.Item{Field: e.Field, Key: e.Key, Text: span}})
	})
}

// checkImageVolumes fails a required template whose rule has not moved a volume's image.
func checkImageVolumes(ck *checker, required []*Template) {
	eachVolumeMove(ck.doc, ck.budget, required, func(volume *jsontree.Node, rule *Edit) {
		ck.ledger.fail(rule.By, problemf(ReasonRequired, "the image of %s must be moved to %s",
			ck.doc.root.nameOf(podField("spec.volumes"), volume.StrAt("name")), Quote(rule.Want.StrAt("to"))))
	})
}

// wasMoved reports whether the status annotation says that a template has moved a volume's image.
func wasMoved(earlier *annotation.Status, name string) bool {
	return slices.ContainsFunc(earlier.In(""), func(listing annotation.Listing) bool {
		return slices.ContainsFunc(listing.About(podField("spec.volumes"), name), func(listed *annotation.Item) bool { return !listed.IsWhole() })
	})
}

// undo moves the images back first, since one may be that of a volume of ours.
func (volumes) undo(u *undoer, in *collection, items []listedItem) {
	moves := slices.DeleteFunc(slices.Clone(items), listedItem.IsWhole)
	u.undoInAnyOrder(moves, func(listed listedItem) bool {
		return undoMove(u, listed, in.find(listed.Key).Get("image"), "reference")
	})
	keyed{}.undo(u, in, slices.DeleteFunc(items, func(listed listedItem) bool { return !listed.IsWhole() }))
}
