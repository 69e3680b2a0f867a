// A template can answer to annotations that teams already have for another injector: optIn asks for it, and a parameter's annotations set that parameter.

package inject

import (
	"slices"
	"strings"

	"github.com/injector/injector/pkg/templates"
)

// valueOf returns the annotation of the object or of its namespace.
func (s *selection) valueOf(key string, from templates.Source) (value string, found bool) {
	if from == templates.FromPod {
		annotation := s.annotations.Get(key)
		return annotation.Str(), annotation != nil
	}
	value, found = s.Namespace.Annotations[key]
	return value, found
}

// optIn returns the wish of the first of a template's optIn annotations that asks for it. If none
// does, mistake is the warning for one whose value is no word for true or false, or nil.
func (s *selection) optIn(t *templates.Template) (w wish, found bool, mistake *Problem) {
	for _, entry := range t.OptIn {
		key, wanted, isExact := strings.Cut(entry, "=")
		from := templates.FromNamespace
		if s.annotations.Get(key) != nil {
			from = templates.FromPod
		}
		value, isSet := s.valueOf(key, from)
		on, isSwitch := templates.ParseSwitch(value)
		switch {
		case !isSet:
		case (isExact && value == wanted) || (!isExact && on):
			return wish{name: t.Name, from: from}, true, nil
		case !isExact && !isSwitch:
			mistake = noSwitch(t.Name, annotationName(key, from), "ask for the template", value)
		}
	}
	return wish{}, false, mistake
}

// isOnlyAnswer reports whether a template that a pod's optIn annotation asks for, and that does not match, leaves the pod with nothing.
// Such an annotation is shared. Another injector may answer it outside of match.namespaces or match.selector,
// as during a migration, and another template may be the one for Windows or for the host's network.
func (s *selection) isOnlyAnswer(t *templates.Template) bool {
	if condition := t.Mismatch(&s.subject); condition != "hostNetwork" && condition != "os" {
		return false
	}
	return !slices.ContainsFunc(s.Templates.All(), func(other *templates.Template) bool {
		sharesAnnotation := slices.ContainsFunc(other.OptIn, func(entry string) bool { return slices.Contains(t.OptIn, entry) })
		return sharesAnnotation && other.Mismatch(&s.subject) == ""
	})
}

// settings returns the values that annotations give a template's parameters. Of two with one
// name the first counts: the pod's come before the namespace's, and on each our own key comes first.
func (s *selection) settings(t *templates.Template) []templates.Setting {
	own := s.wishes.settings[t.Name]
	if !slices.ContainsFunc(t.Params, func(p templates.Param) bool { return len(p.Annotations) > 0 }) {
		return own
	}
	var all []templates.Setting
	for _, from := range [...]templates.Source{templates.FromPod, templates.FromNamespace} {
		for _, setting := range own {
			if setting.From == from {
				all = append(all, setting)
			}
		}
		if !t.Required || from != templates.FromPod {
			all = append(all, s.foreignSettings(t, from)...)
		}
	}
	return all
}

func (s *selection) foreignSettings(t *templates.Template, from templates.Source) []templates.Setting {
	var settings []templates.Setting
	for _, p := range t.Params {
		for _, key := range p.Annotations {
			if value, found := s.valueOf(key, from); found {
				settings = append(settings, templates.Setting{Name: p.Name, Value: value, From: from})
			}
		}
	}
	return settings
}
