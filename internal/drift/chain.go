package drift

// A Chain works out what becomes of a pod that is created now: whether the API server sends it
// to the injector, what it gets there, and whether validation lets it pass. It sends nothing itself.

import (
	"context"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

// Chain is an installation's two webhooks, and the way to them.
type Chain struct {
	Policy policy.Policy
	// Without Mutating entries, the chart's default selectors are assumed.
	Mutating, Validating []Webhook
	// TemplatesFor, if set, takes the place of the policy's templates: while a
	// change is staged, not every workload gets the same ones.
	TemplatesFor func(namespace templates.Namespace, w templates.Workload) *templates.Set
	// RevisionsOf, if set, says of each template with a candidate whether a workload gets "stable" or "candidate".
	RevisionsOf func(namespace templates.Namespace, w templates.Workload) map[string]string
	// Accounts, if set, looks up a service account for the templates that read it.
	Accounts func(ctx context.Context, namespace, name string) (templates.ServiceAccount, error)
	// Teams, if set, looks up a namespace's own templates. It returns nil for one that has none.
	Teams func(ctx context.Context, namespace string) (*templates.Set, error)
}

// With returns a chain that gives every workload the same templates.
func (c Chain) With(set *templates.Set) Chain {
	c.Policy.Injector.Templates = set
	c.TemplatesFor, c.RevisionsOf = nil, nil
	return c
}

// For returns the chain with the templates that a request's workload gets.
func (c Chain) For(req inject.Request) Chain {
	if c.TemplatesFor == nil {
		return c
	}
	return c.With(c.TemplatesFor(req.Namespace, req.FindWorkload()))
}

// Revisions returns which revision a request's pod gets of each template that has two.
func (c Chain) Revisions(req inject.Request) map[string]string {
	if c.RevisionsOf == nil || !req.IsPod() {
		return nil
	}
	return c.RevisionsOf(req.Namespace, req.FindWorkload())
}

// Admission is what becomes of a pod.
type Admission struct {
	inject.Result
	// Sent is whether the API server sends it to the injector.
	Sent bool
	// Pod is the pod with what it gets.
	Pod *jsontree.Node
}

// Admit takes a pod through both webhooks, as far as their selectors let it
// reach them. It edits the request's object.
func (c Chain) Admit(ctx context.Context, req inject.Request) (Admission, error) {
	c = c.For(req)
	a := Admission{Sent: c.Sends(req.Namespace, req.Object), Pod: req.Object}
	validated := c.validates(req.Namespace, req.Object)
	if !a.Sent && !validated {
		return a, nil
	}
	req, err := c.LookUpFor(ctx, req)
	if err != nil {
		return a, err
	}
	if a.Sent {
		a.Result = c.inject(ctx, req)
	}
	if a.Denial == nil {
		a.Denial = c.Validate(ctx, req)
	}
	return a, nil
}

// Inject gives the injector's answer to a request, whatever the selectors say. It edits the request's object.
func (c Chain) Inject(ctx context.Context, req inject.Request) (inject.Result, error) {
	c = c.For(req)
	req, err := c.LookUpFor(ctx, req)
	if err != nil {
		return inject.Result{}, err
	}
	return c.inject(ctx, req), nil
}

// inject sets Explain, since only then does the result have the digests and the notes.
func (c Chain) inject(ctx context.Context, req inject.Request) inject.Result {
	req.Explain = true
	return c.Policy.Injector.Inject(ctx, req)
}

// LookUpFor returns a request with its namespace's own templates, and with the pod's service account if a template reads it.
func (c Chain) LookUpFor(ctx context.Context, req inject.Request) (inject.Request, error) {
	var err error
	if c.Teams != nil && req.IsPod() && c.Policy.Injector.Passes(req) == "" {
		if req.Team, err = c.Teams(ctx, req.Namespace.Name); err != nil {
			return req, err
		}
	}
	name, needed := c.Policy.Injector.NeedsAccount(req)
	if !needed || c.Accounts == nil {
		return req, nil
	}
	req.ServiceAccount, err = c.Accounts(ctx, req.Namespace.Name, name)
	return req, err
}

// Validate returns why the validating webhook would deny an injected pod, or nil.
func (c Chain) Validate(ctx context.Context, req inject.Request) *inject.Problem {
	if !c.validates(req.Namespace, req.Object) {
		return nil
	}
	req.Object = req.Object.Copy()
	denials := c.Policy.Validate(ctx, req, nil).Denials
	if len(denials) == 0 {
		return nil
	}
	return &denials[0]
}

// Sends reports whether the API server sends a new pod to the injector.
func (c Chain) Sends(namespace templates.Namespace, pod *jsontree.Node) bool {
	if len(c.Mutating) == 0 {
		return c.isEnabled(namespace.Labels) || c.isEnabled(labelsOf(pod))
	}
	return anySelects(c.Mutating, namespace, pod)
}

// validates reports whether a new pod is held to the allow-list and the required templates. It does not go by the webhook
// entries alone: where the allow-list is a ValidatingAdmissionPolicy there may be none, and that holds at least in enabled namespaces.
func (c Chain) validates(namespace templates.Namespace, pod *jsontree.Node) bool {
	return c.isEnabled(namespace.Labels) || anySelects(c.Validating, namespace, pod)
}

func (c Chain) isEnabled(labels map[string]string) bool {
	return labels[c.Policy.Injector.Label] == "enabled"
}

func anySelects(entries []Webhook, namespace templates.Namespace, pod *jsontree.Node) bool {
	podLabels := labelsOf(pod)
	return slices.ContainsFunc(entries, func(w Webhook) bool { return w.Selects(namespace.Labels, podLabels) })
}

func labelsOf(pod *jsontree.Node) map[string]string { return pod.Get("metadata", "labels").Strings() }

// Route is whether the API server sends a pod to the injector.
type Route struct {
	Sent bool `json:"sent"`
	// Why has a line for the entry that selects the pod, or for each that does not.
	Why []string `json:"why"`
}

// Route evaluates the selectors of the mutating entries.
func (c Chain) Route(namespace templates.Namespace, pod *jsontree.Node) Route {
	var why []string
	podLabels := labelsOf(pod)
	for _, w := range c.Mutating {
		if w.Selects(namespace.Labels, podLabels) {
			return Route{Sent: true, Why: []string{w.selection()}}
		}
		if w.OnPods {
			why = append(why, w.unmet(namespace.Labels, podLabels))
		}
	}
	if len(why) == 0 {
		why = []string{"no webhook of the injector is registered for pods"}
	}
	return Route{Why: why}
}
