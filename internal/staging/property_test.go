package staging

import (
	"fmt"
	"slices"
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
	steps  int
}

func (r *referee) tick() {
	r.world.tick()
	entry := r.entry()
	for _, a := range r.apps {
		r.note(entry, a)
		if len(a.restarts)-r.since[a.id] > maxTries {
			r.t.Fatalf("%s was restarted for %v, all for %s", a.id, a.restarts[r.since[a.id]:], r.wanted[a.id])
		}
	}
	if entry.Change == nil {
		r.steps = 0
		return
	}
	if len(entry.Change.Steps) > r.steps {
		r.checkShare(entry)
	}
	r.steps = len(entry.Change.Steps)
}

func (r *referee) note(entry *Entry, a *app) {
	wanted := fmt.Sprint(entry.Stable)
	if a.position < entry.Change.Threshold() {
		wanted = fmt.Sprint(entry.Candidate, entry.Change.Opened)
	}
	if wanted != r.wanted[a.id] {
		r.wanted[a.id], r.since[a.id] = wanted, len(a.restarts)
	}
}

// checkShare holds a first step against the most that it can be: its share of all the workloads.
func (r *referee) checkShare(entry *Entry) {
	step := entry.Change.step()
	through := 0
	for _, a := range r.apps {
		counts := !a.held && !a.unaffected && len(a.pods) > 0 && !entry.Unhealthy.has(a.id)
		if counts && a.position < step.Threshold {
			through++
		}
	}
	if len(entry.Change.Steps) == 1 && through > (len(r.apps)*step.Percent+99)/100 {
		r.t.Fatalf("the step to %d%% lets %d of %d workloads through", step.Percent, through, len(r.apps))
	}
}

func (r *referee) run(duration time.Duration) {
	for range duration / time.Second {
		r.tick()
	}
}

func (r *referee) happen(t *rapid.T) {
	a := rapid.SampledFrom(r.apps).Draw(t, "app")
	switch rapid.SampledFrom([]string{"edit", "edit", "edit", "steer", "delete", "scale", "deploy", "quota", "hold", "die", "lose"}).Draw(t, "event") {
	case "edit":
		r.text = rapid.SampledFrom([]string{"v1", "v1#note", "v2", "v3", "crash", "hang", "refused", "unloadable", ""}).Draw(t, "text")
	case "steer":
		// A command that does not fit the phase is refused, and changes nothing.
		_ = r.steer(rapid.SampledFrom([]Verb{Pause, Resume, Promote, Abort, Retry}).Draw(t, "verb"))
		for _, a := range r.apps {
			r.note(r.entry(), a)
		}
	case "delete":
		a.pods = a.pods[min(1, len(a.pods)):]
	case "scale":
		a.replicas = rapid.IntRange(0, 3).Draw(t, "replicas")
		a.pods = a.pods[:min(a.replicas, len(a.pods))]
		a.generation++
	case "deploy":
		a.deploy(rapid.SampledFrom([]string{"good", "newer", "broken"}).Draw(t, "spec"), r.now)
	case "quota":
		a.quotaFull = !a.quotaFull
	case "hold":
		a.held = !a.held
	case "die":
		r.dies = true
	case "lose":
		r.loseRecord()
	}
}

func TestWhateverHappensTheFleetSettlesWithFewRestarts(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		r := &referee{world: newWorld(t, rapid.IntRange(1, 7).Draw(t, "apps")), wanted: map[string]string{}, since: map[string]int{}}
		r.plan.MaxFailures = rapid.IntRange(0, 1).Draw(t, "maxFailures")
		for _, a := range r.apps {
			kind := rapid.SampledFrom([]string{"plain", "plain", "stateful", "reverts", "denied"}).Draw(t, a.id)
			a.stateful, a.reverts, a.denied = kind == "stateful", kind == "reverts", kind == "denied"
		}
		for range rapid.IntRange(1, 25).Draw(t, "events") {
			r.happen(t)
			r.run(time.Duration(rapid.IntRange(1, 25).Draw(t, "seconds")) * time.Second)
		}

		for _, a := range r.apps {
			a.quotaFull = false
		}
		for i := 0; i < 10 || r.entry().Change != nil; i++ {
			if r.entry().Phase == Paused {
				_ = r.steer(Resume) // One without a stable revision stays paused.
			}
			if i > 3000 {
				t.Fatalf("it never settles:\n%s\n%s", r.fleet(), r.configMap.Data[plainKey])
			}
			r.tick()
		}
		r.tick()
		activity := func() []int { return []int{r.writes, r.trials, len(r.events), r.restarts()} }
		before := activity()
		r.run(2 * time.Minute)
		if !slices.Equal(before, activity()) {
			t.Fatalf("a settled fleet went from %v to %v writes, dry runs, Events and restarts", before, activity())
		}
	})
}

func (w *world) restarts() (count int) {
	for _, a := range w.apps {
		count += len(a.restarts) + a.deletions
	}
	return count
}

func TestABadEditNeverPassesTheFirstStepAndLeavesNoPod(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		w := newWorld(t, rapid.IntRange(1, 12).Draw(t, "apps"))
		for _, a := range w.apps {
			a.stateful = rapid.Bool().Draw(t, "stateful")
		}
		share := (len(w.apps)*w.plan.Steps[0] + 99) / 100
		w.text = rapid.SampledFrom([]string{"crash", "hang", "refused"}).Draw(t, "text")
		w.await(Progressing)
		for range 150 {
			a := rapid.SampledFrom(w.apps).Draw(t, "app")
			switch rapid.IntRange(0, 20).Draw(t, "event") {
			case 1:
				a.pods = a.pods[min(1, len(a.pods)):]
			case 2:
				w.dies = true
			}
			w.tick()
			if slices.ContainsFunc(w.apps[share:], func(a *app) bool { return a.has(w.text) > 0 }) {
				t.Fatalf("it reached more than %d workloads: %s", share, w.fleet())
			}
		}
		w.await(RolledBack)
		w.run(time.Minute)
		for _, a := range w.apps {
			if a.has("v1") != a.replicas || len(a.pods) != a.replicas {
				t.Fatalf("%s is not back: %s\n%s", a.id, w.fleet(), w.configMap.Data[plainKey])
			}
		}
	})
}
