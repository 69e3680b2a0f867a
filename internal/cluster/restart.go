package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/injector/injector/internal/drift"
)

// Restart sets a workload's restart annotation, or removes it if stamp is "".
// With a resourceVersion, it fails with a conflict if the workload has changed since.
func (c Client) Restart(ctx context.Context, id drift.ID, stamp, resourceVersion string) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion,omitempty"`
		} `json:"metadata,omitzero"`
		Spec struct {
			Template struct {
				Metadata struct {
					Annotations map[string]*string `json:"annotations"`
				} `json:"metadata"`
			} `json:"template"`
		} `json:"spec"`
	}
	var value *string
	if stamp != "" {
		value = &stamp
	}
	patch.Metadata.ResourceVersion = resourceVersion
	patch.Spec.Template.Metadata.Annotations = map[string]*string{drift.RestartAnnotation: value}
	text, err := json.Marshal(patch)
	if err != nil {
		return fmt.Errorf("encoding the restart of %s: %w", id, err)
	}
	return c.Patch(ctx, id, text)
}
