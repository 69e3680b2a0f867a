package staging

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A world is a model of a cluster with one staged template, "side". A revision is
// named for what it does to a pod: "crash", "hang" and "refused" are bad, and any
// other works. What follows a "#" is a comment, which changes no pod.
type world struct {
	t         failer
	now       time.Time
	started   time.Time
	text      string
	plan      *Plan
	configMap corev1.ConfigMap
	// read is configMap as Read gives it.
	read   *Record
	apps   []*app
	writes int
	trials int
	events []Event
	// dies makes the controller die once, after it has written the record.
	dies bool
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// An app is a workload with its controller and its kubelet.
type app struct {
	id                string
	position          Position
	replicas          int
	stateful          bool
	held, unaffected  bool
	quotaFull, denied bool
	// reverts is an operator that takes the restart annotation back.
	reverts     bool
	stamp, spec string
	generation  int64
	changed     time.Time
	pods        []*modelPod
	trial       *Trial
	wasDenied   bool
	restarts    []Purpose
	deletions   int
	made        int
}

type modelPod struct {
	name, revision, stamp, spec string
	created, since              time.Time
	ready                       bool
}

const (
	soak    = 20 * time.Second
	timeout = 30 * time.Second
)

// newWorld returns a fleet of Deployments, in order of position, that has settled on the revision "v1".
func newWorld(t failer, apps int) *world {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	w := &world{t: t, now: start, started: start, text: "v1", plan: &Plan{
		Steps: []int{20, 50, 100}, Soak: metav1.Duration{Duration: soak}, Timeout: metav1.Duration{Duration: timeout},
	}}
	for i := range apps {
		w.apps = append(w.apps, &app{id: fmt.Sprint("app", i), position: Position(100 * (i + 1)), replicas: 2, spec: "good", generation: 1, changed: start})
	}
	w.run(time.Minute)
	w.events = nil
	return w
}

func (w *world) record() *Record { return w.read }

func (w *world) loseRecord() { w.configMap, w.read = corev1.ConfigMap{}, nil }

func (w *world) entry() *Entry {
	record := w.record()
	if record == nil || record.Templates["side"] == nil {
		return &Entry{Phase: Stable}
	}
	return record.Templates["side"]
}

func (w *world) store(record *Record) {
	err := record.Store(&w.configMap)
	if err == nil {
		w.read, err = Read(&w.configMap)
	}
	if err != nil {
		w.t.Fatalf("%v\n%s", err, w.configMap.Data[plainKey])
	}
}

func (w *world) steer(verb Verb) error {
	next, err := Steer(w.record(), "side", verb)
	if err == nil {
		w.store(next)
	}
	return err
}

// effect is what a revision puts into an app's pod.
func (a *app) effect(revision *Revision) string {
	if revision == nil || a.unaffected {
		return ""
	}
	effect, _, _ := strings.Cut(revision.ID, "#")
	return effect
}

// gives is the webhook.
func (w *world) gives(entry *Entry, a *app) string {
	switch {
	case w.text == "":
		return ""
	case w.plan == nil || len(w.configMap.Data) == 0:
		return a.effect(&Revision{ID: w.text})
	case a.position < entry.Change.Threshold():
		return a.effect(entry.Candidate)
	}
	return a.effect(entry.Stable)
}

func (w *world) run(duration time.Duration) {
	for range duration / time.Second {
		w.tick()
	}
}

// await runs until the template has a phase, and has no change unless it is progressing.
func (w *world) await(phase Phase) {
	w.t.Helper()
	for range 1000 {
		w.tick()
		entry := w.entry()
		if entry.Phase == phase && (entry.Change == nil || entry.Percent() > 0) {
			return
		}
	}
	w.t.Fatalf("never %s:\n%s", phase, w.configMap.Data[plainKey])
}

func (w *world) tick() {
	w.now = w.now.Add(time.Second)
	entry := w.entry()
	for _, a := range w.apps {
		a.runPods(w.now)
		a.reconcile(w.gives(entry, a), w.now)
	}
	if w.now.Sub(w.started) > 10*time.Second {
		w.round()
	}
}

func (a *app) runPods(now time.Time) {
	for _, pod := range a.pods {
		ready := pod.revision != "crash" && pod.revision != "hang" && pod.spec != "broken"
		if ready != pod.ready {
			pod.ready, pod.since = ready, now
		}
	}
}

func (a *app) isCurrent(pod *modelPod) bool { return pod.stamp == a.stamp && pod.spec == a.spec }

func (a *app) count(test func(*modelPod) bool) int {
	return len(slices.DeleteFunc(slices.Clone(a.pods), func(pod *modelPod) bool { return !test(pod) }))
}

func (a *app) reconcile(revision string, now time.Time) {
	current := a.count(a.isCurrent)
	starting := a.count(func(pod *modelPod) bool { return !pod.ready && (a.stateful || a.isCurrent(pod)) })
	old := slices.IndexFunc(a.pods, func(pod *modelPod) bool { return !a.isCurrent(pod) && !pod.ready })
	if old < 0 {
		old = slices.IndexFunc(a.pods, func(pod *modelPod) bool { return !a.isCurrent(pod) })
	}
	mayAdd := current < a.replicas && (!a.stateful || len(a.pods) < a.replicas)
	switch {
	case !a.stateful && old >= 0 && !a.pods[old].ready:
		a.pods = slices.Delete(a.pods, old, old+1)
	case starting > 0:
	case old >= 0 && (len(a.pods) > a.replicas || (a.stateful && len(a.pods) == a.replicas)):
		a.pods = slices.Delete(a.pods, old, old+1)
	case mayAdd && revision != "refused" && !a.quotaFull:
		a.made++
		a.pods = append(a.pods, &modelPod{name: fmt.Sprint(a.id, "-", a.made), revision: revision, stamp: a.stamp, spec: a.spec, created: now, since: now})
	}
}

// deploy is a team's own change of the pod template. The spec "broken" never starts.
func (a *app) deploy(spec string, now time.Time) {
	if spec != a.spec {
		a.spec, a.changed = spec, now
		a.generation++
	}
}

func (a *app) has(revision string) int {
	return a.count(func(pod *modelPod) bool { return pod.revision == revision })
}

func textsOf(text string, plan *Plan) Texts {
	texts := Texts{Templates: map[string]Text{}, Files: Files{}}
	switch text {
	case "":
	case "unloadable":
		texts.Templates["side"] = Text{}
	default:
		texts.Templates["side"] = Text{Revision: &Revision{ID: text, Text: keyOf([]byte(text))}, Plan: plan}
		texts.Files[keyOf([]byte(text))] = packedText(text)
	}
	return texts
}

// round is the controller. It keeps nothing but the dry runs.
func (w *world) round() {
	before := w.record()
	record := Follow(before, textsOf(w.text, w.plan))
	stamp := func(now time.Time, _ string) string { return now.Format(time.RFC3339) }
	decision := Decide(record, w.describe(record), Settings{Parallel: 2, Stamp: stamp}, w.now)
	if before == nil || !decision.Record.Equal(before) {
		w.store(decision.Record)
		w.writes++
	}
	if w.dies {
		w.dies = false
		for _, a := range w.apps {
			a.trial, a.wasDenied = nil, false
		}
		return
	}
	w.events = append(w.events, decision.Events...)
	w.carryOut(decision)
}

func (w *world) app(id string) *app {
	return w.apps[slices.IndexFunc(w.apps, func(a *app) bool { return a.id == id })]
}

func (w *world) carryOut(decision Decision) {
	entry := w.entry()
	for _, restart := range decision.Restarts {
		a := w.app(restart.Workload)
		flight := entry.Change.flight(a.id)
		if flight == nil || flight.Stamp != restart.Stamp || w.now.Before(entry.Change.Switched.Add(Settling)) || a.held {
			w.t.Fatalf("%s is restarted unrecorded, too soon or against its annotation:\n%s", a.id, w.configMap.Data[plainKey])
		}
		if (restart.Purpose == ToCandidate) != (a.position < entry.Change.Threshold()) {
			w.t.Fatalf("%s is restarted for %s on the wrong side of the threshold", a.id, restart.Purpose)
		}
		a.restart(restart)
	}
	for _, deletion := range decision.Deletions {
		a := w.app(deletion.Workload)
		at := slices.IndexFunc(a.pods, func(pod *modelPod) bool { return pod.name == deletion.UID })
		if !a.stateful || a.pods[at].ready {
			w.t.Fatalf("the pod %s must not be deleted", deletion.Pod)
		}
		a.pods = slices.Delete(a.pods, at, at+1)
		a.deletions++
	}
	for _, id := range decision.Trials {
		a := w.app(id)
		w.trials++
		a.trial = &Trial{At: w.now, Generation: a.generation, Result: Passed}
		if w.gives(entry, a) == "refused" {
			a.trial.Result, a.trial.Message = Refused, "its next pod would be refused"
		} else if a.quotaFull {
			a.trial.Result, a.trial.Message = QuotaFull, "the quota is full"
		}
	}
}

func (a *app) restart(restart Restart) {
	a.wasDenied = a.denied
	if a.denied {
		return
	}
	a.restarts = append(a.restarts, restart.Purpose)
	a.generation++
	if a.reverts {
		a.generation++
	} else {
		a.stamp = restart.Stamp
	}
}

func (w *world) describe(record *Record) Fleet {
	fleet := Fleet{Affecting: map[string]bool{}, Outdated: map[string]bool{}, Watched: w.started}
	entry := record.Templates["side"]
	if entry == nil {
		return fleet
	}
	for _, a := range w.apps {
		if entry.Change == nil {
			a.trial, a.wasDenied = nil, false
		}
		described := a.describe(a.effect(entry.Stable), a.effect(entry.Latest()))
		fleet.Workloads = append(fleet.Workloads, described)
		fleet.Affecting["side"] = fleet.Affecting["side"] || described.Affected
		fleet.Outdated["side"] = fleet.Outdated["side"] || described.hasPod(lacksCandidate)
	}
	return fleet
}

func (a *app) describe(stable, candidate string) *Workload {
	available := a.count(func(pod *modelPod) bool { return pod.ready && a.isCurrent(pod) })
	described := &Workload{
		ID: a.id, Position: a.position, Affected: stable != candidate, Restartable: !a.held, Serves: true, HasTemplate: true, StatefulSet: a.stateful,
		Settled: available == len(a.pods) && available >= a.replicas, Generation: a.generation, Stamp: a.stamp, Spec: a.spec, Changed: a.changed, Trial: a.trial,
	}
	described.Restarted, _ = time.Parse(time.RFC3339, a.stamp)
	if a.wasDenied {
		described.Denied = "a policy forbids it"
	}
	for _, pod := range a.pods {
		p := Pod{
			Name: pod.name, UID: pod.name, Stamp: pod.stamp, Created: pod.created, Ready: pod.ready, Since: pod.since,
			LacksStable: pod.revision != stable, LacksCandidate: pod.revision != candidate,
		}
		if pod.spec == "broken" {
			p.Trouble = "container app: ImagePullBackOff"
		}
		if pod.revision == "crash" {
			p.Trouble, p.AddedTrouble = "container side: CrashLoopBackOff", "container side: CrashLoopBackOff"
		}
		described.Pods = append(described.Pods, p)
	}
	return described
}

// fleet sums up each app as the revisions of its pods and its number of restarts, such as "v1,v2:1".
func (w *world) fleet() string {
	var apps []string
	for _, a := range w.apps {
		var revisions []string
		for _, pod := range a.pods {
			revisions = append(revisions, pod.revision)
		}
		slices.Sort(revisions)
		apps = append(apps, fmt.Sprintf("%s:%d", strings.Join(slices.Compact(revisions), ","), len(a.restarts)))
	}
	return strings.Join(apps, " ")
}

// packedTexts saves a compressor's start, which would be most of a simulation's time.
var packedTexts sync.Map

func packedText(text string) []byte {
	known, isKnown := packedTexts.Load(text)
	packed, _ := known.([]byte)
	if !isKnown {
		packed = pack([]byte(text))
		packedTexts.Store(text, packed)
	}
	return packed
}
