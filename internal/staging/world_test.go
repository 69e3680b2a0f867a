package staging

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A world is a model of a cluster with the controller and the webhook. A template's text is named for what
// it does to a pod: see apps_test.go. What follows a "#" is a comment, which changes no pod.
type world struct {
	t            failer
	now, started time.Time
	// tickTime is the time between two rounds.
	tickTime time.Duration
	// texts has "" for a template that does not exist.
	texts    revisions
	plan     *Plan
	parallel int
	apps     []*app
	byID     map[string]*app
	driver
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

const templateCount = 2

// templateNames are the world's templates. Most stories have only the first.
func templateNames() [templateCount]string { return [...]string{"side", "tail"} }

const (
	soak    = 10 * time.Minute
	timeout = 10 * time.Minute
)

func emptyWorld(t failer, steps ...int) *world {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	return &world{
		t: t, now: start, started: start, tickTime: 5 * time.Second, texts: revisions{"v1"}, parallel: 2, byID: map[string]*app{},
		plan: &Plan{Steps: steps, Soak: metav1.Duration{Duration: soak}, Timeout: metav1.Duration{Duration: timeout}},
	}
}

// newWorld returns apps of some kinds, in order of position, that have settled on the revision "v1".
func newWorld(t failer, kinds ...appKind) *world {
	w := emptyWorld(t, 20, 50, 100)
	for _, kind := range kinds {
		w.add(kind)
	}
	w.run(3 * time.Minute)
	return w
}

// add makes an app with two pods, behind the others.
func (w *world) add(kind appKind) *app {
	a := &app{
		id: fmt.Sprint("app", len(w.apps)), position: notFirst + Position(100*(len(w.apps)+1)), kind: kind, replicas: 2,
		uses: [...]bool{true, true}, spec: "good", generation: 1, created: w.now, changed: w.now,
	}
	w.apps, w.byID[a.id] = append(w.apps, a), a
	return a
}

// addFirst makes an app in front of the others.
func (w *world) addFirst(kind appKind) *app {
	a := w.add(kind)
	a.position = notFirst + Position(100-len(w.apps))
	return a
}

func (w *world) edit(text string) { w.texts[0] = text }

func (w *world) run(duration time.Duration) {
	for range duration / w.tickTime {
		w.tick()
	}
}

func (w *world) tick() {
	w.now = w.now.Add(w.tickTime)
	for _, a := range w.apps {
		if !a.isQuiet || (a.kind == cronJob && !w.now.Before(a.nextRun)) {
			gets := w.gives(a)
			a.step(w.now, gets, a.isDeniedWith(gets))
			a.view.isCurrent = false
		}
	}
	w.round()
}

// wake has the next tick look at every app, after a story has changed some.
func (w *world) wake() {
	for _, a := range w.apps {
		a.isQuiet = false
	}
}

func (a *app) isDeniedWith(gets revisions) bool { return a.asks && gets[0] == "" }

// effect is what the text of a template puts into an app's pod.
func (a *app) effect(template int, text string) string {
	effect, _, _ := strings.Cut(text, "#")
	if !a.uses[template] {
		return ""
	}
	return effect
}

// until runs until something holds, which it must within some hours.
func (w *world) until(what string, holds func() bool) {
	w.t.Helper()
	w.wake()
	for deadline := w.now.Add(6 * time.Hour); !holds(); w.tick() {
		if w.now.After(deadline) {
			w.t.Fatalf("never %s: %s\n%s", what, w.fleet(), w.dump())
		}
	}
}

// await runs until the first template is in a phase, and the controller has nothing more to do there or has begun a step.
func (w *world) await(phase Phase) {
	w.t.Helper()
	w.tick()
	w.until(string(phase), func() bool {
		p := w.progress()
		return p.Phase == phase && (!p.Busy || p.Percent > 0)
	})
}

func (w *world) awaitPod(index int, revision string) {
	w.t.Helper()
	w.until("a pod of "+revision, func() bool { return w.apps[index].has(revision) > 0 })
}

func (w *world) awaitSoak() {
	w.t.Helper()
	w.until("soaking", func() bool { return strings.HasPrefix(w.progress().Reason, "soaking") })
}

// fleet sums up each app as the revisions of its running pods and its number of restarts, such as "v1,v2:1".
func (w *world) fleet() string {
	var apps []string
	for _, a := range w.apps {
		var have []string
		for _, pod := range a.pods {
			if isLive(pod) && a.kind != cronJob {
				have = append(have, pod.revisions.String())
			}
		}
		slices.Sort(have)
		apps = append(apps, fmt.Sprintf("%s:%d", strings.Join(slices.Compact(have), ","), a.restarts))
	}
	return strings.Join(apps, " ")
}
