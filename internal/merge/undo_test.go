package merge

import (
	"testing"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
)

// undone returns a job's object after Undo, with its members in the order that tree gives them.
func undone(t *testing.T, job *Job) string {
	t.Helper()
	object := job.Object.Copy()
	status, _ := annotation.Read(object, job.StatusKey)
	same(t, "unrestored", Undo(object, status, job.StatusKey), nil)
	return spelt(t, object)
}

func spelt(t *testing.T, n *jsontree.Node) string {
	t.Helper()
	return string(tree(t, string(n.JSON())).JSON())
}

func TestUndoPutsBackANullWhoseKeyHasDots(t *testing.T) {
	const app = "containers: [{name: app, image: app}]"
	for name, c := range map[string]struct{ pod, body string }{
		"a label": {
			"{metadata: {labels: {app.kubernetes.io/version: null}}, " + plainPod + "}", "metadata: {labels: {app.kubernetes.io/version: a}}",
		},
		"an annotation with many": {
			"{metadata: {annotations: {a.b.c.d.example.com/e: null}}, " + plainPod + "}", "metadata: {annotations: {a.b.c.d.example.com/e: a}}",
		},
		"a node selector": {
			"spec: {nodeSelector: {kubernetes.io/os: null}, " + app + "}", "spec: {nodeSelector: {kubernetes.io/os: linux}}",
		},
		"a limit": {
			"spec: {containers: [{name: app, image: app, resources: {limits: {example.com/gpu: null}}}]}",
			`appContainers: [{resources: {limits: {example.com/gpu: "1"}}}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			job := jobOf(t, c.pod, c.body)
			m := Run(t.Context(), job, Apply, WriteStatus)
			same(t, "failures", failures(m), nil)
			same(t, "changed", m.Changed(), true)
			same(t, "the pod", undone(t, job), spelt(t, tree(t, c.pod)))
		})
	}
}
