package drift

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/testbed/written"
)

func TestAForecastComparesFieldsWhateverTheDigestsSay(t *testing.T) {
	const template = `template: |
  spec: {initContainers: [{name: side, image: "side:1", restartPolicy: Always}]}
  appContainers: [{resources: {limits: {memory: 384Mi}}}]
`
	// olderRule stands for a version that made something else of the same edits.
	olderRule := func(pod *jsontree.Node) { containerNamed(pod, "side").Delete("restartPolicy") }
	otherWebhook := func(pod *jsontree.Node) {
		add(containerNamed(pod, "side"), "env", written.Object(t, "{name: ROLE, value: reader}"))
		setImage(pod, "side", "mirror.example.com/side:1")
	}
	newRule := []string{`+ spec.initContainers[side].restartPolicy: "Always"`}
	for name, c := range map[string]struct {
		after []func(*jsontree.Node)
		want  []string
	}{
		"the same rules":  {nil, nil},
		"another webhook": {[]func(*jsontree.Node){otherWebhook}, nil},
		"a new rule":      {[]func(*jsontree.Node){olderRule}, newRule},
		"both":            {[]func(*jsontree.Node){olderRule, otherWebhook}, newRule},
	} {
		w := world{files: files{"t.yaml": template}, after: c.after}
		pod := w.create(t, w.workload(t, "Deployment", "", ""))
		if diff := cmp.Diff(Forecast{Diff: c.want}, w.forecast(t, pod)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAForecastFindsADenialThatOnlyTheRunningPodShows(t *testing.T) {
	mesh := func(pod *jsontree.Node) { mark(pod, "labels", "mesh", "member") }
	w := world{files: files{"t.yaml": "template: ''"}, before: []func(*jsontree.Node){mesh}}
	pod := w.create(t, w.workload(t, "Deployment", "", ""))
	w.files["t.yaml"] = `template: '{{ if .Pod.metadata.labels.mesh }}{{ fail "not in a mesh" }}{{ end }}'`
	if got := w.forecast(t, pod); !strings.Contains(got.Failure, "not in a mesh") {
		t.Errorf("got %+v", got)
	}
}

func (w world) forecast(t *testing.T, pod *jsontree.Node) Forecast {
	t.Helper()
	judge, err := NewJudge(t.Context(), w.chain(t), w.workload(t, "Deployment", "", ""))
	if err != nil || judge.NextFailure() != "" {
		t.Fatalf("no next pod: %v", err)
	}
	forecast, err := judge.Forecast(t.Context(), pod)
	if err != nil {
		t.Fatal(err)
	}
	return forecast
}
