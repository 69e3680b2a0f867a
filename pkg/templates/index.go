package templates

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// A matchIndex files each template under something that a subject must have to
// match it, so that a request does not pay for the templates of other teams.
type matchIndex struct {
	filed map[anchor][]*Template
	used  [anchorKinds]bool
}

type anchor struct {
	kind       anchorKind
	key, value string
}

type anchorKind uint8

const (
	byKind anchorKind = iota
	byNamespacePrefix
	byNamespaceSuffix
	byLabel
	byLabelKey
	byNamespaceLabel
	byNamespaceLabelKey
	anchorKinds
)

func newIndex(all []*Template) matchIndex {
	x := matchIndex{filed: map[anchor][]*Template{}}
	for _, t := range all {
		if t.OnRequest() && len(t.OptIn) == 0 {
			continue
		}
		for _, a := range t.match.anchors() {
			x.filed[a] = append(x.filed[a], t)
			x.used[a.kind] = true
		}
	}
	return x
}

// anchors returns things of which every matching subject has one.
func (m *match) anchors() []anchor {
	narrowestFirst := [][]anchor{
		selectorAnchors(m.selector, byLabel, byLabelKey),
		globAnchors(m.namespaces),
		selectorAnchors(m.namespaceSelector, byNamespaceLabel, byNamespaceLabelKey),
	}
	for _, anchors := range narrowestFirst {
		if anchors != nil {
			return anchors
		}
	}
	var kinds []anchor
	for _, entry := range m.kinds {
		_, kind := splitKind(entry)
		kinds = append(kinds, anchor{kind: byKind, key: kind})
	}
	return kinds
}

func selectorAnchors(selector labels.Selector, withValue, withKey anchorKind) []anchor {
	if selector == nil {
		return nil
	}
	var anchors []anchor
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		switch r.Operator() {
		case selection.Equals, selection.In:
			anchors = nil
			for _, value := range r.ValuesUnsorted() {
				anchors = append(anchors, anchor{kind: withValue, key: r.Key(), value: value})
			}
			return anchors
		case selection.Exists:
			anchors = []anchor{{kind: withKey, key: r.Key()}}
		default:
		}
	}
	return anchors
}

func globAnchors(globs []string) []anchor {
	const special = `*?[]\`
	var anchors []anchor
	for _, glob := range globs {
		prefix, suffix := glob, ""
		if first := strings.IndexAny(glob, special); first >= 0 {
			prefix, suffix = glob[:first], glob[strings.LastIndexAny(glob, special)+1:]
		}
		switch {
		case prefix == "" && suffix == "":
			return nil
		case len(prefix) >= len(suffix):
			anchors = append(anchors, anchor{kind: byNamespacePrefix, key: prefix})
		default:
			anchors = append(anchors, anchor{kind: byNamespaceSuffix, key: suffix})
		}
	}
	return anchors
}

// Candidates returns, in the order in which they apply, the requested templates
// and every other that may match. Mismatch says which of them do.
func (s *Set) Candidates(subject *Subject, requested []*Template) []*Template {
	if s == nil {
		return nil
	}
	x, found := &s.index, slices.Clone(requested)
	look := func(kind anchorKind, key, value string) {
		if x.used[kind] {
			found = append(found, x.filed[anchor{kind: kind, key: key, value: value}]...)
		}
	}
	look(byKind, subject.Kind, "")
	name := subject.Namespace.Name
	for i := range len(name) {
		look(byNamespacePrefix, name[:i+1], "")
		look(byNamespaceSuffix, name[i:], "")
	}
	if x.used[byLabel] || x.used[byLabelKey] {
		for _, label := range subject.Labels.Items() {
			look(byLabel, label.Key(), label.Text())
			look(byLabelKey, label.Key(), "")
		}
	}
	if x.used[byNamespaceLabel] || x.used[byNamespaceLabelKey] {
		look(byNamespaceLabel, corev1.LabelMetadataName, name)
		look(byNamespaceLabelKey, corev1.LabelMetadataName, "")
		for _, labels := range [...]map[string]string{subject.Namespace.Labels, subject.Namespace.Assumed} {
			for key, value := range labels {
				look(byNamespaceLabel, key, value)
				look(byNamespaceLabelKey, key, "")
			}
		}
	}
	slices.SortFunc(found, inOrder)
	return slices.Compact(found)
}
