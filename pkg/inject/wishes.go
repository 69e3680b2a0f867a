package inject

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge"
	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/pkg/templates"
)

// wishes is what an object and its namespace ask for under our prefix. The object's come first.
type wishes struct {
	optedOut           bool
	requested, skipped wishList
	skipContainers     map[string]bool
	settings           map[string][]templates.Setting // by template
	nearMisses         []nearMiss
	warnings           merge.Warnings
}

// A wish names a template.
type wish struct {
	name string
	from templates.Source
}

// A wishList has each name once.
type wishList struct {
	all    []wish
	byName map[string]wish
}

func (l *wishList) add(text string, from templates.Source) {
	for name := range splitNames(text) {
		if _, found := l.byName[name]; found {
			continue
		}
		if l.byName == nil {
			l.byName = map[string]wish{}
		}
		l.byName[name] = wish{name: name, from: from}
		l.all = append(l.all, l.byName[name])
	}
}

func splitNames(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func (c *call) readWishes(annotations *jsontree.Node) *wishes {
	w := &wishes{}
	for _, annotation := range annotations.Items() {
		name, ours := c.underPrefix(annotation.Key())
		if ours && annotation.Kind() == jsontree.KindString {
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

// readWish takes in one annotation, by its name after the prefix.
func (c *call) readWish(w *wishes, name, value string, from templates.Source) {
	isOwn := from == templates.FromPod
	misplaced := func(advice string) {
		w.warnings.Add(problemf("", ReasonAnnotation, "%s has no effect; %s", c.annotation(name, from), advice))
	}
	template, param, isParam := strings.Cut(name, ".")
	switch {
	case isParam:
		c.readSetting(w, template, templates.Setting{Name: param, Value: value, From: from})
	case name == "inject" && isOwn:
		w.optedOut = optsOut(value)
		warnOfNoSwitch(&w.warnings, "", c.Prefix+"/inject", value)
	case name == "inject":
		if on, _ := templates.ParseSwitch(value); !on {
			misplaced("label the namespace " + c.Label + "=disabled")
		}
	case name == "templates":
		w.requested.add(value, from)
	case name == "skip":
		w.skipped.add(value, from)
	case name == "skip-containers" && isOwn:
		w.skipContainers = map[string]bool{}
		for container := range splitNames(value) {
			w.skipContainers[container] = true
		}
	case name == "skip-containers":
		misplaced("put it on the pod")
	case name == "restart" && isOwn && c.IsPod():
		misplaced("put it on the workload itself, or on the namespace")
	case !slices.Contains([]string{"status", "team-status", "patching", "restart"}, name) && !w.warnings.IsFull():
		hint := message.DidYouMean(merge.Clip(name), []string{"inject", "templates", "skip", "skip-containers", "restart"})
		w.warnings.Add(problemf("", ReasonAnnotation, "%s is unknown and has no effect%s", c.annotation(name, from), hint))
	}
}

// annotation names one of our annotations for a message.
func (c *call) annotation(name string, from templates.Source) string {
	return annotationName(c.Prefix+"/"+name, from)
}

func annotationName(key string, from templates.Source) string {
	if from == templates.FromNamespace {
		return "the namespace's annotation " + merge.Quote(key)
	}
	return "the annotation " + merge.Quote(key)
}

func (c *call) names() []string {
	var names []string
	for _, t := range slices.Concat(c.Templates.All(), c.pass.others.All()) {
		names = append(names, t.Name)
	}
	slices.Sort(names)
	return names
}

// optsOut reads the value of an opt-out annotation.
func optsOut(value string) bool {
	on, known := templates.ParseSwitch(value)
	return known && !on
}

// warnOfNoSwitch warns of an opt-out annotation with a word that is neither true nor false.
func warnOfNoSwitch(w *merge.Warnings, template, key, value string) {
	if _, known := templates.ParseSwitch(value); !known {
		w.Add(noSwitch(template, annotationName(key, templates.FromPod), "opt out", value))
	}
}

func noSwitch(template, annotation, purpose, value string) *Problem {
	warning := problemf(template, ReasonAnnotation, "%s is neither true nor false, so it does not %s", annotation, purpose)
	warning.Detail = "got " + merge.Quote(value)
	return warning
}
