// Package offline puts the objects of a manifest through the injector as the
// API server would put them through the webhook.
package offline

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/injector/injector/internal/app/source"
	"github.com/injector/injector/internal/core/nextpod"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// Cluster stands in for the cluster that a manifest would be applied to.
type Cluster struct {
	Injector inject.Injector
	// Namespaces gives labels and annotations. Other namespaces have none.
	Namespaces map[string]templates.Namespace
	// Namespace is for objects that name none; "" means "default".
	Namespace string
	// Explain asks for the full account in each result.
	Explain bool
}

// Admission is the injector's answer for one target.
type Admission struct {
	Target
	inject.Result
	// Unrestored names the values that an older injection replaced and that
	// therefore stay, although that injection is gone.
	Unrestored []string
}

// Inject edits an object and its pod template, replacing an older injection.
// A target that is denied stays as it was. The error is a *manifest.Error.
func (c Cluster) Inject(ctx context.Context, object *manifest.Object) ([]Admission, error) {
	var admissions []Admission
	for _, target := range Targets(object) {
		before, err := target.read()
		if err != nil {
			return nil, err
		}
		after, admission := c.reinject(ctx, target, before)
		if admission.Denial == nil {
			if err := target.write(after); err != nil {
				return nil, err
			}
		}
		admissions = append(admissions, admission)
	}
	return admissions, nil
}

func (c Cluster) reinject(ctx context.Context, target Target, before *jsontree.Node) (*jsontree.Node, Admission) {
	bare := before.Copy()
	var undone inject.Undone
	if c.Injector.Passes(c.request(target, before.Copy())) != inject.ReasonExcludedNamespace {
		undone = c.Injector.Undo(bare)
	}
	after, result := c.admit(ctx, target, bare)

	// A replaced value looks like the pod's own the second time, and the new
	// record would forget it. So where nothing else differs, the old one stays.
	if len(undone.Unrestored) > 0 && c.sameInjection(before, after, result) {
		return before, Admission{Target: target, Result: result}
	}
	return after, Admission{Target: target, Result: result, Unrestored: undone.Unrestored}
}

func (c Cluster) sameInjection(before, after *jsontree.Node, result inject.Result) bool {
	for _, recorded := range c.Injector.Status(before) {
		if !slices.ContainsFunc(result.Decisions, func(d inject.Decision) bool { return d.Hash == recorded.Hash }) {
			return false
		}
	}
	return bytes.Equal(before.Get("spec").JSON(), after.Get("spec").JSON())
}

// Request returns what the webhook would be asked about a target as it now stands.
func (c Cluster) Request(target Target) (inject.Request, error) {
	written, err := target.read()
	if err != nil {
		return inject.Request{}, err
	}
	return c.request(target, written), nil
}

// admit returns what injection makes of a target's value.
func (c Cluster) admit(ctx context.Context, target Target, written *jsontree.Node) (*jsontree.Node, inject.Result) {
	request := c.request(target, written)
	sent := request.Object.Copy()
	result := c.Injector.Inject(ctx, request)
	return withdraw(request.Object, sent, written), result
}

// request returns what the webhook would be asked when a target with the
// value written is created.
func (c Cluster) request(target Target, written *jsontree.Node) inject.Request {
	o := target.Object
	request := inject.Request{
		Object:    written.Copy(),
		Group:     o.Group(),
		Kind:      o.Kind,
		Operation: "CREATE",
		Namespace: c.NamespaceOf(o),
		Explain:   c.Explain,
	}
	if len(target.Path) > 0 {
		request.Group, request.Kind = "", "Pod"
		request.Workload = templates.Workload{Kind: o.Kind, Name: workloadName(o)}
		claims, _ := jsontree.Parse(o.Get("spec", "volumeClaimTemplates").JSON(), nil) // It was parsed before.
		nextpod.AsController(request.Object, o.Kind, workloadName(o), claims)
	}
	if target.IsPod {
		nextpod.AsAPIServer(request.Object)
	}
	request.Object = request.Object.Copy() // So that the patch starts from here.
	return request
}

// NamespaceOf counts a namespace as enabled unless it says otherwise.
func (c Cluster) NamespaceOf(o *manifest.Object) templates.Namespace {
	name := cmp.Or(o.Namespace, c.Namespace, "default")
	switch {
	case o.Kind == "Namespace" && o.Group() == "":
		name = o.Name // As in the API server's request.
	case isClusterScoped(o):
		return templates.Namespace{}
	}
	labels := map[string]string{source.NameLabel: name, cmp.Or(c.Injector.Label, inject.DefaultLabel): "enabled"}
	maps.Copy(labels, c.Namespaces[name].Labels)
	return templates.Namespace{Name: name, Labels: labels, Annotations: c.Namespaces[name].Annotations}
}

// Removal is what Uninject did to one target.
type Removal struct {
	Target
	inject.Undone
}

// Uninject takes out of an object and its pod template what their status
// annotations list. The error is a *manifest.Error.
func Uninject(injector inject.Injector, object *manifest.Object) ([]Removal, error) {
	var removals []Removal
	for _, target := range Targets(object) {
		value, err := target.read()
		if err != nil {
			return nil, err
		}
		removals = append(removals, Removal{target, injector.Undo(value)})
		if err := target.write(value); err != nil {
			return nil, err
		}
	}
	return removals, nil
}
