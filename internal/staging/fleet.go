package staging

import (
	"slices"
	"time"
)

// Fleet is a cluster's workloads as they stand to a record's revisions.
type Fleet struct {
	// Affecting has the templates whose candidate changes some workload's next pod.
	Affecting map[string]bool
	// Outdated has the unconfirmed templates in whose text some workload is outdated.
	Outdated map[string]bool
	// Workloads are described for the template that has the change, in order of position.
	Workloads []*Workload
	// Watched is since when the cluster has been watched without a break.
	Watched time.Time
}

// Workload is a workload as it stands to one template's two revisions.
type Workload struct {
	ID       string
	Position Position
	// Affected means that its next pod differs between the revisions.
	Affected bool
	// Restartable means that it is of a kind that can be restarted, and that nothing forbids it.
	Restartable bool
	// Serves means that its pods are meant to stay ready, unlike a Job's.
	Serves bool
	// HasTemplate means that its next pod is known, and can be tried in a dry run.
	HasTemplate bool
	StatefulSet bool
	// Settled means that its controller has as many available pods as it wants, all of its current template.
	Settled bool

	Generation int64
	// Stamp is its restart annotation, and Spec a digest of the rest of its pod template.
	Stamp, Spec string
	// Restarted is the time that Stamp gives, if it gives one.
	Restarted time.Time
	// Changed is when it was made, or when Spec last changed.
	Changed time.Time
	// Pods leaves out those that have finished or are terminating.
	Pods []Pod

	// Trial is its latest dry run, if it has had one.
	Trial *Trial
	// Denied is why the API server refuses the restart that is in flight.
	Denied string
}

// Pod is a pod as it stands to one template's two revisions.
type Pod struct {
	Name, UID string
	Stamp     string
	Created   time.Time
	// LacksStable and LacksCandidate mean that it is outdated in the template, were that revision the only one.
	LacksStable, LacksCandidate bool

	Ready bool
	// Since is when it last became ready or unready.
	Since time.Time
	// Crashed is when a container that has crashed more than once last did so.
	Crashed time.Time
	// Trouble names a container that cannot be pulled, configured or kept running.
	// AddedTrouble does so for the containers that the template adds.
	Trouble, AddedTrouble string
	// AddedUnready names a container of the template's that runs and is not ready, unless one of the pod's own does too.
	AddedUnready string
}

// Trial is a dry run of a workload's next pod.
type Trial struct {
	At         time.Time
	Generation int64
	Result     TrialResult
	// Message is a clause about the workload, such as "its next pod would be refused: ...".
	Message string
}

// TrialResult is how a dry run ended.
type TrialResult string

// The results. Blocked is an obstacle other than a full quota that has nothing to do
// with the pod, such as a webhook that does not answer.
const (
	Passed    TrialResult = "passed"
	Refused   TrialResult = "refused"
	QuotaFull TrialResult = "quota-full"
	Blocked   TrialResult = "blocked"
	// Lagging means that the pod was admitted, but not with the revision that the record wants.
	Lagging TrialResult = "lagging"
)

func (w *Workload) hasPod(test func(Pod) bool) bool { return slices.ContainsFunc(w.Pods, test) }
