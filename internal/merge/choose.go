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

// A choice is the containers that an entry of appContainers is for.
type choice struct {
	all              bool
	names, exclude   globs
	init, injected   bool
	unlessEnv        []string
	unlessEnvFrom    bool
	unlessPrivileged bool
}

func readChoice(entry *jsontree.Node) choice {
	include := entry.Get("include").Texts()
	return choice{
		all:              entry.Get("names") == nil,
		names:            readGlobs(entry.Get("names")),
		exclude:          readGlobs(entry.Get("exclude")),
		init:             slices.Contains(include, "init"),
		injected:         slices.Contains(include, "injected"),
		unlessEnv:        entry.Get("unless", "env").Texts(),
		unlessEnvFrom:    entry.Get("unless", "envFrom").Bool(),
		unlessPrivileged: entry.Get("unless", "privileged").Bool(),
	}
}

// globs keeps plain names apart, since a parameter can list thousands.
type globs struct {
	names    map[string]bool
	patterns []string
}

func readGlobs(list *jsontree.Node) globs {
	var g globs
	for _, glob := range list.Texts() {
		if strings.ContainsAny(glob, `*?[\`) {
			g.patterns = append(g.patterns, glob)
			continue
		}
		if g.names == nil {
			g.names = map[string]bool{}
		}
		g.names[glob] = true
	}
	return g
}

func (m *Merge) matches(t *Template, g globs, name string) bool {
	if g.names[name] {
		return true
	}
	for _, pattern := range g.patterns {
		if !m.spend(t, 2+len(pattern)*len(name)/bytesPerStep) {
			return false
		}
		matches, _ := path.Match(pattern, name) // Globs are checked when they are rendered.
		if matches {
			return true
		}
	}
	return false
}

// chosen returns the templates' entries that are for a container. It must come before any of them edits it.
func (m *Merge) chosen(c *holder, templates []*Template) []*appEntry {
	var entries []*appEntry
	name := c.node.StrAt("name")
	for _, t := range templates {
		for _, entry := range t.apps {
			if !m.spend(t, 1) {
				break
			}
			if m.isNamed(entry, name) && m.isIncluded(entry, c) && !m.isExcused(entry, c) && m.mayEdit(t, c) {
				m.spend(t, len(entry.edits))
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

func (m *Merge) isNamed(entry *appEntry, name string) bool {
	return (entry.all || m.matches(entry.by, entry.names, name)) && !m.matches(entry.by, entry.exclude, name)
}

// isIncluded reaches another template's sidecar with include: [injected], in whichever list that template put it.
func (m *Merge) isIncluded(entry *appEntry, c *holder) bool {
	if c.owner == entry.by {
		return false
	}
	if m.isInjected(c, entry.by) {
		return entry.injected && (entry.init || !c.runsToCompletion())
	}
	return entry.init || !c.isInit()
}

// isExcused applies unless. It looks at the container as its author or its
// template wrote it, so that a second call chooses the same containers.
func (m *Merge) isExcused(entry *appEntry, c *holder) bool {
	if entry.unlessPrivileged && m.spend(entry.by, c.node.Get("securityContext").Size()) && isPrivileged(c, m.root.node, m.job.Record) {
		return true
	}
	if len(entry.unlessEnv) == 0 && !entry.unlessEnvFrom {
		return false
	}
	env, envFrom := c.in(podspec.ContainerFields().Named("env")), c.in(podspec.ContainerFields().Named("envFrom"))
	isOwn := func(in *collection, key string) bool { return !m.job.Record.Created(c.id, in.field, key) }
	m.spend(entry.by, stepsPerEdit*len(entry.unlessEnv))
	hasOwn := func(name string) bool {
		return env.find(name) != nil && isOwn(env, name) && !m.isMovedSource(env, name)
	}
	if slices.ContainsFunc(entry.unlessEnv, hasOwn) {
		return true
	}
	if !entry.unlessEnvFrom {
		return false
	}
	return slices.ContainsFunc(envFrom.node().Items(), func(source *jsontree.Node) bool {
		return m.spendOn(entry.by, bytesPerStep*source.Size()) && isOwn(envFrom, envFrom.field.KeyOf(source))
	})
}

// isMovedSource reports whether a variable is a NAME_ORIGINAL that an earlier call made. The status annotation lists that under NAME.
func (m *Merge) isMovedSource(env *collection, name string) bool {
	extended, found := strings.CutSuffix(name, originalSuffix)
	movedSource := func(mark *annotation.Mark) bool { return mark.Text.Over == annotation.OverSource }
	return found && slices.ContainsFunc(m.job.Record.In(env.holder.id), func(listing annotation.Listing) bool {
		marks := listing.About(env.field, extended)
		return m.job.Record.Spend(len(marks)) && slices.ContainsFunc(marks, movedSource)
	})
}

// isPrivileged reports whether a container is privileged, runs as user 0 or adds a capability
// beyond NET_BIND_SERVICE. What the status annotation lists as a template's edit does not count.
func isPrivileged(c *holder, pod *jsontree.Node, record *annotation.Record) bool {
	own := func(key string) *jsontree.Node {
		if record.Created(c.id, podspec.ContainerFields().Named("securityContext"), key) {
			return nil
		}
		return c.node.Get("securityContext", key)
	}
	user := cmp.Or(own("runAsUser"), pod.Get("spec", "securityContext", "runAsUser"))
	if own("privileged").Bool() || user.Text() == "0" {
		return true
	}
	added := podspec.ContainerFields().Named("securityContext.capabilities.add")
	return slices.ContainsFunc(c.node.Get(added.Path...).Texts(), func(name string) bool {
		return podspec.Capability(name) != "NET_BIND_SERVICE" && !record.Created(c.id, added, name)
	})
}
