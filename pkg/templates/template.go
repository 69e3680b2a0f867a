// Package templates loads, checks and renders injection templates.
//
// What an action prints is data. Rendering writes a token in its place, parses
// that skeleton as YAML, and then fills each value into the scalar where its
// token landed, with the type of the Kubernetes field. No value is ever parsed
// as YAML, so none can change the structure, however it is quoted.
package templates

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"text/template"

	"github.com/injector/injector/internal/jsontree"
)

// Template is one loaded template. It must not be changed, and is safe for concurrent use.
type Template struct {
	Name        string
	Description string
	File        string // where it was read from, as errors name it
	Line        int    // where its Go template text starts

	OnRequest   bool
	Required    bool
	SkipOnError bool
	Priority    int
	OptOut      []string // annotation keys
	Override    []string // paths
	Params      []Param  // by name
	LintAccept  []string
	OptIn       []string // annotations that ask for it, each KEY or KEY=VALUE
	Combine     []string // paths at which its value joins the pod's
	Tolerate    Tolerate
	Rollout     *Rollout // nil unless its edits are staged

	InitContainersLast bool
	ContainersFirst    bool

	match     match
	values    map[string]any
	digest    string // of all that the hash covers but the parameters
	defaults  resolved
	loadedAs  loadKey
	loadError *Error
	*engine
}

// Tolerate is what other webhooks may add to a required template's containers.
type Tolerate struct {
	Env          []string // globs on a variable's name
	VolumeMounts []string // globs on a mountPath
}

// engine is a template's compiled text.
type engine struct {
	program     *program
	schema      *schema
	uses        []Use
	parses      []Use
	comparisons []comparison
	reads       *reads
	renderers   sync.Pool
	skeletons   skeletons
}

// Rendered is what a template gives for one object.
type Rendered struct {
	// Body has metadata, spec and appContainers, checked and typed. Its
	// constant parts are shared, so only a copy may be edited. It is nil if the template renders to nothing.
	Body *jsontree.Node
	// Hash identifies the template with its helpers, values and parameters.
	Hash string
	// Reads is a short digest of the labels and annotations of the namespace and
	// the service account that the template reads. It is empty if it reads none.
	Reads string

	warnings *[]Warning // behind a pointer, so that a Rendered stays comparable
}

// Warning is something that a template did which is seldom meant. It quotes no values.
type Warning struct {
	Rule    string // as lint.accept names it
	Message string
}

// Warnings lists what the rendering did that is seldom meant.
func (r Rendered) Warnings() []Warning {
	if r.warnings == nil {
		return nil
	}
	return *r.warnings
}

// LoadError is nil but for the stand-in of an optional template that does not load.
// A stand-in has the header's settings, and Render gives this error, so it fails
// for the pods that the template is for and for no others.
func (t *Template) LoadError() error {
	if t.loadError == nil {
		return nil
	}
	return t.loadError
}

// Revision identifies the template with its helpers and values: all that the hash
// covers but what annotations set. It is empty for a stand-in.
func (t *Template) Revision() string { return t.digest }

// Render runs the template. Its error is an *Error, a panic included.
func (t *Template) Render(ctx context.Context, in Input) (Rendered, error) {
	if err := t.LoadError(); err != nil {
		return Rendered{}, err
	}
	params, fault := t.resolve(in.Settings)
	if fault != nil {
		return Rendered{}, Errors{fault}.of(t.Name)[0]
	}
	body, _, errs := t.render(ctx, t.data(in, params.values), mode{})
	if len(errs) > 0 {
		return Rendered{}, errs[:1].of(t.Name)[0]
	}
	return Rendered{Body: body, Hash: params.hash, Reads: t.reads.digest(in)}, nil
}

// render also reports whether a trial left structure out.
func (t *Template) render(ctx context.Context, data map[string]any, m mode) (body *jsontree.Node, vague bool, errs Errors) {
	r := t.renderer()
	defer func() {
		if cause := recover(); cause != nil {
			body, errs = nil, Errors{{File: t.File, Fault: FaultInternal, Cause: "internal error", Detail: clip(fmt.Sprint(cause), 200)}}
			return
		}
		r.reset()
		t.renderers.Put(r)
	}()
	if fault := r.render(ctx, data, m); fault != nil {
		return nil, false, Errors{fault}
	}
	if root, fault := t.skeletons.parse(r.out); fault != nil {
		errs = Errors{fault}
	} else {
		f := filler{slots: r.slots, path: r.path[:0]}
		body = f.fill(root, t.schema)
		errs, r.path = f.errs, f.path
	}
	if vague = r.vague; len(errs) > 0 {
		placeOf := t.trace(ctx, r, data, m)
		for _, e := range errs {
			at := placeOf(e.Line)
			e.File, e.Line = at.file, at.line
		}
	}
	return body, vague, errs
}

func (t *Template) renderer() *renderer {
	if r, ok := t.renderers.Get().(*renderer); ok {
		return r
	}
	return &renderer{program: t.program, bound: map[string]*template.Template{}}
}

// trace renders again, to learn the source of each rendered line.
func (t *Template) trace(ctx context.Context, r *renderer, data map[string]any, m mode) func(line int) place {
	start := place{file: t.File, line: t.Line}
	m.trace = true
	if fault := r.render(ctx, data, m); fault != nil {
		return func(int) place { return start }
	}
	return r.places(start)
}

// Uses lists where the template, and the helpers that it passes its data to, read that data.
func (t *Template) Uses() []Use { return slices.Clone(t.uses) }

// Parses lists where the template gives fromYaml or fromJson a text that may come from the object or a parameter.
func (t *Template) Parses() []Use { return slices.Clone(t.parses) }

// ReadsObject reports whether the template may read the object.
func (t *Template) ReadsObject() bool { return t.reads.of("Object") != nil }

// ReadsWorkload reports whether the template may read the workload.
func (t *Template) ReadsWorkload() bool { return t.reads.of("Workload") != nil }

// ReadsServiceAccount reports whether the template may read the labels or
// annotations of the pod's service account. Its name needs no look-up.
func (t *Template) ReadsServiceAccount() bool {
	account := t.reads.of("ServiceAccount")
	return account.of("labels") != nil || account.of("annotations") != nil
}

// ReadsSpec reports whether the template may read the object's spec.
func (t *Template) ReadsSpec() bool { return t.reads.of("Object").of("spec") != nil }
