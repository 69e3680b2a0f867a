package drift

// A pod belongs to its controller, unless that is only a part of another: a
// Deployment's or an Argo Rollout's ReplicaSet, or a CronJob's Job. An
// operator's Deployment is a workload of its own, since it can be restarted.

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

// Owners leads from pods to their workloads. Its zero value is ready for use.
type Owners struct {
	wholeOf map[ID]ID
}

// Add takes note of a controller, and reports whether it is a workload that can still make pods.
func (o *Owners) Add(kind string, object *jsontree.Node) (isWorkload bool) {
	whole, isPart := WholeOf(kind, object)
	if !isPart {
		return !isGoing(object) && (kind != KindJob.Name || !hasFinished(object))
	}
	if o.wholeOf == nil {
		o.wholeOf = map[ID]ID{}
	}
	o.wholeOf[IDOf(kind, object)] = whole
	return false
}

// Of returns a pod's workload, which is the pod itself if it has no controller.
func (o *Owners) Of(pod *jsontree.Node) ID {
	owner, owned := ControllerOf(pod)
	if !owned {
		return IDOf(KindPod.Name, pod)
	}
	if whole, isPart := o.wholeOf[owner]; isPart {
		return whole
	}
	return owner
}

// WholeOf returns the workload that a controller is only a part of, if there is one.
func WholeOf(kind string, object *jsontree.Node) (whole ID, isPart bool) {
	owner, owned := ControllerOf(object)
	return owner, owned && (kind == KindReplicaSet.Name || kind == KindReplicationController.Name || owner.Kind == KindCronJob.Name)
}

// ControllerOf returns an object's direct controller. A node's mirror pods count as having none.
func ControllerOf(object *jsontree.Node) (ID, bool) {
	for _, owner := range object.Get("metadata", "ownerReferences").Items() {
		kind := owner.Get("kind").Str()
		if !owner.Get("controller").Bool() || kind == "Node" {
			continue
		}
		// OpenKruise has a StatefulSet and a DaemonSet of its own.
		group, _, _ := strings.Cut(owner.Get("apiVersion").Str(), "/")
		known := KindNamed(kind)
		if strings.Contains(group, ".") && known != (Kind{}) && known.Group != group {
			kind += "." + group
		}
		return ID{Namespace: IDOf("", object).Namespace, Kind: strings.Clone(kind), Name: strings.Clone(owner.Get("name").Str())}, true
	}
	return ID{}, false
}

func isGoing(object *jsontree.Node) bool { return object.Get("metadata", "deletionTimestamp") != nil }

func hasFinished(job *jsontree.Node) bool {
	return holds(job, "Complete") || holds(job, "Failed")
}

// condition returns an object's condition of a type, or nil.
func condition(object *jsontree.Node, conditionType string) *jsontree.Node {
	conditions := object.Get("status", "conditions").Items()
	at := slices.IndexFunc(conditions, func(c *jsontree.Node) bool { return c.Get("type").Str() == conditionType })
	if at < 0 {
		return nil
	}
	return conditions[at]
}

func holds(object *jsontree.Node, conditionType string) bool {
	return condition(object, conditionType).Get("status").Str() == "True"
}

// Owns tells the pods of a workload that can be restarted from others
// that its selector matches too, as a canary Deployment's often are.
func (w Workload) Owns(pod *jsontree.Node) bool {
	owner, _ := ControllerOf(pod)
	hashLabel := map[string]string{KindDeployment.Name: "pod-template-hash", KindRollout.Name: "rollouts-pod-template-hash"}[w.Kind]
	if hashLabel == "" {
		return owner == w.ID
	}
	// The ReplicaSet is named WORKLOAD-HASH. Where that would be too long, the workload's name is cut short.
	stem, found := strings.CutSuffix(owner.Name, "-"+pod.Get("metadata", "labels", hashLabel).Str())
	const longestName = 253
	return owner.Kind == KindReplicaSet.Name && found && (stem == w.Name || (len(owner.Name) == longestName && strings.HasPrefix(w.Name, stem)))
}
