// Package render renders a template's text to a body.
//
// What an action prints is data. Rendering writes a token in its place, parses
// that skeleton as YAML, and then fills each value into the scalar where its
// token landed, with the type of the Kubernetes field. No value is ever parsed
// as YAML, so none can change the structure, however it is quoted.
//
// The packages below it are its parts, in the order in which they build on one
// another: fault, data, schema, fill, function and program. Package trial stands on it.
package render

import (
	"context"
	"fmt"
	"sync"
	"text/template"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/render/fault"
	"github.com/injector/injector/internal/render/fill"
	"github.com/injector/injector/internal/render/function"
	"github.com/injector/injector/internal/render/program"
	"github.com/injector/injector/internal/render/schema"
)

// An Engine renders one template. It is safe for concurrent use.
type Engine struct {
	Program *program.Program

	body      *schema.Schema
	values    map[string]any
	isForPods bool
	reads     *reads
	renderers sync.Pool
	skeletons fill.Skeletons
}

// New returns the engine for a program, what it may render, and its .Values. Only one that is for pods has .Pod.
func New(p *program.Program, body *schema.Schema, values map[string]any, isForPods bool) *Engine {
	return &Engine{Program: p, body: body, values: values, isForPods: isForPods, reads: readsOf(p.Uses)}
}

// Result is what a render gives.
type Result struct {
	// Body is nil if the template renders to nothing. Its constant parts are sealed.
	Body   *jsontree.Node
	Errors []*fault.Error
	// Zeros are the places where arithmetic has taken text for 0.
	Zeros []*fault.Error
	// Vague means that a trial has left out structure that it cannot know.
	Vague bool
}

// Render runs the template. It does not panic.
func (e *Engine) Render(ctx context.Context, in *Input) (result Result) {
	r := e.renderer()
	defer func() {
		if cause := recover(); cause != nil {
			internal := &fault.Error{Kind: fault.Internal, Cause: "internal error", Detail: message.Clip(fmt.Sprint(cause), 200)}
			result = Result{Errors: []*fault.Error{internal.At(e.Program.Start())}}
			return
		}
		r.reset()
		e.renderers.Put(r)
	}()
	if err := r.render(ctx, e.dot(in), mode{trial: in.Trial, reserve: in.Reserve}); err != nil {
		return Result{Errors: []*fault.Error{err}}
	}
	result = Result{Zeros: r.zeros, Vague: r.vague}
	result.Body, result.Errors = r.filler.Fill(&e.skeletons, r.out, r.slots, e.body)
	if len(result.Errors) > 0 {
		trace := e.Trace(ctx, in)
		for i, err := range result.Errors {
			result.Errors[i] = err.At(trace.placeOf(err.Line))
		}
	}
	return result
}

func (e *Engine) renderer() *renderer {
	if r, ok := e.renderers.Get().(*renderer); ok {
		return r
	}
	r := &renderer{program: e.Program, bound: map[string]*template.Template{}}
	r.filler.AffordYAML = func(value any) *fault.Error { return r.afford("toYaml", function.YAMLCost(value)) }
	return r
}
