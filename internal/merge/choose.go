// Which containers an entry of appContainers is for. With
//
//	{names: [web-*], exclude: [web-admin], include: [init], unless: {env: [TZ]}}
//
// it is for the pod's own web-shop and its init container web-setup, unless their author gave them a TZ.

package merge

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// A choice is the keys of an entry of appContainers that choose containers.
type choice struct {
	all                             bool
	names, exclude                  globs
	init, injected, debug           bool
	unlessEnv                       []string
	unlessEnvFrom, unlessPrivileged bool
}

func readChoice(entry *jsontree.Node) choice {
	include := entry.Get("include").Texts()
	return choice{
		all:              entry.Get("names") == nil,
		names:            readGlobs(entry.Get("names").Texts()),
		exclude:          readGlobs(entry.Get("exclude").Texts()),
		init:             slices.Contains(include, "init"),
		injected:         slices.Contains(include, "injected"),
		debug:            slices.Contains(include, "debug"),
		unlessEnv:        entry.Get("unless", "env").Texts(),
		unlessEnvFrom:    entry.Get("unless", "envFrom").Bool(),
		unlessPrivileged: entry.Get("unless", "privileged").Bool(),
	}
}

// globs keeps plain names apart, since a parameter can list thousands.
type globs struct {
	names    map[string]bool
	patterns []string
	length   int // of all patterns together
}

func readGlobs(list []string) globs {
	var g globs
	for _, glob := range list {
		if strings.ContainsAny(glob, `*?[\`) {
			g.patterns = append(g.patterns, glob)
			g.length += len(glob)
			continue
		}
		if g.names == nil {
			g.names = map[string]bool{}
		}
		g.names[glob] = true
	}
	return g
}

func (g globs) match(name string) bool { return g.names[name] || matchesAny(g.patterns, name) }

// steps returns the most work that match does.
func (g globs) steps(name string) int { return 2*len(g.patterns) + g.length*len(name)/bytesPerStep }

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // Globs are checked when they are loaded or rendered.
		return matches
	})
}

// A chooser finds the edits that are for each container.
type chooser struct {
	editor *editor
	// templates are all of the merge's, with the required ones first.
	templates []*Template
	// skipped names the containers that the pod keeps from optional templates.
	skipped map[string]bool

	// sidecars has what has been worked out for containers with a template's name.
	sidecars map[*scope]sidecar
	// The last container's plan is usually the next one's too, so a pod with 1,000 containers builds one and not 1,000.
	lastEntries   []*appEntry
	lastCompletes bool
	lastPlan      plan
}

// planFor returns some templates' edits to a container. It must come before any of them is made.
func (ch *chooser) planFor(c *scope, templates []*Template) plan {
	entries, completes := ch.entriesFor(c, templates, ch.isInjected), c.runsToCompletion()
	if completes == ch.lastCompletes && slices.Equal(entries, ch.lastEntries) {
		return ch.lastPlan
	}
	var p plan
	for _, entry := range entries {
		for _, e := range entry.edits {
			if !completes || !e.Field.ItemRow(e.Key).LongRunning {
				p.add(e)
			}
		}
	}
	p.sort()
	ch.lastEntries, ch.lastCompletes, ch.lastPlan = entries, completes, p
	return p
}

// entriesFor returns the entries of appContainers that choose a container.
func (ch *chooser) entriesFor(c *scope, templates []*Template, takesForInjected func(*scope, *Template) bool) []*appEntry {
	var entries []*appEntry
	ed, name := ch.editor, c.node.StrAt("name")
	for _, t := range templates {
		if len(t.apps) == 0 || c.owner == t || ed.ledger.hasFailed(t) {
			continue
		}
		isInjected := takesForInjected(c, t)
		for _, entry := range t.apps {
			ed.budget.spend(t, 1+entry.names.steps(name)+entry.exclude.steps(name))
			if !entry.isNamed(name) || !entry.includes(c, isInjected, t.Required) {
				continue
			}
			ed.budget.spend(t, len(entry.edits)+entry.stepsOfUnless(c, ed.earlier))
			switch {
			case entry.excuses(c, ed.doc.root.node, ed.earlier):
			case !t.Required && ch.skipped[c.id]:
			case outranks(c.owner, t):
				ed.ledger.enter(Entry{Edit: &Edit{By: t, Field: c.list, Key: c.id}, Action: Kept, Owner: c.owner, scope: ed.doc.root})
			default:
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

func (e choice) isNamed(name string) bool {
	return (e.all || e.names.match(name)) && !e.exclude.match(name)
}

// includes reaches another template's sidecar with include: [injected], in whichever list that template put it.
// A required edit also reaches the author's native sidecars, where an application could run just as well.
// An entry with no names is for debug containers too, though without include: [debug] only its imageRewrite is.
func (e choice) includes(c *scope, isInjected, isRequired bool) bool {
	if c.isDebug() {
		return e.debug || e.all
	}
	if isInjected {
		return e.injected && (e.init || !c.runsToCompletion())
	}
	return e.init || !c.isInit() || (isRequired && !c.runsToCompletion())
}

// stepsOfUnless returns the most work that excuses does.
func (e choice) stepsOfUnless(c *scope, earlier *annotation.Status) int {
	steps := stepsPerEdit * len(e.unlessEnv)
	if e.unlessEnvFrom {
		steps += c.node.Get("envFrom").Size()
	}
	if e.unlessPrivileged {
		steps += c.node.Get("securityContext").Size() + stepsPerEdit*len(earlier.In(c.id))
	}
	return steps
}

// excuses applies unless. What an earlier call added does not count, so that a second call chooses the same containers.
func (e choice) excuses(c *scope, pod *jsontree.Node, earlier *annotation.Status) bool {
	env, envFrom := containerField("env"), containerField("envFrom")
	hasVariable := func(name string) bool { return c.in(env).find(name) != nil && !earlier.Created(c.id, env, name) }
	isOwnSource := func(source *jsontree.Node) bool { return !earlier.Created(c.id, envFrom, envFrom.KeyOf(source)) }
	return slices.ContainsFunc(e.unlessEnv, hasVariable) ||
		(e.unlessEnvFrom && slices.ContainsFunc(c.node.Get("envFrom").Items(), isOwnSource)) ||
		(e.unlessPrivileged && isPrivileged(c, pod, earlier))
}

// isPrivileged reports whether a container is privileged, runs as user 0 or adds a capability beyond NET_BIND_SERVICE.
func isPrivileged(c *scope, pod *jsontree.Node, earlier *annotation.Status) bool {
	own := func(key string) *jsontree.Node {
		if earlier.Created(c.id, containerField("securityContext"), key) {
			return nil
		}
		return c.node.Get("securityContext", key)
	}
	user := cmp.Or(own("runAsUser"), pod.Get("spec", "securityContext", "runAsUser"))
	if own("privileged").Bool() || user.Text() == "0" || wasPrivileged(c, earlier) {
		return true
	}
	added := containerField("securityContext.capabilities.add")
	return slices.ContainsFunc(c.node.Get(added.Path...).Texts(), func(name string) bool {
		return podspec.Capability(name) != "NET_BIND_SERVICE" && !earlier.Created(c.id, added, name)
	})
}

// wasPrivileged reports whether an earlier call has replaced a container's privileged: true or its runAsUser: 0.
func wasPrivileged(c *scope, earlier *annotation.Status) bool {
	f := containerField("securityContext")
	for _, listing := range earlier.In(c.id) {
		hasReplaced := func(key string, value *jsontree.Node) bool {
			return slices.ContainsFunc(listing.About(f, key), func(listed *annotation.Item) bool { return listed.Replaced == replacedDigest(f, key, value) })
		}
		if hasReplaced("privileged", jsontree.Bool(true)) || hasReplaced("runAsUser", jsontree.Int(0)) {
			return true
		}
	}
	return false
}
