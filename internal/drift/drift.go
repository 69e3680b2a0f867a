// Package drift judges whether a workload's pods have what the templates would give them now. It does no I/O.
//
// It has four parts:
//
//   - A [Workload] is a controller such as a Deployment, or a bare pod, with what a restart of it involves.
//   - A [Chain] works out what becomes of a pod that is created now, in both of the injector's webhooks.
//   - [Differences] compares two pods.
//   - A [Judge] takes a workload's pods one by one, and sums them up in a [Report].
//
// The judge holds a running pod against two others: its workload's next pod, and the pod itself
// made again. Each can mislead. The next pod lacks what other webhooks and the API server add,
// such as a mesh's label that a template prints. The pod made again has things that the injector
// never saw, such as a container from a later webhook. So a pod is outdated only in a template in
// which it differs from both.
package drift

import (
	"slices"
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

// States returns them all, from the best to the worst.
func States() []State { return []State{Skipped, Current, Outdated, Missing, Failing} }

func (s State) worseThan(other State) bool {
	return slices.Index(States(), s) > slices.Index(States(), other)
}

// IsFinding reports whether a state calls for action.
func (s State) IsFinding() bool { return s.worseThan(Current) }

// PodReport is the state of one pod.
type PodReport struct {
	State  State
	Reason string
	// Templates are those that it is stale in.
	Templates []string
	// Changes say what a restart would change in a stale pod.
	Changes []string
	// Problems are faults of its sidecars that are not drift.
	Problems []string
	// Images are those of its injected containers by its spec, and Running by its status.
	Images, Running []string
	// Dropped has the paths of injected fields that the API server has not stored.
	Dropped []string
	// Needs are the ConfigMaps and Secrets that injection makes a stale pod depend on, now or after a restart.
	Needs []Reference
}

// Report is the state of a controller with its pods, or of a bare pod.
type Report struct {
	ID
	State  State  `json:"state"`
	Reason string `json:"reason,omitempty"`
	Pods   int    `json:"pods"`
	// Wanted is how many pods its controller should have, where that is known.
	Wanted int `json:"wantedPods,omitempty"`
	// StalePods are those that are outdated or missing something, and StaleTemplates are the cause.
	StalePods      int      `json:"stalePods"`
	StaleTemplates []string `json:"staleTemplates,omitempty"`
	// Templates are those that its pods have, or that its next pod would get.
	Templates []string `json:"templates"`
	// Images are those that the injected containers of its pods have now.
	Images []string `json:"images,omitempty"`
	// Running are those that the kubelets have started for them, with their digests. One may be an image that a patch has yet to replace.
	Running []string `json:"runningImages,omitempty"`
	// Revisions says of each template with a staged edit whether it gets "stable" or "candidate".
	Revisions map[string]string `json:"revisions,omitempty"`
	// Changes say what a restart would change in the first of its stale pods.
	Changes []string `json:"changes,omitempty"`
	// Problems are faults of its sidecars that are not drift, and what could not be checked.
	Problems []string `json:"problems,omitempty"`
	// Obstacle says why a restart cannot bring it up to date.
	Obstacle string `json:"obstacle,omitempty"`
	// Downtime means that a restart may leave it with no pod for a while.
	Downtime bool `json:"downtime,omitempty"`
	// Unfinished means that a restart has begun, and has not come to its end.
	Unfinished bool `json:"unfinished,omitempty"`
	// Unstick is the command that frees a StatefulSet or Rollout which waits for a stale pod to become ready.
	Unstick string `json:"unstick,omitempty"`

	// Needs are the ConfigMaps and Secrets that injection makes its pods depend on.
	Needs []Reference `json:"-"`
	// RestartedAt is the stamp of its latest restart.
	RestartedAt string `json:"-"`
	// RestartIsStale means that a stale pod dates from the latest restart, so that waiting will not do.
	RestartIsStale bool `json:"-"`
}

// IsRestarting reports whether a restart is under way that will replace all of the workload's stale pods.
func (r *Report) IsRestarting() bool {
	return r.RestartedAt != "" && !r.RestartIsStale && (r.StalePods > 0 || r.Unfinished)
}

// union adds to a sorted list the texts that it lacks.
func union(sorted []string, texts ...string) []string {
	for _, text := range texts {
		at, found := slices.BinarySearch(sorted, text)
		if !found {
			sorted = slices.Insert(sorted, at, text)
		}
	}
	return sorted
}
