package render

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/render/value"
	"github.com/injector/injector/internal/validity"
)

// A sample that lacks some data, or has unsuitable data, proves nothing. And a
// stored template that gives valid pods must go on loading, so what is not certain
// is for lint to report: a load error would stop pods at an upgrade.

// A rendering is a sample and what the template gave for it.
type rendering struct {
	sample *Sample
	Output
}

func (t Trial) renderAll(ctx context.Context, samples []*Sample) []rendering {
	var all []rendering
	size := 0
	for _, sample := range samples {
		result := t.Render(ctx, &sample.input)
		all = append(all, rendering{sample, result})
		// All the bodies are in memory at once, so a template with very large ones gets fewer samples.
		size += result.size
		if size > 4*t.limits.Text {
			break
		}
		// Each of the others would take as long to reach the limit.
		if slices.ContainsFunc(result.Errors, func(e *value.Error) bool { return e.Fault == value.FaultLimit && t.isOwn(e, sample) }) {
			break
		}
	}
	return all
}

// LoadErrors returns the faults for which a template does not load.
func (t Trial) LoadErrors(ctx context.Context) []*value.Error {
	renderings := t.renderAll(ctx, t.trials())
	errs := t.ownFaults(renderings)
	if len(errs) == 0 {
		return t.alwaysInvalid(ctx, renderings)
	}
	// A fault that only the API server's defaults lead to is in a branch that real pods need not take.
	withoutDefaults := t
	withoutDefaults.noDefaults = true
	// In release 0.1, mul 15 1.5 gave a whole number. A template that was stored with it in a field for one must still load.
	withoutFractions := t
	withoutFractions.noFractions = true
	for _, again := range []Trial{withoutDefaults, withoutFractions} {
		if len(again.ownFaults(again.renderAll(ctx, again.trials()))) == 0 {
			return nil
		}
	}
	return errs
}

// excused returns the origins of the data that a sample makes up or lacks.
func (t Trial) excused() value.Origin {
	hasNoDefault := func(p TrialParam) bool { return p.Default == nil }
	isUndeclared := func(use Use) bool {
		return len(use.Path) > 1 && use.Path[0] == "Params" && !slices.ContainsFunc(t.Params, func(p TrialParam) bool { return p.Name == use.Path[1] })
	}
	if slices.ContainsFunc(t.Params, hasNoDefault) || slices.ContainsFunc(t.program.uses, isUndeclared) {
		return value.FromAuthor
	}
	return value.FromObject
}

// isOwn reports whether a fault is the template's and not the sample's.
func (t Trial) isOwn(e *value.Error, sample *Sample) bool {
	return e.Origin&t.excused() == 0 && e.Fault != value.FaultRefusal && (!sample.probing || e.Fault == value.FaultInvalid)
}

func (t Trial) ownFaults(renderings []rendering) []*value.Error {
	var errs, absent []*value.Error
	for i, r := range renderings {
		var lacking []*value.Error
		for _, e := range r.Errors {
			switch {
			case !t.isOwn(e, r.sample):
			case !e.Absent:
				errs = append(errs, e)
			case !r.Vague:
				lacking = append(lacking, e)
			}
		}
		// A field that some sample has is only waiting for data.
		wasFilled := !slices.ContainsFunc(r.Errors, func(e *value.Error) bool { return e.Fault != value.FaultInvalid })
		if i == 0 {
			absent = lacking
		} else if wasFilled {
			absent = slices.DeleteFunc(absent, func(e *value.Error) bool {
				return !slices.ContainsFunc(lacking, func(other *value.Error) bool { return other.Line == e.Line && other.Cause == e.Cause })
			})
		}
	}
	return append(errs, absent...)
}

// alwaysInvalid returns the fields for which the API server would refuse every pod:
// each sample has the fault, and a pod's author can change nothing in the object around it.
func (t Trial) alwaysInvalid(ctx context.Context, renderings []rendering) []*value.Error {
	renderings = slices.DeleteFunc(renderings, func(r rendering) bool { return len(r.Errors) > 0 })
	if len(renderings) == 0 {
		return nil
	}
	first := renderings[0]
	var errs []*value.Error
	for _, f := range first.invalid() {
		path := fieldPath(f)
		around := path[:max(len(path)-1, min(len(path), 2))]
		lacksIt := func(r rendering) bool { return !slices.Contains(r.invalid(), f) }
		if slices.ContainsFunc(renderings, lacksIt) || first.mayNotApply(path) {
			continue
		}
		trace := t.trace(ctx, &first.sample.input)
		if trace.originAt(around)&value.FromAuthor == 0 && !trace.isSteered(around) {
			errs = append(errs, located(f, trace))
		}
	}
	return errs
}

// invalid returns nothing for a rendering with a part left out.
func (r rendering) invalid() []validity.Fault {
	if len(r.Errors) > 0 || r.Vague {
		return nil
	}
	return validity.Body(r.Body)
}

// mayNotApply reports whether many pods never get what is at a path: a field that the API
// server has filled in before, or an edit for some containers only.
func (r rendering) mayNotApply(path []string) bool {
	if path[0] != "appContainers" {
		return len(path) > 1 && podspec.IsDefaulted(path[0]+"."+path[1])
	}
	index, _ := strconv.Atoi(path[1])
	edit := r.Body.Get("appContainers").Items()[index]
	return edit.Get("names") != nil || edit.Get("exclude") != nil
}

var fieldStep = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)

// fieldPath cuts a field such as spec.volumes[0].secret into keys and indexes.
func fieldPath(f validity.Fault) []string {
	path := fieldStep.FindAllString(f.Field, -1)
	for i, step := range path {
		path[i] = strings.Trim(step, "[]")
	}
	return path
}

func located(f validity.Fault, trace *tracedRender) *value.Error {
	e := &value.Error{Field: f.Field, Cause: f.Cause, Detail: f.Detail}
	return e.At(trace.locate(fieldPath(f)))
}
