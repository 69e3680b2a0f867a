package templates

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
)

// Subject is what a template's match is held against.
type Subject struct {
	Group, Kind, Operation string
	Namespace              Namespace
	Labels                 *jsontree.Node
	HostNetwork            bool
	OS                     string // of a pod
}

type match struct {
	kinds, operations []string
	pods, others      bool // which of the two the kinds include
	namespaces        []string
	namespaceSelector labels.Selector // nil selects everything
	selector          labels.Selector
	hostNetwork       bool
	os                []string // empty for all
}

func splitKind(entry string) (group, kind string) {
	slash := strings.LastIndexByte(entry, '/')
	return entry[:max(slash, 0)], entry[slash+1:]
}

func (r *headerReader) match(h header) match {
	m := match{
		kinds: h.Match.Kinds, operations: h.Match.Operations, namespaces: h.Match.Namespaces, os: h.Match.OS,
		namespaceSelector: r.selector([]string{"match", "namespaceSelector"}, h.Match.NamespaceSelector),
		selector:          r.selector([]string{"match", "selector"}, h.Match.Selector),
		// A pod's author chooses the network and the OS, so for a required template the defaults exclude nothing.
		hostNetwork: h.Required,
	}
	if len(m.kinds) == 0 {
		m.kinds = []string{"Pod"}
	}
	if len(m.operations) == 0 {
		m.operations = []string{"CREATE"}
	}
	if len(m.os) == 0 && !h.Required {
		m.os = []string{"linux"}
	}
	if h.Match.HostNetwork != nil {
		m.hostNetwork = *h.Match.HostNetwork
	}
	m.pods = slices.Contains(m.kinds, "Pod")
	m.others = slices.ContainsFunc(m.kinds, func(kind string) bool { return kind != "Pod" })
	if !m.others && slices.Contains(m.operations, "UPDATE") {
		r.errorf([]string{"match", "operations"}, "UPDATE is for other kinds only: a pod is injected when it is created")
	}
	return m
}

func (r *headerReader) selector(field []string, written metav1.LabelSelector) labels.Selector {
	if len(written.MatchLabels)+len(written.MatchExpressions) == 0 {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if err != nil {
		r.errorf(field, "%v", err)
		return nil
	}
	return selector
}

// Kinds returns the kinds that the template is for, each as Kind or group/Kind.
func (t *Template) Kinds() []string { return slices.Clone(t.match.kinds) }

// Mismatch returns the key of the first condition under match that does not hold, or "".
func (t *Template) Mismatch(s *Subject) string {
	m := &t.match
	isPod := s.Kind == "Pod" && s.Group == ""
	switch {
	case !m.hasKind(s.Group, s.Kind):
		return "kinds"
	case !slices.Contains(m.operations, s.Operation):
		return "operations"
	case len(m.namespaces) > 0 && (s.Namespace.Name == "" || !MatchesGlob(m.namespaces, s.Namespace.Name)):
		return "namespaces"
	case m.namespaceSelector != nil && (s.Namespace.Name == "" || !m.namespaceSelector.Matches(namespaceLabels{&s.Namespace})):
		return "namespaceSelector"
	case m.selector != nil && !m.selector.Matches(objectLabels{s.Labels}):
		return "selector"
	case isPod && s.HostNetwork && !m.hostNetwork:
		return "hostNetwork"
	case isPod && len(m.os) > 0 && !slices.Contains(m.os, s.OS):
		return "os"
	}
	return ""
}

// hasKind takes a kind with no group for that kind in any group, except Pod.
func (m *match) hasKind(group, kind string) bool {
	for _, entry := range m.kinds {
		g, k := splitKind(entry)
		if k == kind && (g == group || (g == "" && k != "Pod")) {
			return true
		}
	}
	return false
}

// MatchesGlob reports whether a name matches one of a template's globs.
func MatchesGlob(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matches, _ := path.Match(glob, name) // globs are checked where they are read
		return matches
	})
}

type objectLabels struct{ node *jsontree.Node }

func (l objectLabels) Has(key string) bool   { return l.node.Get(key) != nil }
func (l objectLabels) Get(key string) string { return l.node.Get(key).Text() }

func (l objectLabels) Lookup(key string) (string, bool) {
	value := l.node.Get(key)
	return value.Text(), value != nil
}

// namespaceLabels has the name label that the API server gives every namespace,
// so that selectors hold the same without a cluster.
type namespaceLabels struct{ *Namespace }

func (l namespaceLabels) Has(key string) bool {
	_, ok := l.Lookup(key)
	return ok
}

func (l namespaceLabels) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}

func (l namespaceLabels) Lookup(key string) (string, bool) {
	if key == corev1.LabelMetadataName {
		return l.Name, true
	}
	value, ok := l.Labels[key]
	if !ok {
		value, ok = l.Assumed[key]
	}
	return value, ok
}

// Describe says in words how a subject fails a condition that Mismatch returned.
func (t *Template) Describe(condition string, s *Subject) string {
	m := &t.match
	fact := "does not hold"
	switch {
	case condition == "kinds":
		fact = "is " + message.OneOf(m.kinds) + ", not " + s.Kind
	case condition == "operations":
		fact = "is " + message.OneOf(m.operations) + ", not " + s.Operation
	case condition == "namespaces":
		fact = "is " + message.OneOf(m.namespaces) + ", not " + message.Excerpt(s.Namespace.Name)
	case condition == "namespaceSelector" && m.namespaceSelector != nil:
		fact = "needs namespace labels with " + m.namespaceSelector.String()
	case condition == "selector" && m.selector != nil:
		fact = "needs labels with " + m.selector.String()
	case condition == "hostNetwork":
		fact = "is false, and the pod uses the host's network"
	case condition == "os":
		fact = "is " + message.OneOf(m.os) + ", not " + message.Excerpt(s.OS)
	}
	return "match." + condition + " " + fact
}

// Overlaps reports whether two templates may match one object. It says so unless they plainly cannot.
func (t *Template) Overlaps(other *Template) bool {
	a, b := &t.match, &other.match
	return meet(a.kinds, b.kinds, func(x, y string) bool { return path.Base(x) == path.Base(y) }) &&
		meet(a.os, b.os, func(x, y string) bool { return x == y }) && meet(a.namespaces, b.namespaces, globsMeet) &&
		!excludes(a.selector, b.selector) && !excludes(b.selector, a.selector) &&
		!excludes(a.namespaceSelector, b.namespaceSelector) && !excludes(b.namespaceSelector, a.namespaceSelector)
}

// meet takes an empty list for everything.
func meet(a, b []string, same func(x, y string) bool) bool {
	return len(a) == 0 || len(b) == 0 || slices.ContainsFunc(a, func(x string) bool {
		return slices.ContainsFunc(b, func(y string) bool { return same(x, y) })
	})
}

func globsMeet(a, b string) bool {
	const wildcards = `*?[\`
	x, y := strings.IndexAny(a, wildcards), strings.IndexAny(b, wildcards)
	if x < 0 || y < 0 {
		return MatchesGlob([]string{a}, b) || MatchesGlob([]string{b}, a)
	}
	return strings.HasPrefix(a[:x], b[:y]) || strings.HasPrefix(b[:y], a[:x])
}

// excludes reports whether a needs a label that b refuses, whichever of its values it has.
func excludes(a, b labels.Selector) bool {
	if a == nil || b == nil {
		return false
	}
	needs, _ := a.Requirements()
	others, _ := b.Requirements()
	for _, need := range needs {
		for _, other := range others {
			accepts := func(value string) bool { return other.Matches(labels.Set{need.Key(): value}) }
			switch operator := need.Operator(); {
			case other.Key() != need.Key():
			case operator == selection.Exists && other.Operator() == selection.DoesNotExist,
				(operator == selection.In || operator == selection.Equals) && !slices.ContainsFunc(need.ValuesUnsorted(), accepts):
				return true
			}
		}
	}
	return false
}
