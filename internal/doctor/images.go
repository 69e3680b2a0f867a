package doctor

// Whether a template extends a variable in a container whose image the server does not know.

import (
	"context"
	"slices"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/templates"
)

// checkImages looks at every workload's next pod, and so only if it has a reason to.
func (d *doctor) checkImages(ctx context.Context) (string, error) {
	extends := func(t *templates.Template) bool { return extendsVariables(ctx, t) }
	if !slices.ContainsFunc(d.Chain.Policy.Injector.Templates.All(), extends) {
		return "", nil
	}
	var guesses []string
	err := d.client.Survey(ctx, cluster.Scope{Namespace: d.only}, cluster.Visitor{
		Workload: func(w drift.Workload) error {
			next, err := drift.NextOf(ctx, d.Chain, w)
			for _, decision := range next.Decisions {
				for _, change := range decision.Changes {
					if change.Guess {
						guesses = append(guesses, w.String()+": "+change.Item+": "+change.Note)
					}
				}
			}
			return err
		},
	})
	slices.Sort(guesses)
	for _, guess := range slices.Compact(guesses) {
		d.diagnoses = append(d.diagnoses, Diagnosis{
			Level: Warning, Message: guess, Fix: "make the image readable with the Helm value imageConfig.registries, or set the variable in the container's env",
		})
	}
	return "every variable that a template extends is in env, or in an image of a listed registry", err
}

func extendsVariables(ctx context.Context, t *templates.Template) bool {
	if t.LoadError() != nil {
		return false
	}
	for _, sample := range t.Trial().Samples(ctx) {
		for _, entry := range sample.Body.Get("appContainers").Items() {
			if slices.ContainsFunc(entry.Get("env").Items(), func(variable *jsontree.Node) bool { return podspec.ModeOf(variable).Extends() }) {
				return true
			}
		}
	}
	return false
}
