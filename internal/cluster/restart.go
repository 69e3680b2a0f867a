package cluster

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
)

// Restart gives a workload the stamp of a restart, or takes its stamp away if stamp is "".
// With a resourceVersion, it fails with a conflict if the workload has changed since.
func (c Client) Restart(ctx context.Context, id drift.ID, stamp, resourceVersion string) error {
	patch, _ := jsontree.ParseAll("null") // In a merge patch, that removes the field.
	if stamp != "" {
		patch = jsontree.String(stamp)
	}
	for _, key := range slices.Backward(drift.RestartPath(id.Kind)) {
		patch = jsontree.Object(patch.As(key))
	}
	if resourceVersion != "" {
		patch.Set("metadata", jsontree.Object(jsontree.String(resourceVersion).As("resourceVersion")))
	}
	return c.patch(ctx, resourceOf(drift.KindNamed(id.Kind)), id.Namespace, id.Name, types.MergePatchType, patch.JSON())
}
