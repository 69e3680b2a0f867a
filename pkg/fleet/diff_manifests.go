package fleet

import (
	"cmp"
	"context"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/policy"
)

// Environment is an installation that exists only in files.
type Environment struct {
	Cluster inject.Cluster
	// Images is its allow-list.
	Images policy.AllowList
}

// DiffManifests is Diff without a cluster. It previews what going from one
// environment to another would do to the pods of the objects.
func DiffManifests(ctx context.Context, objects []*manifest.Object, base, proposed Environment) (*Preview, error) {
	p := newPreviewer(drift.Chain{Policy: base.policy()}, proposed.Cluster.Injector.Templates)
	for _, object := range objects {
		before, err := base.Cluster.Targets(object)
		if err != nil {
			return nil, err
		}
		after, err := proposed.Cluster.Targets(object)
		if err != nil {
			return nil, err
		}
		for i, target := range before {
			if target.IsPod || base.covers(object) || proposed.covers(object) {
				p.compare(idOfTarget(target), base.next(ctx, target), proposed.next(ctx, after[i]))
			}
		}
	}
	return p.conclude(), ctx.Err()
}

func (e Environment) policy() policy.Policy {
	return policy.Policy{Injector: e.Cluster.Injector, Images: e.Images}
}

// covers reports whether a template is for the object's own kind.
func (e Environment) covers(object *manifest.Object) bool {
	return e.Cluster.Injector.Templates.Covers(object.Group(), object.Kind, "CREATE")
}

// next takes a target through both webhooks.
func (e Environment) next(ctx context.Context, target inject.Target) drift.Next {
	target.Undo()
	req := target.Request()
	req.Explain = true
	next := drift.Next{Own: req.Object.Copy()}
	next.Result, next.Pod = target.Inject(ctx, req), req.Object
	if next.Denial == nil {
		req.Object = req.Object.Copy()
		if denials := e.policy().Validate(ctx, req, nil).Denials; len(denials) > 0 {
			next.Denial = &denials[0]
		}
	}
	if next.Denial != nil {
		next.Failure = next.Denial.String()
	}
	return next
}

func idOfTarget(target inject.Target) ID {
	req := target.Request()
	return ID{Namespace: req.Namespace.Name, Kind: target.Object.Kind, Name: cmp.Or(target.Object.Name, podspec.NameOf(req.Object))}
}
