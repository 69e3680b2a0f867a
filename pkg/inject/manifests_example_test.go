package inject_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing/fstest"

	"github.com/injector/injector/pkg/inject"
)

func ExampleCluster_Inject() {
	// In a program this is os.DirFS("templates"), or an embed.FS.
	injector, err := inject.Load(fstest.MapFS{"zone.yaml": {Data: []byte(`
template: |
  appContainers:
  - env: [{name: TZ, value: UTC}]
`)}})
	if err != nil {
		log.Fatal(err)
	}
	cluster := inject.Cluster{Injector: injector}

	const pod = `apiVersion: v1
kind: Pod
spec:
  containers:
  - name: app
    image: app:1 # set by CI
`
	injected, _, err := cluster.Inject(context.Background(), []byte(pod))
	if err != nil {
		log.Fatal(err)
	}
	_, app, _ := strings.Cut(string(injected), "containers:\n")
	app, _, _ = strings.Cut(app, "metadata:")
	fmt.Print(app)

	undone, _, err := cluster.Undo(injected)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("undone:", string(undone) == pod)
	// Output:
	//   - name: app
	//     image: app:1 # set by CI
	//     env:
	//     - name: TZ
	//       value: UTC
	// undone: true
}

func ExampleCluster_Validate() {
	injector, err := inject.Load(fstest.MapFS{"audit.yaml": {Data: []byte(`
required: true
template: |
  metadata:
    labels: {audited: "yes"}
`)}})
	if err != nil {
		log.Fatal(err)
	}
	cluster := inject.Cluster{Injector: injector}

	pod := []byte(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": {"containers": [{"name": "app", "image": "app:1"}]}}`)
	fmt.Println(cluster.Validate(context.Background(), pod))

	injected, _, err := cluster.Inject(context.Background(), pod)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(cluster.Validate(context.Background(), injected))
	// Output:
	// manifest:1: Pod web: template "audit": it is required, but the pod lacks metadata.labels.audited
	// <nil>
}
