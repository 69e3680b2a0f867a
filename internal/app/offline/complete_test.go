package offline

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/pkg/manifest"
)

func TestAssumptionsHoldOnAnAPIServer(t *testing.T) {
	client := controlplane.ForTest(t, controlplane.Options{}).Client

	t.Run("defaults", func(t *testing.T) {
		const digest = "@sha256:0000000000000000000000000000000000000000000000000000000000000000"
		_, object := parseOne(t, `
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  serviceAccount: default
  initContainers:
  - {name: a, image: "example.com:5000/a"}
  containers:
  - {name: b, image: "b:latest", ports: [{containerPort: 80}]}
  - {name: c, image: "c:1", resources: {limits: {cpu: "1", memory: 1Gi}, requests: {cpu: 100m}}}
  - {name: d, image: "d`+digest+`"}
  - {name: e, image: "e:latest`+digest+`"}
`)
		body, err := client.CoreV1().RESTClient().Post().Namespace("default").Resource("pods").Param("dryRun", "All").
			SetHeader("Content-Type", "application/json").SetHeader("Accept", "application/json").Body(object.Get().JSON()).DoRaw(t.Context())
		must(t, err)
		stored, err := jsontree.Parse(body, nil)
		must(t, err)
		stored.Get("spec").Delete("priority")
		stored.Get("spec").Delete("tolerations")

		target := Targets(object)[0]
		written, err := target.read()
		must(t, err)
		assumed := Cluster{}.request(target, written).Object
		if diff := cmp.Diff(decoded(t, stored.Get("spec")), decoded(t, assumed.Get("spec"))); diff != "" {
			t.Error(diff)
		}
	})

	t.Run("scopes", func(t *testing.T) {
		lists, err := client.Discovery().ServerPreferredResources()
		must(t, err)
		for _, list := range lists {
			for _, resource := range list.APIResources {
				isStored := slices.Contains(resource.Verbs, "watch")
				got := isClusterScoped(&manifest.Object{APIVersion: list.GroupVersion, Kind: resource.Kind})
				if isStored && got == resource.Namespaced {
					t.Errorf("%s %s: cluster-scoped is %t", list.GroupVersion, resource.Kind, got)
				}
			}
		}
	})
}

func decoded(t *testing.T, node *jsontree.Node) (value map[string]any) {
	t.Helper()
	must(t, json.Unmarshal(node.JSON(), &value))
	return value
}
