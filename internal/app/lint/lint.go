// Package lint finds what loads in a template and still causes trouble later.
package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/injector/injector/internal/core/suggest"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// The severities.
const (
	Error   = "error"
	Warning = "warning"
)

// The names of the warnings, which templates list under lint.accept.
const (
	ruleBaseline      = "pod-security-baseline"
	ruleRestricted    = "pod-security-restricted"
	ruleNoResources   = "no-resources"
	ruleUnpinned      = "unpinned-image"
	rulePlainSidecar  = "plain-sidecar"
	rulePodName       = "pod-name"
	ruleUnconstrained = "unconstrained-parameter"
	ruleExpansion     = "kubelet-expansion"
	ruleParsedText    = "parsed-text"
	ruleUndeclared    = "undeclared-parameter"
	ruleUnused        = "unused-parameter"
	ruleObject        = "namespace-object"
	ruleVolume        = "undefined-volume"
	ruleDefaulted     = "defaulted-field"
	ruleCollision     = "collision"
	ruleUnchecked     = "unchecked"
	ruleAdmission     = "admission"
)

// Rules returns the names of all warnings.
func Rules() []string {
	return []string{
		ruleBaseline, ruleRestricted, ruleNoResources, ruleUnpinned, rulePlainSidecar, rulePodName, ruleUnconstrained, ruleExpansion,
		ruleParsedText, ruleUndeclared, ruleUnused, ruleObject, ruleVolume, ruleDefaulted, ruleCollision, ruleUnchecked, ruleAdmission,
	}
}

// Finding is an error or a warning at a place.
type Finding struct {
	Severity string `json:"severity"`
	Rule     string `json:"rule,omitempty"`
	Template string `json:"template,omitempty"`
	File     string `json:"file"`
	Line     int    `json:"line,omitempty"`
	Message  string `json:"message"`
	// Source is the text of the line, if the caller has filled it in.
	Source string `json:"source,omitempty"`
}

// String gives the finding as one line.
func (f Finding) String() string {
	text := f.Place() + ": " + f.Severity + ": " + f.Message
	if f.Severity == Warning {
		text += " [" + f.Rule + "]"
	}
	return text
}

// Place is the file and, if it is known, the line.
func (f Finding) Place() string {
	if f.Line == 0 {
		return f.File
	}
	return fmt.Sprintf("%s:%d", f.File, f.Line)
}

// Set examines loaded templates on made-up pods. If ctx ends, it returns what it has found until then.
func Set(ctx context.Context, set *templates.Set) []Finding {
	findings, _ := Check(ctx, inject.Cluster{Injector: inject.Injector{Templates: set}}, nil) // Only an object can fail it.
	Sort(findings)
	return findings
}

// Faults turns an error from reading or loading templates into findings. It reports false for one with no place.
func Faults(err error) ([]Finding, bool) {
	if fault, ok := errors.AsType[*manifest.Error](err); ok {
		return []Finding{{Severity: Error, File: fault.File, Line: fault.Line, Message: fault.Cause}}, true
	}
	faults, ok := errors.AsType[templates.Errors](err)
	var findings []Finding
	for _, fault := range faults {
		bare := templates.Error{Field: fault.Field, Cause: fault.Cause, Detail: fault.Detail}
		findings = append(findings, Finding{Severity: Error, Template: fault.Template, File: fault.File, Line: fault.Line, Message: bare.Error()})
	}
	return findings, ok || err == nil
}

// A linter collects the findings of one run.
type linter struct {
	ctx      context.Context
	set      *templates.Set
	findings []Finding
	seen     map[Finding]bool
	// samples are the renderings of each template.
	samples map[*templates.Template][]*sample
}

// A sample is a rendering under check.
type sample struct {
	*linter
	*templates.Sample
	template *templates.Template
	// request is the user's own object that it was rendered for, or nil.
	request *inject.Request
}

// Check examines a cluster's templates on made-up pods and on the given objects.
func Check(ctx context.Context, cluster inject.Cluster, objects []*manifest.Object) ([]Finding, error) {
	l := &linter{ctx: ctx, set: cluster.Injector.Templates, seen: map[Finding]bool{}, samples: map[*templates.Template][]*sample{}}
	for _, object := range objects {
		if err := l.admit(cluster, object); err != nil {
			return nil, err
		}
	}
	for _, t := range l.set.All() {
		if t.LoadError() != nil {
			continue
		}
		l.checkText(t)
		rendersOnOwn := len(l.samples[t]) > 0
		for _, made := range t.Samples(ctx) {
			l.samples[t] = append(l.samples[t], &sample{linter: l, Sample: made, template: t})
		}
		if ctx.Err() != nil {
			return l.findings, nil
		}
		if len(l.samples[t]) == 0 {
			l.warn(t, ruleUnchecked, t.File, t.Line, "it fails on every sample pod, so its output is not checked; give it a manifest of your own with -f")
		}
		for _, s := range l.samples[t] {
			if s.checkFreeText(); s.request != nil || !rendersOnOwn {
				s.checkBody()
			}
		}
	}
	l.checkVolumes()
	l.checkCollisions()
	return l.findings, nil
}

// admit reports what the webhook would say of an object, and keeps the renderings for it.
func (l *linter) admit(cluster inject.Cluster, object *manifest.Object) error {
	targets, err := cluster.Targets(object)
	if err != nil {
		return err
	}
	for _, target := range targets {
		target.Undo()
		req := target.Request()
		req.Explain = true
		result := cluster.Injector.Inject(l.ctx, req)
		req.Object.Revert()
		if result.Denial != nil {
			at := target.Note(inject.LevelError, *result.Denial)
			l.add(Finding{Severity: Error, Template: result.Denial.Template, File: at.File, Line: at.Line, Message: at.Subject + ": would be denied: " + at.Problem.String()})
		}
		for _, warning := range result.Warnings {
			if at := target.Note(inject.LevelWarning, warning); warning.Reason != inject.ReasonPlainSidecar {
				l.warn(l.set.Get(warning.Template), ruleAdmission, at.File, at.Line, "%s: %s", at.Subject, warning)
			}
		}
		for _, decision := range result.Decisions {
			t := l.set.Get(decision.Template)
			if decision.Outcome != inject.OutcomeApplied {
				continue
			}
			if rendered, err := t.SampleOf(l.ctx, req.Input(decision.Params)); err == nil {
				l.samples[t] = append(l.samples[t], &sample{linter: l, Sample: rendered, template: t, request: &req})
			}
		}
	}
	return nil
}

func (l *linter) add(f Finding) {
	if !l.seen[f] {
		l.findings, l.seen[f] = append(l.findings, f), true
	}
}

// warn takes nil for a warning that is of no one template.
func (l *linter) warn(t *templates.Template, rule, file string, line int, format string, args ...any) {
	f := Finding{Severity: Warning, Rule: rule, File: file, Line: line, Message: fmt.Sprintf(format, args...)}
	if t != nil {
		if f.Template = t.Name; slices.Contains(t.LintAccept, rule) {
			return
		}
	}
	l.add(f)
}

// warnAt reports a rendered field once for its line, however many samples have it.
func (s *sample) warnAt(rule string, path []string, format string, args ...any) {
	file, line := s.Locate(s.ctx, path...)
	if place := (Finding{Rule: rule, Template: s.template.Name, File: file, Line: line, Message: fmt.Sprint(path)}); !s.seen[place] {
		s.seen[place] = true
		s.warn(s.template, rule, file, line, format, args...)
	}
}

// checkText finds what shows without rendering.
func (l *linter) checkText(t *templates.Template) {
	for _, name := range t.LintAccept {
		if !slices.Contains(Rules(), name) {
			l.add(Finding{Severity: Error, Template: t.Name, File: t.File, Message: fmt.Sprintf("lint.accept: no warning is named %q%s", name, suggest.Hint(name, Rules()))})
		}
	}
	var declared []string
	for _, p := range t.Params {
		declared = append(declared, p.Name)
	}
	used, readsAll := map[string]bool{}, false
	for _, use := range t.Uses() {
		switch path := use.Path; {
		case len(path) == 0 || slices.Equal(path, []string{"Params"}):
			readsAll = true
		case path[0] == "Params":
			if used[path[1]] = true; !slices.Contains(declared, path[1]) {
				l.warn(t, ruleUndeclared, use.File, use.Line, "the parameter %q is not declared under params, so it never has a value%s", path[1], suggest.Hint(path[1], declared))
			}
		case slices.Equal(path[1:], []string{"metadata", "name"}) && (path[0] == "Pod" || (path[0] == "Object" && slices.Contains(t.Kinds(), "Pod"))):
			l.warn(t, rulePodName, use.File, use.Line, "most pods have no name yet when they are injected; use .Workload.name, or a variable from the fieldRef metadata.name")
		}
	}
	for _, p := range t.Params {
		if file, line := p.Place(); !used[p.Name] && !readsAll {
			l.warn(t, ruleUnused, file, line, "the parameter %q is never used", p.Name)
		}
	}
	for _, use := range t.Parses() {
		l.warn(t, ruleParsedText, use.File, use.Line, "this parses text that a pod's author may write, who then chooses the structure")
	}
}

// Sort orders findings by place.
func Sort(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
}
