// Package inject applies templates to an object: select, render, merge, record, diff.
//
// It works on the object's own JSON and only adds, so what it does not know or
// does not touch stays as it is. Every call converges: a second one finds what
// the first added and changes nothing.
package inject

import (
	"cmp"
	"context"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

// The defaults of an Injector's Prefix and Label.
const (
	DefaultPrefix = "sidecar.injector"
	DefaultLabel  = "sidecar-injection"
)

// Injector is a set of templates and the settings of an installation. It is safe for concurrent use.
type Injector struct {
	Templates *templates.Set
	// Prefix starts the keys of our annotations.
	Prefix string
	// Label is "disabled" on namespaces and objects that are left alone.
	Label             string
	ExcludeNamespaces []string
}

// Request is an object on its way into a cluster.
type Request struct {
	// Object is edited in place. Parse makes one.
	Object                              *jsontree.Node
	Group, Kind, Operation, Subresource string
	Namespace                           templates.Namespace
	// Workload is worked out from the object's owner if it is not given.
	Workload templates.Workload
	// ServiceAccount is the one that NeedsAccount names. Without it, templates see only that name.
	ServiceAccount templates.ServiceAccount
	// AtAdmission means that the API server is asking, and so that new containers get the token mount.
	AtAdmission bool
	// Reserve, if set, is told of the bytes that a growing patch is about to take. It may wait
	// for room. If it reports false, the call ends with a denial whose reason is ReasonOverloaded.
	Reserve func(bytes int) bool
	// FromNode means that a kubelet is asking.
	FromNode bool
	// Explain asks for the full account, which costs more.
	Explain bool
}

// IsPod reports whether the object is a pod.
func (r *Request) IsPod() bool { return r.Kind == "Pod" && r.Group == "" }

// Passes returns why a request passes unchanged whatever its namespace's labels
// and annotations are, or "" if Inject must decide.
func (i Injector) Passes(req Request) Reason {
	switch {
	case req.Subresource != "":
		return ReasonSubresource
	case req.IsPod() && req.Operation != "CREATE":
		return ReasonOperation
	case slices.Contains(i.ExcludeNamespaces, req.Namespace.Name):
		return ReasonExcludedNamespace
	case !req.IsPod() && !i.Templates.Covers(req.Group, req.Kind, req.Operation):
		return ReasonNoTemplate // A pod goes on, since it may ask for a template that is gone.
	case req.Operation == "UPDATE" && req.Object.Get("metadata", "deletionTimestamp") != nil:
		return ReasonBeingDeleted // Nothing may keep a finalizer from being removed.
	case req.FromNode && isMirrorPod(&req):
		return ReasonMirrorPod
	}
	return ""
}

// NeedsAccount returns the name of a pod's service account, and whether the caller
// must look it up for Request.ServiceAccount.
func (i Injector) NeedsAccount(req Request) (name string, needed bool) {
	return cmp.Or(req.Object.Get("spec", "serviceAccountName").Str(), "default"), req.IsPod()
}

// Inject applies the templates to a request's object. It does not panic.
func (i Injector) Inject(ctx context.Context, req Request) Result {
	c := call{Injector: i, Request: req}
	c.run(ctx, c.inject)
	return c.result
}

// Input returns what a request's templates are rendered with, given a decision's parameters.
func (r *Request) Input(params []templates.Setting) templates.Input {
	given := slices.DeleteFunc(slices.Clone(params), func(s templates.Setting) bool { return s.From == "" || s.From == templates.FromDefault })
	return templates.Input{Object: r.Object, Namespace: r.Namespace, Workload: cmp.Or(r.Workload, workloadOf(r)), Settings: given}
}

// A call is one pass over one object.
type call struct {
	Injector
	Request
	// auditing means that only the required templates count, and that nothing is kept.
	auditing  bool
	statusKey string
	record    record  // what the status annotation claims
	plans     []*plan // the templates that apply, in their order
	warnings  warnings
	result    Result
}

// A plan is a template that applies to the object.
type plan struct {
	*templates.Template
	templates.Rendered
	settings []templates.Setting
	recorded *entry // nil if the status does not list the template
	decision int    // its index in the result
}

// run selects and renders, and then calls finish. A denial leaves the object as it came.
func (c *call) run(ctx context.Context, finish func(context.Context) *Problem) {
	defer func() {
		if cause := recover(); cause != nil {
			c.result.Denial = internalProblem("", cause)
		}
		if c.result.Warnings = c.warnings; c.result.Denial != nil && c.Object != nil {
			c.Object.Revert()
			c.result.Patch = nil
			c.withdrawDecisions()
		}
	}()
	if c.result.Skipped = c.Passes(c.Request); c.result.Skipped != "" {
		return
	}
	c.Prefix, c.Label, c.statusKey = c.prefix(), cmp.Or(c.Label, DefaultLabel), c.StatusKey()
	if c.Object != nil {
		c.Object.Settle()
	}
	if c.result.Denial = checkObject(c.Object, c.IsPod()); c.result.Denial != nil {
		return
	}
	c.record, _ = readRecord(c.Object, c.statusKey)
	view := c.record.view(c.Object, c.statusKey)
	if c.result.Denial = c.selectTemplates(view.metadata()); c.result.Denial != nil || len(c.plans) == 0 {
		return
	}
	if c.result.Denial = c.render(ctx, view); c.result.Denial == nil {
		c.result.Denial = finish(ctx)
	}
}

func (i Injector) prefix() string { return cmp.Or(i.Prefix, DefaultPrefix) }

// StatusKey returns the key of the status annotation.
func (i Injector) StatusKey() string { return i.prefix() + "/status" }

// render gives each plan its body. Every template sees the same object.
func (c *call) render(ctx context.Context, view *view) *Problem {
	for _, p := range slices.Clone(c.plans) {
		if problem := c.renderPlan(ctx, p, view); problem != nil && !c.survives(p, problem) {
			return problem
		}
	}
	return c.renderAgainIfMisled(ctx)
}

func (c *call) renderPlan(ctx context.Context, p *plan, view *view) *Problem {
	if p.ReadsWorkload() && c.Workload == (templates.Workload{}) {
		c.Workload = workloadOf(&c.Request)
	}
	in := templates.Input{Namespace: c.Namespace, Workload: c.Workload, Settings: p.settings}
	if p.ReadsObject() {
		if in.Object = view.object(p.ReadsSpec()); p.Required && c.IsPod() {
			in.Object = asCreated(in.Object)
		}
	}
	var err error
	if p.Rendered, err = p.Render(ctx, in); err != nil {
		return renderProblem(p.Name, err)
	}
	return nil
}

// survives notes a template's failure, and reports whether the object goes on without it.
func (c *call) survives(p *plan, problem *Problem) bool {
	decision := &c.result.Decisions[p.decision]
	decision.Outcome, decision.Reason = OutcomeFailed, problem.Reason
	if c.Explain {
		decision.Note = Problem{Message: problem.Message, Detail: problem.Detail}.String()
	}
	if skips := p.SkipOnError || (c.auditing && !p.Required); !skips || problem.Reason == ReasonMalformed {
		return false
	}
	warning := *problem
	warning.Message = "skipped: " + warning.Message
	c.warnings.add(&warning)
	c.plans = slices.DeleteFunc(c.plans, func(other *plan) bool { return other == p })
	return true
}

// withdrawDecisions leaves the templates that were skipped or failed: a denial applies none.
func (c *call) withdrawDecisions() {
	c.result.Decisions = slices.DeleteFunc(c.result.Decisions, func(d Decision) bool {
		return d.Outcome != OutcomeSkipped && d.Outcome != OutcomeFailed
	})
}

// inject merges the plans into the object, and records and diffs what they changed.
func (c *call) inject(ctx context.Context) *Problem {
	m := newMerger(c)
	// A template applies whole or not at all, so the others start again without it.
	for problem := m.merge(ctx); problem != nil; problem = m.merge(ctx) {
		if m.step == nil || !c.survives(m.step.plan, problem) {
			return problem
		}
		c.Object.Revert()
		m = newMerger(c)
	}
	changed := m.changed()
	c.decide(m)
	if changed {
		m.advise()
		if problem := m.writeStatus(); problem != nil {
			return problem
		}
	}
	for _, warning := range m.warnings {
		c.warnings.add(&warning)
	}
	var err error
	if !changed {
		return nil
	} else if c.result.Patch, err = c.Object.AppendPatch(make([]byte, 0, m.patchSize())); err != nil {
		return internalProblem("", err)
	}
	return nil
}

func (c *call) decide(m *merger) {
	for _, s := range m.steps {
		decision := &c.result.Decisions[s.decision]
		decision.Hash, decision.Changes = s.Hash, s.changes
		switch {
		case len(s.marks) > 0:
			decision.Outcome = OutcomeApplied
		case s.Body == nil:
			decision.Outcome, decision.Reason = OutcomeUnchanged, ReasonEmpty
		default:
			decision.Outcome, decision.Reason = OutcomeUnchanged, ReasonPresent
		}
	}
}
