package staging

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/drift"
)

// A driver is a world's controller and webhook. It keeps nothing but the record and the dry runs.
type driver struct {
	record *Record
	// skipsStore saves a large simulation the encoding of each record.
	skipsStore bool
	// dies makes the controller die once, after it has written the record.
	dies           bool
	writes, trials int
	events         []Event
	// compared is what the apps' views were made for.
	compared compared
	files    Files
	sorted   []*app
}

// compared has the two revisions of the templates of one change.
type compared struct {
	stable, candidate revisions
	isIn              [templateCount]bool
}

// An appView is what the controller knows of an app.
type appView struct {
	isCurrent bool
	workload  *Workload
	trial     *Trial
	wasDenied bool
}

func (w *world) written() Texts {
	texts := Texts{Templates: map[string]Text{}}
	if w.files == nil {
		w.files = Files{}
	}
	for i, name := range templateNames() {
		switch text := w.texts[i]; text {
		case "":
		case "unloadable":
			texts.Templates[name] = Text{}
		default:
			texts.Templates[name] = Text{Revision: &Revision{ID: text, Text: w.files.Add([]byte(text))}, Plan: w.plan}
		}
	}
	texts.Files = w.files
	return texts
}

func (w *world) progress() Progress { return cmp.Or(w.record, &Record{}).Progress("side") }

func (w *world) dump() string { return string(encode(w.record)) }

func (w *world) loseRecord() { w.record = nil }

func (w *world) store(record *Record) {
	w.t.Helper()
	w.record = record
	w.writes++
	if w.skipsStore {
		return
	}
	var configMap corev1.ConfigMap
	err := record.Store(&configMap)
	if err == nil {
		w.record, err = Read(&configMap)
	}
	if err != nil {
		w.t.Fatalf("%v\n%s", err, encode(record))
	}
}

func (w *world) steer(template string, verb Verb) error {
	next, err := Steer(cmp.Or(w.record, &Record{}), template, verb)
	if err == nil {
		w.store(next)
	}
	return err
}

func idOf(revision *Revision) string { return cmp.Or(revision, &Revision{}).ID }

func (w *world) getsCandidate(a *app) bool {
	active := cmp.Or(w.record, &Record{}).Active()
	return active != nil && a.position < active.Run.Threshold() && !slices.Contains(active.Run.Exceptions(), a.position.hash())
}

// gives is the webhook.
func (w *world) gives(a *app) (gets revisions) {
	for i, name := range templateNames() {
		text := w.texts[i]
		if w.record != nil {
			entry := cmp.Or(w.record.Templates[name], &Entry{})
			text = idOf(entry.Stable)
			if w.getsCandidate(a) && w.record.ChangeOf(name) == w.record.Active() {
				text = idOf(entry.Latest())
			}
		}
		gets[i] = a.effect(i, text)
	}
	return gets
}

// round is the controller. As the real one does, it decides again at once when it has made dry runs.
func (w *world) round() {
	if w.decide() {
		w.decide()
	}
}

func (w *world) decide() (hasTried bool) {
	before := w.record
	record := Follow(before, w.written())
	decision := Decide(record, w.describe(record), Settings{Parallel: w.parallel, Stamp: drift.RestartStamp}, w.now)
	if before == nil || w.skipsStore || !decision.Record.Equal(before) {
		w.store(decision.Record)
	}
	if w.dies || w.record.Active() == nil {
		for _, a := range w.apps {
			a.view.trial, a.view.wasDenied = nil, false
		}
	}
	if w.dies {
		w.dies = false
		return false
	}
	w.events = append(w.events, decision.Events...)
	w.carryOut(decision)
	return len(decision.Trials) > 0
}

// carryOut fails on whatever the controller must never do.
func (w *world) carryOut(decision Decision) {
	for _, restart := range decision.Restarts {
		a, run := w.byID[restart.Workload], w.record.Active().Run
		flight := run.flight(a.id)
		if flight == nil || flight.Stamp != restart.Stamp || !a.isRestartable() {
			w.t.Fatalf("%s is restarted unrecorded, or against its annotation:\n%s", a.id, w.dump())
		}
		if (restart.Purpose == ToCandidate) != w.getsCandidate(a) || w.now.Before(run.Suspects[a.id].Since.Add(Settling)) {
			w.t.Fatalf("%s is restarted for %s on the wrong side of the threshold, or too soon:\n%s", a.id, restart.Purpose, w.dump())
		}
		a.view.wasDenied, a.view.isCurrent = a.denied, false
		if !a.denied {
			a.restart(restart.Stamp)
		}
	}
	for _, deletion := range decision.Deletions {
		a := w.byID[deletion.Workload]
		if !a.sticks() || !a.remove(func(pod *modelPod) bool { return pod.name == deletion.UID && !pod.status.isReady }) {
			w.t.Fatalf("the pod %s must not be deleted", deletion.Pod)
		}
		a.deletions++
		a.view.isCurrent = false
	}
	for _, id := range decision.Trials {
		w.trials++
		w.byID[id].view.trial = w.try(w.byID[id])
	}
}

func (a *app) sticks() bool { return a.kind == stateful || a.kind == onDelete || a.kind == argo }

func (w *world) try(a *app) *Trial {
	trial := &Trial{At: w.now, Generation: a.generation, Result: drift.TrialPassed}
	switch gets := w.gives(a); {
	case a.obstacle == ourWebhookDown, a.obstacle == otherWebhookDown:
		trial.Result, trial.IsOutage, trial.Message = drift.TrialBlocked, a.obstacle == ourWebhookDown, "failed calling webhook"
	case gets.has(refused), a.obstacle == refusesAll, a.isDeniedWith(gets):
		trial.Result, trial.Message = drift.TrialRefused, "its next pod would be refused"
	case a.obstacle == fullQuota:
		trial.Result, trial.Message = drift.TrialQuotaFull, "the quota is full"
	}
	return trial
}

func compare(record *Record, change *Change) (c compared) {
	for i, name := range templateNames() {
		entry := cmp.Or(record.Templates[name], &Entry{})
		c.stable[i], c.candidate[i], c.isIn[i] = idOf(entry.Stable), idOf(entry.Stable), slices.Contains(change.Templates, name)
		if c.isIn[i] {
			c.candidate[i] = idOf(entry.Latest())
		}
	}
	return c
}

func (w *world) describe(record *Record) Fleet {
	fleet := Fleet{Affecting: map[string]bool{}, Outdated: map[string]bool{}, Watched: w.started}
	if len(w.sorted) != len(w.apps) {
		w.sorted = slices.SortedFunc(slices.Values(w.apps), func(a, b *app) int { return cmp.Compare(a.position, b.position) })
	}
	for _, change := range record.Changes {
		if change.Run == nil && change.Phase != Waiting {
			continue
		}
		c := compare(record, change)
		workloads, isAffecting, isOutdated := make([]*Workload, len(w.sorted)), false, false
		for i, a := range w.sorted {
			if !a.view.isCurrent || c != w.compared {
				a.view.workload, a.view.isCurrent = a.describe(c, w.now), true
			}
			workloads[i] = a.view.workload
			workloads[i].Trial = a.view.trial
			isAffecting = isAffecting || workloads[i].Affected
			isOutdated = isOutdated || workloads[i].hasLivePod(lacksCandidate)
		}
		w.compared, fleet.Affecting[change.Name()], fleet.Outdated[change.Name()] = c, isAffecting, isOutdated
		if change == record.Active() {
			fleet.Workloads = workloads
		}
	}
	return fleet
}

func (a *app) describe(c compared, now time.Time) *Workload {
	var stable, candidate revisions
	for i := range templateCount {
		stable[i], candidate[i] = a.effect(i, c.stable[i]), a.effect(i, c.candidate[i])
	}
	unlike := func(x, y revisions) (names []string) {
		for i, name := range templateNames() {
			if c.isIn[i] && x[i] != y[i] {
				names = append(names, name)
			}
		}
		return names
	}
	w := &Workload{
		ID: a.id, Position: a.position, Affected: stable != candidate, AffectedBy: unlike(stable, candidate),
		Restartable: a.isRestartable(), Held: a.held, Sticks: a.sticks(), Evicts: a.kind == argo,
		Downtime: a.kind == recreating || (a.kind != rolling && a.replicas == 1),
		Serves:   a.kind != cronJob, HasTemplate: a.kind != barePod, Unproven: a.kind == barePod || a.isDeniedWith(stable),
		Wanted: a.replicas, MinReady: a.minReady, Settled: a.isSettled(now), Generation: a.generation,
		Stamp: a.stamp, Spec: a.spec, Created: a.created, Changed: a.changed,
	}
	w.Restarted, _ = time.Parse(time.RFC3339, a.stamp)
	if a.isDeniedWith(candidate) && !a.isDeniedWith(stable) {
		w.Refusal = "it still asks for the template"
	}
	if a.view.wasDenied {
		w.Denied = "a policy forbids it"
	}
	for _, pod := range a.pods {
		described := pod.describe()
		described.UnlikeStable, described.LacksCandidate = unlike(pod.revisions, stable), len(unlike(pod.revisions, candidate)) > 0
		w.Pods = append(w.Pods, described)
	}
	return w
}

func (p *modelPod) describe() Pod {
	status := p.status
	pod := Pod{Name: p.name, UID: p.name, Stamp: p.stamp, Created: p.created, Since: p.since}
	switch {
	case status.hasSucceeded:
		pod.State = PodSucceeded
	case status.hasFailed:
		pod.State = PodFailed
	case status.isReady:
		pod.State = PodReady
	}
	trouble := &Trouble{Added: status.isAdded, Message: status.fault, Since: p.troubled}
	switch {
	case status.fault == "ErrImagePull", status.fault == "ImagePullBackOff":
		trouble.Symptom = CannotPull
	case status.fault == "Unschedulable":
		trouble.Symptom = CannotSchedule
	case status.fault != "":
		trouble.Symptom = CannotRun
	case status.restarts >= 2:
		trouble.Symptom, trouble.Message = Restarts, "it has restarted twice"
	case pod.State == PodUnready:
		trouble.Symptom, trouble.Message = NotReady, "it was not ready"
	default:
		trouble = nil
	}
	pod.Trouble = trouble
	return pod
}
