package render

import (
	"context"
	"regexp"
	"slices"

	"github.com/injector/injector/internal/render/value"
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
func (t Trial) Findings(ctx context.Context) []Finding {
	if t.Engine == nil {
		return nil
	}
	var findings []Finding
	add := func(rule string, found []*value.Error) {
		for _, e := range value.Distinct(found) {
			findings = append(findings, Finding{Rule: rule, File: e.File, Line: e.Line, Message: withoutPlace(e)})
		}
	}
	failures, invalid := t.doubts(ctx)
	if ctx.Err() != nil {
		return nil // Every sample has failed for that.
	}
	add("", t.misspelt())
	add("", failures)
	add("invalid-field", invalid)
	return findings
}

func withoutPlace(e *value.Error) string {
	return (&value.Error{Field: e.Field, Cause: e.Cause, Detail: e.Detail}).Error()
}

// misshapenValue matches text/template's complaint about one of the values, which no pod can change, as of a range over text.
var misshapenValue = regexp.MustCompile(`^\$?\.Values[.\w]* ` + unevaluated + `$`)

// doubts returns the failures of the samples, and the fields for which the API server would refuse
// one. A fault is there once for each sample that has it.
func (t Trial) doubts(ctx context.Context) (failures, invalid []*value.Error) {
	renderings := t.renderAll(ctx, append(t.trials(), t.job()))
	failures = t.ownFaults(renderings)
	excused := t.excused()
	if slices.ContainsFunc(t.Params, func(p TrialParam) bool { return p.MadeUp != nil }) {
		excused |= value.FromParams
	}
	for _, r := range renderings {
		for _, mistake := range r.Mistakes {
			if t.isOwn(mistake, r.sample) {
				failures = append(failures, mistake)
			}
		}
		for _, e := range r.Errors {
			if misshapenValue.MatchString(e.Cause) {
				failures = append(failures, e)
			}
		}
		for _, f := range r.invalid() {
			trace := t.trace(ctx, &r.sample.input)
			if trace.originAt(fieldPath(f))&excused == 0 {
				invalid = append(invalid, located(f, trace))
			}
		}
	}
	return failures, invalid
}
