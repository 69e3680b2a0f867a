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
	isChanged := func(key string) bool { return pod.Get("spec", key).Text() != w.CommonPod().Get("spec", key).Text() }
	finishes := w.Kind == "Job" || w.Kind == "CronJob"
	restarts := pod.Get("spec", "restartPolicy").Str() == "Always"
	switch {
	case restarts == finishes && isChanged("restartPolicy"):
		return fmt.Sprintf("a %s's pod template cannot have this spec.restartPolicy", w.Kind)
	case !finishes && pod.Get("spec", "activeDeadlineSeconds") != nil && isChanged("activeDeadlineSeconds"):
		return fmt.Sprintf("a %s's pod template cannot have spec.activeDeadlineSeconds", w.Kind)
	}
	return ""
}
