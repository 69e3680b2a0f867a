// Package explain gives the full account of what happens to an object, with the usual mistakes that it shows.
package explain

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/injector/injector/internal/core/suggest"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/fleet"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// Account is what happens to one object.
type Account struct {
	fleet.ID
	// Subject is "pod" or "metadata": a workload can have an account of each.
	Subject string `json:"subject"`
	// Route is known only in a cluster. If the pod is not sent, the decisions are what would happen if it were.
	Route *fleet.Route `json:"route,omitempty"`
	inject.Result
	// State and Reason compare a running pod with the decisions.
	State  fleet.State `json:"state,omitempty"`
	Reason string      `json:"reason,omitempty"`
	Hints  []string    `json:"hints,omitempty"`
}

// Explain injects a subject's request. installation is nil where there is no cluster.
func Explain(ctx context.Context, injector inject.Injector, installation *fleet.Installation, s *fleet.Subject) Account {
	req := s.Request
	a := Account{ID: s.ID, Subject: "metadata"}
	if req.Explain = true; req.IsPod() {
		a.Subject = "pod"
		if installation != nil {
			route := installation.Route(req.Namespace, req.Object)
			a.Route = &route
		}
	}
	a.Hints = hints(injector, s, a.Route != nil && !a.Route.Sent)
	a.Result = injector.Inject(ctx, req)
	if a.Route == nil {
		return a
	}
	now := inject.Result{}
	if a.Route.Sent {
		now = a.Result
	}
	if a.Route.Sent && a.Denial == nil {
		a.Denial = installation.Validate(ctx, injector.Templates, req)
	}
	if s.Running && a.Denial == nil {
		a.State, a.Reason = installation.Staleness(s.Object, now)
	}
	return a
}

// A hinter looks for what a user meant for the injector and put where it has no effect.
type hinter struct {
	inject.Injector
	found []string
}

func (h *hinter) hint(format string, args ...any) {
	h.found = append(h.found, fmt.Sprintf(format, args...))
}

func hints(injector inject.Injector, s *fleet.Subject, notSent bool) []string {
	h := &hinter{Injector: injector}
	metadata, whose := s.Request.Object.Get("metadata"), "the pod's"
	if !s.Request.IsPod() {
		whose = "the " + s.Kind + "'s"
	} else if s.Kind != "Pod" {
		h.checkWorkload(s.Kind, s.Object.Get("metadata"), metadata)
	}
	h.checkKeys(whose, metadata.Get("labels").Strings(), metadata.Get("annotations").Strings())
	h.checkKeys("the namespace's", s.Request.Namespace.Labels, s.Request.Namespace.Annotations)
	if on, _ := templates.ParseSwitch(metadata.Get("annotations", h.Prefix+"/inject").Str()); notSent && (on || metadata.Get("annotations", h.Prefix+"/templates") != nil) {
		h.hint("an annotation cannot opt in; put the label %s: enabled on the namespace or the pod", h.Label)
	}
	return h.found
}

func (h *hinter) isOurs(annotation string) bool {
	return strings.HasPrefix(annotation, h.Prefix+"/") && annotation != h.StatusKey() ||
		slices.ContainsFunc(h.Templates.All(), func(t *templates.Template) bool {
			return slices.Contains(t.OptOut, annotation) && slices.Contains(t.Kinds(), "Pod")
		})
}

func (h *hinter) checkWorkload(kind string, own, pod *jsontree.Node) {
	for _, part := range [...]string{"labels", "annotations"} {
		for _, entry := range own.Get(part).Items() {
			if key := entry.Key(); (key == h.Label || h.isOurs(key)) && pod.Get(part, key) == nil {
				h.hint("the %s %s is on the %s, where its pods do not see it; move it to the pod template's metadata", strings.TrimSuffix(part, "s"), key, kind)
			}
		}
	}
}

func (h *hinter) checkKeys(whose string, labels, annotations map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		switch value := labels[key]; {
		case key == h.Label && value != "enabled" && value != "disabled":
			h.hint("%s label %s is %q, which has no effect; write enabled or disabled", whose, key, value)
		case h.isOurs(key):
			h.hint("%s label %s has no effect; it must be an annotation", whose, key)
		case key != h.Label && suggest.Hint(key, []string{h.Label}) != "":
			h.hint("%s label %s has no effect%s", whose, key, suggest.Hint(key, []string{h.Label}))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		// A misspelling under the right prefix is one of injection's own warnings.
		switch prefix, name, _ := strings.Cut(key, "/"); {
		case key == h.Label:
			h.hint("%s annotation %s has no effect; it must be a label", whose, key)
		case prefix != h.Prefix && name != "" && suggest.Hint(prefix, []string{h.Prefix}) != "":
			h.hint("%s annotation %s has no effect; did you mean %q?", whose, key, h.Prefix+"/"+name)
		}
	}
}
