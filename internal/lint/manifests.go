// With -f, the user's own pods take the place of the made-up ones, and lint also reports all that injecting them would say.

package lint

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// samplesOfObjects renders each template for the user's objects that it applies to. Most workloads of a repository get
// the same from a template but for their name, and the rules would say the same of each, so only the first of those is kept.
func samplesOfObjects(ctx context.Context, cluster inject.Cluster, objects []*manifest.Object) map[*templates.Template][]*sample {
	samples := map[*templates.Template][]*sample{}
	seen := map[string]bool{}
	for _, object := range objects {
		targets, _ := cluster.Targets(object) // admit reports its error.
		for _, target := range targets {
			for _, s := range samplesOfTarget(ctx, cluster.Injector, target) {
				if key := s.likeness(object.Name); !seen[key] {
					seen[key] = true
					samples[s.template] = append(samples[s.template], s)
				}
			}
		}
	}
	return samples
}

func samplesOfTarget(ctx context.Context, injector inject.Injector, target inject.Target) []*sample {
	target.Undo()
	request := target.Request()
	request.Explain = true
	result := injector.Inject(ctx, request)
	request.Object.Revert()
	var samples []*sample
	for _, decision := range result.Decisions {
		if decision.Outcome != inject.OutcomeApplied {
			continue
		}
		t := injector.Templates.Get(decision.Template)
		if rendered, err := t.SampleOf(ctx, request.Input(decision.Params)); err == nil {
			samples = append(samples, &sample{Sample: rendered, template: t, pod: request.Object})
		}
	}
	return samples
}

// likeness is all that the rules read of a sample of the user's, with the name of its workload left out.
func (s *sample) likeness(workload string) string {
	spec := s.pod.Get("spec")
	body := strings.ReplaceAll(string(s.Body.JSON()), workload, "")
	return s.template.Name + body + string(spec.Get("os").JSON()) + string(spec.Get("securityContext").JSON())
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
	ofTemplates := slices.Clone(l.findings)
	for _, note := range notes {
		problem := note.Problem
		t := cluster.Injector.Templates.Get(problem.Template)
		// The made-up pods may have given the same warning, at the template's own line.
		isSame := func(f Finding) bool { return f.Rule == problem.Rule && f.Place()+": "+f.Message == problem.Message }
		switch {
		case note.Level != inject.LevelWarning || problem.Reason == inject.ReasonPullSecret || problem.Reason == inject.ReasonUnrestored:
		case problem.Rule != "" && slices.ContainsFunc(ofTemplates, isSame):
		case t != nil && t.Accepts(ruleAdmission):
		default:
			l.report(t, cmp.Or(problem.Rule, ruleAdmission), note.File, note.Line, note.Subject+": "+problem.String())
		}
	}
}
