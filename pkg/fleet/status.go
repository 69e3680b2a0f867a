package fleet

import (
	"context"
	"slices"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
)

// Status returns the reports of a scope's workloads, in order.
func (f Fleet) Status(ctx context.Context, scope Scope) ([]*Report, error) {
	client, chain, err := f.connect()
	if err != nil {
		return nil, err
	}
	judges, err := f.judgeAll(ctx, client, chain, scope, func(judge *drift.Judge, _ ID, pod *jsontree.Node) error {
		_, err := judge.Add(ctx, pod)
		return err
	})
	if err != nil {
		return nil, err
	}
	unchecked, err := findRefusals(ctx, client, scope.Namespace, judges)
	if err != nil {
		return nil, err
	}
	reports := make([]*Report, 0, len(judges))
	for _, judge := range judges {
		report := judge.Report()
		if unchecked != "" && judge.LacksPods() {
			report.Problems = append(report.Problems, unchecked)
		}
		reports = append(reports, report)
	}
	slices.SortFunc(reports, func(a, b *Report) int { return a.Compare(b.ID) })
	return reports, ctx.Err()
}

// judgeAll gives each workload of a scope a judge, and calls visit with each of its live pods.
func (f Fleet) judgeAll(ctx context.Context, client cluster.Client, chain drift.Chain, scope Scope,
	visit func(judge *drift.Judge, owner ID, pod *jsontree.Node) error,
) (map[ID]*drift.Judge, error) {
	judges := map[ID]*drift.Judge{}
	return judges, client.Survey(ctx, scope, cluster.Visitor{
		Count: f.Surveying,
		Workload: func(w drift.Workload) (err error) {
			judges[w.ID], err = drift.NewJudge(ctx, chain, w)
			return err
		},
		Pod: func(owner ID, pod *jsontree.Node) error { return visit(judges[owner], owner, pod) },
	})
}

// findRefusals tells the judges of workloads that lack pods what their controllers
// have said about that. Without the permission, it returns a note that says so.
func findRefusals(ctx context.Context, client cluster.Client, namespace string, judges map[ID]*drift.Judge) (unchecked string, err error) {
	var lacking []ID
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
func (f Fleet) FindAbsent(ctx context.Context, reports []*Report) error {
	client, _, err := f.connect()
	if err != nil {
		return err
	}
	type object struct {
		namespace string
		drift.Reference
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
