package inject_test

import (
	"fmt"
	"testing"

	"github.com/injector/injector/pkg/inject"
)

func BenchmarkInject(b *testing.B) {
	variables := func(count int) string {
		return "env: [" + repeated(count, func(i int) string { return fmt.Sprintf("{name: OWN_%d, value: v}", i) }) + "]"
	}
	logs := set{"logs": `
metadata: {labels: {logs: shipped}}
spec:
  initContainers:
  - {name: shipper, image: "example.com/shipper:3", restartPolicy: Always, volumeMounts: [{name: logs, mountPath: /logs}]}
  volumes: [{name: logs, emptyDir: {}}]
appContainers:
- env: [{name: LOG_DIR, value: /logs}, {name: OWN_1, value: -agent, mode: append}]
  volumeMounts: [{name: logs, mountPath: /logs}]`}
	halfInvalid := set{}
	for i := range 200 {
		halfInvalid[fmt.Sprintf("t%d", i)] = fmt.Sprintf("spec: {containers: [{name: s%d, image: i}]}\n", i) + edits(fmt.Sprintf("env: [{name: V%d, value: v}]", i))
		halfInvalid[fmt.Sprintf("t%dsleep", i)] = fmt.Sprintf("onError: skip\n---\nspec: {containers: [{name: sleeps%d, image: i, lifecycle: {preStop: {sleep: {seconds: 99}}}}]}", i)
	}
	for _, c := range []struct {
		name      string
		templates set
		pod       []byte
	}{
		{"typical", logs, pod(b, withToken, variables(12)+", volumeMounts: ["+tokenMount+"]")},
		{"1,000 variables", logs, pod(b, "", variables(1000))},
		{"10,000 variables", logs, pod(b, "", variables(10_000))},
		{"1,000 containers", logs, pod(b, manyContainers(1000), "")},
		{"400 templates, half of them invalid", halfInvalid, pod(b, manyContainers(20), "")},
	} {
		injector := c.templates.injector(b)
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				object, _ := inject.Parse(c.pod)
				result := injector.Inject(b.Context(), inject.Request{Object: object, Kind: "Pod", Operation: "CREATE", AtAdmission: true})
				if len(result.Patch) == 0 {
					b.Fatalf("nothing was injected: %v", result.Denial)
				}
			}
		})
	}
}
