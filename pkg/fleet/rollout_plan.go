package fleet

import (
	"slices"
)

// RestartPlan is what a rollout would do.
type RestartPlan struct {
	// Restart starts with the workloads whose earlier restart has not finished.
	Restart []*Report `json:"restart"`
	// Later are those beyond the limit.
	Later     []*Report `json:"later"`
	CannotFix []*Report `json:"cannotFix"`
}

// NewPlan chooses the workloads that are stale in one of the templates, or in
// any if none is named. A limit of 0 is none.
//
// An unfinished restart is in the plan whatever the templates and the limit
// are. It may be the only sign that restarts do harm: a workload that has lost
// its pods has no stale ones.
func NewPlan(all []*Report, templates []string, limit int) RestartPlan {
	p := RestartPlan{Restart: []*Report{}, Later: []*Report{}, CannotFix: []*Report{}}
	isNamed := func(name string) bool { return slices.Contains(templates, name) }
	var fresh []*Report
	for _, r := range all {
		chosen := len(templates) == 0 || slices.ContainsFunc(r.StaleTemplates, isNamed)
		switch {
		case r.Unfinished:
			p.Restart = append(p.Restart, r)
		case !r.State.IsFinding() || (!chosen && r.State != Failing):
		case r.Obstacle != "":
			p.CannotFix = append(p.CannotFix, r)
		default:
			fresh = append(fresh, r)
		}
	}
	room := roomFor(len(fresh), len(p.Restart), limit)
	p.Restart = append(p.Restart, fresh[:room]...)
	p.Later = append(p.Later, fresh[room:]...)
	return p
}

// roomFor returns how many fresh workloads a limit has room for, beside the unfinished ones. A limit of 0 is none.
func roomFor(fresh, unfinished, limit int) int {
	if limit == 0 {
		return fresh
	}
	return min(fresh, max(0, limit-unfinished))
}
