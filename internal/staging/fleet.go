package staging

import (
	"time"

	"github.com/injector/injector/internal/drift"
)

// Fleet is a cluster's workloads as they stand to a record's revisions.
type Fleet struct {
	// Affecting has the names of the changes that alter some workload's next pod.
	Affecting map[string]bool
	// Outdated has the unconfirmed templates in whose text some workload is outdated.
	Outdated map[string]bool
	// Workloads are described for the active change, in order of position.
	Workloads []*Workload
	// Watched is since when the cluster has been watched without a break.
	Watched time.Time
	// IsUpgraded means that the webhook's Deployment has replaced all of its pods.
	IsUpgraded bool
}

// Workload is a workload as it stands to one change.
type Workload struct {
	ID       string
	Position Position
	// Affected means that its next pod differs between the revisions. AffectedBy names the templates in which it does.
	Affected   bool
	AffectedBy []string
	// Refusal says why the candidate would deny its next pod or fail on it, if the stable revision would not.
	Refusal string

	// Restartable means that it is of a kind that can be restarted, and that nothing forbids it.
	Restartable bool
	// Held means that an annotation forbids a restart.
	Held bool
	// Downtime means that a restart leaves it with no pod for a while.
	Downtime bool
	// Sticks means that its controller never replaces an unready pod, as a StatefulSet's does not.
	Sticks bool
	// Evicts means that a restart evicts its pods, as for an Argo Rollout, and so cannot be put back.
	Evicts bool
	// Serves means that its pods are meant to stay ready, unlike a Job's.
	Serves bool
	// HasTemplate means that its next pod is known, and can be tried in a dry run.
	HasTemplate bool
	// Unproven means that it is a bare pod, or that the stable revision denies its pods.
	Unproven bool

	// Wanted is how many pods it should have, and MinReady its minReadySeconds.
	Wanted   int
	MinReady time.Duration
	// Settled means that its controller has as many available pods as it wants, all of its current template.
	Settled    bool
	Generation int64
	// Stamp is its restart annotation, and Spec a digest of the rest of its pod template.
	Stamp, Spec string
	// Restarted is the time that Stamp gives, if it gives one. Changed is when Spec last changed.
	Created, Restarted, Changed time.Time
	// Pods are in order of creation. They include some that have ended, and none that is terminating.
	Pods []Pod

	// Trial is its latest dry run, if it has had one.
	Trial *Trial
	// Denied is why the API server refuses the restart that is in flight.
	Denied string
}

// Pod is a pod as it stands to one change.
type Pod struct {
	Name, UID string
	Stamp     string
	Created   time.Time
	// UnlikeStable names the change's templates in which it would be outdated under the stable revision.
	UnlikeStable []string
	// LacksCandidate means that it would be outdated in any of them under the candidate.
	LacksCandidate bool

	State PodState
	// Since is when it came into that state, or when a container last restarted.
	Since time.Time
	// Trouble is its worst, or nil.
	Trouble *Trouble
}

// PodState is where a pod is in its life.
type PodState int

// The states.
const (
	PodUnready PodState = iota
	PodReady
	PodSucceeded
	PodFailed
)

// Trouble is what is wrong with a pod.
type Trouble struct {
	Symptom Symptom
	// Added means that it is in a container which the change's templates add, in either revision.
	Added bool
	// Message is such as "container shipper: CrashLoopBackOff".
	Message string
	// Since is when the container, or else the pod, was first seen in trouble.
	Since time.Time
}

// Symptom is a kind of trouble.
type Symptom int

// The symptoms.
const (
	// NotReady is all that is known of a pod that is starting, hangs, or has lost its node.
	NotReady Symptom = iota
	// Restarts means that a container has restarted twice, although it may be running now.
	Restarts
	// CannotPull is a failed pull of an image.
	CannotPull
	// CannotSchedule means that no node takes the pod.
	CannotSchedule
	// CannotRun is any other reason for which a container or a pod does not start, or fails.
	CannotRun
)

// Trial is a dry run of a workload's next pod.
type Trial struct {
	At         time.Time
	Generation int64
	Result     drift.TrialResult
	// IsOutage means that the obstacle is the API server or our own webhook, and so no matter of this workload's.
	IsOutage bool
	// Message is a clause about the workload, such as "its next pod would be refused: ...".
	Message string
}

func (p *Pod) isLive() bool { return p.State == PodUnready || p.State == PodReady }

func (p *Pod) lacksStable() bool { return len(p.UnlikeStable) > 0 }

func lacksCandidate(pod *Pod) bool { return pod.LacksCandidate }

func (w *Workload) hasPod(test func(*Pod) bool) bool {
	for i := range w.Pods {
		if test(&w.Pods[i]) {
			return true
		}
	}
	return false
}

func (w *Workload) hasLivePod(test func(*Pod) bool) bool {
	return w.hasPod(func(pod *Pod) bool { return pod.isLive() && test(pod) })
}

func (w *Workload) isRunning() bool { return w.hasPod((*Pod).isLive) }
