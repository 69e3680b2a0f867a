// Package status reads a cluster's workloads and pods, and has them judged.
package status

import (
	"context"
	"slices"

	"github.com/injector/injector/internal/admission"
	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/workload"
)

// Of returns the reports of a scope's workloads, in order.
func Of(ctx context.Context, client cluster.Client, chain admission.Chain, scope cluster.Scope) ([]*drift.Report, error) {
	judges := map[workload.ID]*drift.Judge{}
	err := client.Survey(ctx, scope, cluster.Visitor{
		Workload: func(w workload.Workload) (err error) {
			judges[w.ID], err = drift.Begin(ctx, chain, w)
			return err
		},
		Pod: func(owner workload.ID, pod *jsontree.Node) error {
			_, err := judges[owner].Add(ctx, pod)
			return err
		},
	})
	if err != nil {
		return nil, err
	}
	unchecked, err := findRefusals(ctx, client, scope.Namespace, judges)
	if err != nil {
		return nil, err
	}
	reports := make([]*drift.Report, 0, len(judges))
	for _, judge := range judges {
		report := judge.Report()
		if unchecked != "" && judge.LacksPods() {
			report.Problems = append(report.Problems, unchecked)
		}
		reports = append(reports, report)
	}
	slices.SortFunc(reports, func(a, b *drift.Report) int { return a.Compare(b.ID) })
	return reports, ctx.Err()
}

// findRefusals tells the judges of workloads that lack pods what their controllers
// have said about that. Without the permission, it returns a note that says so.
func findRefusals(ctx context.Context, client cluster.Client, namespace string, judges map[workload.ID]*drift.Judge) (unchecked string, err error) {
	var lacking []workload.ID
	for id, judge := range judges {
		if judge.LacksPods() {
			lacking = append(lacking, id)
		}
	}
	if len(lacking) == 0 {
		return "", nil
	}
	failures, err := client.FailedCreations(ctx, namespace)
	if permission, denied := cluster.Lacks(err); denied {
		return cluster.CouldNotCheck("why it lacks pods", permission), nil
	}
	for _, id := range lacking {
		judges[id].Refused(failures[id])
	}
	return "", err
}

// FindAbsent adds to the reports' problems the ConfigMaps and Secrets that
// their sidecars need and their namespaces lack. It asks once for each.
func FindAbsent(ctx context.Context, client cluster.Client, reports []*drift.Report) error {
	type object struct {
		namespace string
		workload.Reference
	}
	problems := map[object]string{}
	for _, report := range reports {
		for _, need := range report.Needs {
			key := object{report.Namespace, need}
			if _, asked := problems[key]; !asked {
				problem, err := client.Absence(ctx, report.Namespace, need)
				if err != nil {
					return err
				}
				problems[key] = problem
			}
			if problems[key] != "" {
				report.Problems = append(report.Problems, problems[key])
			}
		}
	}
	return nil
}
