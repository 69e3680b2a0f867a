package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

const reasonStale inject.Reason = "stale"

func (h *Handler) mutate(ctx context.Context, r *review) (answer, *refusal) {
	current, refused := h.policy()
	if refused != nil {
		return answer{}, refused
	}
	if reason := current.Injector.Passes(r.Request); reason != "" {
		return answer{skipped: reason}, nil
	}
	if refused := h.lookUpNamespace(ctx, r); refused != nil {
		return answer{}, refused
	}
	if refused := h.lookUpTeam(ctx, r); refused != nil {
		return answer{}, refused
	}
	r.AtAdmission = true
	if h.options.Revisions != nil {
		current.Injector.Templates, _ = h.options.Revisions.For(ctx, current.Injector, r.Request)
	}
	if refused := h.lookUpAccount(ctx, r, current.Injector); refused != nil {
		return answer{}, refused
	}
	result := current.Injector.Inject(ctx, r.Request)
	a := answer{skipped: result.Skipped, warnings: result.Warnings, decisions: result.Decisions, patch: result.Patch}
	if result.Denial != nil {
		a.denials = []inject.Problem{*result.Denial}
	}
	if r.dryRun {
		// Whoever tries a pod out, such as injector doctor, wants to know. Other pods would be flooded.
		a.warnings = append(a.warnings, h.staleness()...)
	}
	return a, nil
}

func (h *Handler) validate(ctx context.Context, r *review) (answer, *refusal) {
	// ConfigMaps come first, as their checks must work while broken templates keep us unready.
	if h.isTeamConfigMap(r) {
		return h.checkTeamTemplates(ctx, r)
	}
	if r.is("ConfigMap") && (h.holdsTemplates(r.Object) || h.holdsTemplates(r.Old)) {
		return h.checkTemplates(ctx, r)
	}
	current, refused := h.policy()
	if refused != nil {
		return answer{}, refused
	}
	if refused := h.lookUpNamespace(ctx, r); refused != nil {
		return answer{}, refused
	}
	current.MayWriteTemplates = h.authorMayWriteTemplates(r)
	var alsoValid *templates.Set
	if h.options.Revisions != nil {
		current.Injector.Templates, alsoValid = h.options.Revisions.For(ctx, current.Injector, r.Request)
	}
	first, refused := h.judge(ctx, r, current)
	if refused != nil || len(first.denials) == 0 || alsoValid == nil {
		return first, refused
	}
	current.Injector.Templates = alsoValid
	second, refused := h.judge(ctx, r, current)
	if refused != nil || len(second.denials) == 0 {
		return second, refused
	}
	return first, nil
}

// judge validates a review against one set of templates.
func (h *Handler) judge(ctx context.Context, r *review, current policy.Policy) (answer, *refusal) {
	if refused := h.lookUpAccount(ctx, r, current.Injector); refused != nil {
		return answer{}, refused
	}
	found := current.Validate(ctx, r.Request, r.Old)
	return answer{denials: found.Denials, warnings: found.Warnings}, nil
}

// authorMayWriteTemplates returns policy.Policy.MayWriteTemplates for a review.
func (h *Handler) authorMayWriteTemplates(r *review) func(context.Context) (bool, error) {
	if h.options.MayWriteTemplates == nil || r.Operation != "UPDATE" {
		return nil
	}
	return func(ctx context.Context) (bool, error) {
		var author authenticationv1.UserInfo
		if err := json.Unmarshal(r.user.JSON(), &author); err != nil {
			return false, errors.New("the review's userInfo does not decode")
		}
		return h.options.MayWriteTemplates(ctx, author)
	}
}

// policy returns the settings with the templates that one review is to see.
func (h *Handler) policy() (policy.Policy, *refusal) {
	current := h.options.Policy
	current.Injector.Templates = h.options.Source.Templates()
	if current.Injector.Templates == nil {
		return current, &refusal{http.StatusServiceUnavailable, "not-ready", "the templates are not loaded; see /readyz"}
	}
	h.metrics.follow(current.Injector.Templates)
	return current, nil
}

func (h *Handler) lookUpNamespace(ctx context.Context, r *review) *refusal {
	switch {
	case r.is("Namespace"):
		// It is its own namespace, as for the API server's namespaceSelector.
		r.Namespace.Labels = r.Object.Get("metadata", "labels").Strings()
		r.Namespace.Annotations = r.Object.Get("metadata", "annotations").Strings()
	case r.Namespace.Name != "":
		namespace, err := h.options.Lookup.Namespace(ctx, r.Namespace.Name)
		if err != nil {
			return &refusal{http.StatusServiceUnavailable, "namespace-unavailable", err.Error()}
		}
		r.Namespace = namespace
	}
	return nil
}

func (h *Handler) lookUpAccount(ctx context.Context, r *review, injector inject.Injector) *refusal {
	name, needed := injector.NeedsAccount(r.Request)
	if !needed {
		return nil
	}
	account, err := h.options.Lookup.ServiceAccount(ctx, r.Namespace.Name, name)
	if err != nil {
		return &refusal{http.StatusServiceUnavailable, "account-unavailable", err.Error()}
	}
	r.ServiceAccount = account
	return nil
}

// staleness returns a warning if the server is deciding by what it last saw of the cluster.
func (h *Handler) staleness() []inject.Problem {
	if h.options.Stale == nil {
		return nil
	}
	err := h.options.Stale()
	if err == nil {
		return nil
	}
	return []inject.Problem{{Reason: reasonStale, Message: "injector: " + err.Error()}}
}
