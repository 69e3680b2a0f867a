// With -f, the user's own pods take the place of the made-up ones, and lint also reports all that the webhook would say of them.

package lint

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// checkObjects reports what the webhook would say of the user's objects, and returns what each template renders for them.
// Most workloads get the same from a template but for their name. The rules would say the same of each, so only the first is kept.
func (l *linter) checkObjects(ctx context.Context, cluster inject.Cluster, objects []*manifest.Object) map[*templates.Template][]*sample {
	samples := map[*templates.Template][]*sample{}
	seen := map[string]bool{}
	for _, object := range objects {
		targets, err := cluster.Targets(object)
		if note, ok := errors.AsType[inject.Note](err); ok {
			l.add(denial(note))
		}
		for _, target := range targets {
			for _, s := range l.checkTarget(ctx, cluster.Injector.Templates, target) {
				if key := s.likeness(object.Name); !seen[key] {
					seen[key] = true
					samples[s.template] = append(samples[s.template], s)
				}
			}
		}
	}
	return samples
}

func (l *linter) checkTarget(ctx context.Context, set *templates.Set, target inject.Target) []*sample {
	target.Undo()
	request := target.Request()
	request.Explain = true // for the parameters
	result := target.Inject(ctx, request)
	request.Object.Revert()
	if result.Denial != nil {
		l.add(denial(target.Note(inject.LevelError, *result.Denial)))
	}
	for _, problem := range result.Warnings {
		note, t := target.Note(inject.LevelWarning, problem), set.Get(problem.Template)
		if t == nil || !t.Accepts(ruleAdmission) {
			l.report(t, cmp.Or(problem.Rule, ruleAdmission), note.File, note.Line, note.Subject+": "+problem.String())
		}
	}

	var samples []*sample
	for _, decision := range result.Decisions {
		if decision.Outcome != inject.OutcomeApplied {
			continue
		}
		t := set.Get(decision.Template)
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

func denial(note inject.Note) Finding {
	message := note.Subject + ": would be denied: " + note.Problem.String()
	return Finding{Severity: Error, Template: note.Problem.Template, File: note.File, Line: note.Line, Message: message}
}
