// Rendering keeps a pod's text out of shell scripts and away from the kubelet's expansion. It cannot know whether a
// template means to let the pod's author choose a sidecar's image or program, who could then run anything with its rights.

package lint

import (
	"github.com/injector/injector/internal/jsontree"
)

// unconstrained passes over edits: a pod's author chooses what the app containers run anyway.
func unconstrained(s *sample, warn warnAt) {
	check := func(what string, at []string, text *jsontree.Node) {
		if source := s.FreeText(text.Str()); source != "" {
			warn(at, "%s lets a pod's author choose the %s; use a parameter with an enum or a pattern", source, what)
		}
	}
	commands := [][]string{
		{"command"}, {"lifecycle", "postStart", "exec", "command"}, {"lifecycle", "preStop", "exec", "command"},
		{"livenessProbe", "exec", "command"}, {"readinessProbe", "exec", "command"}, {"startupProbe", "exec", "command"},
	}
	for at, c := range s.containers() {
		check("image", under(at, "image"), c.Get("image"))
		for _, command := range commands {
			if words := c.Get(command...).Items(); len(words) > 0 {
				check("program", under(under(at, command...), "0"), words[0])
			}
		}
	}
}
