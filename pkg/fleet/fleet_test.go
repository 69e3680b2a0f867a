package fleet

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/injector/injector/internal/installation"
	"github.com/injector/injector/internal/staging"
	"github.com/injector/injector/internal/testbed/written"
	"github.com/injector/injector/internal/workload"
	"github.com/injector/injector/pkg/templates"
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

func TestAWorkloadIsHeldAgainstTheRevisionThatItIsDue(t *testing.T) {
	texts := map[string]string{"logs.yaml": "rollout: {}\ntemplate: 'metadata: {labels: {logs: new}}'"}
	empty := &staging.Record{}
	record := staging.Follow(empty, staging.LoadWritten(nil, written.Files(texts)).Texts())
	entry := record.Templates["logs"]
	entry.Phase = staging.Progressing
	entry.Change = &staging.Change{Plan: *entry.Plan, Steps: []staging.Step{{Percent: 100, Threshold: staging.Everything}}}

	f := Fleet{Installation: &Installation{ConfigMaps: []*corev1.ConfigMap{{Data: texts}}}}
	f.found.Staging = &installation.Staging{Record: record}
	if err := f.Load(); err != nil {
		t.Fatal(err)
	}
	req := workload.Creation(written.Object(t, "metadata: {name: web}"), templates.Namespace{Name: "shop"})
	if f.chain().For(req).Policy.Injector.Templates.Get("logs") == nil {
		t.Error("a workload below the threshold does not get the candidate")
	}
	f.Policy.Injector.Templates = templates.NewSet()
	if f.chain().For(req).Policy.Injector.Templates.Get("logs") != nil {
		t.Error("the candidate takes the place of the caller's own templates")
	}
}
