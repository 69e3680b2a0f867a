// What shows in a template's text, without rendering it.

package lint

import (
	"slices"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/render"
	"github.com/injector/injector/pkg/templates"
)

func podName(t *templates.Template, warn warnOnLine) {
	for _, use := range t.Trial().Uses() {
		asPod := slices.Equal(use.Path, []string{"Pod", "metadata", "name"})
		asObject := slices.Equal(use.Path, []string{"Object", "metadata", "name"})
		if asPod || (asObject && slices.Contains(t.Kinds(), "Pod")) {
			warn(use.File, use.Line, "most pods have no name yet when they are injected; use .Workload.name, or a variable from the fieldRef metadata.name")
		}
	}
}

func undeclaredParameters(t *templates.Template, warn warnOnLine) {
	var declared []string
	for _, p := range t.Params {
		declared = append(declared, p.Name)
	}
	for _, use := range t.Trial().Uses() {
		if len(use.Path) < 2 || use.Path[0] != "Params" || slices.Contains(declared, use.Path[1]) {
			continue
		}
		name := use.Path[1]
		warn(use.File, use.Line, "the parameter %q is not declared under params, so it never has a value%s", name, message.DidYouMean(name, declared))
	}
}

func unusedParameters(t *templates.Template, warn warnOnLine) {
	uses := t.Trial().Uses()
	for _, p := range t.Params {
		// A use of all the data, or of all parameters, may reach it too.
		reaches := func(use render.Use) bool {
			steps := min(len(use.Path), 2)
			return slices.Equal(use.Path[:steps], []string{"Params", p.Name}[:steps])
		}
		if !slices.ContainsFunc(uses, reaches) {
			file, line := p.Place()
			warn(file, line, "the parameter %q is never used", p.Name)
		}
	}
}

func unknownValues(t *templates.Template, warn warnOnLine) {
	for _, stray := range t.StrayValues() {
		warn(t.File, 0, "templateValues.%s.%s has no effect: the template neither has nor reads that value%s", t.Name, stray.Key, stray.Hint)
	}
}

func parsedText(t *templates.Template, warn warnOnLine) {
	for _, use := range t.Trial().Parses() {
		warn(use.File, use.Line, "this parses text that a pod's author may write, who then chooses the structure")
	}
}
