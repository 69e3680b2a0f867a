package workload

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a built-in kind of object that is, or runs, pods.
type Kind struct {
	Name, Group string
	// Resource is its name in the API's paths, and Short is kubectl's abbreviation.
	Resource, Short string
}

// The kinds.
var (
	Pod                   = Kind{"Pod", "", "pods", "po"}
	Deployment            = Kind{"Deployment", "apps", "deployments", "deploy"}
	StatefulSet           = Kind{"StatefulSet", "apps", "statefulsets", "sts"}
	DaemonSet             = Kind{"DaemonSet", "apps", "daemonsets", "ds"}
	CronJob               = Kind{"CronJob", "batch", "cronjobs", "cj"}
	ReplicaSet            = Kind{"ReplicaSet", "apps", "replicasets", "rs"}
	Job                   = Kind{"Job", "batch", "jobs", ""}
	ReplicationController = Kind{"ReplicationController", "", "replicationcontrollers", "rc"}
)

// Controllers returns the kinds that run pods, each before those that it owns.
func Controllers() []Kind {
	return []Kind{Deployment, StatefulSet, DaemonSet, CronJob, ReplicaSet, Job, ReplicationController}
}

// KindNamed returns the built-in controller of a name such as Deployment, or the zero Kind.
func KindNamed(name string) Kind {
	for _, kind := range Controllers() {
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
	for _, kind := range append(Controllers(), Pod) {
		spellings := []string{strings.ToLower(kind.Name), kind.Resource, kind.Short}
		if isName && word != "" && slices.Contains(spellings, word) {
			return kind, name, nil
		}
	}
	return Kind{}, "", fmt.Errorf("%q is not a pod or workload; write one such as pod/NAME or deployment/NAME", text)
}
