package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/injector/injector/internal/jsontree"
)

// Plan is what a rollout would do.
type Plan struct {
	Restart []*Workload `json:"restart"`
	// Later are those beyond the limit.
	Later     []*Workload `json:"later"`
	CannotFix []*Workload `json:"cannotFix"`
}

// NewPlan chooses the workloads that are stale in one of the templates, or in any if none is named. A limit of 0 is none.
func NewPlan(all []*Workload, templates []string, limit int) Plan {
	p := Plan{Restart: []*Workload{}, Later: []*Workload{}, CannotFix: []*Workload{}}
	for _, w := range all {
		chosen := len(templates) == 0 || slices.ContainsFunc(w.StaleTemplates, func(name string) bool { return slices.Contains(templates, name) })
		switch {
		case !w.State.IsFinding() || (!chosen && w.State != Failing):
		case w.Obstacle != "":
			p.CannotFix = append(p.CannotFix, w)
		default:
			p.Restart = append(p.Restart, w)
		}
	}
	// What an earlier run began comes first, so that a failure there stops this run too.
	slices.SortStableFunc(p.Restart, func(a, b *Workload) int {
		return map[bool]int{true: 1}[b.IsRestarting()] - map[bool]int{true: 1}[a.IsRestarting()]
	})
	if limit > 0 && len(p.Restart) > limit {
		p.Restart, p.Later = p.Restart[:limit], p.Restart[limit:]
	}
	return p
}

// IsRestarting reports whether a restart is under way that will replace all of a workload's stale pods.
func (w *Workload) IsRestarting() bool {
	return w.restartedAt != "" && w.StalePods > 0 && !w.restartIsStale
}

// Rollout restarts workloads as kubectl rollout restart does. It keeps no state
// of its own, so it can be stopped at any time.
type Rollout struct {
	Fleet
	Parallel int
	// Timeout is for each workload.
	Timeout time.Duration
	// Progress is called with each step of a workload, one call at a time.
	Progress func(w *Workload, step string)
}

// Outcome is how far a rollout came.
type Outcome struct {
	Done       []ID      `json:"done"`
	Failed     []Failure `json:"failed"`
	NotStarted []ID      `json:"notStarted"`
}

// Failure is a workload that did not come up to date.
type Failure struct {
	ID
	Reason string `json:"reason"`
}

// ErrNotRegistered means that a restarted pod would not be injected.
var ErrNotRegistered = errors.New("the injector has no MutatingWebhookConfiguration, so a restart would leave pods uninjected")

// Run starts no more workloads after a failure, and waits for those that it has started.
func (r Rollout) Run(ctx context.Context, workloads []*Workload) (Outcome, error) {
	outcome := Outcome{Done: []ID{}, Failed: []Failure{}, NotStarted: []ID{}}
	if r.configuration == "" {
		return outcome, ErrNotRegistered
	}
	var (
		mu      sync.Mutex
		running sync.WaitGroup
		slots   = make(chan struct{}, r.Parallel)
	)
	locked := func(do func()) {
		mu.Lock()
		defer mu.Unlock()
		do()
	}
	for _, w := range workloads {
		slots <- struct{}{}
		stopped := ctx.Err() != nil
		if locked(func() { stopped = stopped || len(outcome.Failed) > 0 }); stopped {
			outcome.NotStarted = append(outcome.NotStarted, w.ID)
			<-slots
			continue
		}
		running.Go(func() {
			defer func() { <-slots }()
			err := r.replace(ctx, w, func(step string) { locked(func() { r.Progress(w, step) }) })
			locked(func() {
				if err != nil {
					outcome.Failed = append(outcome.Failed, Failure{ID: w.ID, Reason: err.Error()})
					r.Progress(w, "stopped: "+err.Error())
				} else {
					outcome.Done = append(outcome.Done, w.ID)
					r.Progress(w, "done")
				}
			})
		})
	}
	running.Wait()
	return outcome, nil
}

func (r Rollout) replace(ctx context.Context, w *Workload, report func(step string)) error {
	if w.IsRestarting() {
		report("already restarting")
	} else if err := r.restart(ctx, w); err != nil {
		return err
	} else {
		report("restarted")
	}
	object, err := r.await(ctx, w, report)
	if err != nil {
		return err
	}
	return r.verify(ctx, w, object)
}

func (r Rollout) restart(ctx context.Context, w *Workload) error {
	now := time.Now()
	stamp := now.Format(time.RFC3339)
	if stamp == w.restartedAt {
		stamp = now.Format(time.RFC3339Nano) // The same text would restart nothing.
	}
	patch := fmt.Sprintf(`{"spec":{"template":{"metadata":{"annotations":{%q:%q}}}}}`, restartedAt, stamp)
	kind := resourceOf(w.Kind)
	err := r.Client.CoreV1().RESTClient().Patch(types.MergePatchType).AbsPath(kind.path(w.Namespace, w.Name)).
		Param("fieldManager", "kubectl-rollout").Body([]byte(patch)).Do(ctx).Error()
	return failed(err, "patch", kind.name, w.Namespace)
}

// verify finds new pods that are no better than the old, as while the webhook is down and fails open.
func (r Rollout) verify(ctx context.Context, w *Workload, object *jsontree.Node) error {
	var selector metav1.LabelSelector
	if err := json.Unmarshal(object.Get("spec", "selector").JSON(), &selector); err != nil {
		return fmt.Errorf("reading its selector: %w", err)
	}
	namespace, err := r.GetNamespace(ctx, w.Namespace)
	if err != nil {
		return err
	}
	now, query := r.newWorkload(ctx, w.ID, object, nextPod(w.ID, object, namespace)), unfinished()
	query.Set("labelSelector", selectorOf(&selector).String())
	err = r.each(ctx, pods, w.Namespace, query, func(pod *jsontree.Node) {
		if !isGoing(pod) && pod.Get("metadata", "annotations", restartedAt).Str() == now.restartedAt {
			r.addPod(ctx, now, pod, namespace)
		}
	})
	if err == nil && now.State.IsFinding() {
		return fmt.Errorf("it is still %s after the restart (%s); the templates changed meanwhile, or injector doctor finds a fault", now.State, now.Reason)
	}
	return err
}
