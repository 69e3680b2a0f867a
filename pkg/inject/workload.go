package inject

import (
	"strconv"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/templates"
)

// FindWorkload names what an object belongs to. It looks at the object alone, so that admission needs no call to the API server.
func (r *Request) FindWorkload() templates.Workload {
	if r.Workload != (templates.Workload{}) {
		return r.Workload
	}
	metadata := r.Object.Get("metadata")
	var owner *jsontree.Node
	for _, reference := range metadata.Get("ownerReferences").Items() {
		if r.IsPod() && (owner == nil || reference.Get("controller").Bool()) {
			owner = reference
		}
	}
	if owner != nil {
		return above(templates.Workload{Kind: owner.StrAt("kind"), Name: owner.StrAt("name")}, metadata)
	}
	name := metadata.StrAt("name")
	if name == "" || podspec.HasGeneratedName(metadata) {
		name = strings.TrimRight(metadata.StrAt("generateName"), "-.")
	}
	return templates.Workload{Kind: r.Kind, Name: name}
}

// above returns the workload of which a pod's owner is one revision or run, or else that owner.
func above(owner templates.Workload, metadata *jsontree.Node) templates.Workload {
	label := func(key string) string { return metadata.Get("labels", key).Str() }
	knativeService := label("serving.knative.dev/service")
	deploymentConfig := metadata.Get("annotations", "openshift.io/deployment-config.name").Str()
	dash := strings.LastIndexByte(owner.Name, '-')
	stem, suffix := owner.Name[:max(dash, 0)], owner.Name[dash+1:]
	switch {
	case owner.Kind == "ReplicaSet" && knativeService != "":
		return templates.Workload{Kind: "Service", Name: knativeService}
	case owner.Kind == "ReplicationController" && deploymentConfig != "":
		return templates.Workload{Kind: "DeploymentConfig", Name: deploymentConfig}
	case stem == "" || suffix == "":
	case owner.Kind == "ReplicaSet" && suffix == label("pod-template-hash"):
		return templates.Workload{Kind: "Deployment", Name: stem}
	case owner.Kind == "ReplicaSet" && suffix == label("rollouts-pod-template-hash"):
		return templates.Workload{Kind: "Rollout", Name: stem}
	case owner.Kind == "Job" && isSchedule(suffix):
		return templates.Workload{Kind: "CronJob", Name: stem}
	}
	return owner
}

// isSchedule reports whether text is a time since 2019 in minutes, as a CronJob
// appends to its Jobs' names. A date such as 20261225 is below that.
func isSchedule(text string) bool {
	minutes, err := strconv.Atoi(text)
	return err == nil && len(text) == 8 && minutes >= 26_000_000
}
