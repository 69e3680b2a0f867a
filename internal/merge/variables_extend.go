// An extension starts from the value that the program would have seen without it. To append -agent to OPTS gives:
//
//	OPTS comes from   the container's env afterwards
//	a value in env    OPTS="-Xmx1g -agent"
//	a valueFrom       OPTS_ORIGINAL=(that source), OPTS="$(OPTS_ORIGINAL) -agent"
//	the image         OPTS="-Xmx1g -agent"
//	envFrom, perhaps  OPTS_ORIGINAL=(the image's value), OPTS_ORIGINAL=(each source, optional), OPTS="$(OPTS_ORIGINAL) -agent"
//
// The kubelet leaves a reference to a variable that does not exist as it is, and a program may die of that
// text. So the first entry of NAME_ORIGINAL is never an optional one.

package merge

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/validity"
)

// pathVariable is the one that every container has, and cannot do without.
const pathVariable = "PATH"

// A start is what an extension joins its text to.
type start struct {
	text string
	over annotation.Base
	// guess says why the image's value is not known, if it was needed.
	guess string
}

// startOf returns the start that a variable, which may be nil, has by itself.
func startOf(name string, variable *jsontree.Node) start {
	switch {
	case variable == nil:
		return start{over: annotation.OverNothing}
	case variable.Get("valueFrom") != nil:
		return start{text: reference(originalOf(name)), over: annotation.OverSource}
	case variable.Get("value") == nil:
		return start{over: annotation.OverNoValue}
	}
	return start{text: variable.Get("value").Text(), over: annotation.OverValue}
}

// extend joins an edit's text to a variable. later has the edits to it that are still to come.
func (en *env) extend(v *variable, e *Edit, later itemEdits) {
	if v.have.Get("value").Kind() >= jsontree.KindArray {
		abort(Malformed(en.in.scope.nameOf(e.Field, e.Key)+".value", "a string"))
	}
	from := startOf(v.name, v.have)
	if v.sources != nil {
		from = start{text: reference(originalOf(v.name)), over: annotation.OverEnvFrom}
	}
	// Whether an edit is ours must not depend on the image, which not everyone who compares digests can read.
	known := from.text
	if v.fromImage != nil {
		known = v.withoutImage
	}
	en.budget.spendBytes(e.By, 2*costOfSearch(e, from.text, later))
	isListed := !v.isReplaced && !v.isNew && en.hasListedText(e, known)
	if (isListed && believesStatus(e)) || e.extension.lacking(known, later) == "" {
		v.enter(e, Present, nil).isOurs = isListed
		return
	}
	for _, value := range en.continuedValues(v, e) {
		en.budget.spendBytes(e.By, costOfSearch(e, value, later))
		if isListed := en.hasListedText(e, value); isListed || e.extension.lacking(value, later) == "" {
			v.enter(e, Present, nil).isOurs = isListed
			return
		}
	}
	if from.over != annotation.OverValue && from.over != annotation.OverNoValue {
		var found bool
		from, found = en.findStart(v, e)
		if !found {
			v.enter(e, Kept, nil)
			return
		}
	}
	en.join(v, e, later, from)
}

// continuedValues returns the values of the earlier entries that a variable takes in by a reference to its own name. Another webhook
// may add OPTS="$(OPTS) -theirs" after our OPTS="-agent", and a second -agent would then start the agent twice.
// A required variable may not be repeated, so it continues nothing.
func (en *env) continuedValues(v *variable, e *Edit) []string {
	if v.isNew || v.isReplaced || e.By.Required || !v.before.MayHold("$(") {
		return nil
	}
	var values []string
	all := en.in.all(v.name)
	for at := len(all) - 1; at > 0; at-- {
		en.budget.spend(e.By, all[at].Size())
		if !referencedIn(all[at].StrAt("value"))[v.name] {
			break
		}
		values = append(values, all[at-1].StrAt("value"))
	}
	return values
}

func (en *env) join(v *variable, e *Edit, later itemEdits, from start) {
	value, span := e.extension.joinedTo(from.text, later)
	if len(value) > validity.MaxEnvValue {
		en.ledger.fail(e.By, problemf(ReasonLimit, "%s would be larger than the limit of 128 KiB for an env value", en.in.scope.nameOf(e.Field, e.Key)))
		return
	}
	v.have, v.isExtended = withValue(v.name, v.have, value), true
	if v.fromImage != nil {
		v.withoutImage, _ = e.extension.joinedTo(v.withoutImage, later)
	}
	listed := v.fromImage // If the image has all of the text, the template has written the image's value.
	if span.Length > 0 {
		span.Over = from.over
		listed = &annotation.Item{Field: e.Field, Key: e.Key, Text: span}
	}
	v.enter(e, Extended, listed).Guess = from.guess
}

// hasListedText reports whether a value has a text that the status annotation lists for an edit's template. That may be an older version's.
func (en *env) hasListedText(e *Edit, value string) bool {
	for _, listed := range en.listedFor(en.in.scope, e) {
		en.budget.spend(e.By, 1)
		at := en.earlier.Find(listed.Text, value)
		if at >= 0 {
			return true
		}
	}
	return false
}

// findStart is for a variable whose value is not written in env. If it reports false, it has said why.
func (en *env) findStart(v *variable, e *Edit) (start, bool) {
	chain, over := en.chainOf(v, e)
	if len(chain) == 0 {
		return en.startFromImage(v, e)
	}
	from := start{text: reference(originalOf(v.name)), over: over}
	if obstacle := en.obstacleTo(v, chain); obstacle != "" {
		en.ledger.leaveOut(e, problemf(ReasonEnv, "%s is not extended, as %s", en.in.scope.nameOf(e.Field, e.Key), obstacle))
		return start{}, false
	}
	if isOptional(chain[0]) {
		text, guess, found := en.imageVariable(v, e)
		if !found {
			return start{}, false
		}
		chain, from.guess = slices.Insert(chain, 0, plainVariable(v.name, text)), guess
	}
	// An empty item of a search path means the working folder, so ours stand in for none. A space beside nothing does no harm.
	if chain[0].Get("valueFrom") == nil && chain[0].StrAt("value") == "" && e.extension.separator != " " {
		chain[0] = plainVariable(v.name, e.extension.lackedBy(""))
	}
	v.sources = nil
	if en.standingOriginal(v) == nil {
		for _, entry := range chain {
			v.original = append(v.original, renamed(entry, originalOf(v.name)))
		}
	}
	return from, true
}

// chainOf returns the entries that would decide a variable's value if it were not extended. The last one that the kubelet can read wins.
func (en *env) chainOf(v *variable, e *Edit) ([]*jsontree.Node, annotation.Base) {
	own := []*jsontree.Node{v.have}
	switch {
	case v.have == nil:
		return en.sourcesOf(v, e.By), annotation.OverEnvFrom
	case v.sources != nil:
		return slices.Concat(own, v.sources), annotation.OverEnvFrom
	case !isOptional(v.have):
		return own, annotation.OverSource
	case en.outside.Manifest != nil:
		if has, _ := en.outside.Manifest.has(keyOf(v.have)); has {
			return []*jsontree.Node{withOptional(v.have, false)}, annotation.OverOptionalSource
		}
		return own, annotation.OverSource
	case v.isReplaced:
		return own, annotation.OverSource
	}
	all := en.in.all(v.name)
	en.budget.spend(e.By, len(all)*stepsPerSource)
	if slices.ContainsFunc(all, func(entry *jsontree.Node) bool { return !isOptional(entry) }) {
		return []*jsontree.Node{plainVariable(v.name, reference(v.name)), v.have}, annotation.OverSource
	}
	return slices.Concat(en.sourcesOf(v, e.By), all), annotation.OverSource
}

// obstacleTo says why a chain cannot be written as NAME_ORIGINAL, or returns "".
func (en *env) obstacleTo(v *variable, chain []*jsontree.Node) string {
	name := originalOf(v.name)
	taken := en.standingOriginal(v)
	switch {
	case isOptional(chain[0]) && en.outside.Manifest != nil:
		return "its source is optional and the input does not have that key; the webhook will extend it"
	case isOptional(chain[0]) && v.mustBePlain:
		return "its source is optional and " + dropsRepeats
	case taken == nil && !en.isEdited(name):
		return ""
	case taken != nil && v.isReplaced && en.in.field.Equal("", taken, renamed(chain[len(chain)-1], name)):
		return "" // An earlier call has written it.
	}
	return "the name " + Quote(name) + " is taken"
}

// isEdited reports whether any template has a variable of a name for this container.
func (en *env) isEdited(name string) bool {
	if en.edited == nil {
		en.edited = make(map[string]bool, len(en.items))
		for _, edits := range en.items {
			en.edited[edits[0].Key] = true
		}
	}
	return en.edited[name]
}

// startFromImage copies the image's value, which a variable in env would hide.
func (en *env) startFromImage(v *variable, e *Edit) (start, bool) {
	text, guess, found := en.imageVariable(v, e)
	if text == "" {
		return start{over: annotation.OverNothing, guess: guess}, found
	}
	span := annotation.Span{Length: len(text), Sum: annotation.Checksum(text), Over: annotation.OverImage}
	v.fromImage, v.withoutImage = &annotation.Item{Field: e.Field, Key: e.Key, Text: span}, ""
	v.enter(e, Added, v.fromImage).FromImage = true
	return start{text: text, over: annotation.OverValue}, true
}

// imageVariable returns the image's value as env must spell it. If that is not known, it is taken to be empty, and guess says why.
// For PATH it then reports false.
func (en *env) imageVariable(v *variable, e *Edit) (text, guess string, found bool) {
	c := en.in.scope
	answer := en.askImage(c, e.By, variableQuestion(v.name))
	if answer.isKnown() && (v.name != pathVariable || answer.words[0] != "") {
		en.budget.spend(e.By, len(answer.words[0])*len(v.edits))
		return withoutRequiredPairs(answer.words[0], v.edits), "", true
	}
	name := c.nameOf(e.Field, e.Key)
	if v.name == pathVariable {
		en.failForImage(e, problemf(ReasonEnv, "%s cannot be extended, as the image's PATH is not known: %s; set PATH in the container's env, or exclude the container",
			name, answer.whyOr("the image does not say it")).under(RuleHiddenVariable))
		return "", "", false
	}
	// Where an installation reads no such image, all its pods would get this. Whoever applies the template is told instead.
	if answer.state == podspec.ImageFailed || en.outside.Manifest != nil {
		en.ledger.warn(e.By, problemf(ReasonEnv, "%s hides the image's value, if it has one: %s", name, answer.why).under(RuleHiddenVariable))
	}
	return "", answer.why, true
}

// withoutRequiredPairs takes out of an image's value the keys that a required template sets, since the pod's author cannot.
func withoutRequiredPairs(value string, edits itemEdits) string {
	for _, e := range edits {
		if x := e.extension; x != nil && x.isRequired && x.mode == podspec.ModePairs {
			required := x.keys(x.text)
			others := slices.DeleteFunc(slices.Collect(x.items(value)), func(item string) bool { return required[x.keyOf(item)] })
			value = strings.Join(others, x.separator)
		}
	}
	return value
}
