package doctor

// Whether the webhook configurations send the injector the right pods, in the right order.

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/drift"
)

func (d *doctor) checkSelectors(ctx context.Context) (string, error) {
	if d.Configuration == "" {
		return "", nil
	}
	if slices.ContainsFunc(d.Chain.Mutating, func(w drift.Webhook) bool { return w.OnPods && w.FailsOpen }) {
		d.report(Warning, "set webhook.failurePolicy to Fail, or run injector status after each outage", "pods start uninjected while the injector is down")
	}
	var ownLabels map[string]string
	if d.Deployment != nil {
		ownLabels = d.Deployment.Spec.Template.Labels
	}
	for _, vital := range []struct {
		namespace, effect string
		pod               map[string]string
	}{
		{metav1.NamespaceSystem, "the cluster's own pods cannot start while the injector is down", nil},
		{d.Namespace, "the injector cannot start again once it is down", ownLabels},
	} {
		namespace, err := d.client.Namespace(ctx, vital.namespace)
		if err != nil {
			return "", err
		}
		for _, w := range d.webhooks() {
			if !w.FailsOpen && w.Selects(namespace.Labels, vital.pod) {
				d.report(Error, "exclude it in the namespaceSelector by kubernetes.io/metadata.name, as the chart does: "+d.upgrade(),
					"%s selects the namespace %s, so %s", w.Name, vital.namespace, vital.effect)
			}
		}
	}
	return "kube-system and the injector's own pods do not depend on it", nil
}

func (d *doctor) checkOtherWebhooks(context.Context) (string, error) {
	calledOnce := slices.ContainsFunc(d.Chain.Mutating, func(w drift.Webhook) bool { return w.OnPods && !w.Reinvoked })
	for _, w := range d.Others {
		switch {
		case !w.OnPods:
		case w.Configuration > d.Configuration && calledOnce:
			d.report(Warning, "set the Helm value webhook.reinvocationPolicy to IfNeeded",
				"%s mutates pods after the injector, and containers that it adds get no variables or mounts", w.Configuration)
		case d.Chain.Policy.Injector.Templates.HasRequired():
			d.report(Warning, tolerateFix, "%s mutates pods too; if it edits a required container, the pod is denied", w.Configuration)
		default:
			d.report(OK, "", "%s mutates pods too, and the injector sees its changes", w.Configuration)
		}
	}
	return "no other webhook mutates pods", nil
}

// checkPolicies lists the MutatingAdmissionPolicies on pods. They run before all webhooks, and again after them if they ask to.
func (d *doctor) checkPolicies(ctx context.Context) (string, error) {
	names, served, err := d.client.PoliciesOnPods(ctx)
	if !served {
		return "", nil
	}
	for _, name := range names {
		if d.Chain.Policy.Injector.Templates.HasRequired() {
			d.report(Warning, tolerateFix, "the MutatingAdmissionPolicy %s mutates pods too; if it edits a required container, the pod is denied", name)
		} else {
			d.report(OK, "", "the MutatingAdmissionPolicy %s mutates pods too, and the injector sees its changes", name)
		}
	}
	return "no MutatingAdmissionPolicy mutates pods", err
}

const tolerateFix = "have it leave the required containers alone, or list the variables and mounts that it adds under the template's tolerate"
