package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
)

// PatchPlan is what a rollout in place would do.
type PatchPlan struct {
	// Patch starts with the workloads in which an earlier run was interrupted.
	Patch []*WorkloadPatch `json:"patch"`
	// Later are those beyond the limit.
	Later     []*WorkloadPatch `json:"later"`
	CannotFix []*Unpatchable   `json:"cannotFix"`
	// Reports has the state of every workload in the scope.
	Reports []*Report `json:"-"`
}

// WorkloadPatch has the patches of a workload's pods, in their order.
type WorkloadPatch struct {
	ID
	Pods []drift.PodPatch `json:"pods"`

	interrupted bool
}

// Unpatchable names the stale pods of a workload that cannot be patched for one reason.
type Unpatchable struct {
	ID
	Pods   []string `json:"pods"`
	Reason string   `json:"reason"`
}

// PlanInPlace finds the pods that are stale in one of the templates, or in any if none is named, and says which
// of them differ only in the images of their sidecars. The limit counts workloads, and 0 is none. It changes nothing.
//
// A pod whose patch was interrupted is in the plan whatever the templates and the limit are.
func (f Fleet) PlanInPlace(ctx context.Context, scope Scope, templates []string, limit int) (PatchPlan, error) {
	client, chain, err := f.connect()
	if err != nil {
		return PatchPlan{}, err
	}
	p := &patchPlanner{
		Fleet: f, client: client, templates: templates, patches: map[ID]*WorkloadPatch{}, refused: map[Failure]*Unpatchable{},
		kubelets: map[string]string{}, budgets: map[string][]budget{},
	}
	judges, err := f.judgeAll(ctx, client, chain, scope, func(judge *drift.Judge, owner ID, pod *jsontree.Node) error {
		return p.add(ctx, judge, owner, pod)
	})
	if err != nil {
		return PatchPlan{}, err
	}
	plan := p.conclude(limit)
	for _, judge := range judges {
		plan.Reports = append(plan.Reports, judge.Report())
	}
	slices.SortFunc(plan.Reports, func(a, b *Report) int { return a.Compare(b.ID) })
	return plan, ctx.Err()
}

// A patchPlanner sorts stale pods into those that can be patched and the rest.
type patchPlanner struct {
	Fleet
	client    cluster.Client
	templates []string

	patches map[ID]*WorkloadPatch
	refused map[Failure]*Unpatchable

	// These remember the API server's answers: by node, by namespace, and about the user.
	kubelets map[string]string
	budgets  map[string][]budget
	isWriter *bool
}

func (p *patchPlanner) add(ctx context.Context, judge *drift.Judge, owner ID, pod *jsontree.Node) error {
	report, err := judge.Add(ctx, pod)
	if err != nil {
		return err
	}
	begun, interrupted := judge.BegunPatch(pod)
	isNamed := func(name string) bool { return slices.Contains(p.templates, name) }
	isChosen := report.State.IsFinding() && (len(p.templates) == 0 || slices.ContainsFunc(report.Templates, isNamed))
	if !isChosen && !interrupted {
		return nil
	}

	patch := begun
	// If the template has changed again since the interruption, there is no point in waiting for the image in between.
	if !interrupted || len(report.Templates) > 0 {
		patch, err = p.plan(ctx, judge, owner.Namespace, pod, report)
		if err != nil {
			return err
		}
	}
	switch {
	case patch.Obstacle == "":
		p.accept(owner, patch, interrupted, drift.IsReady(pod))
	case interrupted:
		p.accept(owner, begun, interrupted, drift.IsReady(pod))
	default:
		p.refuse(owner, patch)
	}
	return nil
}

func (p *patchPlanner) plan(ctx context.Context, judge *drift.Judge, namespace string, pod *jsontree.Node, report drift.PodReport) (drift.PodPatch, error) {
	patch, err := judge.PlanPatch(ctx, pod, report, func(own *jsontree.Node) *jsontree.Node {
		answer, _ := p.client.DryRunBeside(ctx, namespace, own) // Without an answer, as under a full quota, the plan goes by the templates alone.
		return answer.Pod
	})
	for _, check := range []func() (string, error){
		func() (string, error) { return judge.ValidatePatch(ctx, pod, patch, p.mayWriteTemplates) },
		func() (string, error) { return p.checkKubelet(ctx, pod, patch) },
		func() (string, error) { return p.checkBudgets(ctx, namespace, pod) },
	} {
		if err != nil || patch.Obstacle != "" {
			break
		}
		patch.Obstacle, err = check()
	}
	return patch, err
}

// mayWriteTemplates asks what the server will ask when a required container is given back its old image.
func (p *patchPlanner) mayWriteTemplates(ctx context.Context) (bool, error) {
	if p.isWriter != nil {
		return *p.isWriter, nil
	}
	allowed := false
	for _, verb := range []string{"update", "patch"} {
		may, err := p.client.May(ctx, authorizationv1.ResourceAttributes{Verb: verb, Resource: "configmaps", Namespace: p.Namespace, Name: p.chartConfigMap()})
		if err != nil {
			return false, err
		}
		allowed = allowed || may
	}
	p.isWriter = &allowed
	return allowed, nil
}

// checkKubelet finds a node that would not restart a native sidecar for a new image. Where the
// user may not read nodes, the patch is tried: on such a node it times out and is taken back.
func (p *patchPlanner) checkKubelet(ctx context.Context, pod *jsontree.Node, patch drift.PodPatch) (string, error) {
	node := pod.Get("spec", "nodeName").Str()
	isNative := func(c drift.ImageChange) bool { return drift.IsNativeSidecar(pod, c.Container) }
	if node == "" || !slices.ContainsFunc(patch.Images, isNative) {
		return "", nil
	}
	if _, asked := p.kubelets[node]; !asked {
		found, err := p.client.KubeletVersion(ctx, node)
		if err != nil {
			return "", err
		}
		p.kubelets[strings.Clone(node)] = found
	}
	running, err := version.ParseGeneric(p.kubelets[node])
	if err == nil && running.LessThan(version.MajorMinor(1, 32)) {
		return fmt.Sprintf("a native sidecar needs a kubelet of 1.32 to be replaced, and its node has %s", p.kubelets[node]), nil
	}
	return "", nil
}

// checkBudgets finds a disruption budget that no waiting will satisfy.
func (p *patchPlanner) checkBudgets(ctx context.Context, namespace string, pod *jsontree.Node) (string, error) {
	if _, asked := p.budgets[namespace]; !asked {
		found, err := budgetsIn(ctx, p.client, namespace)
		if err != nil {
			return "", err
		}
		p.budgets[namespace] = found
	}
	for _, b := range p.budgets[namespace] {
		if b.guards(pod) && b.neverAllows() {
			return "the PodDisruptionBudget " + b.Name + " lets no pod be unready, even when all are healthy", nil
		}
	}
	return "", nil
}

// accept puts a pod that is not ready first, since to patch that one takes nothing away from its workload.
func (p *patchPlanner) accept(owner ID, patch drift.PodPatch, interrupted, isReady bool) {
	w := cmp.Or(p.patches[owner], &WorkloadPatch{ID: owner})
	p.patches[owner] = w
	w.interrupted = w.interrupted || interrupted
	if isReady && !interrupted {
		w.Pods = append(w.Pods, patch)
	} else {
		w.Pods = slices.Insert(w.Pods, 0, patch)
	}
}

func (p *patchPlanner) refuse(owner ID, patch drift.PodPatch) {
	key := Failure{ID: owner, Reason: patch.Obstacle}
	entry := cmp.Or(p.refused[key], &Unpatchable{ID: owner, Reason: patch.Obstacle})
	p.refused[key] = entry
	entry.Pods = append(entry.Pods, patch.Pod)
}

func (p *patchPlanner) conclude(limit int) PatchPlan {
	plan := PatchPlan{Patch: []*WorkloadPatch{}, Later: []*WorkloadPatch{}, CannotFix: []*Unpatchable{}}
	var fresh []*WorkloadPatch
	for _, id := range slices.SortedFunc(maps.Keys(p.patches), ID.Compare) {
		if w := p.patches[id]; w.interrupted {
			plan.Patch = append(plan.Patch, w)
		} else {
			fresh = append(fresh, w)
		}
	}
	room := roomFor(len(fresh), len(plan.Patch), limit)
	plan.Patch = append(plan.Patch, fresh[:room]...)
	plan.Later = append(plan.Later, fresh[room:]...)

	plan.CannotFix = slices.AppendSeq(plan.CannotFix, maps.Values(p.refused))
	slices.SortFunc(plan.CannotFix, func(a, b *Unpatchable) int { return cmp.Or(a.Compare(b.ID), cmp.Compare(a.Reason, b.Reason)) })
	return plan
}
