package render

import (
	"path"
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

func (g *guard) body(body *jsontree.Node) {
	for field, container := range containersOf(body) {
		g.container(field, container)
	}
}

func (g *guard) container(field string, c *jsontree.Node) {
	pasted := g.variables(field, c.Get("env").Items())
	words := slices.Concat(c.Get("wrapCommand").Items(), c.Get("command").Items(), c.Get("args").Items())
	g.script(field, scriptAmong(words), pasted)
	if args := c.Get("args").Items(); c.Get("command") == nil && g.isScriptForEntrypoint(args) {
		g.script(field+".args", args[1], pasted)
	}
	for _, hook := range [...]string{"postStart", "preStop"} { // The kubelet expands nothing in these.
		g.script(field+".lifecycle."+hook, scriptAmong(c.Get("lifecycle", hook, "exec", "command").Items()), nil)
	}
	for _, probe := range [...]string{"livenessProbe", "readinessProbe", "startupProbe"} {
		command := c.Get(probe, "exec", "command")
		g.script(field+"."+probe, scriptAmong(command.Items()), pasted)
		g.escapeItems(command)
	}
	for _, f := range c.Get("files").Items() {
		if isShellScript(f) {
			g.script(field+".files", f.Get("content"), nil)
		}
	}
	for _, list := range [...]string{"wrapCommand", "command", "args"} {
		g.escapeItems(c.Get(list))
	}
	for _, mount := range c.Get("volumeMounts").Items() {
		g.escape(mount.Get("subPathExpr"))
	}
}

// variables checks and escapes the values. It returns, for each variable that a script could not take, the source that is to blame.
func (g *guard) variables(field string, env []*jsontree.Node) map[string]value.Source {
	unsafe := map[string]value.Source{}
	for i, variable := range env {
		name, text := variable.StrAt("name"), variable.Get("value")
		if from, found := g.unsafeInScript(text, unsafe); found {
			unsafe[name] = from
		}
		if g.scalars[text].spans == nil {
			continue
		}
		field := field + ".env[" + strconv.Itoa(i) + "].value"
		if podspec.ModeOf(variable) == podspec.ModePairs {
			g.pairs(field, name, text, podspec.SeparatorOf(variable))
		}
		g.escape(text)
		if len(variable.StrAt("value")) > validity.MaxEnvValue {
			g.errs = append(g.errs, &value.Error{Fault: value.FaultLimit, Line: g.scalars[text].line, Field: field, Cause: validity.EnvValueTooLarge, Origin: value.FromAuthor})
		}
	}
	return unsafe
}

// pairs lets a text be whole items, as in {{ .Params.more }},tier=web, but not split an item of the template's.
func (g *guard) pairs(field, name string, scalar *jsontree.Node, separator string) {
	text := scalar.Str()
	for _, span := range g.scalars[scalar].spans {
		before, typed, after := text[:span.Start], text[span.Start:span.End], text[span.End:]
		isWholeItems := (before == "" || strings.HasSuffix(before, separator)) && (after == "" || strings.HasPrefix(after, separator))
		if !isWholeItems && strings.Contains(typed, separator) {
			g.refuse(field, scalar, span.From.String()+" would add an item to "+name+", since it has the separator "+strconv.Quote(separator))
			return
		}
	}
}

func (g *guard) script(field string, script *jsontree.Node, pasted map[string]value.Source) {
	if from, found := g.unsafeInScript(script, pasted); found {
		g.refuse(field, script, from.String()+" is part of a shell's script, where it may have only letters, digits and "+shellSafe+
			`; a template can pass it in a variable and write "$NAME", or `+constrain)
	}
}

// reference matches what the kubelet replaces with a variable's value, and the $$ that keeps it from doing so.
var reference = regexp.MustCompile(`\$\$|\$\(([^)]*)\)`)

// unsafeInScript finds a text of the pod's that a shell would run, within a scalar or in a variable that the kubelet pastes into it.
func (g *guard) unsafeInScript(scalar *jsontree.Node, pasted map[string]value.Source) (from value.Source, found bool) {
	text := scalar.Str()
	for _, span := range g.scalars[scalar].spans {
		if !hasOnly(text[span.Start:span.End], shellSafe) {
			return span.From, true
		}
	}
	if len(pasted) == 0 {
		return from, false
	}
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		if from, found = pasted[match[1]]; found {
			break
		}
	}
	return from, found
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

var (
	shells = []string{"sh", "ash", "bash", "csh", "dash", "fish", "hush", "ksh", "mksh", "tcsh", "zsh"}
	// scriptOption is -c, alone or among other short options.
	scriptOption = regexp.MustCompile(`^-[a-zA-Z]*c[a-zA-Z]*$`)
	// optionWithName is one that takes the next word, as in -euo pipefail.
	optionWithName = regexp.MustCompile(`^([-+][a-zA-Z]*[oO]|--rcfile|--init-file)$`)
	// usualScriptOption is scriptOption where no shell is named, so that -config is not taken for it.
	usualScriptOption = regexp.MustCompile(`^-[elux]*c[elux]*$`)
)

// scriptAmong returns the word of a command line that a shell runs as its script, or nil. In
// tini -- bash -euo pipefail -c SCRIPT NAME ARGUMENT, the words after the script are only data.
func scriptAmong(words []*jsontree.Node) *jsontree.Node {
	inShell, hasScript, takesName := false, false, false
	for i, node := range words {
		word := node.Str()
		isOption := strings.HasPrefix(word, "-") || strings.HasPrefix(word, "+")
		switch {
		case takesName:
			takesName = false
		case hasScript && (!isOption || strings.ContainsAny(word, " \n;") || i == len(words)-1):
			return node
		case inShell && isOption:
			hasScript = hasScript || scriptOption.MatchString(word)
			takesName = optionWithName.MatchString(word)
		default:
			inShell = isShell(word)
		}
	}
	return nil
}

// isShellScript goes by a file's name, and by a first line such as #!/usr/bin/env bash.
func isShellScript(f *jsontree.Node) bool {
	first, _, _ := strings.Cut(f.StrAt("content"), "\n")
	interpreter, hasOne := strings.CutPrefix(first, "#!")
	return path.Ext(f.StrAt("path")) == ".sh" || (hasOne && slices.ContainsFunc(strings.Fields(interpreter), isShell))
}

func isShell(program string) bool { return slices.Contains(shells, path.Base(program)) }

// isScriptForEntrypoint guesses whether args such as [-c, "ship {{ x }}"] are for an image whose entrypoint is a shell.
// The template's own words tell a script from the name of a file, which -c also takes.
func (g *guard) isScriptForEntrypoint(args []*jsontree.Node) bool {
	if len(args) < 2 || !usualScriptOption.MatchString(args[0].Str()) {
		return false
	}
	text := args[1].Str()
	spaces := strings.Count(text, " ")
	for _, span := range g.scalars[args[1]].spans {
		spaces -= strings.Count(text[span.Start:span.End], " ")
	}
	return spaces > 0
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
