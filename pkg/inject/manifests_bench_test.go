package inject_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/injector/injector/pkg/inject"
)

const benchmarkTemplate = `template: |
  spec:
    initContainers:
    - name: shipper
      image: example.com/shipper:3
      restartPolicy: Always
      env: [{name: SOURCE, value: {{ .Pod.metadata.labels.app }} }, {name: LEVEL, value: info}]
      resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {cpu: 200m, memory: 128Mi}}
      volumeMounts: [{name: logs, mountPath: /logs}]
    volumes: [{name: logs, emptyDir: {}}]
  appContainers:
  - env: [{name: LOG_DIR, value: /logs}]
    volumeMounts: [{name: logs, mountPath: /logs}]
`

const benchmarkDeployment = `---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-%[1]d
spec:
  selector:
    matchLabels:
      app: web-%[1]d
  template:
    metadata:
      labels:
        app: web-%[1]d
    spec:
      containers:
      - name: app
        image: example.com/web:%[1]d
        resources:
          requests:
            cpu: 100m
        env:
`

func BenchmarkManifests(b *testing.B) {
	injector, err := inject.Load(fstest.MapFS{"logs.yaml": {Data: []byte(benchmarkTemplate)}})
	if err != nil {
		b.Fatal(err)
	}
	for _, size := range []struct{ deployments, variables int }{{500, 10}, {1, 1000}, {1, 10000}} {
		var text strings.Builder
		for i := range size.deployments {
			fmt.Fprintf(&text, benchmarkDeployment, i)
			for j := range size.variables {
				fmt.Fprintf(&text, "        - name: SETTING_%[1]d\n          value: value %[1]d\n", j)
			}
		}
		b.Run(fmt.Sprintf("deployments=%d/variables=%d", size.deployments, size.variables), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := (inject.Cluster{Injector: injector}).Inject(b.Context(), []byte(text.String())); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
