package drift

// A new version of the injector can make another pod of the same templates, and then no digest in
// the status annotation differs. A forecast finds that by making each running pod again with this
// version, and comparing the two field by field.

import (
	"context"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
)

// Forecast is what this version of the injector would do with the successor of a running pod.
type Forecast struct {
	// Failure says why there could be no successor, or is "".
	Failure string
	// Diff has the lines of DiffLines, from the running pod to its successor.
	Diff []string
}

// NextFailure says why the workload could not run its next pod, or returns "".
func (j *Judge) NextFailure() string { return j.nextFailure }

// Forecast takes a pod of the workload through the chain again.
func (j *Judge) Forecast(ctx context.Context, pod *jsontree.Node) (Forecast, error) {
	injector := j.chain.Policy.Injector
	stored := j.origin.AsAdmitted(pod)
	req := Creation(stored, j.origin.namespace)
	// A manifest that was injected offline brings its injection along.
	if !j.offline {
		injector.Undo(req.Object)
	}
	own := req.Object.Copy()
	again, err := j.chainFor(pod).Admit(ctx, req)
	if err != nil {
		return Forecast{}, err
	}
	if again.Denial != nil {
		return Forecast{Failure: again.Denial.String()}, nil
	}
	differences := differencesFromStored(stored, again.Pod, injector.StatusKey())
	before, after := injector.Status(pod), injector.Status(again.Pod)
	ours := slices.Clone(differences)
	for _, c := range addedContainers(pod, injector.StatusKey()) {
		if editsOf(before, c.template) == editsOf(after, c.template) {
			ours = slices.DeleteFunc(ours, func(d Difference) bool { return isAnotherWebhooks(d, c.name) })
		}
	}
	// If some template's edits have changed and nothing is left to show for it, then that template has edited another's container.
	if len(ours) == 0 && !slices.EqualFunc(before, after, func(a, b inject.Recorded) bool { return a.Edits == b.Edits }) {
		ours = differences
	}
	return Forecast{Diff: DiffLines(ours, own)}, nil
}

func editsOf(recorded []inject.Recorded, template string) string {
	for _, r := range recorded {
		if r.Name == template {
			return r.Edits
		}
	}
	return ""
}

// isAnotherWebhooks is for a container that its template renders as it did. What that container would lose,
// or get from another registry, was then put there by another webhook, which will do so again.
func isAnotherWebhooks(d Difference, container string) bool {
	list, field, _ := strings.Cut(d.Path, "["+container+"].")
	switch {
	case (list != "spec.containers" && list != "spec.initContainers") || field == "" || d.Before == nil:
		return false
	case field == "image":
		return sameVersion(d.After.Str(), d.Before.Str())
	}
	return d.After == nil
}
