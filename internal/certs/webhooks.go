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
	clients []admissionv1.WebhookClientConfig
	patch   func(ctx context.Context, patch []byte) error
}

// configurations reads those that exist.
func (r Registration) configurations(ctx context.Context) ([]configuration, error) {
	api := r.Client.AdmissionregistrationV1()
	mutating, mutatingErr := readConfiguration(ctx, api.MutatingWebhookConfigurations(), "MutatingWebhookConfiguration", r.Configuration,
		func(c *admissionv1.MutatingWebhookConfiguration) (clients []admissionv1.WebhookClientConfig) {
			for _, webhook := range c.Webhooks {
				clients = append(clients, webhook.ClientConfig)
			}
			return clients
		})
	validating, validatingErr := readConfiguration(ctx, api.ValidatingWebhookConfigurations(), "ValidatingWebhookConfiguration", r.Configuration,
		func(c *admissionv1.ValidatingWebhookConfiguration) (clients []admissionv1.WebhookClientConfig) {
			for _, webhook := range c.Webhooks {
				clients = append(clients, webhook.ClientConfig)
			}
			return clients
		})
	return append(mutating, validating...), errors.Join(mutatingErr, validatingErr)
}

type configurationClient[T metav1.Object] interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (T, error)
	Patch(ctx context.Context, name string, kind types.PatchType, patch []byte, options metav1.PatchOptions, subresources ...string) (T, error)
}

func readConfiguration[T metav1.Object](
	ctx context.Context, client configurationClient[T], kind, name string, clients func(T) []admissionv1.WebhookClientConfig,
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
		clients: clients(object),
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
		for _, client := range c.clients {
			if r.owns(client) {
				certs = append(certs, decodeCerts(client.CABundle)...)
			}
		}
	}
	return certs
}

// publish sets the caBundle of our webhooks in c, and nothing else. It fails
// with a conflict if c has changed since it was read.
func (r Registration) publish(ctx context.Context, c configuration, bundle []byte) (written bool, err error) {
	operations := []jsonpatch.Operation{jsonpatch.NewOperation("replace", "/metadata/resourceVersion", c.version)}
	owned := len(c.clients) == 0
	for i, client := range c.clients {
		owned = owned || r.owns(client)
		if r.owns(client) && !bytes.Equal(client.CABundle, bundle) {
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
func (r Registration) verify(configurations []configuration, served *tls.Certificate) error {
	intermediates := x509.NewCertPool()
	for _, der := range served.Certificate[1:] {
		if cert, err := x509.ParseCertificate(der); err == nil {
			intermediates.AddCert(cert)
		}
	}
	for _, c := range configurations {
		for _, client := range c.clients {
			if !r.callsService(client) {
				continue
			}
			options := x509.VerifyOptions{DNSName: r.host(), Intermediates: intermediates}
			if len(client.CABundle) > 0 {
				options.Roots = x509.NewCertPool()
				options.Roots.AppendCertsFromPEM(client.CABundle)
			}
			if _, err := served.Leaf.Verify(options); err != nil {
				return fmt.Errorf("not trusted by the caBundle of %s: %w", c.title, err)
			}
		}
	}
	return nil
}
