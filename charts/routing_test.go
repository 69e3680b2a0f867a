package charts

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

const requiredTemplate = "templates: {audit: {required: true, template: a}}\n"

// A placement is a pod's namespace with the injection label of each.
type placement struct{ namespace, namespaceLabel, podLabel string }

func placements() []placement {
	var all []placement
	words := []string{"", "enabled", "disabled", "other"}
	for _, namespace := range []string{"shop", "named", "spared", home, "kube-system", "kube-node-lease"} {
		for _, namespaceLabel := range words {
			for _, podLabel := range words {
				all = append(all, placement{namespace, namespaceLabel, podLabel})
			}
		}
	}
	return all
}

func (p placement) excluded() bool { return p.namespace != "shop" && p.namespace != "named" }

// selected counts 1 if both selectors take the pod. An absent selector takes everything.
func (p placement) selected(t *testing.T, namespaces, objects *metav1.LabelSelector) int {
	t.Helper()
	matches := func(selector *metav1.LabelSelector, set labels.Set, word string) bool {
		if word != "" {
			set["sidecar-injection"] = word
		}
		parsed, err := metav1.LabelSelectorAsSelector(selector)
		must(t, err)
		return selector == nil || parsed.Matches(set)
	}
	return count(matches(namespaces, labels.Set{"kubernetes.io/metadata.name": p.namespace}, p.namespaceLabel) && matches(objects, labels.Set{}, p.podLabel))
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// mutatingEntries returns those that have rules, and a part in their name.
func mutatingEntries(t *testing.T, chart objects, part string) []admissionv1.MutatingWebhook {
	t.Helper()
	return slices.DeleteFunc(only[admissionv1.MutatingWebhookConfiguration](t, chart).Webhooks, func(e admissionv1.MutatingWebhook) bool {
		return len(e.Rules) == 0 || !strings.Contains(e.Name, "."+part+".")
	})
}

// validatingEntries is mutatingEntries for the other configuration.
func validatingEntries(t *testing.T, chart objects, part string) []admissionv1.ValidatingWebhook {
	t.Helper()
	return slices.DeleteFunc(only[admissionv1.ValidatingWebhookConfiguration](t, chart).Webhooks, func(e admissionv1.ValidatingWebhook) bool {
		return len(e.Rules) == 0 || !strings.Contains(e.Name, "."+part+".")
	})
}

func TestEachPodIsSentOnceOrNotAtAll(t *testing.T) {
	for _, all := range []bool{false, true} {
		for _, required := range []bool{false, true} {
			values := fmt.Sprintf("namespaces: {all: %t, names: [named], exclude: [spared]}\nallowedImages: [example.com]\n", all)
			if required {
				values += requiredTemplate
			}
			chart := render(t, values)
			mutating, validating := mutatingEntries(t, chart, "pods"), validatingEntries(t, chart, "pods")
			updates := mutatingEntries(t, chart, "pod-updates")
			for _, p := range placements() {
				open := !p.excluded() && p.namespaceLabel != "disabled"
				on := open && (all || p.namespace == "named" || p.namespaceLabel == "enabled")
				var mutated, updated, validated int
				for _, entry := range updates {
					updated += p.selected(t, entry.NamespaceSelector, entry.ObjectSelector)
				}
				for _, entry := range mutating {
					mutated += p.selected(t, entry.NamespaceSelector, entry.ObjectSelector)
				}
				for _, entry := range validating {
					validated += p.selected(t, entry.NamespaceSelector, entry.ObjectSelector)
				}
				what := fmt.Sprintf("all=%t required=%t %+v", all, required, p)
				equal(t, "calls of /mutate with "+what, mutated, count(on && (required || p.podLabel != "disabled") || open && p.podLabel == "enabled"))
				equal(t, "calls for an update with "+what, updated, mutated)
				equal(t, "calls of /validate with "+what, validated, count(on))
			}
		}
	}
}

func TestImagesCanBeCheckedInAllNamespaces(t *testing.T) {
	const values = "{allowedImages: [example.com], namespaces: {exclude: [spared]}, imagePolicy: {allNamespaces: true}}"
	entries := validatingEntries(t, render(t, values), "pods")
	equal(t, "entries", len(entries), 1)
	binding := only[admissionv1.ValidatingAdmissionPolicyBinding](t, render(t, values, "--set=imagePolicy.engine=admissionPolicy")).Spec.MatchResources
	for _, p := range placements() {
		equal(t, fmt.Sprint("webhook on ", p), p.selected(t, entries[0].NamespaceSelector, entries[0].ObjectSelector), count(!p.excluded()))
		equal(t, fmt.Sprint("policy on ", p), p.selected(t, binding.NamespaceSelector, binding.ObjectSelector), count(!p.excluded()))
	}
}

func TestValidatingEntries(t *testing.T) {
	const configMaps, pods = "Ignore [CREATE UPDATE][configmaps]", " [CREATE UPDATE][pods] [UPDATE][pods/ephemeralcontainers]"
	const allowed = "allowedImages: [example.com]\n"
	for values, want := range map[string][]string{
		"":                                    {configMaps},
		allowed:                               {configMaps, "Fail" + pods},
		allowed + "imagePolicy: {mode: warn}": {configMaps, "Ignore" + pods},
		allowed + requiredTemplate + "imagePolicy: {mode: warn}": {configMaps, "Fail" + pods, "Ignore [UPDATE][pods]"},
		allowed + "imagePolicy: {engine: admissionPolicy}":       {configMaps},
	} {
		chart := render(t, values)
		var got []string
		for _, entry := range slices.Concat(validatingEntries(t, chart, "configmaps"), validatingEntries(t, chart, "pods"), validatingEntries(t, chart, "pod-metadata")) {
			got = append(got, string(*entry.FailurePolicy)+describeRules(entry.Rules))
		}
		equal(t, "entries with "+values, got, want)
	}
}

func describeRules(rules []admissionv1.RuleWithOperations) (text string) {
	for _, rule := range rules {
		text += fmt.Sprintf(" %s%s", rule.Operations, rule.Resources)
	}
	return text
}

func TestMutatingDefaults(t *testing.T) {
	for part, want := range map[string]string{
		"pods":        "Fail 3s IfNeeded NoneOnDryRun /mutate [CREATE][pods]",
		"pod-updates": "Ignore 3s IfNeeded NoneOnDryRun /mutate [UPDATE][pods pods/ephemeralcontainers]",
	} {
		entries := mutatingEntries(t, render(t, ""), part)
		equal(t, "entries", len(entries), 2)
		for _, e := range entries {
			got := fmt.Sprintf("%s %ds %s %s %s%s", *e.FailurePolicy, *e.TimeoutSeconds, *e.ReinvocationPolicy, *e.SideEffects, *e.ClientConfig.Service.Path, describeRules(e.Rules))
			equal(t, e.Name, got, want)
		}
	}
}

func TestCertManagerCanStartWhileTheServerIsDown(t *testing.T) {
	const certManager = "certificates: {source: certManager, certManagerNamespace: shop}\n"
	for values, want := range map[string]int{
		certManager + "namespaces: {all: true}":                                          0,
		certManager + "allowedImages: [example.com]\nimagePolicy: {allNamespaces: true}": 0,
		"certificates: {certManagerNamespace: shop}\nnamespaces: {all: true}":            1,
	} {
		chart, calls := render(t, values), 0
		for _, entry := range mutatingEntries(t, chart, "pods") {
			calls += placement{namespace: "shop"}.selected(t, entry.NamespaceSelector, entry.ObjectSelector)
		}
		for _, entry := range validatingEntries(t, chart, "pods") {
			calls += placement{namespace: "shop"}.selected(t, entry.NamespaceSelector, entry.ObjectSelector)
		}
		equal(t, "calls with "+values, calls, want)
	}
}

func TestOtherKindsGetNarrowRules(t *testing.T) {
	chart := render(t, `
otherKinds:
- {apiGroups: [apps], resources: [deployments, statefulsets], operations: [CREATE, UPDATE], failurePolicy: Ignore}
- {apiGroups: [""], resources: [nodes], scope: Cluster, objectSelector: {matchExpressions: [{key: pool, operator: Exists}]}}
`)
	var got []string
	for _, e := range append(mutatingEntries(t, chart, "deployments"), mutatingEntries(t, chart, "nodes")...) {
		got = append(got, fmt.Sprintf("%s %s%s %s: %s", *e.FailurePolicy, e.Rules[0].APIVersions, describeRules(e.Rules), *e.Rules[0].Scope, metav1.FormatLabelSelector(e.ObjectSelector)))
	}
	equal(t, "entries", got, []string{
		"Ignore [v1] [CREATE UPDATE][deployments statefulsets] Namespaced: sidecar-injection notin (disabled)",
		"Ignore [v1] [CREATE UPDATE][deployments statefulsets] Namespaced: sidecar-injection in (enabled)",
		"Fail [v1] [CREATE][nodes] Cluster: pool,sidecar-injection notin (disabled)",
	})
}
