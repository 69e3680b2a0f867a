package drift

// An Argo Rollout runs its pods through ReplicaSets, as a Deployment does, but restarts them in
// its own way. A change of its pod template would start a release, with steps and analyses, so a
// restart sets spec.restartAt to a time instead. Argo's controller then evicts each pod that was
// created before that time, with no surge, and copies the time to status.restartedAt.
//
// Rollouts are read as JSON, so that Argo's module is no dependency.

import (
	"cmp"
	"time"

	"github.com/injector/injector/internal/jsontree"
)

// TemplateSource names the object from which a Rollout takes its pod template by spec.workloadRef,
// if it does. That is a Deployment, a ReplicaSet or a PodTemplate in the same namespace.
func TemplateSource(rollout *jsontree.Node) (ID, bool) {
	ref := rollout.Get("spec", "workloadRef")
	return ID{Namespace: IDOf("", rollout).Namespace, Kind: ref.Get("kind").Str(), Name: ref.Get("name").Str()}, ref != nil
}

// WithTemplateOf returns a copy of a Rollout that has the pod template of its TemplateSource,
// and the source's selector unless it has its own.
func WithTemplateOf(rollout, source *jsontree.Node) *jsontree.Node {
	resolved := rollout.Copy()
	spec := resolved.Get("spec")
	if template := cmp.Or(source.Get("spec", "template"), source.Get("template")); template != nil {
		spec.Set("template", template.Copy())
	}
	if selector := source.Get("spec", "selector"); selector != nil && spec.Get("selector").Len() == 0 {
		spec.Set("selector", selector.Copy())
	}
	return resolved
}

// isReleasing reports whether a Rollout is between two versions of its application. An aborted release stays there.
func (w Workload) isReleasing() bool {
	status := w.Object.Get("status")
	return w.Kind == KindRollout.Name && status.Get("stableRS").Str() != status.Get("currentPodHash").Str()
}

// argoProgress completes what the fields that a Rollout shares with a Deployment say.
func (w Workload) argoProgress(p Progress) Progress {
	if w.Object.Get("spec", "replicas") == nil {
		p.Wanted = 1 // No API server fills in this default.
	}
	status := w.Object.Get("status")
	// Its observedGeneration is a string.
	p.Observed = status.Get("observedGeneration").Text() == w.Object.Get("metadata", "generation").Text()
	asked, done := timeOf(w.RestartedAt()), timeOf(status.Get("restartedAt").Str())
	p.Evicting = !asked.IsZero() && !asked.Equal(done)
	// Blue-green keeps the previous release's pods for a while, and no restart waits for them to go.
	p.Old = 0
	return p
}

// ProgressOf is Progress, checked against the workload's live pods where its status does not tell enough.
// That is so for a Rollout: it calls a restart done when it has evicted the last old pod, and may still count that pod as available.
func (w Workload) ProgressOf(pods []*jsontree.Node) Progress {
	p := w.Progress()
	if w.Kind != KindRollout.Name {
		return p
	}
	ready := 0
	for _, pod := range pods {
		if predatesRestart(w.Kind, w.RestartedAt(), pod) {
			p.Old++
		}
		if IsReady(pod) {
			ready++
		}
	}
	p.Updated, p.Available = len(pods)-p.Old, min(p.Available, ready)
	return p
}

// argoUnavailable returns how many pods a Rollout evicts at once.
func (w Workload) argoUnavailable(wanted int) int {
	strategy := w.Object.Get("spec", "strategy")
	written := cmp.Or(strategy.Get("canary", "maxUnavailable"), strategy.Get("blueGreen", "maxUnavailable"), jsontree.String("25%"))
	return max(1, share(written, wanted, false))
}

// timeOf reads a time that the API server has checked. An absent one is zero.
func timeOf(text string) time.Time {
	at, _ := time.Parse(time.RFC3339, text)
	return at
}

// createdAt is zero for the pod of a dry run that has no time.
func createdAt(pod *jsontree.Node) time.Time {
	return timeOf(pod.Get("metadata", "creationTimestamp").Str())
}
