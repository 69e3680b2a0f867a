// Package templates says what an injection template is: its file format, its
// parameters, and the objects that it matches. Load reads a folder's files into a Set.
//
// What a template's action prints is data: it fills a YAML scalar, or part of one,
// and cannot change the structure, however it is quoted.
package templates

import (
	"context"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/render"
	"github.com/injector/injector/internal/render/value"
)

// Template is one loaded template. It must not be changed, and is safe for concurrent use.
// One that did not come from Load matches nothing, and fails to render.
type Template struct {
	Name string
	File string // where it was read from, as errors name it
	Line int    // where its Go template text starts

	// Options are the keys of its header as they are written, such as Description, Required and Priority.
	render.Options
	Rollout *Rollout // nil unless its edits are staged
	Params  []Param  // by name

	match    match
	digest   string // of all that the hash covers but the parameters
	revision string
	defaults resolved
	loadedAs loadKey
	// layers are the entries of templateValues, and declared the values that they were laid over. Both are nil without such an entry.
	layers   []*value.Node
	declared map[string]any
	// weight estimates its memory, and sharedWeight that of the shared files.
	weight, sharedWeight int

	engine    *render.Engine // nil for a stand-in
	loadError *Error
}

// LoadError is nil but for the stand-in of an optional template that does not load.
// A stand-in has the header's settings, and Render gives this error, so it fails
// for the pods that the template is for and for no others.
func (t *Template) LoadError() error {
	switch {
	case t.loadError != nil:
		return t.loadError
	case t.engine == nil:
		return &Error{Template: t.Name, Cause: "the template has no text; get one from Load"}
	}
	return nil
}

// Revision identifies the template with the helpers, the values that it may read and the
// defaults of its parameters: all that decides what a pod gets. It is empty for a stand-in.
func (t *Template) Revision() string { return t.revision }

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
}

// Render runs the template. Its error is an *Error, a panic included.
func (t *Template) Render(ctx context.Context, in Input) (Rendered, error) {
	if err := t.LoadError(); err != nil {
		return Rendered{}, err
	}
	params, err := t.resolve(in.Settings)
	if err != nil {
		return Rendered{}, errorOf(t.Name, err)
	}
	input := in.with(params)
	result := t.engine.Render(ctx, &input)
	if len(result.Errors) > 0 {
		return Rendered{}, errorOf(t.Name, result.Errors[0])
	}
	return Rendered{Body: result.Body, Hash: params.hash, Reads: t.engine.Digest(&input)}, nil
}

// ReadsObject reports whether the template may read the object.
func (t *Template) ReadsObject() bool { return t.engine.Reads("Object") }

// ReadsSpec reports whether the template may read the object's spec.
func (t *Template) ReadsSpec() bool { return t.engine.Reads("Object", "spec") }

// ReadsWorkload reports whether the template may read the workload.
func (t *Template) ReadsWorkload() bool { return t.engine.Reads("Workload") }

// ReadsServiceAccount reports whether the template may read the labels or
// annotations of the pod's service account. Its name needs no look-up.
func (t *Template) ReadsServiceAccount() bool {
	return t.match.pods && (t.engine.Reads("ServiceAccount", "labels") || t.engine.Reads("ServiceAccount", "annotations"))
}
