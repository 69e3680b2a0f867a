package drift

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/jsontree"
)

func TestAFieldThatTheAPIServerDrops(t *testing.T) {
	const template = `template: |
  spec:
    initContainers:
    - {name: shipper, image: "shipper:1", restartPolicy: Always, env: [{name: A, value: b}], resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]}
    volumes: [{name: agent, image: {reference: "agent:1"}}]
`
	for name, c := range map[string]struct {
		drop func(pod *jsontree.Node)
		want string
	}{
		"nothing":                   {func(*jsontree.Node) {}, ""},
		"a whole volume":            {func(pod *jsontree.Node) { pod.Get("spec").Delete("volumes") }, "spec.volumes[agent].image"},
		"a field of a sidecar":      {func(pod *jsontree.Node) { containerNamed(pod, "shipper").Delete("resizePolicy") }, "spec.initContainers[shipper].resizePolicy"},
		"what a webhook takes away": {func(pod *jsontree.Node) { containerNamed(pod, "shipper").Delete("env") }, ""},
	} {
		w := world{files: files{"logs.yaml": template}, after: []func(*jsontree.Node){c.drop}}
		of := w.workload(t, "Deployment", "", "")
		pod := w.create(t, of)
		report := w.assess(t, of, pod)
		trial, err := AdmittedTrial(t.Context(), w.chain(t), of, pod)
		wantState, wantResult := Missing, TrialRefused
		if c.want == "" {
			wantState, wantResult = Current, TrialPassed
		}
		if err != nil || report.State != wantState || trial.Result != wantResult || !strings.Contains(report.Reason, c.want) {
			t.Errorf("%s: got %s, and the trial %s: %v", name, describe(report), trial.Result, err)
		}
	}
}

// A new version of k8s.io/api brings new fields, which the API servers before it drop.
func TestEveryGatedFieldOfAPodIsListed(t *testing.T) {
	module, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f={{.Dir}}", "k8s.io/api").Output()
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "core/v1/types.go"))
	if err != nil {
		t.Fatal(err)
	}
	gated := map[string]bool{}
	gatedField := regexp.MustCompile(`\+featureGate=.*\n(?:\s*//.*\n)*\s*(\w+) `)
	for _, declared := range regexp.MustCompile(`(?ms)^type (\w+) struct \{$(.*?)^\}`).FindAllStringSubmatch(string(source), -1) {
		for _, field := range gatedField.FindAllStringSubmatch(declared[2], -1) {
			gated[declared[1]+"."+field[1]] = true
		}
	}

	checked := 0
	var walk func(parent string, typ reflect.Type)
	walk = func(parent string, typ reflect.Type) {
		for typ.Kind() == reflect.Pointer || typ.Kind() == reflect.Slice {
			typ = typ.Elem()
		}
		// A claim's template is for another kind of object, and debug containers are never in a new pod.
		if typ.Kind() != reflect.Struct || parent == "volumeClaimTemplate" || parent == "ephemeralContainers" {
			return
		}
		for field := range typ.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if gated[typ.Name()+"."+field.Name] {
				checked++
				if !isGated(parent, key) {
					t.Errorf("gatedFields lacks %s under %s", key, parent)
				}
			}
			if field.IsExported() {
				walk(cmp.Or(key, parent), field.Type)
			}
		}
	}
	walk("spec", reflect.TypeFor[corev1.PodSpec]())
	if checked == 0 {
		t.Error("k8s.io/api no longer marks its gated fields in this way")
	}
}
