package staging

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/injector/injector/internal/testbed/seeded"
)

// A referee watches a world tick by tick. The world itself fails a restart on the wrong side of the threshold.
type referee struct {
	*world
	// wanted is what each app should have, and since is how many restarts it had had when that last changed.
	wanted map[string]string
	since  map[string]int
}

// briefWorld has short times, so that many things can happen in few ticks.
func briefWorld(t *rapid.T, kinds ...appKind) *world {
	w := newWorld(t, rapid.SliceOfN(rapid.SampledFrom(kinds), 1, 7).Draw(t, "kinds")...)
	w.plan.Soak.Duration, w.plan.Timeout.Duration = 30*time.Second, time.Minute
	return w
}

func drawApp(t *rapid.T, w *world) *app {
	return w.apps[rapid.IntRange(0, len(w.apps)-1).Draw(t, "app")]
}

func (r *referee) tick() {
	r.note()
	r.world.tick()
	for _, a := range r.apps {
		// A suspect that has been put back may need one restart more, for a new pod.
		if a.restarts-r.since[a.id] > maxTries+1 {
			r.t.Fatalf("%s was restarted %d times, all for %s", a.id, a.restarts-r.since[a.id], r.wanted[a.id])
		}
	}
}

func (r *referee) note() {
	for _, a := range r.apps {
		wanted := fmt.Sprint(r.gives(a), r.texts)
		if r.getsCandidate(a) {
			wanted += r.record.Active().Run.Opened.String()
		}
		if wanted != r.wanted[a.id] {
			r.wanted[a.id], r.since[a.id] = wanted, a.restarts
		}
	}
}

func (r *referee) happen(t *rapid.T) {
	a := drawApp(t, r.world)
	template := rapid.SampledFrom([]int{0, 0, 1}).Draw(t, "template")
	events := []string{"edit", "edit", "edit", "steer", "steer", "delete", "scale", "deploy", "obstacle", "crash", "hold", "die", "lose"}
	switch rapid.SampledFrom(events).Draw(t, "event") {
	case "edit":
		r.texts[template] = rapid.SampledFrom([]string{"v1", "v1#note", "v2", "v3", crash, hang, missing, refused, "unloadable", ""}).Draw(t, "text")
	case "steer":
		// A command that does not fit the phase is refused, and changes nothing.
		_ = r.steer(templateNames()[template], rapid.SampledFrom([]Verb{Pause, Resume, Promote, Abort, Retry}).Draw(t, "verb"))
	case "delete":
		a.remove(isLive)
	case "scale":
		a.scale(rapid.IntRange(0, 3).Draw(t, "replicas"))
	case "deploy":
		a.deploy(rapid.SampledFrom([]string{"good", "newer", brokenSpec}).Draw(t, "spec"), r.now)
	case "obstacle":
		a.obstacle = obstacle(rapid.IntRange(int(noObstacle), int(refusesAll)).Draw(t, "obstacle"))
	case "crash":
		a.crashesUntil = r.now.Add(time.Minute)
	case "hold":
		a.held = !a.held
	case "die":
		r.dies = true
	case "lose":
		r.loseRecord()
	}
	r.wake()
	r.note()
}

// nudge does what a person would for a change that waits for one: it resumes, or promotes where no witness can come.
func (r *referee) nudge() {
	for _, name := range r.record.Names() {
		switch progress := r.record.Progress(name); {
		case progress.Phase == Paused:
			_ = r.steer(name, Resume) // One without a stable revision stays paused.
		case strings.HasPrefix(progress.Reason, "waiting for a witness"):
			_ = r.steer(name, Promote)
		}
	}
}

func TestWhateverHappensTheFleetSettlesWithFewRestarts(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		r := &referee{world: briefWorld(t, rolling, rolling, recreating, stateful, onDelete, daemon, argo, cronJob), wanted: map[string]string{}, since: map[string]int{}}
		r.plan.MaxFailures = rapid.IntRange(0, 1).Draw(t, "maxFailures")
		for _, a := range r.apps {
			quirk := rapid.SampledFrom([]string{"", "", "", "reverts", "denied"}).Draw(t, a.id)
			a.reverts, a.denied = quirk == "reverts", quirk == "denied"
		}
		for range rapid.IntRange(1, 25).Draw(t, "events") {
			r.happen(t)
			for range rapid.IntRange(0, 10).Draw(t, "ticks") {
				r.tick()
			}
		}

		// Only an outage of our own may hold a change up.
		for _, a := range r.apps {
			if a.obstacle == ourWebhookDown {
				a.obstacle = noObstacle
			}
		}
		r.wake()
		for i := 0; i < 3 || r.record.Active() != nil || slices.ContainsFunc(r.record.Changes, func(c *Change) bool { return c.Phase == Waiting }); i++ {
			if i > 3000 {
				t.Fatalf("it never settles:\n%s\n%s", r.fleet(), r.dump())
			}
			r.tick()
			r.nudge()
		}
		r.tick()
		before := r.activity()
		r.run(2 * time.Minute)
		if before != r.activity() {
			t.Fatalf("a settled fleet went from %v to %v writes, dry runs, Events and restarts", before, r.activity())
		}
	})
}

func (w *world) activity() [4]int {
	restarts := 0
	for _, a := range w.apps {
		restarts += a.restarts + a.deletions
	}
	return [4]int{w.writes, w.trials, len(w.events), restarts}
}

func TestABadEditNeverPassesTheFirstStepAndLeavesNoPod(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		w := briefWorld(t, rolling, stateful, daemon, argo)
		share := (len(w.apps)*w.plan.Steps[0] + 99) / 100
		text := rapid.SampledFrom([]string{crash, hang, missing, breaksApp, tooLarge, refused}).Draw(t, "text")
		w.edit(text)
		w.await(Progressing)
		for tick := range 60 {
			switch event := rapid.IntRange(0, 10).Draw(t, "event"); {
			// Pods that are deleted all the time could never show anything.
			case event == 1 && tick%4 == 0:
				drawApp(t, w).remove(isLive)
			case event == 2:
				w.dies = true
			}
			w.tick()
			if slices.ContainsFunc(w.apps[share:], func(a *app) bool { return a.has(text) > 0 }) {
				t.Fatalf("it reached more than %d workloads: %s\n%s", share, w.fleet(), w.dump())
			}
		}
		w.await(RolledBack)
		w.run(2 * time.Minute)
		for _, a := range w.apps {
			if a.has("v1") != a.replicas || len(a.pods) != a.replicas {
				t.Fatalf("%s is not back: %s\n%s", a.id, w.fleet(), w.dump())
			}
		}
	})
}
