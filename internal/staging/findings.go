package staging

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Findings are the workloads that a change has not simply updated.
type Findings struct {
	// Failed are those that the candidate has been shown to break.
	Failed Notes `json:"failed,omitempty"`
	// Unhealthy are in trouble for which the candidate is not blamed.
	Unhealthy Notes `json:"unhealthy,omitempty"`
	// GivenUp could not be restarted.
	GivenUp Notes `json:"givenUp,omitempty"`
	// Outdated are those whose pods lacked the wanted revision when the change ended.
	Outdated Notes `json:"outdated,omitempty"`
}

// Notes give a reason for each of some workloads, by ID.
type Notes map[string]string

const (
	// maxReason bounds a reason, which may quote the API server.
	maxReason = 400
	// maxListed bounds the lists that no decision rests on.
	maxListed = 200
	// maxNamed is how many workloads a message names.
	maxNamed = 5
)

func (f Findings) clone() Findings {
	return Findings{maps.Clone(f.Failed), maps.Clone(f.Unhealthy), maps.Clone(f.GivenUp), maps.Clone(f.Outdated)}
}

func (f Findings) isEmpty() bool {
	return len(f.Failed)+len(f.Unhealthy)+len(f.GivenUp)+len(f.Outdated) == 0
}

func (n Notes) has(id string) bool {
	_, found := n[id]
	return found
}

func (n *Notes) add(id, reason string) { put(n, id, clip(reason)) }

func (n Notes) ids() []string { return slices.Sorted(maps.Keys(n)) }

func clip(text string) string {
	runes := []rune(text)
	if len(runes) <= maxReason {
		return text
	}
	return string(runes[:maxReason]) + "..."
}

// nameSome gives "a, b", or "a, b, c, d, e and 7 more".
func nameSome(ids []string) string {
	if len(ids) <= maxNamed {
		return strings.Join(ids, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(ids[:maxNamed], ", "), len(ids)-maxNamed)
}

func (r *round) describeFailures() string {
	ids := r.change.Failed.ids()
	reason := ids[0] + " failed: " + r.change.Failed[ids[0]]
	if len(ids) > 1 {
		reason += fmt.Sprintf(" (and %d more)", len(ids)-1)
	}
	return reason
}

// noteOutdated lists the workloads that have a running pod of which a test holds, and returns a clause that names them.
func (r *round) noteOutdated(revision string, isOutdated func(*Workload, *Pod) bool) string {
	var ids []string
	for _, w := range r.fleet.Workloads {
		if !w.hasLivePod(func(pod *Pod) bool { return isOutdated(w, pod) }) {
			continue
		}
		ids = append(ids, w.ID)
		if len(ids) <= maxListed {
			r.change.Outdated.add(w.ID, "it was left with "+revision+", since "+r.whyLeft(w))
		}
	}
	if len(ids) == 0 {
		return ""
	}
	slices.Sort(ids)
	return "still with " + revision + ": " + nameSome(ids)
}

func (r *round) whyLeft(w *Workload) string {
	switch {
	case r.change.GivenUp.has(w.ID):
		return "it was given up"
	case !w.Restartable:
		return "the controller does not restart it"
	case r.change.Failed.has(w.ID):
		return "it has failed"
	case r.change.Unhealthy.has(w.ID):
		return "it is unhealthy"
	}
	return "a pod got that after the workload's turn"
}

// clauses joins the parts of a message that are not empty.
func clauses(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}
