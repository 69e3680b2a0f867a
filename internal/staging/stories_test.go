package staging

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// A story starts from five apps on v1, with steps of one, three and five of them, and the default times.
type story struct {
	name string
	// kinds are those of the first apps. The others are Deployments.
	kinds []appKind
	play  func(w *world)
	// phase, reason and fleet are as they stand some hours later. A reason is a part of the message, or "" for none.
	phase  Phase
	reason string
	fleet  string
}

const (
	untouched = "v1:0 v1:0 v1:0 v1:0 v1:0"
	eachOnce  = "v2:1 v2:1 v2:1 v2:1 v2:1"
)

func tell(t *testing.T, stories []story) {
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			w := newWorld(t, slices.Concat(s.kinds, make([]appKind, 5-len(s.kinds)))...)
			s.play(w)
			w.wake()
			w.run(3 * time.Hour)
			got := w.progress()
			if got.Phase != s.phase || !strings.Contains(got.Reason, s.reason) || (s.reason == "" && got.Reason != "") {
				t.Errorf("it is %s (%s), want %s (%s)", got.Phase, got.Reason, s.phase, s.reason)
			}
			if w.fleet() != s.fleet {
				t.Errorf("the fleet is %s, want %s", w.fleet(), s.fleet)
			}
		})
	}
}

func edit(text string) func(*world) { return func(w *world) { w.edit(text) } }

func (w *world) mustSteer(verb Verb) {
	w.t.Helper()
	err := w.steer("side", verb)
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

func (w *world) expect(what string, holds bool) {
	w.t.Helper()
	if !holds {
		w.t.Fatalf("want %s: %s\n%s", what, w.fleet(), w.dump())
	}
}

func (w *world) holdAll() {
	for _, a := range w.apps {
		a.held = true
	}
}

// makeCrashStable has all pods get a text that crashes, as if its fault had come to light only afterwards.
func (w *world) makeCrashStable() {
	w.edit(crash + "#")
	w.tick()
	w.record.finish(w.record.ChangeOf("side"), "")
	for _, a := range w.apps {
		for _, pod := range a.pods {
			pod.revisions[0] = crash
		}
	}
	w.wake()
	w.run(5 * time.Minute)
}

func all(kind appKind) []appKind { return slices.Repeat([]appKind{kind}, 5) }

func TestEdits(t *testing.T) {
	tell(t, []story{
		{"a good edit restarts each workload once", []appKind{rolling, recreating, stateful, daemon, argo}, edit("v2"), Stable, "", eachOnce},
		{"a comment affects none", nil, edit("v1#note"), Stable, "affected no workload", untouched},
		{"a text that does not load changes nothing", nil, edit("unloadable"), Stable, "", untouched},
		{"an edit back is a rollback that ends in stable", nil, func(w *world) {
			w.edit("v2")
			w.awaitPod(2, "v2")
			w.awaitSoak()
			w.edit("v1")
		}, Stable, "", "v1:2 v1:2 v1:2 v1:0 v1:0"},
		{"so is an edit that gives the stable pods", nil, func(w *world) {
			w.edit("v2")
			w.awaitSoak()
			w.edit("v1#note")
		}, Stable, "", "v1:2 v1:0 v1:0 v1:0 v1:0"},
		{"a second edit leaves healthy workloads until its own step", nil, func(w *world) {
			w.edit("v2")
			w.awaitSoak()
			w.edit("v3")
		}, Stable, "", "v3:2 v3:1 v3:1 v3:1 v3:1"},
		{"a second edit frees a workload that the first has stuck", []appKind{stateful}, func(w *world) {
			w.edit(hang)
			w.awaitPod(0, hang)
			w.edit("v3")
		}, Stable, "", "v3:3 v3:1 v3:1 v3:1 v3:1"},
		{"a rollback takes out an earlier candidate too", nil, func(w *world) {
			w.edit("v2")
			w.awaitPod(2, "v2")
			w.awaitSoak()
			w.edit(refused)
		}, RolledBack, "refused", "v1:2 v1:2 v1:2 v1:0 v1:0"},
		{"a rollback leaves other drift alone", nil, func(w *world) {
			w.apps[4].pods[0].revisions[0] = "v0"
			w.edit(crash)
		}, RolledBack, "app0", "v1:2 v1:0 v1:0 v1:0 v0,v1:0"},
		{"a removal is staged", nil, edit(""), Stable, "", ":1 :1 :1 :1 :1"},
		{"to remove a new template is to roll it back", nil, func(w *world) {
			w.texts[1] = "t1"
			w.awaitPod(0, "t1")
			w.run(2 * time.Minute)
			w.texts[1] = ""
		}, Stable, "", "v1:2 v1:0 v1:0 v1:0 v1:0"},
		{"without rollout the text is stable at once", nil, func(w *world) { w.texts[0], w.plan = "v2", nil }, Stable, "went live at once", untouched},
		{"a controller that dies after writing restarts once", nil, func(w *world) {
			w.edit("v2")
			for i := range 600 {
				w.dies = i%3 == 0
				w.tick()
			}
		}, Stable, "", eachOnce},
	})
}

func TestSteering(t *testing.T) {
	tell(t, []story{
		{"pause starts nothing more", nil, func(w *world) {
			w.edit("v2")
			w.awaitPod(0, "v2")
			w.mustSteer(Pause)
		}, Paused, "paused by", "v2:1 v1:0 v1:0 v1:0 v1:0"},
		{"a paused change still rolls back", nil, func(w *world) {
			w.edit(hang)
			w.awaitPod(0, hang)
			w.mustSteer(Pause)
		}, RolledBack, "within 10m", "v1:4 v1:0 v1:0 v1:0 v1:0"},
		{"promote skips the soak", nil, func(w *world) {
			w.plan.Soak.Duration = 24 * time.Hour
			w.edit("v2")
			w.awaitPod(0, "v2")
			w.mustSteer(Promote)
		}, Stable, "", eachOnce},
		{"promote needs no witness", nil, func(w *world) {
			w.holdAll()
			w.edit("v2")
			w.await(Progressing)
			w.mustSteer(Promote)
		}, Stable, "still with the old revision: app0, app1, app2, app3, app4", untouched},
		{"retry follows abort", nil, func(w *world) {
			w.edit("v2")
			w.awaitSoak()
			w.mustSteer(Abort)
			w.await(RolledBack)
			w.mustSteer(Retry)
		}, Stable, "", "v2:3 v2:1 v2:1 v2:1 v2:1"},
		{"promote follows abort", nil, func(w *world) {
			w.edit("v2")
			w.tick()
			w.mustSteer(Abort)
			w.await(RolledBack)
			w.mustSteer(Promote)
		}, Stable, "", eachOnce},
		{"promote lets a waiting change go first", nil, func(w *world) {
			w.texts[1] = "t1"
			w.awaitPod(0, "t1")
			w.run(2 * time.Minute)
			w.edit("v2")
			w.tick()
			w.expect("that it waits its turn", strings.Contains(w.progress().Reason, "now that is tail"))
			w.mustSteer(Promote)
			w.await(Stable)
			w.expect("v2 everywhere before t1", w.fleet() == "v2:2 v2:1 v2:1 v2:1 v2:1")
		}, Stable, "", "v2+t1:3 v2+t1:2 v2+t1:2 v2+t1:2 v2+t1:2"},
		{"a lost record is found again from a fleet that is current", nil, (*world).loseRecord, Stable, "", untouched},
		{"a lost record does not bless what was rolled back", nil, func(w *world) {
			w.edit(refused)
			w.await(RolledBack)
			w.loseRecord()
		}, Paused, "injector rollout promote side", untouched},
		{"an edit back confirms the stable revision", nil, func(w *world) {
			w.edit(refused)
			w.loseRecord()
			w.await(Paused)
			w.edit("v1")
		}, Stable, "", untouched},
		{"promote confirms the text, and spreads it", nil, func(w *world) {
			w.edit("v2")
			w.loseRecord()
			w.await(Paused)
			w.mustSteer(Promote)
		}, Stable, "", eachOnce},
	})
}

func TestABadChangeIsNeverCalledStable(t *testing.T) {
	const putBack, triedTwice = "v1:2 v1:0 v1:0 v1:0 v1:0", "v1:4 v1:0 v1:0 v1:0 v1:0"
	tell(t, []story{
		{"a crash is put back", nil, edit(crash), RolledBack, "app0 failed: pod app0-3: CrashLoopBackOff", putBack},
		{"a missing image is tried twice, with a new stable pod between", nil, edit(missing), RolledBack, "ImagePullBackOff", "v1:5 v1:0 v1:0 v1:0 v1:0"},
		{"a pod that is never ready is tried twice", nil, edit(hang), RolledBack, "not ready within 10m", triedTwice},
		{"so is one whose application crashes", nil, edit(breaksApp), RolledBack, "CrashLoopBackOff", triedTwice},
		{"one that fits on no node needs a new stable pod between", nil, edit(tooLarge), RolledBack, "Unschedulable", "v1:5 v1:0 v1:0 v1:0 v1:0"},
		{"a refused pod needs no restart", nil, edit(refused), RolledBack, "would be refused", untouched},
		{"a StatefulSet's stuck pod is deleted", []appKind{stateful}, edit(crash), RolledBack, "CrashLoopBackOff", putBack},
		{"an Argo Rollout's is too", []appKind{argo}, edit(crash), RolledBack, "CrashLoopBackOff", "v1:1 v1:0 v1:0 v1:0 v1:0"},
		{"nothing affected may be restarted", nil, func(w *world) {
			w.holdAll()
			w.edit(missing)
		}, Progressing, "waiting for a witness", untouched},
		{"the only affected workload ends before any pod has had it", []appKind{barePod}, func(w *world) {
			job := w.apps[0]
			for _, a := range w.apps {
				a.uses[0] = a == job
				a.pods[0].revisions[0], a.pods[len(a.pods)-1].revisions[0] = a.effect(0, "v1"), a.effect(0, "v1")
			}
			w.edit(missing)
			w.await(Progressing)
			job.uses[0] = false
			job.remove(isLive)
		}, Progressing, "waiting for a witness", ":0 :0 :0 :0 :0"},
		{"none may be restarted, and then one makes a pod", nil, func(w *world) {
			w.holdAll()
			w.edit(missing)
			w.run(5 * time.Minute)
			w.expect("a share of all the workloads", w.getsCandidate(w.apps[0]) && !w.getsCandidate(w.apps[1]))
			w.run(timeout)
			w.expect("the next taken in", w.getsCandidate(w.apps[1]) && !w.getsCandidate(w.apps[2]))
			w.apps[1].scale(3)
		}, RolledBack, "delete these unready pods of the candidate: app1-3 of app1", "v1:0 missing,v1:0 v1:0 v1:0 v1:0"},
		{"a template that only a CronJob has needs a witness of its own", []appKind{rolling, rolling, rolling, rolling, cronJob}, func(w *world) {
			for _, a := range w.apps {
				a.uses[1] = a.kind == cronJob
			}
			w.apps[4].nextRun = w.now.Add(2 * time.Hour)
			w.texts = revisions{"v2", missing}
		}, RolledBack, "app4 failed", "v1:2 v1:2 v1:2 v1:2 :0"},
		{"the added container fails in every Job", all(cronJob), edit(failsJobs), RolledBack, "app0 failed", ":0 :0 :0 :0 :0"},
		{"the application fails in two Jobs in a row", all(cronJob), edit(breaksApp), RolledBack, "app0 failed", ":0 :0 :0 :0 :0"},
		{"the application keeps crashing in two pods that cannot be restarted", all(onDelete), func(w *world) {
			w.plan.Soak.Duration = time.Minute
			w.edit(breaksApp)
			w.await(Progressing)
			w.run(time.Minute)
			w.apps[0].pods = nil
		}, RolledBack, "app0 failed", untouched},
		{"it gets its pods evicted", nil, edit(evicts), RolledBack, "Evicted", triedTwice},
		{"it gets them evicted only after a long time", nil, func(w *world) {
			w.plan.Steps = []int{40, 70, 100}
			w.apps[0].scale(1)
			w.apps[1].scale(1)
			w.run(time.Minute)
			w.edit(leaks)
			w.await(Paused)
			w.mustSteer(Abort)
		}, RolledBack, "aborted", "v1:8 v1:8 v1:4 v1:4 v1:4"},
		{"it is killed again and again", nil, edit(killed), RolledBack, "restarted twice", putBack},
		{"maxFailures lets it reach the next workloads", nil, func(w *world) {
			w.plan.MaxFailures = 1
			w.edit(crash)
		}, RolledBack, "(and 1 more)", "v1:2 v1:2 v1:0 v1:0 v1:0"},
		{"a Recreate Deployment that fails within maxFailures comes back up", []appKind{rolling, recreating}, func(w *world) {
			w.apps[1].uses[0] = false
			for _, a := range w.apps {
				a.uses[1] = a.kind == recreating
			}
			w.plan.MaxFailures, w.texts = 1, revisions{"v2", crash}
			w.apps[1].pods[0].revisions[0], w.apps[1].pods[1].revisions[0] = "", ""
			w.until("failed", func() bool { return len(w.progress().Failed) == 1 })
			w.run(time.Hour)
			w.expect("it up again", w.apps[1].isSettled(w.now) && w.apps[1].has(crash) == 0)
			w.mustSteer(Promote)
			w.await(Stable)
			w.expect("exit status 1", !w.progress().IsSuccess())
		}, Stable, "the next pod of app1 will get the revision with which it failed", "v2:1 :2 v2:1 v2:1 v2:1"},
		{"an OnDelete StatefulSet comes back up after a rollback", []appKind{onDelete}, func(w *world) {
			w.edit(crash)
			w.await(Progressing)
			w.apps[0].remove(isLive)
			w.awaitPod(0, crash)
		}, RolledBack, "app0 failed", "v1:0 v1:2 v1:0 v1:0 v1:0"},
		{"rollout is taken away after a rollback", nil, func(w *world) {
			w.edit(crash)
			w.await(RolledBack)
			w.plan = nil
			w.tick()
			w.apps[4].scale(3)
		}, RolledBack, "app0 failed", putBack},
		{"with no witness, an added container fails in three bare pods", nil, func(w *world) {
			w.holdAll()
			w.edit(crash)
			w.await(Progressing)
			for range 3 {
				w.expect("that it goes on", w.progress().Phase == Progressing)
				pod := w.addFirst(barePod)
				w.run(2 * time.Minute)
				pod.remove(isLive)
			}
		}, RolledBack, "it has failed in 3 new ones", untouched + " :0 :0 :0"},
		{"two workloads that do not recover pause it", nil, func(w *world) {
			w.plan.Steps = []int{40, 100}
			w.edit("v2")
			w.awaitPod(1, "v2")
			w.apps[0].crashesUntil, w.apps[1].crashesUntil = w.now.Add(time.Hour), w.now.Add(time.Hour)
			w.await(Paused)
			w.expect("both listed", len(w.progress().Unhealthy) == 2)
			w.run(time.Hour)
			w.mustSteer(Resume)
		}, Stable, "", "v2:3 v2:3 v2:1 v2:1 v2:1"},
	})
}

func TestAGoodChangeIsNeitherUndoneNorBlocked(t *testing.T) {
	// during has something happen to the first app once that has a pod of the candidate.
	during := func(happen func(w *world, a *app)) func(*world) {
		return func(w *world) {
			w.edit("v2")
			w.awaitPod(0, "v2")
			happen(w, w.apps[0])
		}
	}
	inSoak := func(happen func(w *world, a *app)) func(*world) {
		return during(func(w *world, a *app) {
			w.awaitSoak()
			happen(w, a)
		})
	}
	before := func(happen func(w *world, a *app)) func(*world) {
		return func(w *world) {
			happen(w, w.apps[0])
			w.wake()
			w.run(2 * time.Minute)
			w.edit("v2")
		}
	}
	const firstIsLeft = "v1:0 v2:1 v2:1 v2:1 v2:1"
	tell(t, []story{
		{"one kubectl run where no revision can start", nil, inSoak(func(w *world, _ *app) {
			w.addFirst(barePod).spec = brokenSpec
			w.run(5 * time.Minute)
			w.expect("it reported", w.progress().Unhealthy.has("app5"))
		}), Stable, "", eachOnce + " v2:0"},
		{"a new workload that never works", nil, inSoak(func(w *world, _ *app) { w.addFirst(rolling).spec = brokenSpec }), Stable, "", eachOnce + " v2:0"},
		{"a moment of ErrImagePull", nil, before(func(w *world, a *app) { a.pullsFailUntil = w.now.Add(2*time.Minute + 30*time.Second) }), Stable, "", eachOnce},
		{"five minutes of it", nil, before(func(w *world, a *app) { a.pullsFailUntil = w.now.Add(7 * time.Minute) }), Stable, "", "v2:4 v2:1 v2:1 v2:1 v2:1"},
		{"one unschedulable pod beside healthy ones", nil, inSoak(func(w *world, a *app) {
			a.scale(3)
			a.addPod(w.now, w.gives(a)).stuck = "Unschedulable"
		}), Stable, "", eachOnce},
		{"a cluster with no room for one more pod of any revision", nil, before(func(_ *world, a *app) { a.hasNoRoom = true }), Stable, "old revision: app0", "v1:3 v2:1 v2:1 v2:1 v2:1"},
		{"a larger pod that waits for an autoscaler", nil, func(w *world) {
			w.apps = w.apps[:1]
			w.edit(needsNode)
		}, Stable, "", "needsNode:4"},
		{"an application that restarts twice whenever it starts", nil, func(w *world) {
			w.apps[0].stumbles, w.apps[0].minReady = true, 2*time.Minute
			w.wake()
			w.run(timeout + time.Minute)
			w.edit("v2")
		}, Stable, "", eachOnce},
		{"a CronJob that has always failed", []appKind{cronJob}, func(w *world) {
			w.plan.Soak.Duration, w.apps[0].crashesUntil = cronPeriod, w.now.Add(week)
			w.run(2 * cronPeriod)
			w.edit("v2")
		}, Stable, "", ":0 v2:1 v2:1 v2:1 v2:1"},
		{"two new pods that cannot be restarted crash for five minutes", []appKind{onDelete}, func(w *world) {
			w.edit("v2")
			w.await(Progressing)
			w.run(time.Minute)
			w.apps[0].crashesUntil, w.apps[0].pods = w.now.Add(5*time.Minute), nil
		}, Stable, "", "v2:0 v2:1 v2:1 v2:1 v2:1"},
		{"a CronJob's bad deploy just before its step is its own", []appKind{rolling, cronJob}, func(w *world) {
			w.plan.Soak.Duration = 2 * cronPeriod
			w.edit("v2")
			w.until("the last run before its step", func() bool { return w.apps[1].made == 3 && w.apps[1].count(isLive) == 0 })
			w.apps[1].deploy(brokenSpec, w.now)
			w.run(2 * time.Hour)
		}, Stable, "", "v2:1 :0 v2:1 v2:1 v2:1"},
		{"a lost node", nil, inSoak(func(w *world, a *app) { a.pods[0].lost, a.pods[1].lost = w.now, w.now }), Stable, "", eachOnce},
		{"minReadySeconds above timeout", nil, func(w *world) {
			w.apps[0].minReady = timeout + 5*time.Minute
			w.run(20 * time.Minute)
			w.edit("v2")
		}, Stable, "", eachOnce},
		{"a crash that passes is tried again", nil, during(func(w *world, a *app) { a.crashesUntil = w.now.Add(3 * time.Minute) }), Stable, "", "v2:3 v2:1 v2:1 v2:1 v2:1"},
		{"a workload scales to zero now and then", nil, func(w *world) {
			w.edit("v2")
			w.tick()
			for i := 0; w.progress().Phase != Stable; i++ {
				w.expect("an end", i < 30)
				w.apps[1].scale(i % 2 * 2)
				w.run(3 * time.Minute)
			}
			w.apps[1].scale(0)
		}, Stable, "", "v2:1 :1 v2:1 v2:1 v2:1"},
		{"a broken workload is neither restarted nor counted", nil, before(func(w *world, a *app) { a.deploy(brokenSpec, w.now) }), Stable, "still with the old revision: app0", firstIsLeft},
		{"one that cannot make pods with either revision is not blamed", nil, before(func(_ *world, a *app) { a.obstacle = refusesAll }), Stable, "old revision: app0", firstIsLeft},
		{"a team's bad deploy in mid-restart is its own", nil, during(func(w *world, a *app) { a.deploy(brokenSpec, w.now) }), Stable, "old revision: app0", "v1:2 v2:1 v2:1 v2:1 v2:1"},
		{"an Argo Rollout that begins its own release in mid-restart is not given up", []appKind{argo}, during(func(w *world, a *app) {
			a.deploy("newer", w.now)
			a.held = true
		}), Stable, "", eachOnce},
		{"a team's bad deploy in the soak is its own", nil, inSoak(func(w *world, a *app) { a.deploy(brokenSpec, w.now) }), Stable, "", eachOnce},
		{"an annotation keeps a workload out", nil, before(func(_ *world, a *app) { a.held = true }), Stable, "old revision: app0", firstIsLeft},
		{"an operator that reverts gets two tries", nil, before(func(_ *world, a *app) { a.reverts = true }), Stable, "given up: app0", "v1:2 v2:1 v2:1 v2:1 v2:1"},
		{"a refused restart is reported and left", nil, before(func(_ *world, a *app) { a.denied = true }), Stable, "given up: app0", firstIsLeft},
		{"a full quota is given up", nil, before(func(_ *world, a *app) { a.obstacle = fullQuota }), Stable, "given up: app0", firstIsLeft},
		{"so is a quota that fills in mid-restart", nil, during(func(_ *world, a *app) { a.obstacle = fullQuota }), Stable, "given up: app0", "v1,v2:1 v2:1 v2:1 v2:1 v2:1"},
		{"so is another team's webhook", nil, before(func(_ *world, a *app) { a.obstacle = otherWebhookDown }), Stable, "given up: app0", firstIsLeft},
		{"the annotation is a way out of waiting for that", nil, func(w *world) {
			w.apps[4].obstacle = otherWebhookDown
			w.edit("v2")
			w.until("waiting", func() bool { return strings.HasPrefix(w.progress().Reason, "waiting for app4") })
			w.apps[4].held = true
			w.wake()
			w.run(time.Minute)
			w.expect("the soak", strings.HasPrefix(w.progress().Reason, "soaking"))
		}, Stable, "old revision: app4", "v2:1 v2:1 v2:1 v2:1 v1:0"},
		{"a rollback gives it up too", nil, inSoak(func(w *world, a *app) {
			a.obstacle = otherWebhookDown
			w.mustSteer(Abort)
			w.await(RolledBack)
			w.expect("it given up", w.progress().GivenUp.has("app0"))
		}), RolledBack, "still with the candidate: app0", "v2:1 v1:0 v1:0 v1:0 v1:0"},
		{"our own webhook is waited out", nil, during(func(w *world, a *app) {
			a.obstacle = ourWebhookDown
			w.run(5 * timeout)
			a.obstacle = noObstacle
		}), Stable, "", eachOnce},
		{"a Job that runs to success is a witness", all(cronJob), edit("v2"), Stable, "", ":0 :0 :0 :0 :0"},
	})
}

func TestARepairGetsThrough(t *testing.T) {
	tell(t, []story{
		{"the stable sidecar crashes everywhere, and you run helm rollback", []appKind{rolling, recreating, stateful, onDelete, argo}, func(w *world) {
			w.makeCrashStable()
			w.edit("v1")
			w.run(5 * time.Minute)
			w.expect("no steps and no soak", w.progress().Phase == Stable)
		}, Stable, "", "v1:1 v1:1 v1:1 v1:0 v1:1"},
		{"the text that it left is staged as usual", nil, func(w *world) {
			w.makeCrashStable()
			w.edit("v1")
			w.await(Stable)
			w.edit(crash + "#")
		}, RolledBack, "app0 failed", "v1:3 v1:1 v1:1 v1:1 v1:1"},
		{"a new text goes in steps", all(stateful), func(w *world) {
			w.makeCrashStable()
			w.edit("v2")
			w.awaitSoak()
			w.expect("one step", w.fleet() == "v2:1 crash:0 crash:0 crash:0 crash:0")
		}, Stable, "", eachOnce},
		{"a workload that needs the fix goes first in its step", nil, func(w *world) {
			w.plan.Steps, w.parallel = []int{100}, 1
			w.apps[4].pods[0].revisions[0] = crash
			w.wake()
			w.run(time.Minute)
			w.edit("v2")
			w.awaitPod(4, "v2")
			w.expect("no other before it", w.apps[0].restarts == 0)
		}, Stable, "", eachOnce},
		{"a fix whose container fails again has failed", nil, func(w *world) {
			w.makeCrashStable()
			w.edit(missing)
		}, RolledBack, "app0 failed", "crash:2 crash:0 crash:0 crash:0 crash:0"},
		{"a template is removed by mistake, and put back", nil, func(w *world) {
			w.edit("")
			w.awaitSoak()
			w.expect("that the others keep it", w.gives(w.apps[4]) == revisions{"v1"})
			w.edit("v1")
		}, Stable, "", "v1:2 v1:0 v1:0 v1:0 v1:0"},
		{"or is put back once it has gone, which is at once", nil, func(w *world) {
			w.edit("")
			w.await(Stable)
			w.edit("v1")
			w.run(5 * time.Minute)
			w.expect("no steps and no soak", w.progress().Phase == Stable)
		}, Stable, "", "v1:2 v1:2 v1:2 v1:2 v1:2"},
		{"a removal fails on a workload that asks for the template", nil, func(w *world) {
			w.apps[4].asks = true
			w.edit("")
		}, RolledBack, "app4 failed: it still asks for the template", untouched},
		{"a container moves from one template to another", nil, func(w *world) {
			w.texts = revisions{"", "v1"}
			w.tick()
			w.until("stable", func() bool {
				for _, a := range w.apps {
					w.expect("the container in every pod", a.has("v1") == len(a.pods) && w.gives(a).String() == "v1")
				}
				return w.progress().Phase == Stable
			})
		}, Stable, "", "v1:1 v1:1 v1:1 v1:1 v1:1"},
		{"two templates are rolled back together, and go again when one is mended", nil, func(w *world) {
			w.texts = revisions{"v2", crash}
			w.await(RolledBack)
			w.expect("neither", w.fleet() == "v1:2 v1:0 v1:0 v1:0 v1:0")
			w.texts[1] = "t2"
		}, Stable, "", "v2+t2:3 v2+t2:1 v2+t2:1 v2+t2:1 v2+t2:1"},
		{"one of two edits is taken back", nil, func(w *world) {
			w.texts = revisions{"v2", "t2"}
			w.awaitSoak()
			w.texts[1] = ""
		}, Stable, "", "v2:2 v2:1 v2:1 v2:1 v2:1"},
	})
}

func TestDowntimeComesLast(t *testing.T) {
	kinds := []appKind{recreating, recreating, rolling}
	tell(t, []story{
		{"a bad change never reaches it", kinds, edit(crash), RolledBack, "app2 failed", "v1:0 v1:0 v1:2 v1:0 v1:0"},
		{"a good one does, after a witness", kinds, func(w *world) {
			w.edit("v2")
			w.awaitPod(0, "v2")
			w.expect("a witness, in the first step", w.now.Sub(w.apps[2].pods[0].since) >= soak && w.progress().Percent == 20)
		}, Stable, "", eachOnce},
		{"the first step does not reach beyond first", kinds, func(w *world) {
			w.apps[0].position -= notFirst
			w.edit(crash)
		}, RolledBack, "app0 failed", "v1:2 v1:0 v1:0 v1:0 v1:0"},
		{"where all have downtime, one must go first", all(recreating), edit("v2"), Stable, "", eachOnce},
	})
}
