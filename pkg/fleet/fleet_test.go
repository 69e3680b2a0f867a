package fleet

import (
	"errors"
	"testing"

	"k8s.io/client-go/kubernetes"
)

func TestZeroValuesGiveAnError(t *testing.T) {
	ctx, workloads := t.Context(), []*Workload{{}}
	var f Fleet
	_, find := Find(ctx, nil, Hints{})
	_, status := f.Status(ctx, Scope{})
	_, diff := f.Diff(ctx, Scope{}, nil, false)
	_, get := f.Get(ctx, "shop", "pod/web")
	_, namespace := f.GetNamespace(ctx, "shop")
	_, rollout := Rollout{}.Run(ctx, workloads)
	for name, err := range map[string]error{"Find": find, "Status": status, "Diff": diff, "Get": get, "GetNamespace": namespace, "Run": rollout} {
		if !errors.Is(err, errNoClient) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if got := f.Doctor(ctx, nil, ""); len(got) != 1 || got[0].Level != Error {
		t.Errorf("Doctor: got %+v", got)
	}

	f = Fleet{Client: &kubernetes.Clientset{}, Installation: &Installation{}}
	if _, err := (Rollout{Fleet: f}).Run(ctx, workloads); !errors.Is(err, ErrNotRegistered) {
		t.Errorf("with no webhook configuration: got %v", err)
	}
}

func TestAPlanHoldsTheCallersWorkloads(t *testing.T) {
	stale, held := &Workload{State: Outdated}, &Workload{State: Missing, Obstacle: "not today"}
	got := NewPlan([]*Workload{{State: Current}, held, stale}, nil, 0)
	if len(got.Restart) != 1 || got.Restart[0] != stale || len(got.CannotFix) != 1 || got.CannotFix[0] != held {
		t.Errorf("got %+v", got)
	}
}
