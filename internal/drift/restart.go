package drift

// A restart changes one annotation of the pod template, after which the
// controller replaces the pods by its own strategy. This file says whether that
// works for a workload, and what it costs. An Argo Rollout differs: see argo.go.

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

const (
	// RestartAnnotation is the one that kubectl rollout restart sets.
	RestartAnnotation = "kubectl.kubernetes.io/restartedAt"
	// FieldManager is ours. Flux takes back the fields of any manager whose name starts with kubectl,
	// which would restart everything a second time.
	FieldManager = "injector-rollout"
	// HoldName is the annotation, under the installation's prefix, that forbids a restart.
	HoldName = "restart"
)

// RestartStamp returns the time to write for a restart. It is never the previous one, which would restart nothing.
// It is the next whole second, since an Argo Rollout counts in seconds and spares the pods that were created in that very one.
func RestartStamp(now time.Time, previous string) string {
	at := now.UTC().Truncate(time.Second).Add(time.Second)
	if at.Equal(timeOf(previous)) {
		at = at.Add(time.Second)
	}
	return at.Format(time.RFC3339)
}

// RestartPath leads to the field that restarts a kind of workload when it is given a new stamp.
func RestartPath(kind string) []string {
	if kind == KindRollout.Name {
		return []string{"spec", "restartAt"}
	}
	return []string{"spec", "template", "metadata", "annotations", RestartAnnotation}
}

// predatesRestart reports whether a pod is one that its workload's restart with this stamp replaces.
func predatesRestart(kind, stamp string, pod *jsontree.Node) bool {
	if kind == KindRollout.Name {
		return createdAt(pod).Before(timeOf(stamp))
	}
	return RestartedAt(pod) != stamp
}

// RestartedAt returns the restart annotation of a pod or pod template.
func RestartedAt(pod *jsontree.Node) string {
	return strings.Clone(pod.Get("metadata", "annotations", RestartAnnotation).Str())
}

// RestartedAt returns the stamp of the workload's latest restart, or "" if it has had none.
func (w Workload) RestartedAt() string {
	return strings.Clone(w.Object.Get(RestartPath(w.Kind)...).Str())
}

// RestartedByUs reports whether the latest restart was under our field manager.
func (w Workload) RestartedByUs() bool {
	isOurs := func(entry *jsontree.Node) bool { return entry.Get("manager").Str() == FieldManager }
	return slices.ContainsFunc(w.Object.Get("metadata", "managedFields").Items(), isOurs)
}

// Obstacle says why a restart would not replace the workload's pods, or returns "".
func (w Workload) Obstacle() string {
	spec := w.Object.Get("spec")
	partition, _ := spec.Get("updateStrategy", "rollingUpdate", "partition").Int()
	switch {
	case w.Kind == KindPod.Name:
		return "it is a bare pod; create it again"
	case w.Kind == KindJob.Name:
		return "it is a Job; let it finish, or create it again"
	case w.Kind == KindCronJob.Name:
		return "it is a CronJob; its next run is injected anew"
	case w.Kind == KindRollout.Name && w.Object == nil:
		return "its Rollout, or the workloadRef of that, is gone or you may not list it"
	case w.Object == nil || !slices.Contains([]string{KindDeployment.Name, KindStatefulSet.Name, KindDaemonSet.Name, KindRollout.Name}, w.Kind):
		return "a " + w.Kind + " cannot be restarted as a Deployment can; replace its pods by its own means"
	case spec.Get("paused").Bool():
		return "it is paused; resume it"
	case w.isReleasing():
		return "it is in the middle of its own release; let that finish, or undo it"
	case spec.Get("updateStrategy", "type").Str() == "OnDelete":
		return "its strategy is OnDelete; delete its pods yourself"
	case partition > 0:
		return "its update has a partition, below which no pod is replaced"
	}
	return ""
}

// Held says which annotation forbids a restart of the workload, or returns "".
// Any value but a word for true forbids it, so that a misspelling restarts nothing.
func (w Workload) Held(prefix string) string {
	key := prefix + "/" + HoldName
	for _, place := range []struct {
		whose       string
		annotations map[string]string
	}{
		{"its", w.Object.Get("metadata", "annotations").Strings()},
		{"its namespace's", w.NamespaceData.Annotations},
	} {
		value, isSet := place.annotations[key]
		allowed, _ := templates.ParseSwitch(value)
		if isSet && !allowed {
			return place.whose + " annotation " + key + " forbids a restart"
		}
	}
	return ""
}

// DeletesFirst reports whether a restart can take a pod away before its replacement exists.
func (w Workload) DeletesFirst() bool { return w.mostUnavailable() > 0 }

// Downtime reports whether a restart may leave the workload with no pod for a while.
func (w Workload) Downtime() bool {
	wanted := w.Progress().Wanted
	return wanted > 0 && w.mostUnavailable() >= wanted
}

// mostUnavailable returns how many pods the strategy takes away at once, rounded as its controller does.
func (w Workload) mostUnavailable() int {
	wanted := w.Progress().Wanted
	if w.Kind == KindRollout.Name {
		return w.argoUnavailable(wanted)
	}
	if w.Kind != KindDeployment.Name {
		rolling := w.Object.Get("spec", "updateStrategy", "rollingUpdate")
		if share(rolling.Get("maxSurge"), wanted, true) > 0 {
			return 0
		}
		return max(1, share(rolling.Get("maxUnavailable"), wanted, w.Kind == KindDaemonSet.Name))
	}
	strategy := w.Object.Get("spec", "strategy")
	if strategy.Get("type").Str() == "Recreate" {
		return wanted
	}
	unavailable := share(strategy.Get("rollingUpdate", "maxUnavailable"), wanted, false)
	if share(strategy.Get("rollingUpdate", "maxSurge"), wanted, true) == 0 {
		return max(1, unavailable)
	}
	return unavailable
}

// share reads a number or a percentage. An absent one is 0, and the API server stores no malformed one.
func share(value *jsontree.Node, of int, roundUp bool) int {
	written := intstr.Parse(value.Text())
	n, _ := intstr.GetScaledValueFromIntOrPercent(&written, of, roundUp)
	return n
}
