// A workload must still select its pods after injection. If it does not, the API server refuses
// an injected manifest, and a live controller disowns each new pod and makes another, without end.

package podspec

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/injector/injector/internal/jsontree"
)

// Disowns says why the workload's selector would not match an injected pod, or returns "".
// A condition that the pod template fails by itself does not count.
func (w PodTemplate) Disowns(pod *jsontree.Node) string {
	labelsOf := func(pod *jsontree.Node) labels.Set { return pod.Get("metadata", "labels").Strings() }
	after := labelsOf(pod)
	conditions, _ := w.selector().Requirements()
	for _, condition := range conditions {
		if !condition.Matches(after) && condition.Matches(labelsOf(w.CommonPod())) {
			return fmt.Sprintf("the %s's selector needs %s, and would no longer match its pods, since injection sets the label %q",
				w.Kind, condition.String(), condition.Key())
		}
	}
	return ""
}

// selector reads the one beside the pod template. One that is absent or broken has no conditions.
func (w PodTemplate) selector() labels.Selector {
	written := Follow(w.Object, w.Path[:max(len(w.Path)-1, 0)]).Get("selector")
	if written.Get("matchLabels") == nil && written.Get("matchExpressions") == nil {
		return labels.SelectorFromSet(written.Strings()) // as in a ReplicationController
	}
	var typed metav1.LabelSelector
	if json.Unmarshal(written.JSON(), &typed) != nil {
		return labels.Everything()
	}
	selector, err := metav1.LabelSelectorAsSelector(&typed)
	if err != nil {
		return labels.Everything()
	}
	return selector
}
