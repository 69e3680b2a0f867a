package staging

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func deployments(count int) []appKind { return make([]appKind, count) }

func TestStepsLetThroughTheirShareAndSoak(t *testing.T) {
	w := newWorld(t, deployments(11)...)
	w.apps[0].uses[0], w.apps[0].pods = false, nil
	w.apps[1].replicas, w.apps[1].pods = 0, nil
	w.wake()
	w.run(time.Minute)
	w.edit("v2")
	w.tick()
	var steps []Step
	w.until("stable", func() bool {
		active := w.record.Active()
		if active != nil {
			steps = active.Run.Steps
			w.expect("two restarts at a time", len(active.Run.InFlight) <= 2)
		}
		return active == nil
	})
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
	w := newWorld(t, deployments(2)...)
	w.events = nil
	w.edit("v2")
	w.awaitPod(0, "v2")
	for _, verb := range []Verb{Pause, Pause, Resume, Abort} {
		w.mustSteer(verb)
		w.tick()
	}
	w.edit("v1")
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

func TestEditsThatArriveTogetherTakeTheMostCautiousPlan(t *testing.T) {
	minutes := func(n int) metav1.Duration { return metav1.Duration{Duration: time.Duration(n) * time.Minute} }
	selector := func(env string) metav1.LabelSelector {
		return metav1.LabelSelector{MatchLabels: map[string]string{"env": env}}
	}
	plans := map[string]*Plan{
		"a":    {Steps: []int{5, 100}, First: new(selector("dev")), Soak: minutes(1), Timeout: minutes(20), MaxFailures: 3},
		"b":    {Steps: []int{25, 100}, First: new(selector("test")), Soak: minutes(10), Timeout: minutes(2), MaxFailures: 1},
		"late": {Steps: []int{100}},
		"live": nil,
	}
	var record *Record
	for _, versions := range []string{"1111", "2212", "2222"} {
		texts := Texts{Templates: map[string]Text{}, Files: Files{}}
		for i, name := range []string{"a", "b", "late", "live"} {
			texts.Templates[name] = Text{Revision: &Revision{ID: versions[i : i+1], Text: texts.Files.Add([]byte{versions[i]})}, Plan: plans[name]}
		}
		record = Decide(Follow(record, texts), Fleet{Affecting: map[string]bool{"a, b": true, "late": true}}, Settings{}, time.Now()).Record
	}
	var got []string
	for _, name := range record.Names() {
		got = append(got, fmt.Sprint(name, " ", record.Progress(name).Phase, " ", record.Templates[name].Stable.ID))
	}
	run := record.Active().Run
	diff := cmp.Diff([]string{"a progressing 1", "b progressing 1", "late waiting 1", "live stable 2"}, got) +
		cmp.Diff(Plan{Steps: []int{5, 25, 100}, Soak: minutes(10), Timeout: minutes(20), MaxFailures: 1}, run.Plan) +
		cmp.Diff([]metav1.LabelSelector{selector("dev"), selector("test")}, run.First)
	if diff != "" {
		t.Error(diff)
	}
}

func TestTheRecordHoldsAtMost200Exceptions(t *testing.T) {
	w := newWorld(t, deployments(250)...)
	w.plan.Steps, w.plan.MaxFailures = []int{100}, 1000
	w.edit(refused)
	w.tick()
	w.until("rolled back", func() bool {
		active := w.record.Active()
		w.expect("no more exceptions", active == nil || len(active.Run.Exceptions()) <= 200)
		return w.progress().Phase == RolledBack
	})
	w.expect("the reason", strings.Contains(w.progress().Reason, "room for only 200 failures"))
}

func TestNothingElseIsRestartedWhileASuspectIsTested(t *testing.T) {
	w := newWorld(t, deployments(5)...)
	w.plan.Steps, w.parallel = []int{100}, 1
	w.edit("v2")
	w.awaitPod(0, "v2")
	w.apps[0].crashesUntil = w.now.Add(5 * time.Minute)
	w.until("a suspect", func() bool { return !w.getsCandidate(w.apps[0]) })
	w.parallel = 5
	w.until("its second try", func() bool {
		w.expect("the others untouched, and still let through", w.apps[1].restarts == 0 && w.getsCandidate(w.apps[1]))
		return w.apps[0].has("v2") == 2
	})
	if !slices.ContainsFunc(w.events, func(e Event) bool { return e.Workload == "app0" && e.Reason == "WorkloadSuspect" }) {
		t.Errorf("its team was not told: %v", w.events)
	}
}

func TestSteerRefusesWhatCannotBeDone(t *testing.T) {
	stable, rolledBack, unconfirmed := newWorld(t, rolling), newWorld(t, rolling), newWorld(t, rolling)
	rolledBack.edit(refused)
	rolledBack.await(RolledBack)
	unconfirmed.edit("v2")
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
		{rolledBack, "side", Resume, "it is rolled back; retry it"},
		{unconfirmed, "side", Resume, "no stable revision of it is known"},
	} {
		err := c.world.steer(c.template, c.verb)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: got %v, want %s", c.verb, c.template, err, c.want)
		}
	}
}

func TestARetryThatNoControllerHasSeenSaysSo(t *testing.T) {
	w := newWorld(t, rolling)
	w.edit(refused)
	w.await(RolledBack)
	w.mustSteer(Retry)
	got := Report(w.record, w.written())
	if len(got) != 1 || !strings.Contains(got[0].Reason, "whether one is running") {
		t.Errorf("got %+v", got)
	}
}
