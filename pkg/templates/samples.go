package templates

import (
	"cmp"
	"context"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/render"
)

// Sample is a rendering that can be traced to its source, for checks on what a template gives.
type Sample struct {
	// Body is nil if the template rendered to nothing.
	Body *jsontree.Node
	// Finishes means that the pod is one that runs to completion.
	Finishes bool

	engine *render.Engine
	input  *render.Input
	free   string // what was given a text that stands for any that a pod's author chooses
}

// SampleOf is Render, for a result that can be traced.
func (t *Template) SampleOf(ctx context.Context, in Input) (*Sample, error) {
	rendered, err := t.Render(ctx, in)
	if err != nil {
		return nil, err
	}
	params, _ := t.resolve(in.Settings) // Render has done so.
	return &Sample{Body: rendered.Body, Finishes: podspec.Finishes(in.Object), engine: t.engine, input: new(in.with(params))}, nil
}

// Samples renders the template on made-up objects that reach as many of its
// branches as loading does. It leaves out those on which the template fails.
func (t *Template) Samples(ctx context.Context) []*Sample {
	if t.engine == nil {
		return nil
	}
	var samples []*Sample
	t.onTrial().EachSample(ctx, func(made *render.Sample, body *jsontree.Node) {
		samples = append(samples, &Sample{Body: body, Finishes: podspec.Finishes(made.Object), engine: t.engine, input: &made.Input, free: made.Free})
	})
	return samples
}

// FreeText names a parameter, label or annotation with no constraint that was printed into a text, or is "".
func (s *Sample) FreeText(text string) string {
	if !render.HasFreeText(text) {
		return ""
	}
	return s.free
}

// IsMadeUp reports whether a text holds a value that a real object would replace.
func (s *Sample) IsMadeUp(text string) bool {
	return s.input != nil && s.input.Trial && render.IsMadeUp(text)
}

// Locate returns the source of a rendered field, given as keys and list
// indexes, or of the nearest field above it that was rendered.
func (s *Sample) Locate(ctx context.Context, path ...string) (file string, line int) {
	if s.engine == nil {
		return "", 0
	}
	at := s.engine.Trace(ctx, s.input).Locate(path)
	return at.File, at.Line
}

func (t *Template) onTrial() render.Trial {
	tried := render.Trial{Engine: t.engine, Selector: t.match.selector, NamespaceSelector: t.match.namespaceSelector}
	for i := range t.Params {
		p := &t.Params[i]
		param := render.TrialParam{Name: p.Name, Required: p.Required, Default: p.fallback, Choices: p.Enum, Parse: p.parse}
		param.IsFree = !t.Required && p.takesAnyText()
		if p.Type == "bool" {
			param.Choices = []string{"true", "false"}
		}
		if settingText(p.fallback) == "" {
			param.MadeUp = p.madeUp()
		}
		tried.Params = append(tried.Params, param)
	}
	return tried
}

// madeUp returns a value of the parameter's type.
func (p *Param) madeUp() any {
	byType := map[string]string{"int": "1", "bool": "true", "quantity": "1", "duration": "1s"}
	text := cmp.Or(p.Min, p.Max, byType[p.Type], render.SampleText)
	if len(p.Enum) > 0 {
		text = p.Enum[0]
	}
	if p.Type == "list" {
		return []any{text}
	}
	value, _ := p.typed(text)
	return value
}
