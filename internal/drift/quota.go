package drift

// A quota counts a trial pod beside the running ones. That is no obstacle to a
// workload that deletes before it creates, as long as the new pods fit into
// what is free and what the old ones give back. A sidecar that has grown may not.

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/json"
	helpers "k8s.io/component-helpers/resource"

	"github.com/injector/injector/internal/jsontree"
)

// quotaMessage matches such as "exceeded quota: q, requested: limits.cpu=1,pods=1, used: limits.cpu=2,pods=2, limited: limits.cpu=2,pods=2".
// The API server gives these amounts in no other form, and lists only those that do not fit.
var quotaMessage = regexp.MustCompile(`exceeded quota: \S+, requested: (\S+), used: (\S+), limited: (\S+)`)

// FitsAfter reports, of a trial that a quota has refused, whether a restart
// would get through all the same. pods are the workload's live ones.
func (t Trial) FitsAfter(w Workload, pods []*jsontree.Node) bool {
	match := quotaMessage.FindStringSubmatch(t.Message)
	if match == nil || !w.DeletesFirst() || len(pods) == 0 {
		return false
	}
	requested, used, limited := amounts(match[1]), amounts(match[2]), amounts(match[3])
	for name, each := range requested {
		after := used[name]
		for _, pod := range pods {
			after.Add(each)
			after.Sub(usage(pod, name))
		}
		if after.Cmp(limited[name]) > 0 {
			return false
		}
	}
	return true
}

func amounts(list string) map[string]resource.Quantity {
	byName := map[string]resource.Quantity{}
	for item := range strings.SplitSeq(list, ",") {
		name, amount, _ := strings.Cut(item, "=")
		byName[name] = quantity(amount)
	}
	return byName
}

// quantity reads what the API server has written. An absent amount is zero.
func quantity(text string) resource.Quantity {
	amount, _ := resource.ParseQuantity(text)
	return amount
}

// usage returns what a pod counts for in a quota, under a name such as pods, cpu or limits.memory.
func usage(stored *jsontree.Node, name string) resource.Quantity {
	if name == "pods" || name == "count/pods" {
		return quantity("1")
	}
	var pod corev1.Pod
	_ = json.Unmarshal(stored.JSON(), &pod) // The API server has stored it, so it is a pod.
	if limited, isLimit := strings.CutPrefix(name, "limits."); isLimit {
		return helpers.PodLimits(&pod, helpers.PodResourcesOptions{})[corev1.ResourceName(limited)]
	}
	return helpers.PodRequests(&pod, helpers.PodResourcesOptions{})[corev1.ResourceName(strings.TrimPrefix(name, "requests."))]
}
