package podspec

import (
	"fmt"

	"github.com/injector/injector/internal/jsontree"
)

// Refuses says why the API server would not take an injected pod as the workload's pod template, or returns "".
// These are values that a pod may have, so the webhook can set them. What the pod template has by itself does not count.
func (w PodTemplate) Refuses(pod *jsontree.Node) string {
	if !w.IsBuiltIn() || w.Kind == "PodTemplate" {
		return ""
	}
	before := w.CommonPod()
	isChanged := func(key string) bool { return pod.Get("spec", key).Text() != before.Get("spec", key).Text() }
	finishes := w.Kind == "Job" || w.Kind == "CronJob"
	restarts := pod.Get("spec", "restartPolicy").Str() == "Always"
	switch {
	case isChanged("restartPolicy") && restarts == finishes:
		return fmt.Sprintf("a %s's pod template cannot have this spec.restartPolicy", w.Kind)
	case isChanged("activeDeadlineSeconds") && !finishes:
		return fmt.Sprintf("a %s's pod template cannot have spec.activeDeadlineSeconds", w.Kind)
	}
	return ""
}
