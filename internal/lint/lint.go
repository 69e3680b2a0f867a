// Package lint finds the mistakes in templates that load. An error is something that can never work, and a template
// with one is refused when it is applied. A warning is something that goes wrong only for some pods or in some
// clusters. rules.go lists the rules.
//
// Most rules look at samples. A sample is what a template renders for one pod, made up or the user's own.
package lint

import (
	"context"
	"fmt"
	"slices"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// Check examines a cluster's templates on made-up pods and on the given objects, which it leaves as they are.
func Check(ctx context.Context, cluster inject.Cluster, objects []*manifest.Object) []Finding {
	l := newLinter(rules())
	if cluster.Injector.Images != nil {
		l.images = podspec.UnreadImages() // No registry has the made-up ones.
	}
	own := l.checkObjects(ctx, cluster, objects)
	for _, s := range l.checkSet(ctx, cluster.Injector.Templates, own) {
		if len(own[s.template]) == 0 {
			l.checkMerge(ctx, s)
		}
	}
	return l.sorted()
}

// ForServer examines the templates that are applied to a server, on made-up pods. If ctx ends, it returns what it has found until then.
//
// A template that extends a variable, or wraps an entrypoint, needs to know the image. Whether
// that can be known is up to the installation, so only a server can warn of all that goes wrong without it.
func ForServer(ctx context.Context, set *templates.Set, readsImages bool) []Finding {
	l := newLinter(rules())
	l.images = podspec.UnreadImages()
	if !readsImages {
		l.images = podspec.ImagesFunc(func(string) podspec.ImageConfig {
			return podspec.ImageConfig{State: podspec.ImageUnlisted, Why: "imageConfig.registries lists no registry"}
		})
	}
	for _, s := range l.checkSet(ctx, set, nil) {
		l.checkMerge(ctx, s)
	}
	return l.sorted()
}

// A linter collects the findings of one run.
type linter struct {
	rules    []rule
	findings []Finding
	// images is for the made-up pods. It is nil if nobody has said whether images are read.
	images podspec.Images
	// found has each finding, less its template: every template finds the same in a line of the shared helpers.
	found map[Finding]bool
	// reported has the fields that a rule has spoken of, since many samples have each field.
	reported map[string]bool
}

func newLinter(rules []rule) *linter {
	return &linter{rules: rules, found: map[Finding]bool{}, reported: map[string]bool{}}
}

// checkSet runs the rules, and returns all the samples. own has the samples of the user's pods.
func (l *linter) checkSet(ctx context.Context, set *templates.Set, own map[*templates.Template][]*sample) []*sample {
	var all []*sample
	for _, t := range set.All() {
		if t.LoadError() != nil {
			continue // Loading has reported that.
		}
		samples := own[t]
		for _, made := range t.Trial().Samples(ctx) {
			samples = append(samples, &sample{Sample: made, template: t})
		}
		if ctx.Err() != nil {
			return nil
		}
		l.checkText(ctx, t)
		if len(samples) == 0 {
			text := fmt.Sprintf("it fails on every sample pod (%s), so its output is not checked; give it a manifest of your own with -f", t.Trial().PlainFailure(ctx))
			l.report(t, ruleUnchecked, t.File, t.Line, text)
		}
		noteDemands(samples)
		all = append(all, samples...)
	}
	for _, s := range all {
		l.checkSample(ctx, s, all, len(own[s.template]) > 0)
	}
	return all
}

func (l *linter) checkText(ctx context.Context, t *templates.Template) {
	for _, name := range t.Lint.Accept {
		if !slices.Contains(ruleNames(), name) && !slices.Contains(retiredRules(), name) {
			text := fmt.Sprintf("lint.accept: no rule is named %q%s", name, message.DidYouMean(name, ruleNames()))
			l.add(Finding{Severity: Error, Template: t.Name, File: t.File, Message: text})
		}
	}
	for _, found := range t.Trial().Findings(ctx) {
		if found.Rule == "" {
			l.add(Finding{Severity: Error, Template: t.Name, File: found.File, Line: found.Line, Message: found.Message})
		} else {
			l.report(t, found.Rule, found.File, found.Line, found.Message)
		}
	}
	for _, r := range l.rules {
		if r.onText != nil {
			r.onText(t, func(file string, line int, format string, args ...any) {
				l.report(t, r.name, file, line, fmt.Sprintf(format, args...))
			})
		}
	}
}

// checkSample runs the rules on one sample. hasOwn says that its template applies to some pod of the user's.
func (l *linter) checkSample(ctx context.Context, s *sample, all []*sample, hasOwn bool) {
	for _, r := range l.rules {
		warn := func(path []string, format string, args ...any) {
			l.reportField(ctx, s, r.name, path, fmt.Sprintf(format, args...))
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

// checkMerge merges each distinct body once.
func (l *linter) checkMerge(ctx context.Context, s *sample) {
	key := fmt.Sprint("merge", s.template.Name, s.Finishes, string(s.Body.JSON()))
	if s.Body == nil || l.reported[key] || ctx.Err() != nil {
		return
	}
	l.reported[key] = true
	mergeProblems(ctx, s, l.images, func(rule string, path []string, message string) { l.reportField(ctx, s, rule, path, message) })
}

// reportField reports at the line that a rendered field comes from, once for each rule and field.
func (l *linter) reportField(ctx context.Context, s *sample, rule string, path []string, message string) {
	// Finding the line takes another render, which thousands of the user's pods need not repeat.
	same := fmt.Sprint(rule, s.template.Name, path, message)
	if s.pod != nil && l.reported[same] {
		return
	}
	l.reported[same] = true
	file, line := s.Locate(ctx, path...)
	field := fmt.Sprint(rule, s.template.Name, file, line, path)
	if !l.reported[field] {
		l.reported[field] = true
		l.report(s.template, rule, file, line, message)
	}
}

// report adds a finding of a rule, unless the template accepts that rule. t is nil if no one template is to blame.
func (l *linter) report(t *templates.Template, ruleName, file string, line int, message string) {
	f := Finding{Severity: Warning, Rule: ruleName, File: file, Line: line, Message: message}
	if slices.ContainsFunc(l.rules, func(r rule) bool { return r.name == ruleName && r.isError }) {
		f.Severity = Error
	}
	if t != nil {
		f.Template = t.Name
	}
	if t == nil || !t.Accepts(ruleName) {
		l.add(f)
	}
}

func (l *linter) add(f Finding) {
	key := f
	key.Template = ""
	if !l.found[key] {
		l.found[key] = true
		l.findings = append(l.findings, f)
	}
}

func (l *linter) sorted() []Finding {
	sortByPlace(l.findings)
	return l.findings
}
