package webhook

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/inject"
)

// A template ConfigMap is refused if its templates would not load, or have what lint calls an error.
//
// One whose label is "check" and whose name is NAME-check is judged as a new
// version of NAME, but is never served. Helm submits it before an upgrade, so
// that a refusal comes before anything else of the release has changed.

const (
	labelServed = "true"
	labelCheck  = "check"
	checkSuffix = "-check"

	reasonBrokenTemplates inject.Reason = "broken-templates"
	reasonLint            inject.Reason = "lint"
)

func (h *Handler) templatesLabel(configMap *jsontree.Node) string {
	return configMap.Get("metadata", "labels", source.TemplatesLabel(h.options.Policy.Injector.Prefix)).Str()
}

func (h *Handler) holdsTemplates(configMap *jsontree.Node) bool {
	label := h.templatesLabel(configMap)
	return label == labelServed || label == labelCheck
}

func (h *Handler) checkTemplates(ctx context.Context, r *review) (answer, *refusal) {
	if !h.holdsTemplates(r.Object) {
		return answer{}, nil // It is being deleted, or losing its label.
	}
	// Loading renders each template many times, which no claim accounts for.
	if h.checks.Acquire(ctx, 1) != nil {
		return answer{}, overloaded()
	}
	defer h.checks.Release(1)

	proposed, old, err := h.readConfigMaps(r)
	if err != nil {
		return notAConfigMap(err), nil
	}
	found := answer{warnings: h.staleness()}
	err = h.options.Source.Check(ctx, proposed, old)
	switch {
	case err != nil && h.isForAnotherRelease(proposed):
		// The replicas that it is written for start only if it is stored.
		found.warnings = append(found.warnings, inject.Problem{
			Reason: reasonBrokenTemplates, Message: "the templates are for another release of the server, and would not load in the one that runs now", Detail: err.Error(),
		})
	case err != nil:
		found.denials = brokenTemplates(err).denials
	case h.options.Lint != nil && h.templatesLabel(r.Object) == labelServed:
		found.warnings = append(found.warnings, lintWarnings(h.options.Lint(ctx, proposed))...)
	}
	return found, nil
}

func notAConfigMap(cause error) answer {
	return answer{denials: []inject.Problem{{Reason: inject.ReasonMalformed, Message: "the object is not a valid ConfigMap", Detail: cause.Error()}}}
}

func brokenTemplates(cause error) answer {
	return answer{denials: []inject.Problem{{Reason: reasonBrokenTemplates, Message: "the templates have errors", Detail: cause.Error()}}}
}

func lintWarnings(findings []string) []inject.Problem {
	var warnings []inject.Problem
	for _, finding := range findings {
		warnings = append(warnings, inject.Problem{Reason: reasonLint, Message: "lint", Detail: finding})
	}
	return warnings
}

// readConfigMaps returns the ConfigMap of a review and, if that is being served, the stored one.
func (h *Handler) readConfigMaps(r *review) (proposed, old *corev1.ConfigMap, err error) {
	proposed = new(corev1.ConfigMap)
	if err := json.Unmarshal(r.Object.JSON(), proposed); err != nil {
		return nil, nil, err
	}
	proposed.Namespace = r.Namespace.Name
	if h.templatesLabel(r.Object) == labelCheck {
		proposed.Name = strings.TrimSuffix(proposed.Name, checkSuffix)
	} else if h.templatesLabel(r.Old) == labelServed {
		err = json.Unmarshal(r.Old.JSON(), &old)
	}
	return proposed, old, err
}

func (h *Handler) isForAnotherRelease(configMap *corev1.ConfigMap) bool {
	release := configMap.Annotations[h.options.Policy.Injector.Prefix+"/release"]
	return release != "" && h.options.Release != "" && release != h.options.Release
}
