package podspec

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/testbed/controlplane"
)

func TestTheModelAgreesWithACluster(t *testing.T) {
	client := controlplane.ForTest(t, controlplane.Options{Controllers: true}).Client
	create(t, client, "/api/v1/nodes", parse(t, "{apiVersion: v1, kind: Node, metadata: {name: "+madeUpNode+"}}"))

	const digest = "@sha256:0000000000000000000000000000000000000000000000000000000000000000"
	const containers = `
      initContainers: [{name: a, image: "example.com:5000/a"}]
      containers:
      - {name: b, image: "b:latest", ports: [{containerPort: 80}]}
      - {name: c, image: "c:1", resources: {limits: {cpu: "1", memory: 1Gi}, requests: {cpu: 100m}}}
      - {name: d, image: "d` + digest + `"}
      - {name: e, image: "e:latest` + digest + `"}`
	for _, c := range []struct{ group, kind, spec, podSpec string }{
		{"apps", "Deployment", "selector: {matchLabels: {app: NAME}}", "serviceAccount: default"},
		{"apps", "DaemonSet", "selector: {matchLabels: {app: NAME}}", "tolerations: [{operator: Exists}]"},
		{"apps", "ReplicaSet", "selector: {matchLabels: {app: NAME}}", ""},
		{"batch", "Job", "", "restartPolicy: Never"},
		{"apps", "StatefulSet", "selector: {matchLabels: {app: NAME}}\n  serviceName: db\n  ordinals: {start: 3}\n" +
			"  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]", ""},
	} {
		t.Run(c.kind, func(t *testing.T) {
			name := strings.ToLower(c.kind)
			written := parse(t, strings.ReplaceAll("apiVersion: "+c.group+"/v1\nkind: "+c.kind+"\nmetadata: {name: NAME}\nspec:\n  "+c.spec+
				"\n  template:\n    metadata: {name: unused, labels: {app: NAME}}\n    spec:\n      automountServiceAccountToken: false\n      "+c.podSpec+containers, "NAME", name))
			create(t, client, "/apis/"+c.group+"/v1/namespaces/default/"+name+"s", written)
			if diff := cmp.Diff(outlineOf(t, firstPod(t, client, name)), outlineOf(t, TemplateOf(c.group, c.kind, written).Pod())); diff != "" {
				t.Errorf("-cluster +model:\n%s", diff)
			}
		})
	}

	t.Run("scopes", func(t *testing.T) {
		lists, err := client.Discovery().ServerPreferredResources()
		must(t, err)
		for _, list := range lists {
			group, _, _ := strings.Cut(strings.TrimPrefix(list.GroupVersion, "v1"), "/")
			for _, resource := range list.APIResources {
				isStored := slices.Contains(resource.Verbs, "watch")
				if got := IsClusterScoped(group, resource.Kind); isStored && got == resource.Namespaced {
					t.Errorf("%s %s: cluster-scoped is %t", list.GroupVersion, resource.Kind, got)
				}
			}
		}
	})
}

func create(t *testing.T, client kubernetes.Interface, path string, object *jsontree.Node) {
	t.Helper()
	body, err := client.CoreV1().RESTClient().Post().AbsPath(path).SetHeader("Content-Type", "application/json").Body(object.JSON()).DoRaw(t.Context())
	if err != nil {
		t.Fatalf("%v: %s", err, body)
	}
}

func firstPod(t *testing.T, client kubernetes.Interface, app string) (pod *jsontree.Node) {
	t.Helper()
	must(t, wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, 3*time.Minute, true, func(ctx context.Context) (bool, error) {
		body, err := client.CoreV1().RESTClient().Get().Namespace("default").Resource("pods").
			Param("labelSelector", "app="+app).SetHeader("Accept", "application/json").DoRaw(ctx)
		if err != nil {
			return false, err
		}
		list, err := jsontree.Parse(body, nil)
		pod = Follow(list, []string{"items", "0"})
		return pod != nil, err
	}))
	return pod
}

// outline is a pod without the values that are generated, and without what admission plugins add.
type outline struct {
	Labels []string
	Owner  string
	Spec   map[string]any
}

func outlineOf(t *testing.T, pod *jsontree.Node) outline {
	t.Helper()
	owner := Follow(pod, []string{"metadata", "ownerReferences", "0"})
	o := outline{
		Labels: slices.Sorted(maps.Keys(pod.Get("metadata", "labels").Strings())),
		Owner:  owner.Get("apiVersion").Str() + " " + owner.Get("kind").Str(),
	}
	must(t, json.Unmarshal(pod.Get("spec").JSON(), &o.Spec))
	delete(o.Spec, "priority")
	if owner.Get("kind").Str() != "DaemonSet" {
		delete(o.Spec, "tolerations")
	}
	if owner.Get("kind").Str() == "StatefulSet" {
		o.Owner += " of " + pod.Get("metadata", "name").Str()
	}
	return o
}
