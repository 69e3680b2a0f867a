package staging

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// awaitPod runs until an app has a pod of a revision.
func (w *world) awaitPod(index int, revision string) {
	w.t.Helper()
	for range 1000 {
		if w.apps[index].has(revision) > 0 {
			return
		}
		w.tick()
	}
	w.t.Fatalf("app%d never had a pod of %s: %s", index, revision, w.fleet())
}

func (w *world) mustSteer(verb Verb) {
	w.t.Helper()
	err := w.steer(verb)
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

// Each story starts from five apps on v1, with steps of one, three and five of them.
func TestStories(t *testing.T) {
	for _, c := range []struct {
		name   string
		play   func(w *world)
		phase  Phase
		reason string
		fleet  string
	}{
		{"a good edit restarts each workload once", func(w *world) { w.text = "v2" }, Stable, "", "v2:1 v2:1 v2:1 v2:1 v2:1"},
		{"a comment affects none", func(w *world) { w.text = "v1#note" }, Stable, "affected no workload", "v1:0 v1:0 v1:0 v1:0 v1:0"},
		{"a text that does not load changes nothing", func(w *world) { w.text = "unloadable" }, Stable, "", "v1:0 v1:0 v1:0 v1:0 v1:0"},
		{"a crash is put back", func(w *world) { w.text = "crash" }, RolledBack, "app0 failed: pod app0-3: container side: CrashLoopBackOff", "v1:2 v1:0 v1:0 v1:0 v1:0"},
		{"a pod that is never ready times out", func(w *world) { w.text = "hang" }, RolledBack, "within 30s", "v1:2 v1:0 v1:0 v1:0 v1:0"},
		{"a refused pod needs no restart", func(w *world) { w.text = "refused" }, RolledBack, "would be refused", "v1:0 v1:0 v1:0 v1:0 v1:0"},
		{"a StatefulSet's stuck pod is deleted", func(w *world) {
			w.apps[0].stateful, w.text = true, "crash"
		}, RolledBack, "CrashLoopBackOff", "v1:2 v1:0 v1:0 v1:0 v1:0"},
		{"maxFailures lets it reach the next step", func(w *world) {
			w.plan.MaxFailures, w.text = 1, "crash"
		}, RolledBack, "(and 2 more)", "v1:2 v1:2 v1:2 v1:0 v1:0"},
		{"a broken workload is neither restarted nor counted", func(w *world) {
			w.apps[0].deploy("broken", w.now)
			w.run(5 * time.Second)
			w.text = "v2"
		}, Stable, "1 unhealthy", "v1:0 v2:1 v2:1 v2:1 v2:1"},
		{"a broken workload does not use up the first step", func(w *world) {
			w.apps[0].deploy("broken", w.now)
			w.run(5 * time.Second)
			w.text = "crash"
		}, RolledBack, "app1 failed", "v1:0 v1:2 v1:0 v1:0 v1:0"},
		{"a workload that is scaling up is waited for, and not set aside", func(w *world) {
			w.apps[0].replicas, w.text = 8, "crash"
		}, RolledBack, "app0 failed", "v1:2 v1:0 v1:0 v1:0 v1:0"},
		{"one that stays short of pods is set aside", func(w *world) {
			w.apps[0].replicas, w.apps[0].quotaFull, w.text = 3, true, "v2"
		}, Stable, "1 unhealthy", "v1:0 v2:1 v2:1 v2:1 v2:1"},
		{"a team's bad deploy in mid-restart is its own", func(w *world) {
			w.text = "v2"
			w.awaitPod(0, "v2")
			w.apps[0].deploy("broken", w.now)
		}, Stable, "1 given up", "v1,v2:1 v2:1 v2:1 v2:1 v2:1"},
		{"a team's bad deploy in the soak is its own", func(w *world) {
			w.text = "v2"
			w.awaitPod(0, "v2")
			w.run(10 * time.Second)
			w.apps[0].deploy("broken", w.now)
		}, Stable, "", "v2:1 v2:1 v2:1 v2:1 v2:1"},
		{"a changed workload fails by the added container", func(w *world) {
			w.apps[0].held, w.apps[1].quotaFull, w.text = true, true, "crash"
			w.await(Progressing)
			w.apps[0].deploy("newer", w.now)
		}, RolledBack, "app0 failed", "crash,v1:0 v1:0 v1:0 v1:0 v1:0"},
		{"an annotation keeps a workload out", func(w *world) {
			w.apps[1].held, w.text = true, "v2"
		}, Stable, "", "v2:1 v1:0 v2:1 v2:1 v2:1"},
		{"an operator that reverts gets two tries", func(w *world) {
			w.apps[0].reverts, w.text = true, "v2"
		}, Stable, "1 given up", "v1:2 v2:1 v2:1 v2:1 v2:1"},
		{"a refused restart is reported and left", func(w *world) {
			w.apps[0].denied, w.text = true, "v2"
		}, Stable, "1 given up", "v1:0 v2:1 v2:1 v2:1 v2:1"},
		{"a full quota stalls a step", func(w *world) {
			w.apps[0].quotaFull, w.text = true, "v2"
		}, Progressing, "waiting for app0: the quota is full", "v1:0 v1:0 v1:0 v1:0 v1:0"},
		{"a quota that fills in mid-restart is waited out", func(w *world) {
			w.text = "v2"
			w.awaitPod(0, "v2")
			w.apps[0].quotaFull = true
			w.run(5 * timeout)
			w.apps[0].quotaFull = false
		}, Stable, "", "v2:1 v2:1 v2:1 v2:1 v2:1"},
		{"a controller that dies after writing restarts once", func(w *world) {
			w.text = "v2"
			for i := range 200 {
				w.dies = i%3 == 0
				w.tick()
			}
		}, Stable, "", "v2:1 v2:1 v2:1 v2:1 v2:1"},
		{"an edit back is a rollback that ends in stable", func(w *world) {
			w.text = "v2"
			w.awaitPod(1, "v2")
			w.run(10 * time.Second)
			w.text = "v1"
		}, Stable, "", "v1:2 v1:2 v1:2 v1:0 v1:0"},
		{"so is an edit that gives the stable pods", func(w *world) {
			w.text = "v2"
			w.awaitPod(0, "v2")
			w.run(10 * time.Second)
			w.text = "v1#note"
		}, Stable, "", "v1:2 v1:0 v1:0 v1:0 v1:0"},
		{"a second edit leaves healthy workloads until its own step", func(w *world) {
			w.text = "v2"
			w.awaitPod(0, "v2")
			w.run(10 * time.Second)
			w.text = "v3"
		}, Stable, "", "v3:2 v3:1 v3:1 v3:1 v3:1"},
		{"a second edit frees a workload that the first has stuck", func(w *world) {
			w.apps[0].stateful, w.text = true, "hang"
			w.awaitPod(0, "hang")
			w.text = "v3"
		}, Stable, "", "v3:3 v3:1 v3:1 v3:1 v3:1"},
		{"a rollback takes out an earlier candidate too", func(w *world) {
			w.text = "v2"
			w.awaitPod(1, "v2")
			w.run(10 * time.Second)
			w.text = "refused"
		}, RolledBack, "refused", "v1:2 v1:2 v1:2 v1:0 v1:0"},
		{"a rollback leaves other drift alone", func(w *world) {
			w.apps[4].pods[0].revision, w.text = "v0", "crash"
		}, RolledBack, "app0", "v1:2 v1:0 v1:0 v1:0 v0,v1:0"},
		{"a removal is live, and restarts nothing", func(w *world) { w.text = "" }, Stable, "", "v1:0 v1:0 v1:0 v1:0 v1:0"},
		{"to remove a new template is to roll it back", func(w *world) {
			w.text = ""
			for _, a := range w.apps {
				a.pods = nil
			}
			w.run(10 * time.Second)
			w.text = "v2"
			w.awaitPod(0, "v2")
			w.run(10 * time.Second)
			w.text = ""
		}, Stable, "", ":2 :0 :0 :0 :0"},
		{"without rollout the text is stable at once", func(w *world) {
			w.text, w.plan = "v2", nil
		}, Stable, "went live at once", "v1:0 v1:0 v1:0 v1:0 v1:0"},
		{"pause starts nothing more", func(w *world) {
			w.text = "v2"
			w.awaitPod(0, "v2")
			w.mustSteer(Pause)
		}, Paused, "paused by", "v2:1 v1:0 v1:0 v1:0 v1:0"},
		{"a paused change still rolls back", func(w *world) {
			w.text = "hang"
			w.awaitPod(0, "hang")
			w.mustSteer(Pause)
		}, RolledBack, "within 30s", "v1:2 v1:0 v1:0 v1:0 v1:0"},
		{"promote skips the soak", func(w *world) {
			w.plan.Soak.Duration, w.text = 24*time.Hour, "v2"
			w.awaitPod(0, "v2")
			w.mustSteer(Promote)
		}, Stable, "", "v2:1 v2:1 v2:1 v2:1 v2:1"},
		{"retry follows abort", func(w *world) {
			w.text = "v2"
			w.awaitPod(0, "v2")
			w.run(10 * time.Second)
			w.mustSteer(Abort)
			w.await(RolledBack)
			w.mustSteer(Retry)
		}, Stable, "", "v2:3 v2:1 v2:1 v2:1 v2:1"},
		{"a lost record is found again from a fleet that is current", (*world).loseRecord, Stable, "", "v1:0 v1:0 v1:0 v1:0 v1:0"},
		{"a lost record does not bless what was rolled back", func(w *world) {
			w.text = "refused"
			w.await(RolledBack)
			w.loseRecord()
		}, Paused, "injector rollout promote side", "v1:0 v1:0 v1:0 v1:0 v1:0"},
		{"an edit back confirms the stable revision", func(w *world) {
			w.text = "refused"
			w.loseRecord()
			w.await(Paused)
			w.text = "v1"
		}, Stable, "", "v1:0 v1:0 v1:0 v1:0 v1:0"},
		{"promote confirms the text, and spreads it", func(w *world) {
			w.text = "v2"
			w.loseRecord()
			w.await(Paused)
			w.mustSteer(Promote)
		}, Stable, "", "v2:1 v2:1 v2:1 v2:1 v2:1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, 5)
			c.play(w)
			w.run(10 * time.Minute)
			entry := w.entry()
			if entry.Phase != c.phase || !strings.Contains(entry.Reason, c.reason) || (c.reason == "" && entry.Reason != "") {
				t.Errorf("it is %s (%s), want %s (%s)", entry.Phase, entry.Reason, c.phase, c.reason)
			}
			if w.fleet() != c.fleet {
				t.Errorf("the fleet is %s, want %s", w.fleet(), c.fleet)
			}
		})
	}
}

func TestStepsLetThroughTheirShareAndSoak(t *testing.T) {
	w := newWorld(t, 11)
	w.apps[0].unaffected, w.apps[0].pods = true, nil
	w.apps[1].replicas, w.apps[1].pods = 0, nil
	w.run(10 * time.Second)
	w.text = "v2"
	var steps []Step
	for range 500 {
		w.tick()
		change := w.entry().Change
		if change != nil {
			steps = change.Steps
			if len(change.InFlight) > 2 {
				t.Fatalf("%d restarts at a time", len(change.InFlight))
			}
		}
	}
	// Of the nine that count, 20% are two and 50% are five.
	var thresholds []Position
	for i, step := range steps {
		thresholds = append(thresholds, step.Threshold)
		if i > 0 && step.Began.Sub(steps[i-1].Began) < soak+Settling {
			t.Errorf("step %d began %s after the one before", i, step.Began.Sub(steps[i-1].Began))
		}
	}
	diff := cmp.Diff([]Position{w.apps[3].position + 1, w.apps[6].position + 1, Everything}, thresholds)
	if diff != "" {
		t.Error(diff)
	}
}

func TestEachChangeOfPhaseIsOneEvent(t *testing.T) {
	w := newWorld(t, 2)
	w.text = "v2"
	w.awaitPod(0, "v2")
	for _, verb := range []Verb{Pause, Pause, Resume, Abort} {
		w.mustSteer(verb)
		w.tick()
	}
	w.text = "v1"
	w.await(Stable)
	var reasons []string
	for _, event := range w.events {
		reasons = append(reasons, event.Reason)
	}
	diff := cmp.Diff([]string{"Progressing", "Paused", "Progressing", "RolledBack", "Stable"}, reasons)
	if diff != "" {
		t.Error(diff)
	}
}

func TestOneTemplateIsStagedAtATime(t *testing.T) {
	plan := newWorld(t, 0).plan
	texts := func(version string) Texts {
		all := Texts{Templates: map[string]Text{}, Files: Files{}}
		for _, name := range []string{"a", "b", "c", "live"} {
			all.Templates[name] = Text{Revision: &Revision{ID: version, Text: all.Files.Add([]byte(version))}, Plan: plan}
		}
		all.Templates["live"] = Text{Revision: all.Templates["a"].Revision}
		return all
	}
	record := Decide(Follow(nil, texts("1")), Fleet{}, Settings{}, time.Now()).Record
	record = Decide(Follow(record, texts("2")), Fleet{Affecting: map[string]bool{"a": true, "b": true}}, Settings{}, time.Now()).Record
	var got []string
	for _, name := range record.Names() {
		got = append(got, name+" "+string(record.Templates[name].Phase)+" "+record.Templates[name].Stable.ID)
	}
	want := []string{"a progressing 1", "b waiting 1", "c stable 2", "live stable 2"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSteerRefusesWhatCannotBeDone(t *testing.T) {
	stable, rolledBack, unconfirmed := newWorld(t, 1), newWorld(t, 1), newWorld(t, 1)
	rolledBack.text, unconfirmed.text = "refused", "v2"
	rolledBack.await(RolledBack)
	unconfirmed.loseRecord()
	unconfirmed.await(Paused)
	for _, c := range []struct {
		world    *world
		template string
		verb     Verb
		want     string
	}{
		{stable, "sidr", Pause, `no template "sidr"; did you mean "side"?`},
		{stable, "side", Abort, "cannot abort side: it is stable, and has no candidate"},
		{rolledBack, "side", Promote, "it is rolled back; retry it"},
		{rolledBack, "side", Resume, "it is rolled back; retry it"},
		{unconfirmed, "side", Resume, "no stable revision of it is known"},
	} {
		_, err := Steer(c.world.record(), c.template, c.verb)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: got %v, want %s", c.verb, c.template, err, c.want)
		}
	}
}

func TestARetryThatNoControllerHasSeenSaysSo(t *testing.T) {
	w := newWorld(t, 1)
	w.text = "refused"
	w.await(RolledBack)
	record, err := Steer(w.record(), "side", Retry)
	if err != nil {
		t.Fatal(err)
	}
	entry := record.Templates["side"]
	got := Report(record, Texts{Templates: map[string]Text{"side": {Revision: entry.Candidate, Plan: entry.Plan}}})
	if len(got) != 1 || !strings.Contains(got[0].Reason, "whether one is running") {
		t.Errorf("got %+v", got)
	}
}
