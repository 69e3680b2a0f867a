package inject

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/injector/injector/internal/core/suggest"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

// wishes is what an object and its namespace ask for under our prefix. The
// object's come first.
type wishes struct {
	optedOut           bool
	requested, skipped []wish
	settings           map[string][]templates.Setting // by template
	warnings           warnings
}

// A wish names a template.
type wish struct {
	name string
	from templates.Source
}

func wished(list []wish, name string) (wish, bool) {
	at := slices.IndexFunc(list, func(w wish) bool { return w.name == name })
	if at < 0 {
		return wish{}, false
	}
	return list[at], true
}

func (c *call) readWishes(annotations *jsontree.Node) *wishes {
	w := &wishes{}
	for _, annotation := range annotations.Items() {
		if name, ours := c.underPrefix(annotation.Key()); ours && annotation.Kind() == jsontree.KindString {
			c.readWish(w, name, annotation.Str(), templates.FromPod)
		}
	}
	if len(c.Namespace.Annotations) == 0 || (c.Kind == "Namespace" && c.Group == "") {
		return w
	}
	own := len(w.warnings)
	for _, key := range slices.Sorted(maps.Keys(c.Namespace.Annotations)) {
		if name, ours := c.underPrefix(key); ours {
			c.readWish(w, name, c.Namespace.Annotations[key], templates.FromNamespace)
		}
	}
	if !c.IsPod() {
		w.warnings = w.warnings[:own] // A namespace's mistakes show on its pods.
	}
	return w
}

func (c *call) underPrefix(key string) (string, bool) {
	prefix, name, _ := strings.Cut(key, "/")
	return name, prefix == c.Prefix
}

func (c *call) readWish(w *wishes, name, value string, from templates.Source) {
	switch template, param, isParam := strings.Cut(name, "."); {
	case isParam:
		c.readSetting(w, template, templates.Setting{Name: param, Value: value, From: from})
	case name == "inject" && from == templates.FromPod:
		w.optedOut = optsOut(&w.warnings, "", c.Prefix+"/inject", value)
	case name == "inject":
		if on, _ := templates.ParseSwitch(value); !on {
			w.warnings.add(problemf("", ReasonAnnotation, "%s has no effect; label the namespace %s=disabled", c.annotation(name, from), c.Label))
		}
	case name == "templates":
		w.requested = appendNames(w.requested, value, from)
	case name == "skip":
		w.skipped = appendNames(w.skipped, value, from)
	case name != "status":
		hint := suggest.Hint(name, []string{"inject", "templates", "skip"})
		w.warnings.add(problemf("", ReasonAnnotation, "%s is unknown and has no effect%s", c.annotation(name, from), hint))
	}
}

func (c *call) readSetting(w *wishes, name string, setting templates.Setting) {
	t := c.Templates.Get(name)
	switch {
	case len(w.warnings) >= maxWarnings && t == nil:
	case t == nil:
		w.warnings.add(problemf("", ReasonParameter, "%s names no template%s", c.annotation(name+"."+setting.Name, setting.From), suggest.Hint(clip(name), c.names())))
	case !slices.ContainsFunc(t.Params, func(p templates.Param) bool { return p.Name == setting.Name }):
		var declared []string
		for _, p := range t.Params {
			declared = append(declared, p.Name)
		}
		w.warnings.add(problemf(name, ReasonParameter, "%s names no parameter%s", c.annotation(name+"."+setting.Name, setting.From), suggest.Hint(clip(setting.Name), declared)))
	case t.Required && setting.From == templates.FromPod:
		w.warnings.add(problemf(name, ReasonRequired, "%s is ignored, as the template is required", c.annotation(name+"."+setting.Name, setting.From)))
	default:
		if w.settings == nil {
			w.settings = map[string][]templates.Setting{}
		}
		w.settings[name] = append(w.settings[name], setting)
	}
}

// annotation names one of our annotations for a message.
func (c *call) annotation(name string, from templates.Source) string {
	if from == templates.FromNamespace {
		return "the namespace's annotation " + quote(c.Prefix+"/"+name)
	}
	return "the annotation " + quote(c.Prefix+"/"+name)
}

func (c *call) names() []string {
	var names []string
	for _, t := range c.Templates.All() {
		names = append(names, t.Name)
	}
	slices.Sort(names)
	return names
}

// optsOut reads an opt-out annotation, and warns of a word that it does not know.
func optsOut(w *warnings, template, key, value string) bool {
	on, known := templates.ParseSwitch(value)
	if !known {
		warning := problemf(template, ReasonAnnotation, "the annotation %s is neither true nor false, so it does not opt out", quote(key))
		warning.Detail = "got " + quote(value)
		w.add(warning)
	}
	return known && !on
}

func appendNames(list []wish, text string, from templates.Source) []wish {
	seen := map[string]bool{}
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		if !seen[name] {
			list, seen[name] = append(list, wish{name: name, from: from}), true
		}
	}
	return list
}
