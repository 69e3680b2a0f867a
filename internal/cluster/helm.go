package cluster

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HelmValues returns, as JSON, the values that the user gave a Helm release: what helm get values prints.
// It returns nil if Helm has no deployed revision of that release in the namespace's Secrets.
func (c Client) HelmValues(ctx context.Context, namespace, release string) ([]byte, error) {
	found, err := c.CoreV1().Secrets(namespace).List(ctx, metav1.ListOptions{LabelSelector: "owner=helm,status=deployed,name=" + release})
	if err != nil || len(found.Items) == 0 {
		return nil, Failed(err, "list", "secrets", namespace)
	}
	// Helm stores a revision as JSON, which it compresses and then encodes once more than a Secret needs.
	secret := found.Items[0]
	var revision struct {
		Config json.RawMessage `json:"config"`
	}
	text, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(secret.Data["release"])))
	if err == nil {
		err = json.NewDecoder(text).Decode(&revision)
	}
	if err != nil {
		return nil, fmt.Errorf("reading Helm's Secret %s/%s: %w", namespace, secret.Name, err)
	}
	if revision.Config == nil {
		return []byte("{}"), nil
	}
	return revision.Config, nil
}
