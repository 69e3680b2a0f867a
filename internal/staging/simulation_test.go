package staging

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

var fullSimulation = flag.Bool("full-simulation", false, "simulate 200 good and 200 bad changes of 1,000 workloads, which takes minutes")

// A simulation is a large world under the default plan, in which things go wrong that have nothing to do with any template.
type simulation struct {
	*world
	random *rand.Rand
	// mends are the times at which teams replace their broken deploys.
	mends map[*app]time.Time
}

const week = 7 * 24 * time.Hour

func newSimulation(t failer, seed uint64, size int) *simulation {
	s := &simulation{world: emptyWorld(t, 5, 25, 100), random: rand.New(rand.NewPCG(seed, 0)), mends: map[*app]time.Time{}}
	s.tickTime, s.skipsStore = 20*time.Second, true
	kinds := []appKind{
		rolling, rolling, rolling, rolling, rolling, rolling, rolling, rolling, rolling, rolling,
		recreating, stateful, stateful, stateful, onDelete, daemon, argo, cronJob, cronJob, barePod,
	}
	for range size {
		a := s.add(kinds[s.random.IntN(len(kinds))])
		a.position = notFirst + Position(s.random.Uint64N(uint64(notFirst)))
		a.held, a.nextRun = s.random.IntN(30) == 0, s.now.Add(s.upTo(cronPeriod))
		a.replicas = 1 + s.random.IntN(3)
		if a.kind == barePod {
			a.replicas = 1
		}
		if s.random.IntN(10) == 0 {
			a.minReady = s.upTo(time.Minute)
		}
		for i := 0; i < a.replicas && a.kind != cronJob; i++ {
			a.addPod(s.now, s.texts)
		}
	}
	for range 30 * time.Minute / s.tickTime {
		s.tick()
	}
	return s
}

func (s *simulation) upTo(longest time.Duration) time.Duration {
	return time.Duration(s.random.Int64N(int64(longest)))
}

// every returns the apps to which something happens in this tick, if it happens to each about once in a period.
func (s *simulation) every(period time.Duration) (chosen []*app) {
	expected := float64(len(s.apps)) * float64(s.tickTime) / float64(period)
	for left := expected - s.random.ExpFloat64(); left > 0; left -= s.random.ExpFloat64() {
		a := s.apps[s.random.IntN(len(s.apps))]
		a.isQuiet = false
		chosen = append(chosen, a)
	}
	return chosen
}

func (s *simulation) tick() {
	for _, a := range s.every(week) {
		a.crashesUntil = s.now.Add(s.upTo(15 * time.Minute))
	}
	for _, a := range s.every(week) {
		// A pull needs a new pod, as after a drain.
		a.pullsFailUntil = s.now.Add(s.upTo(15 * time.Minute))
		a.remove(isLive)
	}
	for _, a := range s.every(week) {
		if at := slices.IndexFunc(a.pods, isLive); at >= 0 {
			a.pods[at].lost = s.now
		}
	}
	for _, a := range s.every(week) {
		a.deploy(s.now.String(), s.now)
		if s.random.IntN(10) == 0 {
			a.deploy(brokenSpec, s.now)
			s.mends[a] = s.now.Add(s.upTo(time.Hour))
		}
	}
	for _, a := range s.every(24 * time.Hour) {
		if a.kind != barePod {
			a.scale(s.random.IntN(5))
		}
	}
	for a, at := range s.mends {
		if s.now.After(at) {
			a.deploy(s.now.String(), s.now)
			a.pods = slices.DeleteFunc(a.pods, func(pod *modelPod) bool { return pod.spec == brokenSpec })
			delete(s.mends, a)
		}
	}
	s.world.tick()
}

// change makes an edit, and lets it run until the controller has no more to do or a day has passed.
// It also reports whether a step ended in which the pods of an older workload had shown a bad revision.
func (s *simulation) change(text string) (end Progress, passedFault bool) {
	s.edit(text)
	percent, hasShown := 0, false
	for deadline := s.now.Add(24 * time.Hour); s.now.Before(deadline); {
		s.tick()
		end = s.progress()
		passedFault = passedFault || (hasShown && end.Percent > percent)
		if !end.Busy {
			break
		}
		percent = end.Percent
		hasShown = hasShown || slices.ContainsFunc(s.apps, func(a *app) bool {
			return !a.isQuiet && a.kind != barePod && a.count(func(pod *modelPod) bool { return pod.status.showsBadRevision }) > 0
		})
	}
	return end, passedFault
}

func simulationSize() (workloads, changes int) {
	if *fullSimulation {
		return 1000, 200
	}
	return 200, 10
}

func TestGoodChangesFinishUnaided(t *testing.T) {
	workloads, changes := simulationSize()
	finished := 0
	for seed := range uint64(changes) {
		end, _ := newSimulation(t, seed, workloads).change("v2")
		if end.Phase == Stable {
			finished++
		} else {
			t.Logf("seed %d is %s at %d%%: %s", seed, end.Phase, end.Percent, end.Reason)
		}
	}
	t.Logf("%d of %d good changes finished", finished, changes)
	if finished < changes-changes/100 {
		t.Fail()
	}
}

func TestBadChangesAreRolledBack(t *testing.T) {
	workloads, changes := simulationSize()
	const untried = "untried"
	faults := []string{missing, crash, killed, hang, failsJobs, breaksApp, evicts, tooLarge, refused, untried}
	ends := map[string]int{}
	for seed := range changes {
		fault := faults[seed%len(faults)]
		s, text := newSimulation(t, uint64(changes+seed), workloads), fault
		if fault == untried {
			// Nothing may be restarted, so the missing image shows only when a workload makes a pod of its own accord.
			text = missing
			for _, a := range s.apps {
				a.held, a.isQuiet = true, false
			}
		}
		end, passedFault := s.change(text)
		ends[fmt.Sprintf("%s ends %s; passed a step that showed it: %t", fault, end.Phase, passedFault)]++
		// To wait for ever would not do: a step with no witness takes in one workload after another.
		if end.Phase != RolledBack || passedFault {
			t.Errorf("seed %d: %s is %s, and passed a step that showed it: %t (%s)", changes+seed, fault, end.Phase, passedFault, end.Reason)
		}
	}
	for _, end := range slices.Sorted(maps.Keys(ends)) {
		t.Log(ends[end], end)
	}
}
