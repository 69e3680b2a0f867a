package templates

import (
	"cmp"
	"context"

	"github.com/injector/injector/internal/render"
)

// SampleOf is Render, for a result that can be traced.
func (t *Template) SampleOf(ctx context.Context, in Input) (*render.Sample, error) {
	rendered, err := t.Render(ctx, in)
	if err != nil {
		return nil, err
	}
	params, _ := t.resolve(in.Settings) // Render has done so.
	return t.engine.SampleOf(in.with(params), rendered.Body), nil
}

// Trial returns the template with made-up pods to try it on. It is for lint, and its type may change in any release.
func (t *Template) Trial() render.Trial {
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
