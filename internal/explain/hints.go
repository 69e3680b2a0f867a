package explain

// A hint is for something that a user meant for the injector and put where it
// has no effect: on the wrong object, as a label instead of an annotation, or misspelt.

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

type hinter struct {
	inject.Injector
	// foreign are the annotations outside our prefix that templates answer to, and optIn those of them that ask for one.
	foreign, optIn []string
	found          []string
}

func (h *hinter) hint(format string, args ...any) {
	h.found = append(h.found, fmt.Sprintf(format, args...))
}

func newHinter(injector inject.Injector) *hinter {
	h := &hinter{Injector: injector}
	for _, t := range injector.Templates.All() {
		if !slices.Contains(t.Kinds(), drift.KindPod.Name) {
			continue
		}
		for _, entry := range t.OptIn {
			key, _, _ := strings.Cut(entry, "=")
			h.optIn = append(h.optIn, key)
		}
		h.foreign = append(h.foreign, t.OptOut...)
		for _, param := range t.Params {
			h.foreign = append(h.foreign, param.Annotations...)
		}
	}
	h.foreign = append(h.foreign, h.optIn...)
	return h
}

func hints(injector inject.Injector, s subject, notSent bool) []string {
	h := newHinter(injector)
	metadata, namespace := s.request.Object.Get("metadata"), s.request.Namespace
	annotations := metadata.Get("annotations").Strings()
	whose := "the " + s.Kind + "'s"
	if s.request.IsPod() {
		whose = "the pod's"
		h.checkPod(s.request.Object, annotations)
		h.checkSkipContainers(namespace)
	}
	if s.request.IsPod() && s.Kind != drift.KindPod.Name {
		h.checkWorkload(s.Kind, s.object.Get("metadata"), metadata)
	}
	h.checkKeys(whose, metadata.Get("labels").Strings(), annotations)
	h.checkKeys("the namespace's", namespace.Labels, namespace.Annotations)
	if notSent && (h.asks(annotations) || h.asks(namespace.Annotations)) {
		h.hint("an annotation cannot opt in; put the label %s: enabled on the namespace or the pod", h.Label)
	}
	return h.found
}

func (h *hinter) key(name string) string { return h.Prefix + "/" + name }

// asks reports whether annotations ask for injection.
func (h *hinter) asks(annotations map[string]string) bool {
	on, _ := templates.ParseSwitch(annotations[h.key("inject")])
	isSet := func(key string) bool { return annotations[key] != "" }
	return on || isSet(h.key("templates")) || slices.ContainsFunc(h.optIn, isSet)
}

func (h *hinter) isOurs(annotation string) bool {
	return slices.Contains(h.foreign, annotation) || (strings.HasPrefix(annotation, h.key("")) && annotation != h.StatusKey() && annotation != inject.TeamStatusKey(h.StatusKey()))
}

func (h *hinter) checkPod(pod *jsontree.Node, annotations map[string]string) {
	if _, isSet := annotations[h.key(drift.HoldName)]; isSet {
		h.hint("the pod's annotation %s has no effect; put it on the workload's own metadata, or on the namespace", h.key(drift.HoldName))
	}
	var names []string
	for _, container := range drift.Containers(pod) {
		names = append(names, container.Get("name").Str())
	}
	isSeparator := func(r rune) bool { return r == ',' || unicode.IsSpace(r) }
	// A name that is like none of the pod's may be that of a container which another webhook adds.
	for name := range strings.FieldsFuncSeq(annotations[h.key("skip-containers")], isSeparator) {
		if likeOne := message.DidYouMean(name, names); likeOne != "" && !slices.Contains(names, name) {
			h.hint("the pod's annotation %s names %q, which is not one of its containers%s", h.key("skip-containers"), name, likeOne)
		}
	}
}

func (h *hinter) checkSkipContainers(namespace templates.Namespace) {
	if _, isSet := namespace.Annotations[h.key("skip-containers")]; isSet {
		h.hint("the namespace's annotation %s has no effect; it must be on the pod", h.key("skip-containers"))
	}
}

func (h *hinter) checkWorkload(kind string, own, pod *jsontree.Node) {
	hold := h.key(drift.HoldName)
	if own.Get("labels", hold) != nil {
		h.hint("the %s's label %s has no effect; it must be an annotation", kind, hold)
	}
	for _, part := range []string{"label", "annotation"} {
		for _, entry := range own.Get(part + "s").Items() {
			key := entry.Key()
			isForPods := key == h.Label || (h.isOurs(key) && key != hold)
			if isForPods && pod.Get(part+"s", key) == nil {
				h.hint("the %s %s is on the %s, where its pods do not see it; move it to the pod template's metadata", part, key, kind)
			}
		}
	}
}

func (h *hinter) checkKeys(whose string, labels, annotations map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		value, likeLabel := labels[key], message.DidYouMean(key, []string{h.Label})
		switch {
		case key == h.Label && value != "enabled" && value != "disabled":
			h.hint("%s label %s is %q, which has no effect; write enabled or disabled", whose, key, value)
		case h.isOurs(key) && annotations[key] == "":
			h.hint("%s label %s has no effect; it must be an annotation", whose, key)
		case key != h.Label && likeLabel != "":
			h.hint("%s label %s has no effect%s", whose, key, likeLabel)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		prefix, name, _ := strings.Cut(key, "/")
		switch {
		case key == h.Label:
			h.hint("%s annotation %s has no effect; it must be a label", whose, key)
		case h.isOurs(key) || prefix == h.Prefix: // A misspelling under our prefix is one of injection's own warnings.
		case name != "" && message.DidYouMean(prefix, []string{h.Prefix}) != "":
			h.hint("%s annotation %s has no effect; did you mean %q?", whose, key, h.key(name))
		case h.likeForeign(prefix, name) != "":
			h.hint("%s annotation %s has no effect; did you mean %q?", whose, key, h.likeForeign(prefix, name))
		}
	}
}

// likeForeign returns the annotation that a key misspells. It compares the two
// halves apart, since a long prefix would make any two keys under it look alike.
func (h *hinter) likeForeign(prefix, name string) string {
	isLike := func(text, known string) bool { return message.DidYouMean(text, []string{known}) != "" }
	for _, key := range h.foreign {
		knownPrefix, knownName, _ := strings.Cut(key, "/")
		if (prefix == knownPrefix && isLike(name, knownName)) || (name == knownName && isLike(prefix, knownPrefix)) {
			return key
		}
	}
	return ""
}
