package podspec_test

import (
	"strings"
	"testing"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

func parse(t *testing.T, text string) *jsontree.Node {
	t.Helper()
	n, err := jsontree.ParseAll(text)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestEveryRowIsAFieldOfTheAPI(t *testing.T) {
	for _, table := range []*podspec.Table{podspec.PodFields(), podspec.ContainerFields()} {
		for _, f := range table.Rows {
			if f.Type == nil && f.Within == "" {
				t.Errorf("%s is no field", f.Name)
			}
			if f.Key != nil && !f.IsList() {
				t.Errorf("%s has a key, and is no list", f.Name)
			}
		}
	}
}

// A newer k8s.io/api may bring a list, which would otherwise merge as one value.
func TestEveryListOfTheSpecHasARow(t *testing.T) {
	spec := podspec.PodFields().Named("spec")
	for _, name := range spec.Type.Names() {
		if spec.Type.At(name).IsList() && spec.Row(name) == nil && name != "ephemeralContainers" {
			t.Errorf("spec.%s has no row", name)
		}
	}
}

func TestItemKey(t *testing.T) {
	for _, c := range []struct{ list, item, want string }{
		{"env", `{"valueFrom":{"secretKeyRef":{"name":"inner"}},"name":"A"}`, "A"},
		{"volumeMounts", `{"mountPath":"a//b/"}`, "/a/b"},
		{"ports", `{"containerPort":80}`, "80/TCP"},
		{"topologySpreadConstraints", `{"topologyKey":"zone","whenUnsatisfiable":"DoNotSchedule"}`, "zone, DoNotSchedule"},
		{"tolerations", `{"key":"a"}`, `{"key":"a"}`},
	} {
		if got := podspec.ItemKey(c.list, parse(t, c.item)); got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.list, c.item, got, c.want)
		}
	}
}

func TestCheckOverride(t *testing.T) {
	for path, want := range map[string]string{
		"spec.dnsPolicy":                                 "",
		"spec.tolerations":                               "",
		"spec.securityContext.runAsUser":                 "",
		"metadata.labels.example.com/team":               "",
		"appContainers.resources":                        "",
		"appContainers.resources.limits.example.com/gpu": "",
		"appContainers.lifecycle.preStop":                "",
		"spec":                                           "name a field within spec",
		"appContainers":                                  "name a field within appContainers",
		"spec.dnspolicy":                                 `did you mean "dnsPolicy"`,
		"metadata.name":                                  "unknown field",
		"appContainers.name":                             "unknown field",
		"spec.containers":                                "cannot be overridden",
		"spec.affinity.nodeAffinity.x":                   "spec.affinity.nodeAffinity is kept or overridden as a whole",
		"appContainers.env.A":                            "appContainers.env is kept or overridden as a whole",
	} {
		if got := podspec.CheckOverride(path); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestFillDefaults(t *testing.T) {
	pod := parse(t, `{"spec":{"serviceAccount":"web","containers":[{"image":"a","resources":{"limits":{"cpu":"1"}}}]}}`)
	podspec.FillDefaults(pod)
	container := pod.Get("spec", "containers").Items()[0]
	got := []string{
		pod.Get("spec", "serviceAccountName").Str(), pod.Get("spec", "terminationGracePeriodSeconds").Text(),
		container.Get("imagePullPolicy").Str(), container.Get("resources", "requests", "cpu").Str(),
	}
	if strings.Join(got, " ") != "web 30 Always 1" {
		t.Errorf("got %s", pod.JSON())
	}
}
