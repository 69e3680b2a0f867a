package templates

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Rollout says how the controller stages an edit of a template. It is not part of the hash.
type Rollout struct {
	// Steps are percentages of the affected workloads. They rise, and the last is 100.
	Steps []int
	// First selects the namespaces whose workloads come first. It is nil if none do.
	First *metav1.LabelSelector
	// Soak is how long a step must stay healthy.
	Soak time.Duration
	// Timeout is how long a restart may go without another pod becoming ready.
	Timeout time.Duration
	// MaxFailures is how many workloads may fail before the edit is rolled back.
	MaxFailures int
}

type rolloutHeader struct {
	Steps       []int                `json:"steps,omitempty"`
	First       metav1.LabelSelector `json:"first,omitzero"`
	Soak        string               `json:"soak,omitempty"`
	Timeout     string               `json:"timeout,omitempty"`
	MaxFailures int                  `json:"maxFailures,omitempty"`
}

const defaultRolloutWait = 10 * time.Minute

// rollout checks the key rollout and fills in its defaults.
func (r *headerReader) rollout(h *rolloutHeader) *Rollout {
	if h == nil {
		return nil
	}
	rollout := &Rollout{
		Steps:       h.Steps,
		Soak:        r.wait("soak", h.Soak),
		Timeout:     r.wait("timeout", h.Timeout),
		MaxFailures: h.MaxFailures,
	}
	if len(h.Steps) == 0 {
		rollout.Steps = []int{5, 25, 100}
	}
	if !areSteps(rollout.Steps) {
		r.errorf([]string{"rollout", "steps"}, "must be percentages that rise from at least 1 and end with 100, such as [5, 25, 100]")
	}
	if r.selector([]string{"rollout", "first"}, h.First) != nil {
		rollout.First = &h.First
	}
	if rollout.Timeout == 0 {
		r.errorf([]string{"rollout", "timeout"}, "must be longer than 0, or every restart would fail")
	}
	if h.MaxFailures < 0 {
		r.errorf([]string{"rollout", "maxFailures"}, "must not be negative")
	}
	return rollout
}

func areSteps(steps []int) bool {
	distinct := slices.Compact(slices.Clone(steps))
	return slices.IsSorted(steps) && len(distinct) == len(steps) && steps[0] >= 1 && steps[len(steps)-1] == 100
}

func (r *headerReader) wait(key, text string) time.Duration {
	if text == "" {
		return defaultRolloutWait
	}
	wait, err := time.ParseDuration(text)
	if err != nil || wait < 0 {
		r.errorf([]string{"rollout", key}, "must be a duration such as 30s or 10m")
		return defaultRolloutWait
	}
	return wait
}
