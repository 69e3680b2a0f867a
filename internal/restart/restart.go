// Package restart replaces the pods of stale workloads without doing harm: it
// tries each one's next pod first, and goes on only while restarts end well.
package restart

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/workload"
)

// Stamp returns the annotation for a restart. It is never the previous one, which would restart nothing.
func Stamp(now time.Time, previous string) string {
	stamp := now.Format(time.RFC3339)
	if stamp == previous {
		return now.Format("2006-01-02T15:04:05.000000000Z07:00")
	}
	return stamp
}

// Annotate sets a workload's restart annotation, or removes it if stamp is "".
// With a resourceVersion, it fails with a conflict if the workload has changed since.
func Annotate(ctx context.Context, client cluster.Client, id workload.ID, stamp, resourceVersion string) error {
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
	patch.Spec.Template.Metadata.Annotations = map[string]*string{workload.RestartAnnotation: value}
	text, err := json.Marshal(patch)
	if err != nil {
		return fmt.Errorf("encoding the restart of %s: %w", id, err)
	}
	return client.Patch(ctx, id, text)
}
