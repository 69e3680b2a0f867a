package e2e

// The differential test also adds a debug container to the pods that both accept. The cases have only
// optional templates, so whatever those do to it, the API server must take it if it would without them.

import (
	"bytes"
	"fmt"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/injector/injector/internal/jsontree"
)

// debugEdited is bothAccept for a case whose debug container got an edit.
const debugEdited = "both accept, with an edited debug container"

// registerForDebug sends a namespace's new debug containers to a webhook.
func (c *cluster) registerForDebug(t *testing.T, name string, at admissionregistrationv1.WebhookClientConfig, namespaces *metav1.LabelSelector) {
	t.Helper()
	c.createForTest(t, &admissionregistrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks: []admissionregistrationv1.MutatingWebhook{{
			Name:                    name + ".example.com",
			ClientConfig:            at,
			Rules:                   coreRules([]string{"pods/ephemeralcontainers"}, admissionregistrationv1.Update),
			NamespaceSelector:       namespaces,
			SideEffects:             new(admissionregistrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	})
}

func (c *cluster) compareDebugging(t *testing.T, one validityCase) (string, error) {
	plain, refusal := c.debug(t, withNobody, one)
	if refusal != nil {
		return bothAccept, nil // The debug container is invalid by itself.
	}
	edited, err := c.debug(t, withInjector, one)
	switch {
	case err != nil:
		return "", fmt.Errorf("with the debug container %s: %w", one.debug.JSON(), err)
	case bytes.Equal(plain, edited):
		return bothAccept, nil
	}
	return debugEdited, nil
}

// debug creates a case's pod, and returns its debug containers as they would be stored.
func (c *cluster) debug(t *testing.T, namespace string, one validityCase) ([]byte, error) {
	pod, api := one.pod.Copy(), c.Client.CoreV1().RESTClient()
	pod.Get("metadata").Set("name", jsontree.String(one.name))
	creation := api.Post().Namespace(namespace).Resource("pods").SetHeader("Content-Type", "application/json")
	if err := creation.WarningHandlerWithContext(warningCollector{}).Body(pod.JSON()).Do(t.Context()).Error(); err != nil {
		return nil, err
	}
	patch := fmt.Appendf(nil, `{"spec": {"ephemeralContainers": [%s]}}`, one.debug.JSON())
	update := api.Patch(types.MergePatchType).Namespace(namespace).Resource("pods").Name(one.name).SubResource("ephemeralcontainers")
	result := update.SetHeader("Accept", "application/json").WarningHandlerWithContext(warningCollector{}).Body(patch).Do(t.Context())
	if err := result.Error(); err != nil {
		return nil, err
	}
	answer, _ := result.Raw()
	stored, err := jsontree.Parse(answer, nil)
	return stored.Get("spec", "ephemeralContainers").JSON(), err
}
