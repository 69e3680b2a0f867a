package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// State is how a workload's pods compare with what they would get now.
type State string

// The states. A workload has the last of these that any of its pods has.
const (
	Skipped  State = "skipped"
	Current  State = "current"
	Outdated State = "outdated"
	Missing  State = "missing"
	Failing  State = "failing"
)

func (s State) rank() int {
	return slices.Index([]State{Skipped, Current, Outdated, Missing, Failing}, s)
}

// IsFinding reports whether a state calls for action.
func (s State) IsFinding() bool { return s.rank() >= Outdated.rank() }

// Workload is the status of a controller with its pods, or of a bare pod.
type Workload struct {
	ID
	State  State  `json:"state"`
	Reason string `json:"reason,omitempty"`
	Pods   int    `json:"pods"`
	// StalePods are those that are outdated or missing something, and StaleTemplates are the cause.
	StalePods      int      `json:"stalePods"`
	StaleTemplates []string `json:"staleTemplates,omitempty"`
	// Templates are those that its pods have, or that its next pod would get.
	Templates []string `json:"templates"`
	// Obstacle says why a restart cannot bring it up to date.
	Obstacle string `json:"obstacle,omitempty"`

	next        []inject.Recorded // what its next pod would record
	hasTemplate bool              // next is from a pod template and not from a pod
	offline     bool              // its manifest was injected
	restartedAt string
	// restartIsStale means that a stale pod dates from the latest restart, so that waiting will not do.
	restartIsStale bool
}

// A verdict is the state of one pod.
type verdict struct {
	state     State
	reason    string
	templates []string // the stale ones
}

// Status returns the scope's workloads, in order.
func (f Fleet) Status(ctx context.Context, scope Scope) ([]*Workload, error) {
	byID := map[ID]*Workload{}
	s := survey{
		Fleet: f, scope: scope,
		workload: func(id ID, object *jsontree.Node, next inject.Request) {
			byID[id] = f.newWorkload(ctx, id, object, next)
		},
		pod: func(id ID, pod *jsontree.Node, namespace templates.Namespace) {
			f.addPod(ctx, byID[id], pod, namespace)
		},
	}
	if err := s.run(ctx); err != nil {
		return nil, err
	}
	all := slices.AppendSeq(make([]*Workload, 0, len(byID)), maps.Values(byID))
	slices.SortFunc(all, func(a, b *Workload) int { return a.compare(b.ID) })
	for _, w := range all {
		if !w.State.IsFinding() {
			w.Obstacle = ""
		}
	}
	return all, ctx.Err()
}

func (id ID) compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Kind, other.Kind), cmp.Compare(id.Name, other.Name))
}

func (f Fleet) newWorkload(ctx context.Context, id ID, object *jsontree.Node, next inject.Request) *Workload {
	injector := f.Policy.Injector
	w := &Workload{
		ID: id, State: Current, Templates: []string{}, Obstacle: obstacleOf(id.Kind, object),
		hasTemplate: object != nil, offline: len(injector.Status(next.Object)) > 0,
		restartedAt: strings.Clone(next.Object.Get("metadata", "annotations", restartedAt).Str()),
	}
	if w.offline {
		w.Obstacle = "its manifest was injected offline; run injector inject on that again"
	}
	a := f.admit(ctx, injector.Templates, next)
	w.next = injector.Status(a.pod)
	switch {
	case a.Denial != nil:
		w.State, w.Reason, w.Obstacle = Failing, "its next pod would be denied: "+a.Denial.String(), "its next pod would be denied"
	case len(w.next) == 0 && !slices.ContainsFunc(a.Decisions, func(d inject.Decision) bool { return d.Reason == inject.ReasonPresent }):
		w.State, w.Reason = Skipped, whySkipped(a, injector.Label)
	}
	for _, d := range a.Decisions {
		if d.Outcome == inject.OutcomeFailed && a.Denial == nil {
			w.Obstacle = "template " + d.Template + " fails on its next pod, which would start without it"
		}
	}
	w.list(w.next)
	return w
}

func (w *Workload) list(recorded []inject.Recorded) {
	for _, r := range recorded {
		w.Templates = union(w.Templates, r.Name)
	}
}

func union(sorted []string, name string) []string {
	if at, found := slices.BinarySearch(sorted, name); !found {
		return slices.Insert(sorted, at, name)
	}
	return sorted
}

func obstacleOf(kind string, object *jsontree.Node) string {
	spec := object.Get("spec")
	partition, _ := spec.Get("updateStrategy", "rollingUpdate", "partition").Int()
	switch {
	case kind == pods.kind:
		return "it is a bare pod; create it again"
	case kind == "Job":
		return "it is a Job; let it finish, or create it again"
	case kind == cronJobs.kind:
		return "it is a CronJob; its next run is injected anew"
	case object == nil || (kind != "Deployment" && kind != "StatefulSet" && kind != "DaemonSet"):
		return "a " + kind + " cannot be restarted as a Deployment can; replace its pods by its own means"
	case spec.Get("paused").Bool():
		return "it is paused; resume it"
	case spec.Get("updateStrategy", "type").Str() == "OnDelete":
		return "its strategy is OnDelete; delete its pods yourself"
	case partition > 0:
		return "its update has a partition, below which no pod is replaced"
	}
	return ""
}

func whySkipped(a admission, label string) string {
	reason := a.Skipped
	for _, d := range a.Decisions {
		if reason = cmp.Or(reason, d.Reason); d.Outcome == inject.OutcomeFailed {
			return "template " + d.Template + " fails, and has onError: skip"
		}
	}
	switch {
	case reason == inject.ReasonOptedOut || a.pod.Get("metadata", "labels", label).Str() == "disabled":
		return "it opts out"
	case !a.sent:
		return "the webhook's selectors leave it out"
	}
	return cmp.Or(map[inject.Reason]string{
		inject.ReasonSkipAnnotation:    "an annotation skips its templates",
		inject.ReasonNamespaceDisabled: "its namespace is disabled",
		inject.ReasonExcludedNamespace: "its namespace is excluded",
		inject.ReasonMirrorPod:         "it is a mirror pod",
	}[reason], "no template applies")
}

func (f Fleet) addPod(ctx context.Context, w *Workload, pod *jsontree.Node, namespace templates.Namespace) {
	recorded := f.Policy.Injector.Status(pod)
	w.list(recorded)
	w.Pods++
	v := f.judge(ctx, w, recorded, pod, namespace)
	if v.state.rank() > w.State.rank() {
		w.State, w.Reason = v.state, v.reason
	}
	if !v.state.IsFinding() {
		return
	}
	w.StalePods++
	w.restartIsStale = w.restartIsStale || pod.Get("metadata", "annotations", restartedAt).Str() == w.restartedAt
	for _, name := range v.templates {
		w.StaleTemplates = union(w.StaleTemplates, name)
	}
}

// judge finds a pod stale only if it differs from its workload's next pod, and
// also from what it would itself get now. The first lacks what other webhooks
// add, and the second may have been edited since it was made.
func (f Fleet) judge(ctx context.Context, w *Workload, recorded []inject.Recorded, pod *jsontree.Node, namespace templates.Namespace) verdict {
	if w.hasTemplate && !w.offline && w.State != Failing && slices.Equal(recorded, w.next) {
		return verdict{state: Skipped} // It adds nothing to the workload's own state.
	}
	req := f.recreationOf(pod, namespace)
	var result inject.Result
	if w.offline || f.sends(namespace, req.Object) {
		result = f.Policy.Injector.Inject(ctx, req)
	}
	if result.Denial != nil {
		return verdict{state: Outdated, reason: "a pod would now be denied: " + result.Denial.String(), templates: []string{result.Denial.Template}}
	}
	return compareRecord(recorded, result.Decisions)
}

// Staleness says how a stored pod compares with what it would get now, and why.
func (in *Installation) Staleness(pod *jsontree.Node, now inject.Result) (State, string) {
	v := compareRecord(in.Policy.Injector.Status(pod), now.Decisions)
	return v.state, v.reason
}

func compareRecord(recorded []inject.Recorded, now []inject.Decision) verdict {
	v := verdict{state: Skipped}
	var reasons []string
	stale := func(state State, name, reason string) {
		if v.templates, reasons = append(v.templates, name), append(reasons, name+" "+reason); state.rank() > v.state.rank() {
			v.state = state
		}
	}
	if len(recorded) > 0 {
		v.state = Current
	}
	for _, d := range now {
		if d.Outcome == inject.OutcomeApplied && !slices.ContainsFunc(recorded, func(r inject.Recorded) bool { return r.Name == d.Template }) {
			stale(Missing, d.Template, "is not injected")
		}
	}
	for _, r := range recorded {
		at := slices.IndexFunc(now, func(d inject.Decision) bool { return d.Template == r.Name })
		if at < 0 || now[at].Hash == "" {
			stale(Outdated, r.Name, "no longer applies")
		} else if now[at].Hash != r.Hash {
			stale(Outdated, r.Name, "or a parameter of it has changed")
		}
	}
	v.reason = strings.Join(reasons, "; ")
	return v
}
