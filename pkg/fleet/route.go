package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// A webhook is an entry of a mutating or validating configuration.
type webhook struct {
	configuration, name string
	client              admissionv1.WebhookClientConfig
	namespaces, objects labels.Selector
	// conditions are not evaluated. The chart's only repeat what the server decides.
	conditions                   []admissionv1.MatchCondition
	onPods, failsOpen, reinvoked bool
}

func newWebhook(configuration, name string, client admissionv1.WebhookClientConfig, rules []admissionv1.RuleWithOperations,
	namespaces, objects *metav1.LabelSelector, onFailure *admissionv1.FailurePolicyType,
) webhook {
	return webhook{
		configuration: configuration, name: name, client: client, namespaces: selectorOf(namespaces), objects: selectorOf(objects),
		failsOpen: onFailure != nil && *onFailure == admissionv1.Ignore,
		onPods: slices.ContainsFunc(rules, func(r admissionv1.RuleWithOperations) bool {
			return covers(r.Operations, admissionv1.Create) && covers(r.APIGroups, "") &&
				(covers(r.Resources, "pods") || slices.Contains(r.Resources, "*/*")) && (r.Scope == nil || *r.Scope != admissionv1.ClusterScope)
		}),
	}
}

func covers[T ~string](list []T, item T) bool {
	return slices.Contains(list, item) || slices.Contains(list, "*")
}

func selectorOf(written *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(written, &metav1.LabelSelector{}))
	if err != nil {
		return labels.Nothing() // The API server stores no such selector.
	}
	return selector
}

func (w webhook) selects(namespace, pod labels.Set) bool {
	return w.onPods && w.namespaces.Matches(namespace) && w.objects.Matches(pod)
}

// unmet lists what a namespace and a pod lack to be selected.
func (w webhook) unmet(namespace, pod labels.Set) string {
	var lacks []string
	for _, part := range []struct {
		whose    string
		selector labels.Selector
		has      labels.Set
	}{{"the namespace", w.namespaces, namespace}, {"the pod", w.objects, pod}} {
		requirements, _ := part.selector.Requirements()
		for _, r := range requirements {
			if !r.Matches(part.has) {
				lacks = append(lacks, fmt.Sprintf("%q on %s", r.String(), part.whose))
			}
		}
	}
	return strings.Join(lacks, " and ")
}

// Route is whether the API server sends a pod to the injector.
type Route struct {
	Sent bool `json:"sent"`
	// Why has a line for the entry that selects the pod, or for each that does not.
	Why []string `json:"why"`
}

// Route evaluates the webhook configuration's selectors.
func (in *Installation) Route(namespace templates.Namespace, pod *jsontree.Node) Route {
	var route Route
	podLabels := pod.Get("metadata", "labels").Strings()
	for _, w := range in.mutating {
		switch {
		case !w.onPods:
		case w.selects(namespace.Labels, podLabels):
			why := []string{"the webhook " + w.name + " selects it"}
			for _, condition := range w.conditions {
				if condition.Name != optOutCondition {
					why = append(why, fmt.Sprintf("if the matchCondition %q holds", condition.Name))
				}
			}
			return Route{Sent: true, Why: []string{strings.Join(why, ", ")}}
		default:
			route.Why = append(route.Why, "the webhook "+w.name+" needs "+w.unmet(namespace.Labels, podLabels))
		}
	}
	if len(route.Why) == 0 {
		route = Route{Why: []string{"no webhook of the injector is registered for pods"}}
	}
	return route
}

const optOutCondition = "not-opted-out"

func (in *Installation) sends(namespace templates.Namespace, pod *jsontree.Node) bool {
	podLabels, label := pod.Get("metadata", "labels").Strings(), in.Policy.Injector.Label
	if in.configuration == "" {
		return namespace.Labels[label] == "enabled" || podLabels[label] == "enabled"
	}
	return slices.ContainsFunc(in.mutating, func(w webhook) bool { return w.selects(namespace.Labels, podLabels) })
}

// An admission is what becomes of a pod that is created now.
type admission struct {
	inject.Result
	sent bool
	pod  *jsontree.Node
}

// admit takes a pod through both webhooks, as far as their selectors let it reach them.
func (in *Installation) admit(ctx context.Context, set *templates.Set, req inject.Request) admission {
	rules := in.Policy
	rules.Injector.Templates = set
	a := admission{sent: in.sends(req.Namespace, req.Object), pod: req.Object}
	if a.sent {
		a.Result = rules.Injector.Inject(ctx, req)
	}
	if a.Denial == nil {
		a.Denial = in.Validate(ctx, set, req)
	}
	return a
}

// Validate returns why the validating webhook would deny an injected pod, or nil.
func (in *Installation) Validate(ctx context.Context, set *templates.Set, req inject.Request) *inject.Problem {
	rules, podLabels := in.Policy, req.Object.Get("metadata", "labels").Strings()
	rules.Injector.Templates = set
	validated := slices.ContainsFunc(in.validating, func(w webhook) bool { return w.selects(req.Namespace.Labels, podLabels) })
	// Where the allow-list is a ValidatingAdmissionPolicy there may be no entry, and it holds at least in enabled namespaces.
	if !validated && req.Namespace.Labels[rules.Injector.Label] != "enabled" {
		return nil
	}
	req.Object = req.Object.Copy()
	if denials := rules.Validate(ctx, req, nil).Denials; len(denials) > 0 {
		return &denials[0]
	}
	return nil
}
