// Package explain gives the full account of what happens to an object, with the usual mistakes that it shows.
package explain

import (
	"context"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
)

// Account is what happens to one object.
type Account struct {
	drift.ID
	// Subject is "pod" or "metadata": a workload can have an account of each.
	Subject string `json:"subject"`
	// Route is known only in a cluster. If the pod is not sent, the decisions are what would happen if it were.
	Route *drift.Route `json:"route,omitempty"`
	// Revisions says of each template with a staged edit whether the pod gets "stable" or "candidate".
	Revisions map[string]string `json:"revisions,omitempty"`
	inject.Result
	// State and Reason compare a running pod with the decisions, and Changes say what a restart would change in it.
	State   drift.State `json:"state,omitempty"`
	Reason  string      `json:"reason,omitempty"`
	Changes []string    `json:"changes,omitempty"`
	// Problems keep a pod from running although it is admitted, or say what could not be checked.
	Problems []string `json:"problems,omitempty"`
	Hints    []string `json:"hints,omitempty"`

	needs []drift.Reference
}

// Fails reports whether the object could not be created.
func (a Account) Fails() bool { return a.Denial != nil && (a.Route == nil || a.Route.Sent) }

// A subject is an object to explain.
type subject struct {
	drift.ID
	// object is the whole object, and request is its creation or that of its next pod.
	object  *jsontree.Node
	request inject.Request
	// disowns, if set, says why the workload's selector would not match an injected pod.
	disowns func(pod *jsontree.Node) string
	// routed means that the chain has a cluster's webhook configurations.
	routed bool
}

func explain(ctx context.Context, chain drift.Chain, s subject) (Account, error) {
	a := Account{ID: s.ID, Subject: "metadata"}
	req := s.request
	if req.IsPod() {
		a.Subject = "pod"
	}
	if req.IsPod() && s.routed {
		a.Route = new(chain.Route(req.Namespace, req.Object))
	}
	notSent := a.Route != nil && !a.Route.Sent

	a.Revisions = chain.Revisions(req)
	chain = chain.For(req)
	a.Hints = hints(chain.Policy.Injector, s, notSent)
	req, err := chain.LookUpFor(ctx, req)
	if err != nil {
		return a, err
	}
	own := req.Object.Copy()
	a.Result, err = chain.Inject(ctx, req)
	if err != nil || a.Denial != nil || notSent || !req.IsPod() {
		return a, err
	}
	a.needs = drift.AddedReferences(own, req.Object)
	if s.routed {
		a.Denial = chain.Validate(ctx, req)
	}
	if a.Denial == nil && s.disowns != nil {
		a.Denial = selectorProblem(s.disowns(req.Object))
	}
	return a, nil
}

func selectorProblem(why string) *inject.Problem {
	if why == "" {
		return nil
	}
	return &inject.Problem{Reason: inject.ReasonSelector, Message: why}
}
