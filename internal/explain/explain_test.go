package explain

import (
	"fmt"
	"strings"
	"testing"

	"github.com/injector/injector/internal/testbed/written"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
)

const agent = `apply: onRequest
optIn: [example.com/agent=java]
params: {heap: {default: small, annotations: [example.com/agent-heap]}}
override: [metadata.labels.app]
lint: {accept: [replaced-label]}
template: 'metadata: {labels: {app: "{{ .Params.heap }}"}}'
`

// explainDeployment has more in the Deployment's own metadata, and in that of its pod template.
func explainDeployment(t *testing.T, own, pod string) Account {
	t.Helper()
	text := fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, %s}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}, %s}, spec: {containers: [{name: worker, image: a}]}}}}`, own, pod)
	file, err := manifest.Parse("web.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	objects, err := file.Objects()
	if err != nil {
		t.Fatal(err)
	}
	set := written.Templates(t, map[string]string{"agent.yaml": agent})
	offline := inject.Cluster{Injector: inject.Injector{Templates: set, Prefix: inject.DefaultPrefix, Label: inject.DefaultLabel}}
	accounts, err := Manifests(t.Context(), offline, objects)
	if err != nil {
		t.Fatal(err)
	}
	return accounts[0]
}

func TestHints(t *testing.T) {
	const misplaced = "is on the Deployment, where its pods do not see it"
	for _, c := range []struct{ own, pod, want string }{
		{"annotations: {example.com/agent: java}", "", misplaced},
		{"annotations: {example.com/agent-heap: big}", "", misplaced},
		{"annotations: {sidecar.injector/skip-containers: worker}", "", misplaced},
		{"annotations: {example.com/unrelated: x}", "annotations: {example.com/other: x}", ""},
		{"", "annotations: {example.com/agent-haep: big}", `did you mean "example.com/agent-heap"`},
		{"", "annotations: {sidecar.injector/skip-containers: 'worker, istio-proxy'}", ""},
		{"", "annotations: {sidecar.injector/skip-containers: wroker}", `did you mean "worker"`},
		{"annotations: {sidecar.injector/restart: 'false'}", "", ""},
		{"labels: {sidecar.injector/restart: 'false'}", "", "it must be an annotation"},
		{"", "annotations: {sidecar.injector/restart: 'false'}", "put it on the workload's own metadata"},
	} {
		got := explainDeployment(t, c.own, c.pod).Hints
		if len(got) != min(1, len(c.want)) || !strings.Contains(strings.Join(got, ""), c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestASelectorThatWouldNoLongerMatchIsAFailure(t *testing.T) {
	got := explainDeployment(t, "", "annotations: {example.com/agent: java}")
	if !got.Fails() || got.Denial.Reason != inject.ReasonSelector {
		t.Errorf("got %+v", got.Result)
	}
}
