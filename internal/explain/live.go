package explain

import (
	"context"
	"slices"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
)

// Live is a cluster, with the chain of its injector.
type Live struct {
	Client cluster.Client
	Chain  drift.Chain
}

// Object explains a pod of the cluster, or the next pod of one of its workloads.
func (l Live) Object(ctx context.Context, id drift.ID) (Account, error) {
	w, err := l.Client.Workload(ctx, id)
	if err != nil {
		return Account{}, err
	}
	var a Account
	if id.Kind == drift.KindPod.Name {
		a, err = l.pod(ctx, w)
	} else {
		a, err = explain(ctx, l.Chain, subject{ID: id, object: w.Object, request: w.NextPod(l.Chain.Policy.Injector), disowns: w.Disowns, routed: true})
	}
	if err != nil {
		return a, err
	}
	return l.withAbsent(ctx, a)
}

// pod reads the pod's workload too, so that it is judged as injector status judges it.
func (l Live) pod(ctx context.Context, alone drift.Workload) (Account, error) {
	pod := alone.Pod
	owner, err := l.Client.WorkloadOf(ctx, pod, alone.NamespaceData)
	permission, lacking := cluster.Lacks(err)
	if err != nil && !lacking {
		return Account{}, err
	}
	req, _ := owner.Origin().Remake(l.Chain.Policy.Injector, pod)
	a, err := explain(ctx, l.Chain, subject{ID: alone.ID, object: pod, request: req, routed: true})
	if lacking {
		a.Problems = append(a.Problems, cluster.CouldNotCheck("its workload's next pod", permission))
	}
	if err != nil || a.Denial != nil {
		return a, err
	}
	judge, err := drift.NewJudge(ctx, l.Chain, owner)
	if err != nil {
		return a, err
	}
	verdict, err := judge.Add(ctx, pod)
	a.State, a.Reason, a.Changes = verdict.State, verdict.Reason, verdict.Changes
	a.Problems = append(a.Problems, verdict.Problems...)
	for _, need := range verdict.Needs {
		if !slices.Contains(a.needs, need) {
			a.needs = append(a.needs, need)
		}
	}
	return a, err
}

func (l Live) withAbsent(ctx context.Context, a Account) (Account, error) {
	for _, need := range a.needs {
		problem, err := l.Client.Absence(ctx, a.Namespace, need)
		if err != nil {
			return a, err
		}
		if problem != "" {
			a.Problems = append(a.Problems, problem)
		}
	}
	return a, nil
}
