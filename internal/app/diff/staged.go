package diff

// With the controller, an edit of a template that has rollout takes its time, while
// Helm applies the rest of a release at once. The preview shows where the edit ends.
// Until then some workloads get the stable revision, so the allow-list must admit both.

import (
	"context"
	"fmt"
	"os"

	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/app/admission"
	"github.com/injector/injector/internal/app/drift"
	"github.com/injector/injector/internal/app/workload"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

// Staged is what a preview needs to know of an installation that has the controller.
type Staged struct {
	// Stable are the templates that workloads above the threshold get.
	Stable *templates.Set
	// Images is the allow-list that comes with the proposal, or nil if it keeps the installed one.
	Images *policy.AllowList
}

// AllowedImages returns the allow-list of a proposal that is a Helm values file with one, or else nil.
func (p Proposal) AllowedImages() (*policy.AllowList, error) {
	var values struct {
		AllowedImages *[]string `json:"allowedImages"`
	}
	// Read has accepted the path, so what is no values file is a folder or a manifest.
	text, _ := os.ReadFile(p.Path)
	if yaml.Unmarshal(text, &values) != nil || values.AllowedImages == nil {
		return nil, nil //nolint:nilerr // See above.
	}
	list, err := policy.ParseAllowList(*values.AllowedImages)
	if err != nil {
		return nil, fmt.Errorf("%s: allowedImages: %w", p.Path, err)
	}
	return &list, nil
}

// stage notes what will be staged, and returns the chain of the workloads that the edits have not reached yet, if there is one.
func (p *previewer) stage(staged *Staged) *admission.Chain {
	if staged == nil {
		return nil
	}
	if staged.Images != nil {
		p.proposed.Policy.Images = *staged.Images
	}
	var meanwhile []*templates.Template
	isStaged := false
	for _, proposed := range p.proposed.Policy.Injector.Templates.All() {
		stable := staged.Stable.Get(proposed.Name)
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
	if !isStaged {
		return nil
	}
	return new(p.proposed.With(templates.NewSet(meanwhile...)))
}

func (p *previewer) checkStable(ctx context.Context, meanwhile *admission.Chain, w workload.Workload) error {
	if meanwhile == nil {
		return nil
	}
	why, err := drift.RefusedImage(ctx, *meanwhile, w)
	if why != "" {
		p.Denied = append(p.Denied, Denied{ID: w.ID, By: ByInjector, Reason: "allowedImages must admit the stable revision too, until the edit has reached it: " + why})
	}
	return err
}
