package fleet

// A pod is not ready while its sidecar restarts. The kubelet asks no PodDisruptionBudget before it
// restarts a container, so a rollout in place keeps to the budgets by itself.

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
)

type budget struct{ policyv1.PodDisruptionBudget }

func budgetsIn(ctx context.Context, client cluster.Client, namespace string) ([]budget, error) {
	found, err := client.DisruptionBudgets(ctx, namespace)
	var budgets []budget
	for _, b := range found {
		budgets = append(budgets, budget{b})
	}
	return budgets, err
}

// guards reports whether the budget counts a pod among its healthy ones.
func (b budget) guards(pod *jsontree.Node) bool {
	selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
	return err == nil && drift.IsReady(pod) && selector.Matches(labels.Set(pod.Get("metadata", "labels").Strings()))
}

func (b budget) allowsOne() bool {
	return b.Status.ObservedGeneration >= b.Generation && b.Status.DisruptionsAllowed > 0
}

func (b budget) neverAllows() bool {
	return b.Status.ExpectedPods > 0 && b.Status.DesiredHealthy >= b.Status.ExpectedPods
}

// budgetsInUse are those under which a pod is being patched. A budget's status lags behind, so two
// workloads that share one could otherwise both spend its last disruption.
type budgetsInUse struct {
	mu   sync.Mutex
	used map[types.UID]bool
}

// take marks all the budgets as in use, unless one of them is. It reports whether it has.
func (u *budgetsInUse) take(budgets []budget) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if slices.ContainsFunc(budgets, func(b budget) bool { return u.used[b.UID] }) {
		return false
	}
	for _, b := range budgets {
		u.used[b.UID] = true
	}
	return true
}

func (u *budgetsInUse) giveBack(budgets []budget) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, b := range budgets {
		delete(u.used, b.UID)
	}
}

// awaitBudgets returns once a pod may become unready, with the budgets that it has taken for that.
func (r *patchRun) awaitBudgets(ctx context.Context, id ID, pod *jsontree.Node) ([]budget, error) {
	deadline := time.Now().Add(r.Timeout)
	told := false
	for !r.isStopped(ctx) {
		budgets, err := budgetsIn(ctx, r.client, id.Namespace)
		if err != nil {
			return nil, err
		}
		budgets = slices.DeleteFunc(budgets, func(b budget) bool { return !b.guards(pod) })
		spent := slices.IndexFunc(budgets, func(b budget) bool { return !b.allowsOne() })
		switch {
		case spent < 0:
			if r.inUse.take(budgets) {
				return budgets, nil
			}
			deadline = time.Now().Add(r.Timeout) // It is another pod of ours that is in the way.
		case time.Now().After(deadline):
			return nil, leftAlone{fmt.Errorf("the PodDisruptionBudget %s allowed no disruption within %s", budgets[spent].Name, r.Timeout)}
		case !told:
			r.step(id, "waiting for the PodDisruptionBudget "+budgets[spent].Name)
			told = true
		}
		pause(ctx, pollInterval)
	}
	return nil, errStopped
}
