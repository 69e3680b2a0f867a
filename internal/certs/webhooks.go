package certs

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"

	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

const fieldManager = "injector"

// Registration names the objects through which the API server calls the webhook.
type Registration struct {
	Client             kubernetes.Interface
	Namespace, Service string
	// Configuration names the mutating and the validating webhook
	// configuration. Either may be absent.
	Configuration string
}

func (r Registration) host() string { return r.Service + "." + r.Namespace + ".svc" }

// A configuration is what the mutating and the validating kind have in common.
type configuration struct {
	title   string
	version string
	entries []entry
	patch   func(ctx context.Context, patch []byte) error
}

// An entry is one webhook of a configuration.
type entry struct {
	client admissionv1.WebhookClientConfig
	// isIdle means that it has no rules, so the API server never calls it.
	isIdle, failsOpen bool
}

func newEntry(client admissionv1.WebhookClientConfig, rules []admissionv1.RuleWithOperations, policy *admissionv1.FailurePolicyType) entry {
	return entry{client: client, isIdle: len(rules) == 0, failsOpen: policy != nil && *policy == admissionv1.Ignore}
}

// configurations reads those that exist.
func (r Registration) configurations(ctx context.Context) ([]configuration, error) {
	api := r.Client.AdmissionregistrationV1()
	mutating, mutatingErr := readConfiguration(ctx, api.MutatingWebhookConfigurations(), "MutatingWebhookConfiguration", r.Configuration,
		func(c *admissionv1.MutatingWebhookConfiguration) (entries []entry) {
			for _, webhook := range c.Webhooks {
				entries = append(entries, newEntry(webhook.ClientConfig, webhook.Rules, webhook.FailurePolicy))
			}
			return entries
		})
	validating, validatingErr := readConfiguration(ctx, api.ValidatingWebhookConfigurations(), "ValidatingWebhookConfiguration", r.Configuration,
		func(c *admissionv1.ValidatingWebhookConfiguration) (entries []entry) {
			for _, webhook := range c.Webhooks {
				entries = append(entries, newEntry(webhook.ClientConfig, webhook.Rules, webhook.FailurePolicy))
			}
			return entries
		})
	return append(mutating, validating...), errors.Join(mutatingErr, validatingErr)
}

type configurationClient[T metav1.Object] interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (T, error)
	Patch(ctx context.Context, name string, kind types.PatchType, patch []byte, options metav1.PatchOptions, subresources ...string) (T, error)
}

func readConfiguration[T metav1.Object](
	ctx context.Context, client configurationClient[T], kind, name string, entries func(T) []entry,
) ([]configuration, error) {
	object, err := client.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read %s %s: %w", kind, name, err)
	}
	return []configuration{{
		title:   kind + " " + name,
		version: object.GetResourceVersion(),
		entries: entries(object),
		patch: func(ctx context.Context, patch []byte) error {
			_, err := client.Patch(ctx, name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
			return err
		},
	}}, nil
}

func (r Registration) callsService(client admissionv1.WebhookClientConfig) bool {
	return client.Service != nil && client.Service.Namespace == r.Namespace && client.Service.Name == r.Service
}

// owns is false for a webhook that calls another Service, so that a wrong name
// cannot break another installation.
func (r Registration) owns(client admissionv1.WebhookClientConfig) bool {
	return client.URL != nil || r.callsService(client)
}

// published returns the certificates in our webhooks' bundles.
func (r Registration) published(configurations []configuration) []*x509.Certificate {
	var certs []*x509.Certificate
	for _, c := range configurations {
		for _, e := range c.entries {
			if r.owns(e.client) {
				certs = append(certs, decodeCerts(e.client.CABundle)...)
			}
		}
	}
	return certs
}

// publish sets the caBundle of our webhooks in c, and nothing else. It fails
// with a conflict if c has changed since it was read.
func (r Registration) publish(ctx context.Context, c configuration, bundle []byte) (written bool, err error) {
	operations := []jsonpatch.Operation{jsonpatch.NewOperation("replace", "/metadata/resourceVersion", c.version)}
	owned := len(c.entries) == 0
	for i, e := range c.entries {
		owned = owned || r.owns(e.client)
		if r.owns(e.client) && !bytes.Equal(e.client.CABundle, bundle) {
			operations = append(operations, jsonpatch.NewOperation("add", fmt.Sprintf("/webhooks/%d/clientConfig/caBundle", i), bundle))
		}
	}
	if !owned {
		return false, fmt.Errorf("no webhook in %s calls Service %s/%s; check --webhook-configuration and --service", c.title, r.Namespace, r.Service)
	}
	if len(operations) == 1 {
		return false, nil
	}
	patch, err := json.Marshal(operations)
	if err == nil {
		err = c.patch(ctx, patch)
	}
	if err != nil {
		return false, fmt.Errorf("write the caBundle of %s: %w", c.title, err)
	}
	return true, nil
}

// verify checks served as the API server would on a call to the Service.
//
// It leaves out an entry that is idle, and one that fails open and has no caBundle yet. No request
// is refused for those, while an unready replica would fail the entries that do have a bundle.
func (r Registration) verify(configurations []configuration, served *tls.Certificate) error {
	intermediates := x509.NewCertPool()
	for _, der := range served.Certificate[1:] {
		if cert, err := x509.ParseCertificate(der); err == nil {
			intermediates.AddCert(cert)
		}
	}
	for _, c := range configurations {
		for _, e := range c.entries {
			hasBundle := len(e.client.CABundle) > 0
			if !r.callsService(e.client) || e.isIdle || (e.failsOpen && !hasBundle) {
				continue
			}
			options := x509.VerifyOptions{DNSName: r.host(), Intermediates: intermediates}
			if hasBundle {
				options.Roots = x509.NewCertPool()
				options.Roots.AppendCertsFromPEM(e.client.CABundle)
			}
			if _, err := served.Leaf.Verify(options); err != nil {
				return fmt.Errorf("not trusted by the caBundle of %s: %w", c.title, err)
			}
		}
	}
	return nil
}
