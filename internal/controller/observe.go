package controller

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/staging"
)

// A scene is all that one round looks at.
type scene struct {
	now       time.Time
	record    *staging.Record
	served    *staging.Served
	workloads []cachedWorkload
	// chain gives each workload the revision that it is due.
	chain drift.Chain
	// version is the same for two scenes with the same installation and revisions, and settingsVersion for two with the same settings.
	version, settingsVersion string
	teams                    teamVersions
}

func newScene(installed installation, record *staging.Record, served *staging.Served, workloads *inventory) scene {
	chain := installed.chain.With(served.Stable)
	chain.TemplatesFor, chain.Accounts = served.SetFor, workloads.Account
	var version strings.Builder
	version.WriteString(installed.version)
	for _, name := range record.Names() {
		entry := record.Templates[name]
		fmt.Fprint(&version, name, entry.Stable, entry.Candidate, entry.Removing)
	}
	return scene{now: time.Now(), record: record, served: served, workloads: workloads.Workloads(), chain: chain, version: version.String(), settingsVersion: installed.settingsVersion, teams: teamVersions{installed.teams}}
}

// An observer describes the fleet for staging.Decide. Judging costs an injection
// or two, so it keeps each answer for as long as nothing that it rests on changes.
type observer struct {
	log     *slog.Logger
	version string
	// comparisons are by the names of their changes.
	comparisons map[string]*comparison
	// workloads, trials and denials are by the IDs that the active change knows workloads by.
	workloads map[string]cachedWorkload
	trials    map[string]*staging.Trial
	denials   map[string]denial
}

// A denial is the API server's refusal to set a stamp.
type denial struct{ stamp, message string }

func (o *observer) observe(ctx context.Context, s scene) (staging.Fleet, error) {
	active := s.record.Active()
	if o.version != s.version || o.comparisons == nil {
		*o = observer{log: o.log, version: s.version, trials: map[string]*staging.Trial{}, denials: map[string]denial{}}
	}
	if active == nil {
		o.workloads = nil
		clear(o.trials)
		clear(o.denials)
	}
	fleet := staging.Fleet{Affecting: map[string]bool{}, Outdated: map[string]bool{}}
	comparisons := map[string]*comparison{}
	for _, change := range s.record.Changes {
		if change != active && change.Phase != staging.Waiting {
			continue
		}
		name := change.Name()
		compared := o.comparisons[name]
		if compared == nil {
			compared = newComparison(s, change.Templates, o.log)
		}
		comparisons[name] = compared
		compared.keepOnly(s.workloads)
		switch {
		case change == active:
			fleet.Workloads = o.describeAll(ctx, s, compared, change.Run)
			fleet.Affecting[name] = slices.ContainsFunc(fleet.Workloads, func(w *staging.Workload) bool { return w.Affected })
		case s.record.IsUnconfirmed(change):
			fleet.Outdated[name] = slices.ContainsFunc(s.workloads, func(w cachedWorkload) bool { return compared.isOutdated(ctx, w) })
		default:
			fleet.Affecting[name] = slices.ContainsFunc(s.workloads, func(w cachedWorkload) bool { return !w.isOver() && compared.of(ctx, w).affected })
		}
	}
	o.comparisons = comparisons
	return fleet, ctx.Err()
}

func (o *observer) describeAll(ctx context.Context, s scene, compared *comparison, run *staging.Run) []*staging.Workload {
	// The record's IDs are in lower case, and a pod may give its owner any kind, such as "deployment". The true one has an object.
	o.workloads = make(map[string]cachedWorkload, len(s.workloads))
	for _, w := range s.workloads {
		id := w.id.String()
		rival, isTaken := o.workloads[id]
		if !isTaken || (rival.owner == nil && (w.owner != nil || w.id.Compare(rival.id) < 0)) {
			o.workloads[id] = w
		}
	}
	maps.DeleteFunc(o.trials, func(id string, _ *staging.Trial) bool { return o.workloads[id].podGroup == nil })

	order := run.Order()
	all := make([]*staging.Workload, 0, len(o.workloads))
	for id, cached := range o.workloads {
		known := compared.of(ctx, cached)
		w := describe(cached, known)
		w.ID, w.Position, w.Trial = id, order.Position(*cached.namespace, known.identity), o.trials[id]
		denied, isDenied := o.denials[id]
		if isDenied && slices.ContainsFunc(run.InFlight, func(f staging.Flight) bool { return f.Workload == id && f.Stamp == denied.stamp }) {
			w.Denied = denied.message
		}
		all = append(all, w)
	}
	slices.SortFunc(all, func(a, b *staging.Workload) int {
		return cmp.Or(cmp.Compare(a.Position, b.Position), cmp.Compare(a.ID, b.ID))
	})
	return all
}

func describe(cached cachedWorkload, known *knowledge) *staging.Workload {
	w := &staging.Workload{
		Held: known.held, Unproven: known.isDeniedAnyway || cached.id.Kind == drift.KindPod.Name,
		Created: cached.created, Changed: cached.changed, Pods: make([]staging.Pod, len(cached.pods)),
	}
	// A Job that is over makes no next pod, but how its pods ended is evidence.
	if !cached.isOver() {
		w.Affected, w.AffectedBy, w.Refusal = known.affected, known.affectedBy, known.refusal
	}
	for i, pod := range cached.pods {
		verdict := known.pods[pod.likeness]
		w.Pods[i] = staging.Pod{
			Name: pod.Name, UID: string(pod.UID), Stamp: pod.stamp, Created: pod.CreationTimestamp.Time,
			UnlikeStable: verdict.unlikeStable, LacksCandidate: verdict.lacksCandidate,
			State: pod.health.state, Since: pod.health.since, Trouble: pod.trouble(verdict.added),
		}
		w.Serves = pod.serves
	}
	owner := cached.owner
	if owner == nil {
		return w
	}
	w.HasTemplate, w.Serves = true, cached.id.Kind != drift.KindCronJob.Name
	w.Restartable = known.restartable && !owner.hasObstacle
	w.Downtime, w.Sticks, w.MinReady = owner.hasDowntime, owner.sticks, owner.minReady
	w.Generation, w.Stamp, w.Spec = owner.Generation, owner.stamp, cached.spec()
	w.Wanted, w.Settled = owner.progress.Wanted, owner.progress.Done()
	w.Restarted, _ = time.Parse(time.RFC3339, w.Stamp) // Any text restarts a workload.
	if cached.source != nil {
		w.Changed = cached.source.changed
	}
	if cached.id.Kind == drift.KindRollout.Name {
		describeRollout(w)
	}
	return w
}

// describeRollout makes up for what an Argo Rollout does not say. Its pods carry no stamp,
// and it calls a restart done when it has evicted the last old pod.
func describeRollout(w *staging.Workload) {
	w.Evicts = true
	ready := 0
	for i := range w.Pods {
		pod := &w.Pods[i]
		isNew := !pod.Created.Before(w.Restarted)
		pod.Stamp = ""
		if isNew {
			pod.Stamp = w.Stamp
		}
		if isNew && pod.State == staging.PodReady {
			ready++
		}
	}
	w.Settled = w.Settled && ready >= w.Wanted
}
