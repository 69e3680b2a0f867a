package render

import (
	"context"
	"errors"
	"strings"
	"text/template"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/render/value"
)

// A renderer runs a program and leaves a skeleton and its slots. It serves one
// request at a time and is pooled, since making one costs more than a render.
type renderer struct {
	program *Program
	limits  Limits
	bound   map[string]*template.Template
	out     []byte
	slots   []slot
	filler  filler
	run
}

// run is the state of one render.
type run struct {
	mode
	frame
	done     func() error
	vague    bool // a trial has left out structure that it cannot know
	mistakes []*value.Error
	tracker  tracker

	size, steps, work, owed int
}

type mode struct {
	trial       bool // stand in for missing object data
	trace       bool // note the source of each line that is not blank
	noFractions bool // see Trial
	reserve     func(bytes int) bool
}

// frame is the state of the helper that is running, or of the template itself.
type frame struct {
	base  int  // where its output starts
	plain bool // the output is wanted as ordinary text, not as a skeleton
	depth int
	lines []value.Place
	spans []value.Span // of the pod's text in plain output
}

func (r *renderer) render(ctx context.Context, input map[string]any, m mode) *value.Error {
	r.mode, r.done = m, ctx.Err
	if err := r.deadline(); err != nil {
		return err
	}
	if err := r.execute(mainName, input); err != nil {
		return err
	}
	if err := r.hold(len(r.out) * roomPerSkeletonByte); err != nil {
		return err.At(r.program.Start())
	}
	return nil
}

// maxKeptBuffer is the largest buffer that a renderer keeps for the next request: as much as a file can have.
const maxKeptBuffer = 256 << 10

// reset lets go of the request.
func (r *renderer) reset() {
	clear(r.slots)
	r.filler.podScalars = nil
	r.out, r.slots, r.run = r.out[:0], r.slots[:0], run{}
	if cap(r.out) > maxKeptBuffer {
		r.out, r.slots = nil, nil
	}
}

// execute runs the template's own text or a helper.
func (r *renderer) execute(name string, input any) *value.Error {
	bound := r.bound[name]
	if bound == nil {
		tree, _ := r.program.runnable(name)
		if tree == nil {
			hint := message.DidYouMean(message.Clip(name, message.Short), r.program.helperNames())
			return &value.Error{Fault: value.FaultFunction, Cause: "no such helper", Detail: message.Excerpt(name) + hint}
		}
		bound = template.New(mainName).Funcs(template.FuncMap{callName: r.call})
		bound.Tree = tree
		r.bound[strings.Clone(name)] = bound // The name may be part of a request.
	}
	err := bound.Execute(r, input)
	if err == nil {
		return nil
	}
	ours, isOurs := errors.AsType[*value.Error](err)
	if !isOurs {
		return r.program.executionError(name, err)
	}
	if ours.File == "" {
		_, start := r.program.runnable(name)
		return ours.At(start)
	}
	return ours
}

// Write takes the template's literal text. Empty text marks a step.
func (r *renderer) Write(text []byte) (int, error) {
	var err *value.Error
	if len(text) == 0 {
		err = r.step()
	} else {
		r.traceText(text)
		r.out = append(r.out, text...)
		err = r.grow(len(text))
	}
	if err != nil {
		return 0, err
	}
	return len(text), nil
}

// include runs a helper and takes its output back out of the buffer.
func (r *renderer) include(args []any, plain bool) (*piece, *value.Error) {
	if r.depth >= value.MaxNesting {
		return nil, value.TooDeep()
	}
	name, _ := value.Text(args[0])
	outer, size := r.frame, r.size
	r.frame = frame{base: len(r.out), plain: plain, depth: outer.depth + 1}
	if err := r.execute(name, args[1]); err != nil {
		return nil, err
	}
	p := &piece{isSkeleton: true, skeleton: string(r.out[r.base:]), lines: r.lines, spans: r.spans}
	r.out = r.out[:r.base]
	r.frame = outer
	if plain {
		r.size = size // It counts when it is printed.
	}
	return p, r.charge(len(p.skeleton))
}
