package webhook

import (
	"context"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

const reasonTeamsOff inject.Reason = "teams-off"

// Teams are the templates that teams keep in their own namespaces.
type Teams interface {
	// Has reports whether a namespace is known to have any. It does not wait.
	Has(namespace string) bool
	// Templates returns a namespace's, or nil.
	Templates(ctx context.Context, namespace string) (*templates.Set, error)
	// Check returns why a team's ConfigMap must be refused, or else lint's warnings. old may be nil.
	Check(ctx context.Context, proposed, old *corev1.ConfigMap) (warnings []string, err error)
}

// runsTeamTemplates reports whether the work on a review is a team's to choose.
func (h *Handler) runsTeamTemplates(route string, r *review) bool {
	switch {
	case h.options.Teams == nil:
		return false
	case route == "mutate":
		return r.IsPod() && h.options.Teams.Has(r.Namespace.Name)
	}
	return h.isTeamConfigMap(r)
}

func (h *Handler) lookUpTeam(ctx context.Context, r *review) *refusal {
	if h.options.Teams == nil || !r.IsPod() {
		return nil
	}
	var err error
	r.Team, err = h.options.Teams.Templates(ctx, r.Namespace.Name)
	if err != nil {
		return &refusal{http.StatusServiceUnavailable, "team-unavailable", err.Error()}
	}
	return nil
}

func (h *Handler) isTeamConfigMap(r *review) bool {
	isElsewhere := h.options.Namespace != "" && r.Namespace.Name != h.options.Namespace
	return isElsewhere && r.is("ConfigMap") && h.templatesLabel(r.Object) == labelServed
}

func (h *Handler) checkTeamTemplates(ctx context.Context, r *review) (answer, *refusal) {
	if slices.Contains(h.options.Policy.Injector.ExcludeNamespaces, r.Namespace.Name) {
		return answer{}, nil
	}
	if h.options.Teams == nil {
		return answer{warnings: []inject.Problem{{
			Reason:  reasonTeamsOff,
			Message: "injector: these templates have no effect, since team templates are off; ask the platform to set the Helm value teamTemplates.enabled",
		}}}, nil
	}
	// Teams do not share the platform's semaphore, so that none can keep its templates from being checked.
	if h.teamChecks.Acquire(ctx, 1) != nil {
		return answer{}, overloaded()
	}
	defer h.teamChecks.Release(1)

	proposed, old, err := h.readConfigMaps(r)
	if err != nil {
		return notAConfigMap(err), nil
	}
	findings, err := h.options.Teams.Check(ctx, proposed, old)
	if err != nil {
		return brokenTemplates(err), nil
	}
	return answer{warnings: lintWarnings(findings)}, nil
}
