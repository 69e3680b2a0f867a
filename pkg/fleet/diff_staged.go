package fleet

// With the controller, an edit of a template that has rollout takes its time, while
// Helm applies the rest of a release at once. The preview shows where the edit ends.
// Until then some workloads get the stable revision, so the allow-list must admit both.

import (
	"context"
	"fmt"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/pkg/templates"
)

// stage notes what will be staged, and returns the chain of the workloads that the edits have not reached yet, if there is one.
func (p *previewer) stage(stables *templates.Set) *drift.Chain {
	var meanwhile []*templates.Template
	isStaged := false
	for _, proposed := range p.proposed.Policy.Injector.Templates.All() {
		stable := stables.Get(proposed.Name)
		differs := stable == nil || stable.Revision() != proposed.Revision()
		switch {
		case differs && proposed.Rollout != nil:
			p.Warnings = append(p.Warnings, fmt.Sprintf("the template %s is staged, so workloads get this in steps", proposed.Name))
			isStaged, proposed = true, stable
		case differs && stable != nil && stable.Rollout != nil:
			p.Warnings = append(p.Warnings, fmt.Sprintf("the template %s loses its rollout, so every new pod gets this at once", proposed.Name))
		}
		if proposed != nil {
			meanwhile = append(meanwhile, proposed)
		}
	}
	for _, stable := range stables.All() {
		if stable.Rollout != nil && p.proposed.Policy.Injector.Templates.Get(stable.Name) == nil {
			p.Warnings = append(p.Warnings, fmt.Sprintf("the template %s is staged, so workloads lose it in steps", stable.Name))
			isStaged, meanwhile = true, append(meanwhile, stable)
		}
	}
	if !isStaged {
		return nil
	}
	return new(p.proposed.With(templates.NewSet(meanwhile...)))
}

func (p *previewer) checkStable(ctx context.Context, meanwhile *drift.Chain, w drift.Workload) error {
	if meanwhile == nil {
		return nil
	}
	why, err := drift.RefusedImage(ctx, *meanwhile, w)
	if why != "" {
		p.Denied = append(p.Denied, Denied{ID: w.ID, By: ByInjector, Reason: "allowedImages must admit the stable revision too, until the edit has reached it: " + why})
	}
	return err
}
