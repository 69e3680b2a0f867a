package lint

import (
	"iter"
	"slices"
	"strconv"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/render"
	"github.com/injector/injector/pkg/templates"
)

// A sample is one rendering of a template, for a made-up pod or for one of the user's.
type sample struct {
	*render.Sample
	template *templates.Template
	// pod is the user's own object that it was rendered for, or nil.
	pod *jsontree.Node
	// demands are what it sets that could collide: see noteDemands.
	demands []demand
}

// A walk yields parts of a rendering, each with its path of keys and list indexes.
type walk = iter.Seq2[[]string, *jsontree.Node]

// under returns a path that shares nothing with the one that it extends.
func under(path []string, steps ...string) []string { return slices.Concat(path, steps) }

// itemsAt yields the items of a list within n, which is at path, with their own paths.
func itemsAt(n *jsontree.Node, path []string, list ...string) walk {
	return func(yield func([]string, *jsontree.Node) bool) {
		for i, item := range n.Get(list...).Items() {
			if !yield(append(under(path, list...), strconv.Itoa(i)), item) {
				return
			}
		}
	}
}

func chain(parts ...walk) walk {
	return func(yield func([]string, *jsontree.Node) bool) {
		for _, part := range parts {
			for path, n := range part {
				if !yield(path, n) {
					return
				}
			}
		}
	}
}

// containers yields those that the template adds.
func (s *sample) containers() walk {
	return chain(itemsAt(s.Body, nil, "spec", "initContainers"), itemsAt(s.Body, nil, "spec", "containers"))
}

// edits yields what the template does to app containers.
func (s *sample) edits() walk { return itemsAt(s.Body, nil, "appContainers") }

// containersAndEdits yields all that can have a container's fields.
func (s *sample) containersAndEdits() walk { return chain(s.containers(), s.edits()) }

// label names a container or an edit in a message.
func (s *sample) label(container *jsontree.Node) string {
	switch name := container.Get("name").Str(); {
	case name == "":
		return "an app container with this edit"
	case s.IsMadeUp(name):
		return "the container"
	default:
		return "container " + strconv.Quote(name)
	}
}

// overrides reports whether the template's override covers a key of a field of the pod, such as "spec".
func (s *sample) overrides(field, key string) bool {
	return podspec.IsOverridden(s.template.Override, false, podspec.PodFields().Named(field), key)
}

// overridesInApps is overrides for a field of the app containers.
func (s *sample) overridesInApps(key string) bool {
	return podspec.IsOverridden(s.template.Override, true, podspec.ContainerFields().Root, key)
}

// choosesAll reports whether an edit's names let every container through.
func choosesAll(edit *jsontree.Node) bool {
	return edit.Get("names") == nil || slices.Contains(edit.Get("names").Texts(), "*")
}

// mayMeet reports whether two edits' names can choose one container. No names stand for all.
func mayMeet(a, b []string) bool {
	return len(a) == 0 || len(b) == 0 || slices.ContainsFunc(a, func(name string) bool {
		return templates.MatchesGlob(b, name) || isGlob(name)
	})
}
