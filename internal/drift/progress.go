package drift

import (
	"fmt"
	"strings"
	"time"
)

// Progress is how far a controller has come in giving its pods its pod
// template, by the fields that kubectl rollout status reads.
type Progress struct {
	// Observed is false until the controller has seen the latest edit. The counts are then from before it.
	Observed                        bool
	Wanted, Updated, Old, Available int
	// Completed means that the rollout has come to its end, although a pod may have become unready since.
	Completed bool
	// Evicting means that an Argo Rollout has pods left to evict for its latest restart.
	Evicting bool
	// Overdue means that a Deployment has passed its progress deadline.
	Overdue bool
	// Refusal is why the controller cannot create pods, where its conditions say so.
	Refusal string
}

// Done reports whether all pods are new and available.
func (p Progress) Done() bool {
	return p.Observed && !p.Evicting && p.Updated >= p.Wanted && p.Old <= 0 && p.Available >= p.Wanted
}

func (p Progress) String() string {
	counts := fmt.Sprintf("%d of %d new, %d old, %d available", p.Updated, p.Wanted, p.Old, p.Available)
	if p.Refusal == "" {
		return counts
	}
	return counts + "; " + p.Refusal
}

// Progress reads the controller's status.
func (w Workload) Progress() Progress {
	number := func(path ...string) int {
		n, _ := w.Object.Get(path...).Int()
		return int(n)
	}
	status := w.Object.Get("status")
	p := Progress{
		Observed:  number("status", "observedGeneration") >= number("metadata", "generation"),
		Wanted:    number("spec", "replicas"),
		Updated:   number("status", "updatedReplicas"),
		Old:       number("status", "replicas") - number("status", "updatedReplicas"),
		Available: number("status", "availableReplicas"),
	}
	ended := false
	switch w.Kind {
	case KindDeployment.Name:
		reason := condition(w.Object, "Progressing").Get("reason").Str()
		ended = reason == "NewReplicaSetAvailable"
		p.Overdue = reason == "ProgressDeadlineExceeded"
	case KindStatefulSet.Name:
		ended = status.Get("currentRevision").Str() == status.Get("updateRevision").Str() && p.Updated > 0
	case KindDaemonSet.Name:
		p.Wanted = number("status", "desiredNumberScheduled")
		p.Updated = number("status", "updatedNumberScheduled")
		p.Old = number("status", "currentNumberScheduled") - p.Updated
		p.Available = number("status", "numberAvailable")
		// It records no end, and among many nodes there is always one whose pod is down.
		ended = p.Updated >= p.Wanted && p.Available > 0
	case KindRollout.Name:
		p = w.argoProgress(p)
		// It does not record whether the last new pod ever became ready. After a restart of ours, we take it that it did not.
		ended = !p.Evicting && !w.RestartedByUs()
	case KindJob.Name:
		p.Wanted = w.podsOfJob()
	}
	p.Completed = p.Done() || (p.Observed && ended && p.Old <= 0)
	if holds(w.Object, "ReplicaFailure") {
		p.Refusal = strings.Clone(condition(w.Object, "ReplicaFailure").Get("message").Str())
	}
	return p
}

// podsOfJob returns the fewest pods that a Job should have now.
func (w Workload) podsOfJob() int {
	parallelism, _ := w.Object.Get("spec", "parallelism").Int()
	if w.Object.Get("spec", "suspend").Bool() {
		return 0
	}
	return int(min(parallelism, 1))
}

// FailedCreation is a controller's report that a pod of its own was refused.
type FailedCreation struct {
	At      time.Time
	Message string
}
