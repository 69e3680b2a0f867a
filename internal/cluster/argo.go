package cluster

import (
	"context"

	"k8s.io/apimachinery/pkg/fields"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
)

// eachRollout visits the Argo Rollouts of a namespace, or of all, each with its pod template. Those that are
// out of reach are left out, which is no error: most clusters have none, and their pods are still judged.
func (c Client) eachRollout(ctx context.Context, namespace string, visit func(*jsontree.Node) error) error {
	listed := false
	err := c.each(ctx, resourceOf(drift.KindRollout), query{namespace: namespace}, func(object *jsontree.Node) error {
		listed = true
		resolved, err := c.withTemplate(ctx, object)
		if resolved == nil {
			return err
		}
		return visit(resolved)
	})
	if !listed && isOutOfReach(err) {
		return nil
	}
	return err
}

// withTemplate gives a Rollout the pod template that its workloadRef leads to, and returns any other
// controller as it is. It returns nil if the reference is out of reach.
func (c Client) withTemplate(ctx context.Context, controller *jsontree.Node) (*jsontree.Node, error) {
	source, refers := drift.TemplateSource(controller)
	if !refers {
		return controller, nil
	}
	r := resource{name: "podtemplates"}
	if source.Kind != "PodTemplate" {
		r = resourceOf(drift.KindNamed(source.Kind))
	}
	if r.name == "" {
		return nil, nil // Argo refuses such a reference too.
	}
	var resolved *jsontree.Node
	// A list of one needs no permission beyond those of a survey.
	err := c.each(ctx, r, query{namespace: source.Namespace, fields: fields.OneTermEqualSelector("metadata.name", source.Name).String()}, func(object *jsontree.Node) error {
		resolved = drift.WithTemplateOf(controller, object)
		return nil
	})
	if isOutOfReach(err) {
		return nil, nil
	}
	return resolved, err
}
