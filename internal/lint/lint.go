// Package lint finds what loads in a template and still causes trouble later. rules.go lists the rules.
package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// Set examines loaded templates on made-up pods. If ctx ends, it returns what it has found until then.
func Set(ctx context.Context, set *templates.Set) []Finding {
	return Check(ctx, inject.Cluster{Injector: inject.Injector{Templates: set}}, nil)
}

// Check examines a cluster's templates on made-up pods and on the given objects, which it leaves as they are.
func Check(ctx context.Context, cluster inject.Cluster, objects []*manifest.Object) []Finding {
	l := &linter{set: cluster.Injector.Templates, reported: map[string]bool{}}
	own := samplesOfObjects(ctx, cluster, objects)

	var all []*sample
	for _, t := range l.set.All() {
		if t.LoadError() != nil {
			continue // Faults reports it.
		}
		samples := own[t]
		for _, made := range t.Samples(ctx) {
			samples = append(samples, &sample{Sample: made, template: t})
		}
		if ctx.Err() != nil {
			return l.findings
		}
		l.checkTemplate(ctx, t, samples)
		noteClaims(samples)
		all = append(all, samples...)
	}
	for _, s := range all {
		l.checkSample(ctx, s, all, len(own[s.template]) > 0)
	}
	l.admit(ctx, cluster, objects)
	Sort(l.findings)
	return l.findings
}

// A linter collects the findings of one run.
type linter struct {
	set      *templates.Set
	findings []Finding
	// reported has the fields that a rule has warned of, since many samples have each.
	reported map[string]bool
}

func (l *linter) checkTemplate(ctx context.Context, t *templates.Template, samples []*sample) {
	for _, name := range t.Lint.Accept {
		if !slices.Contains(Rules(), name) {
			message := fmt.Sprintf("lint.accept: no warning is named %q%s", name, message.DidYouMean(name, Rules()))
			l.add(Finding{Severity: Error, Template: t.Name, File: t.File, Message: message})
		}
	}
	if len(samples) == 0 {
		l.warn(t, ruleUnchecked, t.File, t.Line, "it fails on every sample pod, so its output is not checked; give it a manifest of your own with -f")
	}
	for _, found := range t.Findings(ctx) {
		if found.Rule == "" {
			l.add(Finding{Severity: Error, Template: t.Name, File: found.File, Line: found.Line, Message: found.Message})
		} else {
			l.warn(t, found.Rule, found.File, found.Line, found.Message)
		}
	}
	for _, r := range rules() {
		if r.onText != nil {
			r.onText(t, func(file string, line int, format string, args ...any) {
				l.warn(t, r.name, file, line, fmt.Sprintf(format, args...))
			})
		}
	}
}

// checkSample lets the user's own pods stand in for the made-up ones, where the template applies to any.
func (l *linter) checkSample(ctx context.Context, s *sample, all []*sample, hasOwn bool) {
	for _, r := range rules() {
		warn := func(path []string, format string, args ...any) {
			file, line := s.Locate(ctx, path...)
			field := fmt.Sprint(r.name, s.template.Name, file, line, path)
			if !l.reported[field] {
				l.reported[field] = true
				l.warn(s.template, r.name, file, line, fmt.Sprintf(format, args...))
			}
		}
		switch {
		case ctx.Err() != nil || s.template.Accepts(r.name):
		case r.onBody != nil && (s.pod != nil || !hasOwn):
			r.onBody(s, warn)
		case r.onEveryBody != nil:
			r.onEveryBody(s, warn)
		case r.amongOthers != nil:
			r.amongOthers(s, all, warn)
		}
	}
}

// admit reports what injector inject would say of the objects.
func (l *linter) admit(ctx context.Context, cluster inject.Cluster, objects []*manifest.Object) {
	var copies []*manifest.Object
	for _, object := range objects {
		copies = append(copies, new(*object))
	}
	notes, err := cluster.InjectObjects(ctx, copies)
	for _, failure := range leaves(err) {
		l.add(denial(failure))
	}
	for _, note := range notes {
		problem := note.Problem
		t := l.set.Get(problem.Template)
		switch {
		case note.Level != inject.LevelWarning || problem.Reason == inject.ReasonPullSecret || problem.Reason == inject.ReasonUnrestored:
		case problem.Reason == inject.ReasonPlainSidecar: // Its own rule reports it, in the template.
		case l.foundInTemplate(problem):
		case t != nil && t.Accepts(ruleAdmission):
		default:
			l.warn(t, cmp.Or(problem.Rule, ruleAdmission), note.File, note.Line, note.Subject+": "+problem.String())
		}
	}
}

// foundInTemplate reports whether the made-up pods gave the same warning, at the template's own line.
func (l *linter) foundInTemplate(problem inject.Problem) bool {
	return slices.ContainsFunc(l.findings, func(f Finding) bool {
		return f.Rule == problem.Rule && f.Place()+": "+f.Message == problem.Message
	})
}

// samplesOfObjects renders each template for the user's objects that it applies to.
func samplesOfObjects(ctx context.Context, cluster inject.Cluster, objects []*manifest.Object) map[*templates.Template][]*sample {
	samples := map[*templates.Template][]*sample{}
	for _, object := range objects {
		targets, _ := cluster.Targets(object) // admit reports its error.
		for _, target := range targets {
			target.Undo()
			request := target.Request()
			request.Explain = true
			result := cluster.Injector.Inject(ctx, request)
			request.Object.Revert()
			for _, decision := range result.Decisions {
				if decision.Outcome != inject.OutcomeApplied {
					continue
				}
				t := cluster.Injector.Templates.Get(decision.Template)
				if rendered, err := t.SampleOf(ctx, request.Input(decision.Params)); err == nil {
					samples[t] = append(samples[t], &sample{Sample: rendered, template: t, pod: request.Object})
				}
			}
		}
	}
	return samples
}

// add reports a line of a shared file once, though every template finds it.
func (l *linter) add(f Finding) {
	isSame := func(other Finding) bool {
		other.Template = f.Template
		return other == f
	}
	if !slices.ContainsFunc(l.findings, isSame) {
		l.findings = append(l.findings, f)
	}
}

// warn takes nil for a warning that is of no one template.
func (l *linter) warn(t *templates.Template, rule, file string, line int, message string) {
	f := Finding{Severity: Warning, Rule: rule, File: file, Line: line, Message: message}
	if t != nil {
		f.Template = t.Name
	}
	if t == nil || !t.Accepts(rule) {
		l.add(f)
	}
}
