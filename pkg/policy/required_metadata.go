// An update must leave a required label or annotation as it is, or give it the value that its template now has.
//
// Suppose that a required template labels a pod tier=audited, and that a NetworkPolicy selects that label. Then
// "kubectl label pod web tier-" is denied. A pod that is older than the template and lacks the label is left alone.

package policy

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
)

// checkMetadata judges the labels and annotations that an update changes or removes.
func (p Policy) checkMetadata(ctx context.Context, req inject.Request, old *jsontree.Node) []inject.Problem {
	if !p.Injector.Templates.HasRequired() || sameMetadata(old, req.Object) {
		return nil
	}
	before, problem := p.Injector.Requirements(ctx, withObject(req, old))
	if problem != nil {
		return nil // Nothing is known to be required, and controllers must go on editing such a pod.
	}
	held := slices.DeleteFunc(before.Metadata(), func(required inject.RequiredValue) bool { return valueIn(old, required) == nil })
	var denials []inject.Problem
	for _, required := range held {
		now := valueIn(req.Object, required)
		if now == nil || (now.Str() != valueIn(old, required).Str() && now.Str() != required.Value) {
			denials = append(denials, inject.Problem{
				Template: required.Template, Reason: inject.ReasonRequired,
				Message: fmt.Sprintf("metadata.%s[%s] is required, so an update cannot change or remove it", required.Field, required.Key),
			})
		}
	}
	if len(denials) > 0 || len(held) == 0 {
		return denials
	}
	// One update could otherwise take away a label that the template prints, and the next what it requires.
	if _, problem := p.Injector.Requirements(ctx, req); problem != nil {
		problem.Message = "after this update the pod's required labels and annotations cannot be worked out: " + problem.Message
		return []inject.Problem{*problem}
	}
	return nil
}

func valueIn(pod *jsontree.Node, required inject.RequiredValue) *jsontree.Node {
	return pod.Get("metadata", required.Field, required.Key)
}

func sameMetadata(a, b *jsontree.Node) bool {
	same := func(field string) bool {
		return maps.Equal(a.Get("metadata", field).Strings(), b.Get("metadata", field).Strings())
	}
	return same("labels") && same("annotations")
}
