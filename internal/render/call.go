package render

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/render/funcs"
	"github.com/injector/injector/internal/render/value"
)

// call runs a site. It is the only function that text/template knows of.
// The arguments of a chain are those of its last call, and so on back to its first.
func (r *renderer) call(index int, args ...any) (any, error) {
	for s := r.program.sites[index]; ; s = s.Next {
		own := len(args) - len(s.Args)
		result, err := r.callSite(s, args[own:])
		if err != nil || s.Next == nil {
			return result, err
		}
		// A new list, since a function such as list keeps the one that it is given.
		args = append(args[:own:own], result)
	}
}

func (r *renderer) callSite(s *site, args []any) (any, error) {
	result, err := r.evaluate(s, args)
	if err == nil && s.Prints {
		err = r.print(s, result)
		result = nil
	}
	if err == nil {
		return result, nil
	}
	if err.File == "" {
		err = err.At(s.Place)
		if err.Fault != value.FaultMissing {
			err.Origin |= s.Result.Origin
		}
	}
	// Nobody can open a built-in helper, and the mistake is in what it was given. So the line that includes it is named.
	if err.File == builtInFile {
		err.File, err.Line = s.Place.File, s.Place.Line
	}
	return nil, err
}

func (r *renderer) evaluate(s *site, args []any) (result any, err *value.Error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = failed(s, fmt.Errorf("%v", cause))
		}
	}()
	if err := r.admit(s, args); err != nil {
		return nil, err
	}
	if s.Final && !r.plain {
		p, err := r.layOut(s, args)
		if p != nil || err != nil {
			return p, err
		}
	}
	return r.apply(s, args)
}

// admit refuses missing arguments, and those too large to work on.
func (r *renderer) admit(s *site, args []any) *value.Error {
	work := callWork
	for i, arg := range args {
		isNoData := s.Name == "include" && s.Args[i].Text == "nil"
		if arg == nil && !s.Function.TakesMissing && !isNoData {
			standIn, err := r.missing(s.Args[i])
			if err != nil {
				return err
			}
			args[i] = standIn
		}
		if s.Function.Shallow {
			continue
		}
		extent := value.Measure(arg, funcs.MaxArguments)
		work += extent.Bytes
		if extent.TooDeep {
			return value.TooDeep()
		}
		if work > funcs.MaxArguments {
			return tooLarge(s.Name)
		}
	}
	return r.charge(work)
}

func (r *renderer) missing(arg operand) (any, *value.Error) {
	if r.trial && arg.Origin&value.FromAuthor != 0 {
		return SampleText, nil
	}
	return nil, &value.Error{Fault: value.FaultMissing, Cause: arg.Text + " has no value; give it one, or use default or if", Origin: arg.Origin}
}

// apply calls a site's function with its arguments as it expects them, and marks the pod's text in the result.
func (r *renderer) apply(s *site, args []any) (any, *value.Error) {
	hasKeys := len(r.tracker.keys) > 0
	if s.Function.Passes {
		for i := 0; s.Name == "dict" && i < len(args); i += 2 {
			r.tracker.noteKey(args[i])
		}
		return r.compute(s, args)
	}
	bare, changed := bareArguments(s.Function, args)
	result, err := r.compute(s, bare)
	if err != nil || s.Function.Shallow || (!changed && !hasKeys) {
		return result, err
	}
	return r.markResult(s, args, result), nil
}

// markResult finds the pod's text in what a function has returned.
func (r *renderer) markResult(s *site, args []any, result any) any {
	switch result.(type) {
	case string, []any, map[string]any:
	default:
		return result
	}
	args, _ = r.tracker.restoreKeys(args).([]any)
	from, found := r.tracker.firstSource(args)
	if !found {
		return result
	}
	if text, isText := result.(string); isText && s.Function.Joins {
		if marked, agrees := r.callInBrackets(s, args, text); agrees {
			return marked
		}
	}
	subject := args[cmp.Or(s.Function.Subject, len(args)-1)]
	return r.tracker.derive(args, subject, from).all(result)
}

func (r *renderer) callInBrackets(s *site, args []any, text string) (marked any, agrees bool) {
	b := brackets{tracker: &r.tracker}
	bracketed, _ := b.around(args).([]any)
	if at := s.Function.Replacement; at > 0 && value.SpansOf(args[at]) == nil {
		replacement, _ := value.Text(args[at])
		bracketed[at] = asOwn(replacement)
	}
	second, err := r.compute(s, bracketed)
	twin, isText := second.(string)
	if err != nil || !isText {
		return nil, false
	}
	return b.read(text, twin)
}

func bareArguments(f *funcs.Function, args []any) (bare []any, changed bool) {
	unwrap := value.Bare
	if f.Shallow {
		unwrap = value.BareScalar
	}
	bare = args
	for i, arg := range args {
		if next, differs := unwrap(arg); differs {
			if !changed {
				bare, changed = slices.Clone(args), true
			}
			bare[i] = next
		}
	}
	return bare, changed
}

// compute calls a site's function within the limits.
func (r *renderer) compute(s *site, args []any) (any, *value.Error) {
	if s.Function.Cost != nil {
		if err := r.afford(s.Name, s.Function.Cost(args)); err != nil {
			return nil, err
		}
	}
	result, err := r.invoke(s, args)
	if err != nil || s.Function.Selects {
		return result, err
	}
	result, size := funcs.Normalise(result)
	if size > value.MaxRendered {
		return nil, tooLarge(s.Name)
	}
	// Most results are dropped at once, so they count for little.
	if err := r.hold(size / 8); err != nil {
		return nil, err
	}
	return result, r.charge(size)
}

func (r *renderer) invoke(s *site, args []any) (any, *value.Error) {
	switch s.Name {
	case "include":
		p, err := r.include(args, true)
		if err != nil {
			return nil, err
		}
		return value.WithSpans(p.skeleton, p.spans...), nil
	case "fail":
		return nil, refusal(s, args[0])
	case "required":
		return r.required(s, args[0], args[1])
	case "quantity":
		if r.trial && args[0] == SampleText {
			return 1, nil
		}
	}
	result, err := s.Function.Call(args)
	if fraction, isFraction := result.(float64); isFraction && r.noFractions && s.Function.Corrected {
		return int(fraction), nil
	}
	if err == nil {
		return result, nil
	}
	failure := failed(s, err)
	if !r.trial || !s.Function.Corrected || failure.Fault == value.FaultLimit {
		return nil, failure
	}
	r.noteMistake(s, failure)
	return s.Function.StandIn, nil
}

// noteMistake keeps the failure of a corrected function for lint, once for a place however often it runs.
func (r *renderer) noteMistake(s *site, failure *value.Error) {
	failure.At(s.Place).Origin = s.Result.Origin
	if !slices.ContainsFunc(r.mistakes, func(other *value.Error) bool { return *other == *failure }) {
		r.mistakes = append(r.mistakes, failure)
	}
}

func (r *renderer) required(s *site, message, given any) (any, *value.Error) {
	if given != nil && given != "" {
		return given, nil
	}
	if r.trial && s.Args[1].Origin&value.FromAuthor != 0 {
		return SampleText, nil
	}
	err := refusal(s, message)
	if r.trial {
		err.Fault = value.FaultMissing // no object can supply it
	}
	return nil, err
}

// refusal carries the author's words. Unless they are a literal, they may quote values.
func refusal(s *site, words any) *value.Error {
	text, _ := value.Text(words)
	text = message.Clip(text, 1000)
	if s.Args[0].Origin&value.FromAuthor == 0 && text != "" {
		return &value.Error{Fault: value.FaultRefusal, Cause: text}
	}
	return &value.Error{Fault: value.FaultRefusal, Cause: "refused by " + s.Name, Detail: text}
}

func failed(s *site, err error) *value.Error {
	if ours, isOurs := errors.AsType[*value.Error](err); isOurs {
		named := *ours // A function may keep its error, and give it to other requests too.
		named.Cause = s.Name + ": " + ours.Cause
		return &named
	}
	if wrong, isArgument := errors.AsType[*funcs.ArgumentError](err); isArgument {
		return &value.Error{Fault: value.FaultFunction, Cause: s.Name + ": " + s.Args[wrong.Index].Text + " " + wrong.Cause}
	}
	return &value.Error{Fault: value.FaultFunction, Cause: s.Name + " failed", Detail: message.Clip(err.Error(), 200)}
}
