package inject

import (
	"context"
	"errors"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/render/value"
	"github.com/injector/injector/pkg/templates"
)

// render gives each selected template its edits. Every template sees the same object.
func (c *call) render(ctx context.Context, view *merge.View) *Problem {
	if denial := c.renderEach(ctx, c.selected, view); denial != nil {
		return denial
	}
	// The pod's author can write the status annotation, and could hide a part of the pod from a required template by
	// listing it as injected. Now that the edits are known, such a template sees the object less only what they explain.
	if c.job.Status.IsEmpty() {
		return nil
	}
	misled := slices.DeleteFunc(slices.Clone(c.selected), func(p *selected) bool { return !p.Required || !p.ReadsObject() })
	if len(misled) == 0 {
		return nil
	}
	return c.renderEach(ctx, misled, c.job.CheckedView())
}

func (c *call) renderEach(ctx context.Context, some []*selected, view *merge.View) *Problem {
	for _, p := range some {
		problem := c.renderOne(ctx, p, view)
		if problem == nil {
			continue
		}
		if denial := c.fail(p, problem); denial != nil {
			return denial
		}
	}
	c.dropFailed()
	return nil
}

func (c *call) renderOne(ctx context.Context, p *selected, view *merge.View) *Problem {
	if p.mistake != nil {
		return p.mistake
	}
	if p.ReadsWorkload() {
		c.Workload = c.FindWorkload()
	}
	in := templates.Input{Data: c.data(), Settings: p.settings, Reserve: c.Reserve}
	if p.ReadsObject() {
		in.Object = view.Object(p.ReadsSpec())
		if p.Required && c.IsPod() {
			in.Object = asCreated(in.Object)
		}
	}
	rendered, err := p.Render(ctx, in)
	if err != nil {
		return renderProblem(p.Name, err)
	}
	p.rendered = rendered
	p.edits = &merge.Template{
		Name: p.Name, Options: p.Options, Recorded: c.job.Status.Entry(p.Name),
		Body: rendered.Body, Hash: rendered.Hash, Reads: rendered.Reads,
	}
	return nil
}

// asCreated hides what the API server adds to a pod between its mutating and
// its validating webhooks, so that a required template renders the same for both.
func asCreated(pod *jsontree.Node) *jsontree.Node {
	metadata := pod.Get("metadata")
	hidden := []string{"uid", "creationTimestamp", "generation", "resourceVersion"}
	if podspec.HasGeneratedName(metadata) {
		hidden = append(hidden, "name")
	}
	return pod.Without("status").With("metadata", metadata.Without(hidden...))
}

func renderProblem(template string, err error) *Problem {
	fault, ok := errors.AsType[*templates.Error](err)
	if !ok {
		problem := merge.Internal(err)
		problem.Template = template
		return problem
	}
	public := *fault
	public.Template, public.Detail = "", ""
	return &Problem{Template: template, Reason: reasonOf(fault.Fault), Message: public.Error(), Detail: fault.Detail}
}

func reasonOf(fault value.Fault) Reason {
	switch fault {
	case value.FaultParameter:
		return ReasonParameter
	case value.FaultRefusal:
		return ReasonRefused
	case value.FaultLimit:
		return ReasonLimit
	case value.FaultDeadline:
		return ReasonDeadline
	case value.FaultNoRoom:
		return ReasonOverloaded
	case value.FaultInternal:
		return ReasonInternal
	default:
		return ReasonRender
	}
}
