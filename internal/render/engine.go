// Package render renders a template's text to a body.
//
// What an action prints is data. Rendering writes a token in its place, parses
// that skeleton as YAML, and then fills each value into the scalar where its
// token landed, with the type of the Kubernetes field. No value is ever parsed
// as YAML, so none can change the structure, however it is quoted.
//
// A template's text takes these steps:
//
//	program.go, rewrite.go    parse it, and route every call and print through the renderer
//	uses.go, misspelt.go      find what it reads, and names that cannot exist
//	data.go, reads.go         make values of that much of the request
//	renderer.go, call.go      run it within limits.go, calling package funcs
//	print.go                  write the skeleton, with each printed value in a slot
//	fill.go, slots.go         fill the slots in, with the types and rules of schema.go and body.go
//	track.go, podtext.go      follow the pod's text on its way, and keep it from being expanded or run
//	files.go                  turn a container's files into annotations, volumes and mounts
//	trace.go                  after a fault, find the line of the source that caused it
//	trial_*.go                at load, do all this for made-up pods
//	findings.go, sample.go    the same for lint
package render

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"text/template"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/render/funcs"
	"github.com/injector/injector/internal/render/value"
)

// An Engine renders one template. It is safe for concurrent use.
type Engine struct {
	program *Program
	name    string
	options *Options
	body    *Schema
	values  map[string]any
	kinds   Kinds
	limits  Limits
	reads   *reads
	// decodes means that the text calls a function that can make any text of a plain word.
	decodes bool

	renderers sync.Pool
	skeletons skeletonCache
	lastFiles atomic.Pointer[expandedFiles]
}

// Kinds says what a template is for. It may be for both.
type Kinds struct{ Pods, Others bool }

// New returns the engine for a template's name, program, header and .Values.
func New(name string, p *Program, options *Options, kinds Kinds, values map[string]any, limits Limits) *Engine {
	body := bodySchema(bodyKind{otherKinds: kinds.Others, required: options.Required, combinesAffinity: len(options.Combine) > 0})
	return &Engine{
		program: p, name: name, options: options, body: body, values: values, kinds: kinds, limits: limits, reads: readsOf(p.uses),
		skeletons: skeletonCache{limit: limits.Kept},
		decodes:   slices.ContainsFunc(p.sites, func(s *site) bool { return s.Function.Decodes }),
	}
}

// Input is what a template is rendered for.
type Input struct {
	Data
	Params map[string]any
	// FreeParams names the parameters that an annotation has set, and that can be any text.
	FreeParams []string
	// Trial means that the input is made up, and that what it lacks gets a stand-in.
	Trial bool
	// Reserve, if set, is asked for room before a large render grows.
	Reserve func(bytes int) bool

	noFractions bool // see Trial
}

// Output is what a render gives.
type Output struct {
	// Body is nil if the template renders to nothing. Its constant parts are sealed.
	Body   *jsontree.Node
	Errors []*value.Error
	// Mistakes are the failures of corrected functions, past which a trial has gone on.
	Mistakes []*value.Error
	// Vague means that a trial has left out structure that it cannot know.
	Vague bool

	// size is that of the rendered text.
	size int
}

// Render runs the template. It does not panic.
func (e *Engine) Render(ctx context.Context, in *Input) (result Output) {
	r := e.renderer()
	defer func() {
		if cause := recover(); cause != nil {
			internal := &value.Error{Fault: value.FaultInternal, Cause: "internal error", Detail: message.Clip(fmt.Sprint(cause), 200)}
			result = Output{Errors: []*value.Error{internal.At(e.program.Start())}}
			return
		}
		r.reset()
		e.renderers.Put(r)
	}()
	r.tracker.everything = e.decodes
	result = e.run(ctx, r, in)
	if r.tracker.passedOver && hasPlainSeparator(result.Body) {
		r.reset()
		r.tracker.everything = true
		result = e.run(ctx, r, in)
	}
	return result
}

func (e *Engine) run(ctx context.Context, r *renderer, in *Input) Output {
	if err := r.render(ctx, e.dot(in, &r.tracker), mode{trial: in.Trial, noFractions: in.noFractions, reserve: in.Reserve}); err != nil {
		return Output{Errors: []*value.Error{err}}
	}
	result := Output{Mistakes: r.mistakes, Vague: r.vague, size: r.size}
	result.Body, result.Errors = e.fill(r)
	if len(result.Errors) > 0 {
		trace := e.trace(ctx, in)
		for i, err := range result.Errors {
			result.Errors[i] = err.At(trace.placeOf(err.Line))
		}
	}
	return result
}

// fill makes a body of what a renderer has written. An error has a line of the skeleton.
func (e *Engine) fill(r *renderer) (*jsontree.Node, []*value.Error) {
	body, errs := r.filler.fillSkeleton(&e.skeletons, r.out, r.slots, e.body)
	if len(errs) > 0 {
		return nil, errs
	}
	if r.filler.podScalars != nil {
		g := guard{scalars: r.filler.podScalars, expands: e.options.Accepts(ruleKubeletExpansion)}
		g.body(body)
		if len(g.errs) > 0 {
			return nil, g.errs
		}
	}
	if !hasFiles(body) {
		return body, nil
	}
	body, err := e.withFiles(body)
	if err != nil {
		return nil, []*value.Error{err}
	}
	return body, nil
}

func (e *Engine) renderer() *renderer {
	if r, ok := e.renderers.Get().(*renderer); ok {
		return r
	}
	r := &renderer{program: e.program, limits: e.limits, bound: map[string]*template.Template{}}
	r.filler.tracker = &r.tracker
	r.filler.affordYAML = func(printed any) *value.Error { return r.afford("toYaml", funcs.YAMLCost(printed)) }
	return r
}
