package drift

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a kind of object that is, or runs, pods.
type Kind struct {
	Name, Group, Version string
	// Resource is its name in the API's paths, and Short is kubectl's abbreviation.
	Resource, Short string
}

// The kinds. All but Argo's Rollout are built into Kubernetes.
var (
	KindPod                   = Kind{"Pod", "", "v1", "pods", "po"}
	KindDeployment            = Kind{"Deployment", "apps", "v1", "deployments", "deploy"}
	KindStatefulSet           = Kind{"StatefulSet", "apps", "v1", "statefulsets", "sts"}
	KindDaemonSet             = Kind{"DaemonSet", "apps", "v1", "daemonsets", "ds"}
	KindCronJob               = Kind{"CronJob", "batch", "v1", "cronjobs", "cj"}
	KindReplicaSet            = Kind{"ReplicaSet", "apps", "v1", "replicasets", "rs"}
	KindJob                   = Kind{"Job", "batch", "v1", "jobs", ""}
	KindReplicationController = Kind{"ReplicationController", "", "v1", "replicationcontrollers", "rc"}
	KindRollout               = Kind{"Rollout", "argoproj.io", "v1alpha1", "rollouts", "ro"}
)

// ControllerKinds returns the kinds that run pods, each before those that it owns.
func ControllerKinds() []Kind {
	return []Kind{KindDeployment, KindStatefulSet, KindDaemonSet, KindRollout, KindCronJob, KindReplicaSet, KindJob, KindReplicationController}
}

// KindNamed returns the controller of a name such as Deployment, or the zero Kind if it is none of ControllerKinds.
func KindNamed(name string) Kind {
	for _, kind := range ControllerKinds() {
		if kind.Name == name {
			return kind
		}
	}
	return Kind{}
}

// ParseName reads a pod or workload that is named as for kubectl, such as deploy/web.
func ParseName(text string) (Kind, string, error) {
	word, name, _ := strings.Cut(text, "/")
	word, _, _ = strings.Cut(strings.ToLower(word), ".")
	isName := strings.Trim(name, ".") != "" && !strings.Contains(name, "/")
	for _, kind := range append(ControllerKinds(), KindPod) {
		spellings := []string{strings.ToLower(kind.Name), kind.Resource, kind.Short}
		if isName && word != "" && slices.Contains(spellings, word) {
			return kind, name, nil
		}
	}
	return Kind{}, "", fmt.Errorf("%q is not a pod or workload; write one such as pod/NAME or deployment/NAME", text)
}
