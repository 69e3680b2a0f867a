package staging

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/testbed/seeded"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

const (
	staged = "rollout: {}\n"
	broken = "rollout: {}\ntemplate: '{{'"
)

// sidecar adds a container that is named for its revision, so that a pod which is half of each would have two.
func sidecar(revision string) string {
	return "template: 'spec: {containers: [{name: " + revision + ", image: example.com/side}]}'"
}

// write returns an installation's texts, where "" is none.
func write(text string) Written {
	if text == "" {
		return LoadWritten(nil, nil)
	}
	return LoadWritten(nil, []templates.File{{Name: "side.yaml", Text: []byte(text)}})
}

// recordOf has "side" at a threshold. Either revision may be "".
func recordOf(stable, candidate string, threshold Position) *Record {
	record := &Record{Version: Version, Files: Files{}}
	revision := func(name string) *Revision {
		if name == "" {
			return nil
		}
		text := staged + sidecar(name)
		record.Files.Add([]byte(text))
		return write(text).Texts().Templates["side"].Revision
	}
	record.Templates = map[string]*Entry{"side": {Plan: &Plan{}, Stable: revision(stable), Candidate: revision(candidate)}}
	if candidate != "" {
		record.Changes = []*Change{{Templates: []string{"side"}, Phase: Progressing, Run: &Run{Steps: []Step{{Percent: 50, Threshold: threshold}}}}}
	}
	return record
}

// then returns a record after a change to it.
func then(record *Record, change func(*Record)) *Record {
	change(record)
	return record
}

func compose(t rapid.TB, composer *Composer, text string, record *Record) *Served {
	t.Helper()
	served, err := composer.Compose(write(text), record)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return served
}

// podOf returns a request for a new pod, as a workload's controller makes it.
func podOf(t rapid.TB, workload templates.Workload) inject.Request {
	t.Helper()
	kind, owner, labels := workload.Kind, workload.Name, "{}"
	switch kind {
	case "Deployment":
		kind, owner, labels = "ReplicaSet", owner+"-7cb8fd6f78", `{"pod-template-hash":"7cb8fd6f78"}`
	case "CronJob":
		kind, owner = "Job", owner+"-29969541"
	}
	group := "apps"
	if kind == "Job" {
		group = "batch"
	}
	pod, err := jsontree.Parse(fmt.Appendf(nil, `{"metadata":{"generateName":"%[2]s-","labels":%[3]s,
		"ownerReferences":[{"apiVersion":"%[4]s/v1","kind":%[1]q,"name":%[2]q,"controller":true}]},
		"spec":{"containers":[{"name":"app","image":"example.com/app"}]}}`, kind, owner, labels, group), nil)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return inject.Request{Object: pod, Kind: "Pod", Operation: "CREATE", Namespace: templates.Namespace{Name: "shop"}, AtAdmission: true}
}

// call is one call of the webhook. It returns the names of the pod's sidecars.
func call(t *testing.T, served *Served, req inject.Request) string {
	var injector inject.Injector
	injector.Templates, _ = served.For(t.Context(), injector, req)
	result := injector.Inject(t.Context(), req)
	if result.Denial != nil {
		return "denied"
	}
	var names []string
	for _, container := range req.Object.Get("spec", "containers").Items()[1:] {
		names = append(names, container.Get("name").Str())
	}
	return strings.Join(names, " ")
}

func web() templates.Workload { return templates.Workload{Kind: "Deployment", Name: "web"} }

func TestWhatIsServed(t *testing.T) {
	removing := func(r *Record) { r.Templates["side"].Candidate, r.Templates["side"].Removing = nil, true }
	for _, c := range []struct {
		name, text string
		record     *Record
		want       string
	}{
		{"the text, where there has never been a record", staged + sidecar("v2"), nil, "v2"},
		{"an edit that the controller has not seen", staged + sidecar("v2"), recordOf("v1", "", 0), "v1"},
		{"a candidate whose threshold is closed", staged + sidecar("v2"), recordOf("v1", "v2", 0), "v1"},
		{"a candidate in its last step", staged + sidecar("v2"), recordOf("v1", "v2", Everything), "v2"},
		{"the recorded candidate, and not a later text", staged + sidecar("v3"), recordOf("v1", "v2", Everything), "v2"},
		{"a new template that the controller has not seen", staged + sidecar("v1"), &Record{}, ""},
		{"a new template above the threshold", staged + sidecar("v1"), recordOf("", "v1", 0), ""},
		{"a broken edit", broken, recordOf("v1", "", 0), "v1"},
		{"a text without rollout", sidecar("v3"), recordOf("v1", "v2", Everything), "v3"},
		{"a text that was rolled back, without rollout", sidecar("v2"), then(recordOf("v1", "v2", Everything), func(r *Record) { r.rollBack(r.Active(), "") }), "v1"},
		{"a removal that the controller has not seen", "", recordOf("v1", "", 0), "v1"},
		{"a removal above the threshold", "", then(recordOf("v1", "v2", 0), removing), "v1"},
		{"a removal below it", "", then(recordOf("v1", "v2", Everything), removing), ""},
		{"the removal of a template without rollout", "", then(recordOf("v1", "", 0), func(r *Record) { r.Templates["side"].Plan = nil }), ""},
		{"an exception", staged + sidecar("v2"), then(recordOf("v1", "v2", Everything), func(r *Record) {
			r.Active().Run.Suspects = map[string]Suspect{"": {Stage: StageTesting, Hash: Order{}.Position(templates.Namespace{Name: "shop"}, web()).hash()}}
		}), "v1"},
	} {
		served := compose(t, new(Composer), c.text, c.record)
		got := call(t, served, podOf(t, web()))
		if got != c.want || !served.Complete {
			t.Errorf("%s: got %q, want %q (complete: %t)", c.name, got, c.want, served.Complete)
		}
	}
}

func TestWithoutAControllerOnlyATextThatWasRolledBackIsNotLive(t *testing.T) {
	rolledBack := then(recordOf("v1", "v2", 0), func(r *Record) { r.rollBack(r.Active(), "") })
	for _, c := range []struct {
		text   string
		record *Record
		want   string
	}{{"v2", rolledBack, "v1"}, {"v3", rolledBack, "v3"}, {"v2", recordOf("v1", "v2", 0), "v2"}, {"v2", nil, "v2"}} {
		got := call(t, compose(t, &Composer{NoController: true}, staged+sidecar(c.text), c.record), podOf(t, web()))
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestAReplicaKeepsTheStableRevisionThatTheControllerHasLost(t *testing.T) {
	var composer Composer
	text := staged + sidecar("bad")
	compose(t, &composer, text, recordOf("v1", "bad", 0))
	got := call(t, compose(t, &composer, text, Follow(nil, write(text).Texts())), podOf(t, web()))
	if got != "v1" {
		t.Errorf("got %q", got)
	}
}

func TestASecondCallKeepsToTheFirstCallsRevision(t *testing.T) {
	type state struct {
		candidate string
		threshold Position
	}
	for _, c := range []struct {
		first, second state
		want          string
	}{
		{state{"v2", 0}, state{"v2", Everything}, "v1"},
		{state{"", 0}, state{"v2", Everything}, "v1"},
		{state{"v2", Everything}, state{"v2", 0}, "v2"},
		{state{"v2", Everything}, state{"v3", 0}, "v2"},
	} {
		var composer Composer
		pod := podOf(t, web())
		for _, now := range []state{c.first, c.second, c.second} {
			got := call(t, compose(t, &composer, staged+sidecar("v2"), recordOf("v1", now.candidate, now.threshold)), pod)
			if got != c.want {
				t.Errorf("from %v to %v: got %q at %v, want %q", c.first, c.second, got, now, c.want)
			}
		}
	}
}

func TestOnlyWorkloadsBelowTheThresholdGetTheCandidate(outer *testing.T) {
	seeded.Check(outer, func(t *rapid.T) {
		workload := templates.Workload{
			Kind: rapid.SampledFrom([]string{"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"}).Draw(t, "kind"),
			Name: rapid.StringMatching(`[a-z]{1,8}(-[a-z]{1,8})?`).Draw(t, "name"),
		}
		position := Order{}.Position(templates.Namespace{Name: "shop"}, workload)
		for threshold, want := range map[Position]string{position: "v1", position + 1: "v2"} {
			served := compose(t, new(Composer), staged+sidecar("v2"), recordOf("v1", "v2", threshold))
			pod := podOf(t, workload)
			_, alsoValid := served.For(outer.Context(), inject.Injector{}, pod)
			got := call(outer, served, pod)
			if got != want || (alsoValid == served.Stable) != (want == "v2") {
				t.Fatalf("%v at %d gets %q under %d, want %q; validation also takes %v", workload, position, got, threshold, want, alsoValid)
			}
		}
	})
}

// changeOf returns the record of a change from some files to others, at a threshold.
func changeOf(t *testing.T, before, after map[string]string, threshold Position) (Written, *Record) {
	load := func(texts map[string]string) Written {
		var files []templates.File
		for name, text := range texts {
			files = append(files, templates.File{Name: name + ".yaml", Text: []byte(staged + text)})
		}
		return LoadWritten(nil, files)
	}
	record := Decide(Follow(nil, load(before).Texts()), Fleet{}, Settings{}, time.Now()).Record
	record = Follow(record, load(after).Texts())
	if len(record.Changes) != 1 {
		t.Fatalf("the edits make %d changes", len(record.Changes))
	}
	record.giveTurn(record.Changes[0])
	record.Active().Run.Steps = []Step{{Threshold: threshold}}
	return load(after), record
}

func serve(t *testing.T, written Written, record *Record) *Served {
	t.Helper()
	served, err := new(Composer).Compose(written, record)
	if err != nil {
		t.Fatal(err)
	}
	return served
}

func TestAPodGetsAllOfAChangeOrNoneOfIt(t *testing.T) {
	before, after := map[string]string{"a": sidecar("a1"), "old": sidecar("old")}, map[string]string{"a": sidecar("a2"), "new": sidecar("new")}
	for first, want := range map[Position]string{0: "a1 old", Everything: "a2 new"} {
		pod := podOf(t, web())
		// The threshold moves between the two calls.
		for _, threshold := range []Position{first, Everything - first} {
			written, record := changeOf(t, before, after, threshold)
			if got := call(t, serve(t, written, record), pod); got != want {
				t.Errorf("first at %d, now at %d: got %q, want %q", first, threshold, got, want)
			}
		}
	}
}

func TestAPodThatNamesANewTemplateGetsItAheadOfItsStep(t *testing.T) {
	written, record := changeOf(t, nil, map[string]string{"new": "apply: onRequest\noptIn: [example.com/wanted]\n" + sidecar("new")}, 0)
	gets := func(key, value string) string {
		pod := podOf(t, web())
		annotations, err := jsontree.Parse(fmt.Appendf(nil, "{%q:%q}", key, value), nil)
		if err != nil {
			t.Fatal(err)
		}
		pod.Object.Get("metadata").Set("annotations", annotations)
		return call(t, serve(t, written, record), pod)
	}
	got := []string{gets("sidecar.injector/templates", "new"), gets("example.com/wanted", "true")}
	record.rollBack(record.Active(), "")
	got = append(got, gets("sidecar.injector/templates", "new"))
	if want := []string{"new", "", "denied"}; !slices.Equal(got, want) {
		t.Errorf("by name, by optIn, and by name after a rollback: got %q, want %q", got, want)
	}
}
