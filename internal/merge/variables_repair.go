// Some webhooks keep only the last variable of a name. Of our entries they leave one that is optional:
//
//	- {name: OPTS_ORIGINAL, valueFrom: {configMapKeyRef: {name: settings, key: OPTS, optional: true}}}
//	- {name: OPTS, value: "$(OPTS_ORIGINAL) -agent"}
//
// If that key is absent, the program gets the reference as text. To repeat the name again would not last, since
// the other webhook may be called after us once more. So a second call writes a plain value, and warns.

package merge

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
)

const dropsRepeats = "another webhook keeps only the last variable of a name"

// repair looks for a variable that has lost the first entry that an earlier call gave it.
func (en *env) repair(v *variable) {
	if v.have == nil || en.earlier.IsEmpty() {
		return
	}
	for _, e := range en.ledger.pending(v.edits) {
		for _, listed := range en.listedFor(en.in.scope, e) {
			en.budget.spendBytes(e.By, v.have.Size())
			switch {
			case listed.IsAdded() && en.isLoneAndOptional(v.name):
				en.repairDefault(v, e, listed)
			case listed.Text.Over == annotation.OverEnvFrom && en.lostOriginal(v):
				en.startAgain(v, e, en.othersText(v))
			case listed.Text.Over == annotation.OverSource && en.lostOriginal(v):
				en.giveSourceBack(v, e)
			}
			if v.mustBePlain {
				return
			}
		}
	}
}

func (en *env) isLoneAndOptional(name string) bool {
	all := en.in.all(name)
	return len(all) == 1 && isOptional(all[0])
}

func (en *env) lostOriginal(v *variable) bool {
	return en.isLoneAndOptional(originalOf(v.name)) && strings.Contains(v.have.StrAt("value"), reference(originalOf(v.name)))
}

// repairDefault starts again if all that is left of a default is one of the sources that followed it.
func (en *env) repairDefault(v *variable, e *Edit, listed *annotation.Item) {
	container := en.in.scope.node
	en.budget.spend(e.By, container.Get("envFrom").Len()*stepsPerSource)
	if listed.Digest != itemDigest(e.Field, v.have) && slices.Contains(keysFor(container, v.name), keyOf(v.have)) {
		en.startAgain(v, e, "")
	}
}

// startAgain has the edits worked out as on a first call, in a container with no envFrom. rest is text that is not ours.
func (en *env) startAgain(v *variable, e *Edit, rest string) {
	v.item = item{in: en.in}
	v.isNew, v.mustBePlain = rest == "", true
	if rest != "" {
		v.have = plainVariable(v.name, rest)
	}
	en.ledger.warn(e.By, problemf(ReasonEnv, "%s hides a value from envFrom, if there is one, as %s",
		en.in.scope.nameOf(e.Field, v.name), dropsRepeats).under(RuleHiddenVariable))
}

// othersText returns what other webhooks have joined to our value.
func (en *env) othersText(v *variable) string {
	value := v.have.StrAt("value")
	for _, e := range slices.Backward(v.edits) {
		for _, listed := range slices.Backward(en.listedFor(en.in.scope, e)) {
			at := en.earlier.Find(listed.Text, value)
			if at >= 0 {
				value = value[:at] + value[at+listed.Text.Length:]
			}
		}
	}
	return strings.Replace(value, reference(originalOf(v.name)), "", 1)
}

// hasLeftover reports whether a repaired variable still refers to what is left of its NAME_ORIGINAL.
func (v *variable) hasLeftover() bool {
	return v.mustBePlain && strings.Contains(v.before.StrAt("value"), reference(originalOf(v.name)))
}

// standingOriginal returns the container's NAME_ORIGINAL, or nil if it has none or that is about to be dropped.
func (en *env) standingOriginal(v *variable) *jsontree.Node {
	if v.hasLeftover() {
		return nil
	}
	return en.in.find(originalOf(v.name))
}

// dropLeftover takes out what is left of NAME_ORIGINAL, when the value that referred to it is overwritten.
func (en *env) dropLeftover(v *variable, by *Template) {
	if !v.hasLeftover() {
		return
	}
	en.budget.spend(by, en.in.node().Len()*stepsPerEdit)
	leftover := en.in.find(originalOf(v.name))
	en.in.removeFunc(func(n *jsontree.Node) bool { return n == leftover })
}

// giveSourceBack is for a variable whose own source is optional. A plain value would lose that, so the extension is left out.
// NAME_ORIGINAL stays, and is listed for undo. It keeps a later call from trying again.
func (en *env) giveSourceBack(v *variable, e *Edit) {
	original := en.in.find(originalOf(v.name))
	listed := &annotation.Item{Field: e.Field, Key: originalOf(v.name), Digest: itemDigest(e.Field, original)}
	own := renamed(original, v.name)
	en.editor.write(en.in, Entry{Edit: e, Action: Replaced, listed: listed}, v.before, own, last)
	v.before, v.have, v.mustBePlain = own, own, true
}
