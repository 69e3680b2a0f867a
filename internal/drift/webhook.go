package drift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// optOutCondition is the chart's matchCondition. It only repeats what the server decides.
const optOutCondition = "not-opted-out"

// Webhook is an entry of a mutating or validating configuration.
type Webhook struct {
	Configuration, Name          string
	Client                       admissionv1.WebhookClientConfig
	OnPods, FailsOpen, Reinvoked bool

	namespaces, objects labels.Selector
	conditions          []admissionv1.MatchCondition // They are not evaluated.
}

// MutatingEntries returns a configuration's entries.
func MutatingEntries(c *admissionv1.MutatingWebhookConfiguration) []Webhook {
	var entries []Webhook
	for _, w := range c.Webhooks {
		entries = append(entries, Webhook{
			Configuration: c.Name, Name: w.Name, Client: w.ClientConfig,
			OnPods:     slices.ContainsFunc(w.Rules, CoversNewPods),
			FailsOpen:  is(w.FailurePolicy, admissionv1.Ignore),
			Reinvoked:  is(w.ReinvocationPolicy, admissionv1.IfNeededReinvocationPolicy),
			namespaces: selectorOf(w.NamespaceSelector), objects: selectorOf(w.ObjectSelector), conditions: w.MatchConditions,
		})
	}
	return entries
}

// ValidatingEntries returns a configuration's entries.
func ValidatingEntries(c *admissionv1.ValidatingWebhookConfiguration) []Webhook {
	var entries []Webhook
	for _, w := range c.Webhooks {
		entries = append(entries, Webhook{
			Configuration: c.Name, Name: w.Name, Client: w.ClientConfig,
			OnPods:     slices.ContainsFunc(w.Rules, CoversNewPods),
			FailsOpen:  is(w.FailurePolicy, admissionv1.Ignore),
			namespaces: selectorOf(w.NamespaceSelector), objects: selectorOf(w.ObjectSelector), conditions: w.MatchConditions,
		})
	}
	return entries
}

func is[T comparable](field *T, value T) bool { return field != nil && *field == value }

// CoversNewPods reports whether a rule of a webhook or a policy is for the creation of pods.
func CoversNewPods(r admissionv1.RuleWithOperations) bool {
	onPods := covers(r.Resources, "pods") || slices.Contains(r.Resources, "*/*")
	return onPods && covers(r.Operations, admissionv1.Create) && covers(r.APIGroups, "") && !is(r.Scope, admissionv1.ClusterScope)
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

// Selects reports whether the entry's selectors let a new pod reach it.
func (w Webhook) Selects(namespace, pod labels.Set) bool {
	return w.OnPods && w.namespaces.Matches(namespace) && w.objects.Matches(pod)
}

// LetsPodsOptOut reports whether a pod can keep itself from the entry by an annotation.
func (w Webhook) LetsPodsOptOut() bool {
	isOptOut := func(c admissionv1.MatchCondition) bool { return c.Name == optOutCondition }
	return w.OnPods && slices.ContainsFunc(w.conditions, isOptOut)
}

// selection says that the entry selects a pod, and what else must hold.
func (w Webhook) selection() string {
	parts := []string{"the webhook " + w.Name + " selects it"}
	for _, condition := range w.conditions {
		if condition.Name != optOutCondition {
			parts = append(parts, fmt.Sprintf("if the matchCondition %q holds", condition.Name))
		}
	}
	return strings.Join(parts, ", ")
}

// unmet says what a namespace and a pod lack to be selected.
func (w Webhook) unmet(namespace, pod labels.Set) string {
	lacks := append(lacking(w.namespaces, namespace, "the namespace"), lacking(w.objects, pod, "the pod")...)
	return "the webhook " + w.Name + " needs " + strings.Join(lacks, " and ")
}

func lacking(selector labels.Selector, has labels.Set, whose string) []string {
	var lacks []string
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if !r.Matches(has) {
			lacks = append(lacks, fmt.Sprintf("%q on %s", r.String(), whose))
		}
	}
	return lacks
}
