package staging

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Plan is a template's rollout header.
type Plan struct {
	Steps       []int                 `json:"steps"`
	First       *metav1.LabelSelector `json:"first,omitempty"`
	Soak        metav1.Duration       `json:"soak"`
	Timeout     metav1.Duration       `json:"timeout"`
	MaxFailures int                   `json:"maxFailures"`
}

func (p *Plan) hasNegative() bool {
	return p.MaxFailures < 0 || slices.ContainsFunc(p.Steps, func(percent int) bool { return percent < 0 })
}

// cautiousPlan combines the plans of some entries, of which there is at least one, and returns their
// selectors apart. Steps [5, 100] with a soak of 1m and [25, 100] with 10m give [5, 25, 100] with 10m.
func cautiousPlan(entries []*Entry) (plan Plan, first []metav1.LabelSelector) {
	plan.MaxFailures = entries[0].Plan.MaxFailures
	for _, entry := range entries {
		plan.Steps = append(plan.Steps, entry.Plan.Steps...)
		plan.Soak.Duration = max(plan.Soak.Duration, entry.Plan.Soak.Duration)
		plan.Timeout.Duration = max(plan.Timeout.Duration, entry.Plan.Timeout.Duration)
		plan.MaxFailures = min(plan.MaxFailures, entry.Plan.MaxFailures)
		if entry.Plan.First != nil {
			first = append(first, *entry.Plan.First)
		}
	}
	slices.Sort(plan.Steps)
	plan.Steps = slices.Compact(plan.Steps)
	return plan, first
}
