// What each kind's controller adds to its pods. A new kind is a row.

package podspec

import (
	"cmp"
	"strconv"

	"github.com/injector/injector/internal/jsontree"
)

// The made-up values of what controllers generate.
const (
	madeUpHash = "5d8f7c9b64"
	madeUpRun  = "29970000" // a CronJob's scheduled time, in minutes
	madeUpUID  = "00000000-0000-4000-8000-000000000000"
	madeUpNode = "node"
)

type controller struct {
	// path leads to the pod template.
	path []string
	// builtIn means that the kind is Kubernetes' own, so what is at path is a pod template whatever it looks like.
	builtIn bool
	// common adds what is known from the workload alone, and generated the rest. Either may be nil.
	common, generated func(PodTemplate, podBuilder)
}

func (w PodTemplate) controller() controller {
	usual := []string{"spec", "template"}
	switch w.Group + "/" + w.Kind {
	case "apps/Deployment":
		return controller{path: usual, builtIn: true, generated: asDeployment}
	case "apps/StatefulSet":
		return controller{path: usual, builtIn: true, common: asStatefulSet, generated: withOrdinal}
	case "apps/DaemonSet":
		return controller{path: usual, builtIn: true, common: asOwner, generated: onNode}
	case "apps/ReplicaSet", "/ReplicationController":
		return controller{path: usual, builtIn: true, common: asOwner}
	case "batch/Job":
		return controller{path: usual, builtIn: true, common: asOwner, generated: asJob}
	case "batch/CronJob", "/CronJob":
		return controller{path: []string{"spec", "jobTemplate", "spec", "template"}, builtIn: true, generated: asCronJob}
	case "/PodTemplate":
		return controller{path: []string{"template"}, builtIn: true}
	case "argoproj.io/Rollout":
		return controller{path: usual, generated: asArgoRollout}
	case "apps.kruise.io/StatefulSet":
		return controller{path: usual, common: asStatefulSet, generated: withOrdinal}
	case "apps.openshift.io/DeploymentConfig", "/DeploymentConfig":
		return controller{path: usual, common: asDeploymentConfig}
	case "serving.knative.dev/Service":
		return controller{path: usual, common: asKnativeService}
	}
	return controller{path: usual}
}

func asOwner(w PodTemplate, pod podBuilder) {
	apiVersion := w.Object.Get("apiVersion").Str()
	if apiVersion == "" { // The items of a list have none.
		apiVersion = "v1"
		if w.Group != "" {
			apiVersion = w.Group + "/v1"
		}
	}
	pod.ownBy(apiVersion, w.Kind, w.Name, w.Object.Get("metadata", "uid").Str())
}

func asDeployment(w PodTemplate, pod podBuilder) {
	pod.ownBy("apps/v1", "ReplicaSet", w.Name+"-"+madeUpHash, madeUpUID)
	pod.label("pod-template-hash", madeUpHash)
}

// asArgoRollout gives a pod of the release that serves, which has the labels and annotations that the strategy adds to those.
func asArgoRollout(w PodTemplate, pod podBuilder) {
	pod.ownBy("apps/v1", "ReplicaSet", w.Name+"-"+madeUpHash, madeUpUID)
	pod.label("rollouts-pod-template-hash", madeUpHash)
	strategy := w.Object.Get("spec", "strategy")
	added := cmp.Or(strategy.Get("canary", "stableMetadata"), strategy.Get("blueGreen", "activeMetadata"))
	for _, section := range []string{"labels", "annotations"} {
		for _, item := range added.Get(section).Items() {
			pod.setMetadata(section, item.Key(), item.Str())
		}
	}
}

// firstOrdinal is the number of a StatefulSet's first pod.
func firstOrdinal(w PodTemplate) string {
	start, _ := w.Object.Get("spec", "ordinals", "start").Int()
	return strconv.FormatInt(start, 10)
}

// asStatefulSet gives the first pod. Its claims are volumes that a template may mount.
func asStatefulSet(w PodTemplate, pod podBuilder) {
	asOwner(w, pod)
	name := w.Name + "-" + firstOrdinal(w)
	pod.set("metadata", "name", jsontree.String(name))
	if service := w.Object.Get("spec", "serviceName").Str(); service != "" {
		pod.set("spec", "subdomain", jsontree.String(service))
	}
	for _, claim := range w.Object.Get("spec", "volumeClaimTemplates").Items() {
		claimName := claim.Get("metadata", "name").Str()
		source := jsontree.Object(textMember("claimName", claimName+"-"+name))
		volume := jsontree.Object(textMember("name", claimName), source.As("persistentVolumeClaim"))
		pod.put("volumes", volume, func(own *jsontree.Node) bool { return own.Get("name").Str() == claimName })
	}
}

func withOrdinal(w PodTemplate, pod podBuilder) {
	name := w.Name + "-" + firstOrdinal(w)
	pod.set("metadata", "name", jsontree.String(name))
	pod.set("spec", "hostname", jsontree.String(name))
	pod.label("controller-revision-hash", w.Name+"-"+madeUpHash)
	pod.label("statefulset.kubernetes.io/pod-name", name)
	pod.label("apps.kubernetes.io/pod-index", firstOrdinal(w))
}

// onNode ties a DaemonSet's pod to its node, and lets it stay there whatever ails the node.
func onNode(_ PodTemplate, pod podBuilder) {
	pod.label("controller-revision-hash", madeUpHash)
	pod.label("pod-template-generation", "1")

	if affinity := pod.part(jsontree.KindObject, "spec", "affinity", "nodeAffinity"); affinity != nil {
		field := jsontree.Object(textMember("key", "metadata.name"), textMember("operator", "In"), jsontree.Array(jsontree.String(madeUpNode)).As("values"))
		term := jsontree.Object(jsontree.Array(field).As("matchFields"))
		affinity.Set("requiredDuringSchedulingIgnoredDuringExecution", jsontree.Object(jsontree.Array(term).As("nodeSelectorTerms")))
	}

	tolerate := func(condition, effect string) {
		key := "node.kubernetes.io/" + condition
		toleration := jsontree.Object(textMember("key", key), textMember("operator", "Exists"), textMember("effect", effect))
		pod.put("tolerations", toleration, func(own *jsontree.Node) bool {
			return own.Get("key").Str() == key && own.Get("operator").Str() == "Exists" && own.Get("effect").Str() == effect
		})
	}
	tolerate("not-ready", "NoExecute")
	tolerate("unreachable", "NoExecute")
	for _, condition := range []string{"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"} {
		tolerate(condition, "NoSchedule")
	}
	if pod.Get("spec", "hostNetwork").Bool() {
		tolerate("network-unavailable", "NoSchedule")
	}
}

func asJob(w PodTemplate, pod podBuilder) {
	if !w.Object.Get("spec", "manualSelector").Bool() {
		labelWithJob(pod, w.Name, cmp.Or(w.Object.Get("metadata", "uid").Str(), madeUpUID))
	}
}

func asCronJob(w PodTemplate, pod podBuilder) {
	job := w.Name + "-" + madeUpRun
	pod.ownBy("batch/v1", "Job", job, madeUpUID)
	labelWithJob(pod, job, madeUpUID)
}

func labelWithJob(pod podBuilder, name, uid string) {
	for _, prefix := range []string{"", "batch.kubernetes.io/"} {
		pod.label(prefix+"job-name", name)
		pod.label(prefix+"controller-uid", uid)
	}
}

func asDeploymentConfig(w PodTemplate, pod podBuilder) {
	pod.label("deploymentconfig", w.Name)
	pod.setMetadata("annotations", "openshift.io/deployment-config.name", w.Name)
}

func asKnativeService(w PodTemplate, pod podBuilder) {
	pod.label("serving.knative.dev/service", w.Name)
	pod.label("serving.knative.dev/configuration", w.Name)
}
