// Package inject applies templates to an object: select, render, merge, record, diff.
//
// It works on the object's own JSON, so what it does not know or does not touch stays as
// it is. Every call converges: a second one finds what the first added and changes nothing.
//
// An Injector takes one admission request. A Cluster takes manifests as bytes, and is the place to start from another module.
package inject

import (
	"cmp"
	"context"
	"slices"

	"github.com/injector/injector/internal/merge"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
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
	// Images is asked for a variable that a template extends, and an entrypoint that it wraps. Without it, no image is known.
	Images podspec.Images
	// IsMirror, if set, says whether required templates take an image for a template's that differs from it in the registry. Without it, they take none.
	IsMirror func(image string) bool
}

// Inject applies the templates to a request's object. A denial leaves the object as it came. It does not panic.
func (i Injector) Inject(ctx context.Context, req Request) Result {
	if req.Team != nil && req.IsPod() && i.Passes(req) == "" {
		return i.injectWithTeam(ctx, req)
	}
	return i.injectPass(ctx, req, pass{})
}

func (i Injector) injectPass(ctx context.Context, req Request, which pass) Result {
	c := &call{Injector: i, Request: req, pass: which}
	c.guard(func() *Problem {
		if denial := c.prepare(ctx); denial != nil {
			return denial
		}
		if c.isPodUpdate() {
			return c.merge(ctx, merge.ApplyToUpdated(c.updatedContainers()), merge.CheckValidity, merge.EnforceOnDebug, merge.WriteStatusOfUpdate, merge.WritePatch)
		}
		return c.merge(ctx,
			merge.Apply,            // Decide each edit, make it, and enter it in the ledger.
			merge.RaisePodRequests, // Make room for new containers in what the API server has derived.
			merge.CheckValidity,    // Would the API server take the result?
			merge.Enforce,          // Do the required edits hold?
			merge.Advise,           // Is it allowed, and yet harmful?
			merge.MountToken,       // Save the API server a second call.
			merge.WriteStatus,
			merge.WritePatch,
		)
	})
	return c.result
}

// A call is one pass over one object.
type call struct {
	Injector
	Request
	pass pass
	// auditing means that only the required templates count, and that nothing is changed.
	auditing bool
	job      merge.Job
	selected []*selected // the templates that apply, in their order
	warnings merge.Warnings
	result   Result
	// hasWaited means that the time for reading images is used up.
	hasWaited bool
}

// A selected is a template that applies to the object.
type selected struct {
	*templates.Template
	settings []templates.Setting
	decision int // its index in the result
	// mistake, if set, is what the object asks of the template that cannot be. It fails the template.
	mistake  *Problem
	rendered templates.Rendered
	// edits is nil until the template is rendered, and once it has failed.
	edits *merge.Template
}

// prepare selects the templates and renders them. They see the object without what an earlier call added.
func (c *call) prepare(ctx context.Context) *Problem {
	c.result.Skipped = c.Passes(c.Request)
	if c.result.Skipped != "" {
		return nil
	}
	if denial := checkObject(c.Object, c.IsPod()); denial != nil {
		return denial
	}
	c.Object.Settle()
	c.job = merge.Job{
		Object: c.Object, Written: c.written, IsPod: c.IsPod(), StatusKey: c.StatusKey(),
		FromWorkload: !slices.Contains([]string{"", "Pod", "PodTemplate"}, c.Workload.Kind),
		Explain:      c.Explain, AtAdmission: c.AtAdmission, Reserve: c.Reserve,
		Outside: merge.Outside{Images: c.Images, IsMirror: c.IsMirror, Manifest: c.manifest},
	}
	if c.pass.isTeams {
		c.job.StatusKey = TeamStatusKey(c.job.StatusKey)
	}
	c.job.Status, _ = annotation.Read(c.Object, c.job.StatusKey)
	view := c.job.View()
	if denial := c.selectTemplates(view.Metadata()); denial != nil {
		return denial
	}
	return c.render(ctx, view)
}

// merge takes the rendered templates through the stages. A template applies whole
// or not at all, so if some fail and may be skipped, the others start again without them.
func (c *call) merge(ctx context.Context, stages ...merge.Stage) *Problem {
	for len(c.selected) > 0 {
		m := c.run(ctx, stages)
		if len(m.Failures) == 0 {
			c.report(m)
			return nil
		}
		if denial := c.skipFailed(m); denial != nil {
			return denial
		}
		c.Object.Revert()
	}
	return nil
}

// skipFailed drops the templates that failed in a merge, or returns the denial if the first failure cannot be skipped.
//
// Only the first failure can deny the pod. Say that the optional template logs fails, and that the required template
// proxy then fails over a port that logs has taken. Without logs, proxy may succeed, so the next merge decides.
func (c *call) skipFailed(m *merge.Merge) *Problem {
	byName := make(map[string]*selected, len(c.selected))
	for _, p := range c.selected {
		byName[p.Name] = p
	}
	for at, failure := range m.Failures {
		problem, p := &failure, byName[failure.Template]
		switch {
		case p != nil && c.maySkip(p, problem):
			c.fail(p, problem)
		case at > 0:
		case p != nil:
			return c.fail(p, problem)
		default:
			return problem
		}
	}
	c.dropFailed()
	return nil
}

func (c *call) maySkip(p *selected, problem *Problem) bool {
	isTemplates := problem.Reason != ReasonMalformed && problem.Reason != ReasonOverloaded
	return isTemplates && (p.SkipOnError() || (!p.Required && (c.auditing || c.isPodUpdate())))
}

// fail notes a template's failure. It returns the denial, or nil if the object goes on without the template.
func (c *call) fail(p *selected, problem *Problem) *Problem {
	p.edits = nil
	decision := &c.result.Decisions[p.decision]
	decision.Outcome, decision.Reason = OutcomeFailed, problem.Reason
	if c.Explain {
		decision.Note = Problem{Message: problem.Message, Detail: problem.Detail}.String()
	}
	if !c.maySkip(p, problem) {
		return problem
	}
	warning := *problem
	warning.Message = "skipped: " + warning.Message
	c.warnings.Add(&warning)
	return nil
}

// dropFailed leaves the templates that have edits, and makes the job of those.
func (c *call) dropFailed() {
	c.selected = slices.DeleteFunc(c.selected, func(p *selected) bool { return p.edits == nil })
	c.job.Templates = make([]*merge.Template, len(c.selected))
	for at, p := range c.selected {
		c.job.Templates[at] = p.edits
	}
}

// guard runs the call's work. It makes a denial of a panic, and after a denial takes back all that was done.
func (c *call) guard(work func() *Problem) {
	defer func() {
		if cause := recover(); cause != nil {
			c.result.Denial = merge.Internal(cause)
		}
		c.result.Warnings = c.warnings
		if c.result.Denial == nil {
			return
		}
		if c.job.Object != nil {
			c.Object.Revert()
		}
		c.result.Patch = nil
		c.result.Decisions = slices.DeleteFunc(c.result.Decisions, func(d Decision) bool {
			return d.Outcome != OutcomeSkipped && d.Outcome != OutcomeFailed
		})
	}()
	c.Prefix, c.Label = c.prefix(), cmp.Or(c.Label, DefaultLabel)
	c.result.Denial = work()
}

func (i Injector) prefix() string { return cmp.Or(i.Prefix, DefaultPrefix) }
