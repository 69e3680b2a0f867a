package templates

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/injector/injector/internal/core/suggest"
)

const (
	// callName is the one function that a rewritten tree calls.
	callName = "_call"
	// printName is the function of an action that only prints. Nobody can type it.
	printName = "(print)"

	// callWork is what a call or a step counts for, whatever data it handles.
	callWork = 64
	// deadlineWork is how much work is done between looks at the deadline.
	deadlineWork = 16 << 10
)

// A renderer runs a program and leaves a skeleton and its slots. It serves one
// request at a time and is pooled, since making one costs more than a render.
type renderer struct {
	program *program
	bound   map[string]*template.Template
	out     []byte
	slots   []slot
	path    []pathStep // for the filler
	run
}

// run is the state of one render.
type run struct {
	done  func() error
	mode  mode
	base  int  // where the present helper's output starts
	plain bool // the output is wanted as ordinary text, not as a skeleton
	vague bool // a trial has left out structure that it cannot know
	lines []place

	size, steps, work, depth int
}

type mode struct {
	trial bool // stand in for missing object data
	trace bool // note the source of each line that is not blank
}

func (r *renderer) render(ctx context.Context, data map[string]any, m mode) *Error {
	r.reset()
	r.done, r.mode = ctx.Err, m
	if fault := r.deadline(); fault != nil {
		return fault
	}
	return r.execute(mainTree, data)
}

// reset lets go of the request.
func (r *renderer) reset() {
	clear(r.slots)
	clear(r.path[:cap(r.path)])
	r.out, r.slots, r.run = r.out[:0], r.slots[:0], run{}
	if cap(r.out) > maxSkeletonBytes {
		r.out, r.slots = nil, nil
	}
}

func (r *renderer) execute(name string, data any) *Error {
	t := r.program.trees[name]
	if t == nil {
		known := slices.Collect(maps.Keys(r.program.trees))
		return &Error{Fault: FaultFunction, Cause: "no such helper", Detail: excerpt(name) + suggest.Hint(clip(name, 80), known)}
	}
	bound := r.bound[name]
	if bound == nil {
		bound = template.New(mainTree).Funcs(template.FuncMap{callName: r.call})
		bound.Tree, r.bound[name] = t.rewritten, bound
	}
	err := bound.Execute(r, data)
	if err == nil {
		return nil
	}
	fault, ours := errors.AsType[*Error](err)
	if !ours {
		return executionError(t.source, err)
	}
	if fault.File == "" {
		at := t.source.placeOf(t.written.Root.Pos)
		fault.File, fault.Line = at.file, at.line
	}
	return fault
}

// executionError reads text/template's own complaints, such as a range over text.
func executionError(src *source, err error) *Error {
	fault := src.line(0).errorf("an action cannot be evaluated")
	fault.Fault, fault.origin, fault.Detail = FaultFunction, fromObject, err.Error()
	if match := parseError.FindStringSubmatch(err.Error()); match != nil {
		line, _ := strconv.Atoi(match[1])
		_, at, _ := strings.Cut(match[2], " at <")
		expression, cause, _ := strings.Cut(at, ">: ")
		fault.Line, fault.Detail = src.line(line-1).line, clip(cause, 200)
		if !strings.Contains(expression, callName) {
			fault.Cause = expression + " cannot be evaluated"
		}
	}
	return fault
}

// Write takes the template's literal text. Empty text marks a step.
func (r *renderer) Write(text []byte) (int, error) {
	var fault *Error
	if len(text) > 0 {
		if r.mode.trace {
			r.traceText(text)
		}
		r.out, fault = append(r.out, text...), r.grow(len(text))
	} else if r.steps++; r.steps > maxSteps+1 { // the template itself is not a step
		fault = errSteps()
	} else {
		fault = r.charge(callWork)
	}
	if fault != nil {
		return 0, fault
	}
	return len(text), nil
}

// grow accounts for rendered text.
func (r *renderer) grow(size int) *Error {
	// Empty values count for nothing, but their tokens take room.
	if r.size += size; r.size > maxRendered || len(r.out) > 2*maxRendered {
		return errRendered()
	}
	return nil
}

// charge accounts for work, and now and then looks at the deadline.
func (r *renderer) charge(work int) *Error {
	before := r.work
	if r.work += work; r.work > maxWork {
		return errWork()
	}
	if r.work/deadlineWork != before/deadlineWork {
		return r.deadline()
	}
	return nil
}

func (r *renderer) deadline() *Error {
	if err := r.done(); err != nil {
		return &Error{Fault: FaultDeadline, Cause: "rendering did not end before the deadline"}
	}
	return nil
}

// call runs a site. It is the only function that text/template knows of.
// The arguments of a chain are those of its last call, and so on back to its first.
func (r *renderer) call(index int, args ...any) (any, error) {
	for s := r.program.sites[index]; ; s = s.next {
		own := len(args) - len(s.args)
		result, err := r.callSite(s, args[own:])
		if err != nil || s.next == nil {
			return result, err
		}
		// A new list, since a function such as list keeps the one that it is given.
		args = append(args[:own:own], result)
	}
}

func (r *renderer) callSite(s *site, args []any) (any, error) {
	result, fault := r.evaluate(s, args)
	if fault == nil && s.prints {
		result, fault = nil, r.print(s, result)
	}
	if fault == nil {
		return result, nil
	}
	if fault.File == "" {
		fault.File, fault.Line = s.place.file, s.place.line
		if fault.Fault != FaultMissing {
			fault.origin |= s.result.origin
		}
	}
	return nil, fault
}

func (r *renderer) evaluate(s *site, args []any) (result any, fault *Error) {
	defer func() {
		if cause := recover(); cause != nil {
			fault = s.failed(fmt.Errorf("%v", cause))
		}
	}()
	if fault := r.admit(s, args); fault != nil {
		return nil, fault
	}
	if s.final && !r.plain {
		if p, fault := r.layOut(s, args); p != nil || fault != nil {
			return p, fault
		}
	}
	return r.apply(s, args)
}

// admit refuses missing arguments, and those too large to work on.
func (r *renderer) admit(s *site, args []any) *Error {
	work := callWork
	for i, arg := range args {
		if arg == nil && !s.function.takesMissing && (s.name != "include" || s.args[i].text != "nil") {
			var fault *Error
			if args[i], fault = r.missing(s.args[i]); fault != nil {
				return fault
			}
		}
		if s.function.shallow {
			continue
		}
		size, flat := measure(arg, maxArgument, 0)
		if work += size; !flat {
			return errNesting()
		} else if work > maxArgument {
			return s.tooLarge()
		}
	}
	return r.charge(work)
}

// apply calls a site's function and checks what it returns.
func (r *renderer) apply(s *site, args []any) (any, *Error) {
	result, err := s.function.call(r, s, args)
	if fault, ours := errors.AsType[*Error](err); ours {
		return nil, fault
	} else if err != nil {
		return nil, s.failed(err)
	}
	if s.function.selects {
		return result, nil
	}
	result, size := normalise(result)
	if size > maxRendered {
		return nil, s.tooLarge()
	}
	return result, r.charge(size)
}

// sampleText stands in for object data while a template is tried.
const sampleText = "sample"

func (r *renderer) missing(arg operand) (any, *Error) {
	if r.mode.trial && arg.origin&(fromObject|fromParams) != 0 {
		return sampleText, nil
	}
	return nil, &Error{Fault: FaultMissing, Cause: arg.text + " has no value; give it one, or use default or if", origin: arg.origin}
}

func (s *site) failed(err error) *Error {
	return &Error{Fault: FaultFunction, Cause: s.name + " failed", Detail: clip(err.Error(), 200)}
}

func (s *site) tooLarge() *Error {
	fault := errResult()
	fault.Cause = s.name + ": " + fault.Cause
	return fault
}

// include runs a helper and takes its output back out of the buffer.
func (r *renderer) include(args []any, plain bool) (*piece, *Error) {
	if r.depth >= maxNesting {
		return nil, errNesting()
	}
	name, _ := scalarText(args[0])
	outer := r.run
	r.base, r.plain, r.lines, r.depth = len(r.out), plain, nil, r.depth+1
	if fault := r.execute(name, args[1]); fault != nil {
		return nil, fault
	}
	p := &piece{isSkeleton: true, skeleton: string(r.out[r.base:]), lines: r.lines}
	r.out, r.base, r.plain, r.lines, r.depth = r.out[:r.base], outer.base, outer.plain, outer.lines, outer.depth
	if plain {
		r.size = outer.size
	}
	return p, r.charge(len(p.skeleton))
}
