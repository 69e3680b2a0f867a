package templates

import (
	"context"
)

// Finding is a likely mistake in a template that loads. It is not a load error
// because the template may give valid pods, which an upgrade must not stop.
type Finding struct {
	// Rule is invalid-field, which lint.accept can name. It is empty for what
	// is wrong beyond doubt, such as a name that the data can never have.
	Rule    string
	File    string
	Line    int
	Message string
}

// Findings examines the template's text, and what it renders for made-up pods.
func (t *Template) Findings(ctx context.Context) []Finding {
	if t.engine == nil {
		return nil
	}
	var findings []Finding
	add := func(rule string, found []*Error) {
		for _, e := range errorsOf("", found) {
			bare := Error{Field: e.Field, Cause: e.Cause, Detail: e.Detail}
			findings = append(findings, Finding{Rule: rule, File: e.File, Line: e.Line, Message: bare.Error()})
		}
	}
	doubts := t.onTrial().Doubts(ctx)
	if ctx.Err() != nil {
		return nil // Every sample has failed for that.
	}
	add("", t.engine.Misspelt())
	add("", doubts.Failures)
	add("invalid-field", doubts.Invalid)
	return findings
}
