package merge

import (
	"context"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/render"
)

// These tests give the merge bodies that are rendered already. Package inject has the scenarios that begin with a template's text.

func tree(t *testing.T, text string) *jsontree.Node {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	node, err := jsontree.ParseAll(string(data))
	if err != nil {
		t.Fatal(err)
	}
	return node
}

const plainPod = "spec: {containers: [{name: app, image: app}]}"

// jobOf makes a template of each body. They are called t0, t1 and so on, and may be skipped.
func jobOf(t *testing.T, pod string, bodies ...string) *Job {
	t.Helper()
	job := &Job{Object: tree(t, pod), IsPod: true, StatusKey: "status"}
	for at, body := range bodies {
		job.Templates = append(job.Templates, &Template{Name: fmt.Sprint("t", at), Body: tree(t, body), Options: render.Options{OnError: "skip"}})
	}
	return job
}

// failures spells each as the template's name and the reason.
func failures(m *Merge) []string {
	var all []string
	for _, failure := range m.Failures {
		all = append(all, failure.Template+" "+string(failure.Reason))
	}
	return all
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestTheLedgerSaysWhatBecameOfEachEdit(t *testing.T) {
	job := jobOf(t, "{metadata: {labels: {own: a, same: a}}, "+plainPod+"}",
		"metadata: {labels: {first: a, own: b, same: a}}",
		"{metadata: {labels: {first: b}}, appContainers: [{workingDir: /w}]}")
	var got []string
	for _, report := range Run(t.Context(), job, Apply).Reports {
		for _, entry := range report.Entries {
			line := fmt.Sprint(report.Name, " ", entry.Action, " ", entry.Item())
			if entry.Owner != nil {
				line += " of " + entry.Owner.Name
			}
			got = append(got, line)
		}
	}
	same(t, "entries", got, []string{
		"t0 added metadata.labels.first", "t0 kept metadata.labels.own", "t0 present metadata.labels.same",
		"t1 kept metadata.labels.first of t0", "t1 added containers[app].workingDir",
	})
}

func TestOneMergeFindsAllThatFail(t *testing.T) {
	sleeping := func(name string) string {
		return "spec: {containers: [{name: " + name + ", image: i, lifecycle: {preStop: {sleep: {seconds: 99}}}}]}"
	}
	listening := func(name string) string {
		return "spec: {containers: [{name: " + name + ", image: i, ports: [{containerPort: 80}]}]}"
	}
	const sound, mountsNothing = "spec: {hostname: a}", "appContainers: [{volumeMounts: [{name: none, mountPath: /a}]}]"
	for name, c := range map[string]struct{ bodies, want []string }{
		"a missing volume":     {[]string{mountsNothing, sound, mountsNothing}, []string{"t0 conflict", "t2 conflict"}},
		"an invalid container": {[]string{sleeping("a"), sound, sleeping("c")}, []string{"t0 invalid", "t2 invalid"}},
		"a port that is taken": {[]string{listening("a"), listening("b"), listening("c")}, []string{"t1 conflict", "t2 conflict"}},
		"but not one that only a failed one is in the way of": {
			[]string{"{spec: {volumes: [{name: v, emptyDir: {}}]}, " + mountsNothing + "}", "spec: {volumes: [{name: v, configMap: {name: c}}]}"}, []string{"t0 conflict"},
		},
	} {
		same(t, name, failures(Run(t.Context(), jobOf(t, plainPod, c.bodies...), Apply, CheckValidity, Advise)), c.want)
	}
}

func TestWhoIsBlamedWhenAMergeIsAborted(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	second := func(m *Merge) *Template { return m.job.Templates[1] }
	for name, c := range map[string]struct {
		stage Stage
		want  []string
	}{
		"too many steps": {func(m *Merge) { m.budget.spend(second(m), maxSteps) }, []string{"t1 limit"}},
		"too large a patch": {func(m *Merge) {
			m.budget.grow(m.job.Templates[0], maxPatch)
			m.budget.grow(second(m), 1)
		}, []string{"t0 limit"}},
		"no room in the server": {func(m *Merge) { m.budget.grow(second(m), reserveStep) }, []string{" overloaded"}},
		"the deadline": {func(m *Merge) {
			m.budget.ctx = cancelled
			m.budget.spend(second(m), stepsPerLook)
		}, []string{"t0 deadline", "t1 deadline"}},
		"a bug": {func(m *Merge) {
			m.budget.spend(m.job.Templates[0], 1)
			panic("a bug")
		}, []string{"t0 internal"}},
	} {
		job := jobOf(t, plainPod, "{}", "{}")
		job.Reserve = func(bytes int) bool { return bytes > 2*reserveStep }
		next := func(*Merge) { t.Errorf("%s: the next stage runs", name) }
		same(t, name, failures(Run(t.Context(), job, c.stage, next)), c.want)
	}
}
