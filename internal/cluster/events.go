package cluster

import (
	"context"
	"strings"
	"time"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
)

// FailedCreations returns for each controller of a namespace, or of all, the
// latest Event that says that it could not create a pod. A StatefulSet, a
// DaemonSet or a Job tells of that in no other way.
func (c Client) FailedCreations(ctx context.Context, namespace string) (map[drift.ID]drift.FailedCreation, error) {
	latest := map[drift.ID]drift.FailedCreation{}
	err := c.each(ctx, resource{name: "events"}, query{namespace: namespace, fields: "reason=FailedCreate"}, func(event *jsontree.Node) error {
		about := event.Get("involvedObject")
		id := drift.ID{Namespace: about.Get("namespace").Str(), Kind: about.Get("kind").Str(), Name: about.Get("name").Str()}
		at, _ := time.Parse(time.RFC3339, event.Get("lastTimestamp").Str()) // One without a time counts as old.
		if !at.Before(latest[id].At) {
			latest[id] = drift.FailedCreation{At: at, Message: strings.Clone(event.Get("message").Str())}
		}
		return nil
	})
	return latest, err
}
