package server

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/pkg/templates"
)

// While the chart sees no required template, its webhooks let a pod opt out without asking the server.
// A required template in a ConfigMap outside the release would then be required in name only.

// refuseAvoidable returns an error for each required template, if pods can opt out of the webhook
// configuration of a name. If that cannot be read, it refuses nothing: no check may block an installation.
func refuseAvoidable(ctx context.Context, client kubernetes.Interface, configuration string, edited []*templates.Template) error {
	var faults templates.Errors
	for _, t := range edited {
		if t.Required {
			faults = append(faults, &templates.Error{
				Template: t.Name, File: t.File, Field: "required",
				Cause: "the chart cannot see this template, so the webhooks let a pod avoid it; first set the Helm value webhook.externalRequiredTemplates to true",
			})
		}
	}
	if len(faults) == 0 {
		return nil
	}
	stored, err := client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(ctx, configuration, metav1.GetOptions{})
	if err != nil || !slices.ContainsFunc(drift.MutatingEntries(stored), drift.Webhook.LetsPodsOptOut) {
		return nil //nolint:nilerr // See above.
	}
	return faults
}
