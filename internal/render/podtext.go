package render

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/render/value"
	"github.com/injector/injector/internal/validity"
)

// Three things read a container's texts as more than text, and a pod's author must not speak through them.
//
//	the template                   the pod's text    the result
//	args: [--team={{ x }}]         $(TOKEN)          --team=$$(TOKEN), which the kubelet passes on as typed
//	sh -c "ship {{ x }}"           a; rm -r /data    the template fails
//	team={{ x }}, in mode pairs    a,tier=gold       the template fails

// ruleKubeletExpansion is what a template accepts to let the kubelet expand a pod's text.
const ruleKubeletExpansion = "kubelet-expansion"

const (
	// shellSafe are the signs that a pod's text may bring into a script, beside letters and digits.
	shellSafe = "-_./:=,@%+"
	constrain = "give the parameter an enum or a pattern"
)

// A podScalar is a scalar of a body that has some text of the pod's.
type podScalar struct {
	spans []value.Span
	line  int // of the skeleton
}

// A guard holds a body to these rules.
type guard struct {
	scalars map[*jsontree.Node]podScalar
	// expands means that the template accepts ruleKubeletExpansion.
	expands bool
	errs    []*value.Error
}

// body checks all containers before it escapes any, since a scalar's spans no longer hold after that.
func (g *guard) body(body *jsontree.Node) {
	// Several edits may choose one container, so each may refer to the variables of all.
	var editsEnv []*jsontree.Node
	for _, edit := range body.Get("appContainers").Items() {
		editsEnv = append(editsEnv, edit.Get("env").Items()...)
	}
	ofEdits := g.newPastes(editsEnv)
	for field, container := range containersOf(body) {
		pasted := ofEdits
		if !strings.HasPrefix(field, "appContainers") {
			pasted = g.newPastes(container.Get("env").Items())
		}
		g.checkPairs(field, container.Get("env").Items(), pasted)
		g.checkScripts(field, container, pasted.inScript)
	}
	for field, container := range containersOf(body) {
		g.escapeContainer(field, container)
	}
}

// pastes has the carriers among the variables that a container may refer to.
type pastes struct {
	env      []*jsontree.Node
	inScript carriers
	// inPairs is by separator, and is filled as they are met.
	inPairs map[string]carriers
}

func (g *guard) newPastes(env []*jsontree.Node) pastes {
	return pastes{env: env, inScript: g.carriers(env, isUnsafeInScript), inPairs: map[string]carriers{}}
}

var probes = [...]string{"livenessProbe", "readinessProbe", "startupProbe"}

func (g *guard) checkScripts(field string, c *jsontree.Node, pasted carriers) {
	words := slices.Concat(c.Get("wrapCommand").Items(), c.Get("command").Items(), c.Get("args").Items())
	g.script(field, pasted, scriptAmong(words)...)
	if args := c.Get("args").Items(); c.Get("command") == nil && g.isScriptForEntrypoint(args) {
		g.script(field+".args", pasted, args[1])
	}
	for _, hook := range [...]string{"postStart", "preStop"} { // The kubelet expands nothing in these.
		g.script(field+".lifecycle."+hook, nil, scriptAmong(c.Get("lifecycle", hook, "exec", "command").Items())...)
	}
	for _, probe := range probes {
		g.script(field+"."+probe, pasted, scriptAmong(c.Get(probe, "exec", "command").Items())...)
	}
	for _, f := range c.Get("files").Items() {
		if isShellScript(f) {
			g.script(field+".files", nil, f.Get("content"))
		}
	}
}

func valueField(container string, index int) string {
	return container + ".env[" + strconv.Itoa(index) + "].value"
}

func (g *guard) checkPairs(field string, env []*jsontree.Node, pasted pastes) {
	for i, variable := range env {
		if podspec.ModeOf(variable) != podspec.ModePairs {
			continue
		}
		separator := podspec.SeparatorOf(variable)
		hasSeparator := func(typed string) bool { return strings.Contains(typed, separator) }
		if pasted.inPairs[separator] == nil {
			pasted.inPairs[separator] = g.carriers(pasted.env, hasSeparator)
		}
		g.pairs(valueField(field, i), variable, g.harmfulSpans(variable.Get("value"), hasSeparator, pasted.inPairs[separator]))
	}
}

// escapeContainer covers each field that the kubelet expands.
func (g *guard) escapeContainer(field string, c *jsontree.Node) {
	for i, variable := range c.Get("env").Items() {
		text := variable.Get("value")
		if g.scalars[text].spans == nil {
			continue
		}
		g.escape(text)
		if len(text.Str()) > validity.MaxEnvValue {
			g.errs = append(g.errs, &value.Error{Fault: value.FaultLimit, Line: g.scalars[text].line, Field: valueField(field, i), Cause: validity.EnvValueTooLarge, Origin: value.FromAuthor})
		}
	}
	for _, probe := range probes {
		g.escapeItems(c.Get(probe, "exec", "command"))
	}
	for _, list := range [...]string{"wrapCommand", "command", "args"} {
		g.escapeItems(c.Get(list))
	}
	for _, mount := range c.Get("volumeMounts").Items() {
		g.escape(mount.Get("subPathExpr"))
	}
}

// pairs takes the spans that bring the separator. It lets them be whole items, as in {{ .Params.more }},tier=web, but not split an item of the template's.
func (g *guard) pairs(field string, variable *jsontree.Node, spans []value.Span) {
	text, separator := variable.StrAt("value"), podspec.SeparatorOf(variable)
	for _, span := range spans {
		before, after := text[:span.Start], text[span.End:]
		if !strings.Contains(separator, " ") { // Spaces around an item are no part of it.
			before, after = strings.TrimRight(before, " "), strings.TrimLeft(after, " ")
		}
		isWholeItems := (before == "" || strings.HasSuffix(before, separator)) && (after == "" || strings.HasPrefix(after, separator))
		if !isWholeItems {
			g.refuse(field, variable.Get("value"), span.From.String()+" would add an item to "+variable.StrAt("name")+", since it has the separator "+strconv.Quote(separator))
			return
		}
	}
}

func (g *guard) script(field string, pasted carriers, words ...*jsontree.Node) {
	for _, word := range words {
		if spans := g.harmfulSpans(word, isUnsafeInScript, pasted); len(spans) > 0 {
			g.refuse(field, word, spans[0].From.String()+" is part of a shell's script, where it may have only letters, digits and "+shellSafe+
				`; a template can pass it in a variable and write "$NAME", or `+constrain)
			return
		}
	}
}

func isUnsafeInScript(typed string) bool { return !hasOnly(typed, shellSafe) }

// carriers has the variables that hold a harmful text of the pod's, each with the source to blame. The kubelet pastes that text for $(NAME).
type carriers map[string]value.Source

// carriers follows references in any order, since the merge puts a new variable after those that it refers to.
func (g *guard) carriers(env []*jsontree.Node, isHarmful func(typed string) bool) carriers {
	found := carriers{}
	var queue []string
	add := func(name string, from value.Source) {
		if _, isKnown := found[name]; !isKnown {
			found[name] = from
			queue = append(queue, name)
		}
	}
	for _, variable := range env {
		if spans := g.harmfulSpans(variable.Get("value"), isHarmful, nil); len(spans) > 0 {
			add(variable.StrAt("name"), spans[0].From)
		}
	}
	if len(found) == 0 {
		return found
	}
	referrers := map[string][]string{}
	for _, variable := range env {
		for _, ref := range g.references(variable.Get("value")) {
			referrers[ref.name] = append(referrers[ref.name], variable.StrAt("name"))
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, referrer := range referrers[queue[0]] {
			add(referrer, found[queue[0]])
		}
	}
	return found
}

// reference matches what the kubelet replaces with a variable's value, and the $$ that keeps it from doing so.
var reference = regexp.MustCompile(`\$\$|\$\(([^)]*)\)`)

// A variableReference is one $(NAME) in a scalar.
type variableReference struct {
	name       string
	start, end int
}

// references returns those that the kubelet will expand in a scalar.
func (g *guard) references(scalar *jsontree.Node) []variableReference {
	text := scalar.Str()
	own := []byte(text)
	for _, span := range g.scalars[scalar].spans {
		if !g.expands && strings.Contains(text[span.Start:span.End], "$") {
			clear(own[span.Start:span.End]) // It will be escaped, and so refers to nothing.
		}
	}
	var found []variableReference
	for _, match := range reference.FindAllSubmatchIndex(own, -1) {
		if isEscape := match[2] < 0; !isEscape {
			found = append(found, variableReference{name: text[match[2]:match[3]], start: match[0], end: match[1]})
		}
	}
	return found
}

// harmfulSpans returns where a scalar has a harmful text of the pod's, or the template's reference to a variable with one.
func (g *guard) harmfulSpans(scalar *jsontree.Node, isHarmful func(typed string) bool, pasted carriers) []value.Span {
	var harmful []value.Span
	text := scalar.Str()
	for _, span := range g.scalars[scalar].spans {
		if isHarmful(text[span.Start:span.End]) {
			harmful = append(harmful, span)
		}
	}
	if len(pasted) == 0 {
		return harmful
	}
	for _, ref := range g.references(scalar) {
		if from, found := pasted[ref.name]; found {
			harmful = append(harmful, value.Span{Start: ref.start, End: ref.end, From: from})
		}
	}
	return harmful
}

func (g *guard) refuse(field string, scalar *jsontree.Node, cause string) {
	g.errs = append(g.errs, &value.Error{Fault: value.FaultParameter, Line: g.scalars[scalar].line, Field: field, Cause: cause, Origin: value.FromAuthor})
}

func (g *guard) escapeItems(list *jsontree.Node) {
	for _, item := range list.Items() {
		g.escape(item)
	}
}

// escape doubles each $ that the pod typed into a scalar.
func (g *guard) escape(scalar *jsontree.Node) {
	spans := g.scalars[scalar].spans
	if g.expands || spans == nil || !strings.Contains(scalar.Str(), "$") {
		return
	}
	var out strings.Builder
	text, done := scalar.Str(), 0
	for _, span := range spans {
		own, typed := text[done:span.Start], text[span.Start:span.End]
		out.WriteString(own)
		// A single $ of the template's, as in cost=${{ x }}, must not join the pod's (TOKEN) or $(TOKEN).
		if dollars := len(own) - len(strings.TrimRight(own, "$")); dollars%2 == 1 && (typed[0] == '(' || typed[0] == '$') {
			out.WriteByte('$')
		}
		out.WriteString(strings.ReplaceAll(typed, "$", "$$"))
		done = span.End
	}
	out.WriteString(text[done:])
	*scalar = *jsontree.String(out.String()).As(scalar.Key()) // It was made for this render, so nobody shares it.
}

// isScriptForEntrypoint guesses whether args such as [-c, "ship {{ x }}"] are for an image whose entrypoint is a shell.
// The template's own words tell a script from the name of a file, which -c also takes.
func (g *guard) isScriptForEntrypoint(args []*jsontree.Node) bool {
	if len(args) < 2 || !usualScriptOption.MatchString(args[0].Str()) {
		return false
	}
	const betweenWords = " \t\n;&|"
	text, done := args[1].Str(), 0
	for _, span := range g.scalars[args[1]].spans {
		if strings.ContainsAny(text[done:span.Start], betweenWords) {
			return true
		}
		done = span.End
	}
	return strings.ContainsAny(text[done:], betweenWords)
}

// hasPlainSeparator reports whether a body has pairs whose separator is one that a plain text can hold, such as "/".
func hasPlainSeparator(body *jsontree.Node) bool {
	for _, edit := range body.Get("appContainers").Items() {
		for _, variable := range edit.Get("env").Items() {
			if podspec.ModeOf(variable) == podspec.ModePairs && isPlain(podspec.SeparatorOf(variable)) {
				return true
			}
		}
	}
	return false
}
