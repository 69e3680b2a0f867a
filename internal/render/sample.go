package render

import (
	"context"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// freeText is valid in names, images, labels and annotations, and occurs in no real template.
const freeText = "qzfreeqz"

// A Sample is an input, made up or not, and the body that a template gives for it. Lint checks samples.
type Sample struct {
	// Body is nil if the template rendered to nothing.
	Body *jsontree.Node
	// Finishes means that the pod is one that runs to completion.
	Finishes bool

	input  Input
	engine *Engine
	// free names what was given freeText, in the place of a text that a pod's author chooses.
	free string
	// probing means that the sample was made up to reach a branch, so only the
	// structure that it renders is held against the template.
	probing bool
}

// SampleOf returns the sample of a body that the engine has rendered for an input.
func (e *Engine) SampleOf(in Input, body *jsontree.Node) *Sample {
	return &Sample{Body: body, Finishes: podspec.Finishes(in.Object), input: in, engine: e}
}

// FreeText names a parameter, label or annotation with no constraint that was printed into a text, or is "".
func (s *Sample) FreeText(text string) string {
	if !strings.Contains(strings.ToLower(text), freeText) {
		return ""
	}
	return s.free
}

// IsMadeUp reports whether a text holds a value that a real object would replace.
func (s *Sample) IsMadeUp(text string) bool {
	words := strings.FieldsFunc(text, func(r rune) bool { return r < 'a' || r > 'z' })
	return s.input.Trial && (text == "1" || strings.Contains(strings.ToLower(text), freeText) || slices.Contains(words, SampleText))
}

// Locate returns the source of a rendered field, given as keys and list
// indexes, or of the nearest field above it that was rendered.
func (s *Sample) Locate(ctx context.Context, path ...string) (file string, line int) {
	at := s.engine.trace(ctx, &s.input).locate(path)
	return at.File, at.Line
}
