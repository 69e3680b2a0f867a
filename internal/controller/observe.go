package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/staging"
)

// A scene is all that one round looks at.
type scene struct {
	now     time.Time
	record  *staging.Record
	served  *staging.Served
	members []cachedWorkload
	// chain gives each workload the revision that it is due.
	chain drift.Chain
	// version is the same for two scenes with the same installation and revisions.
	version string
}

func newScene(installed installation, record *staging.Record, served *staging.Served, workloads *inventory) scene {
	chain := installed.chain.With(served.Stable)
	chain.TemplatesFor, chain.Accounts = served.SetFor, workloads.Account
	var version strings.Builder
	version.WriteString(installed.version)
	for _, name := range record.Names() {
		entry := record.Templates[name]
		fmt.Fprint(&version, name, entry.Stable, entry.Candidate)
	}
	return scene{now: time.Now(), record: record, served: served, members: workloads.Members(), chain: chain, version: version.String()}
}

// An observer describes the fleet for staging.Decide. Judging costs an injection
// or two, so it keeps each answer for as long as nothing that it rests on changes.
type observer struct {
	version     string
	comparisons map[string]*comparison
	// members, trials and denials are by the IDs of the workloads of the change.
	members map[string]cachedWorkload
	trials  map[string]*staging.Trial
	denials map[string]denial
}

// A denial is the API server's refusal to set a stamp.
type denial struct{ stamp, message string }

func (o *observer) observe(ctx context.Context, s scene) (staging.Fleet, error) {
	active, _ := s.record.Active()
	if o.version != s.version || o.comparisons == nil {
		*o = observer{version: s.version, comparisons: map[string]*comparison{}, trials: map[string]*staging.Trial{}, denials: map[string]denial{}}
	}
	if active == "" {
		o.members = nil
		clear(o.trials)
		clear(o.denials)
	}
	fleet := staging.Fleet{Affecting: map[string]bool{}, Outdated: map[string]bool{}}
	for name, entry := range s.record.Templates {
		if name != active && entry.Phase != staging.Waiting {
			delete(o.comparisons, name)
			continue
		}
		if o.comparisons[name] == nil {
			o.comparisons[name] = newComparison(s, name)
		}
		var err error
		switch {
		case name == active:
			fleet.Workloads, err = o.describeAll(ctx, s, name)
			fleet.Affecting[name] = slices.ContainsFunc(fleet.Workloads, func(w *staging.Workload) bool { return w.Affected })
		case entry.Unconfirmed:
			fleet.Outdated[name], err = o.comparisons[name].anyOutdated(ctx, s.members)
		default:
			fleet.Affecting[name], err = o.comparisons[name].anyAffected(ctx, s.members)
		}
		if err != nil {
			return fleet, fmt.Errorf("judging the workloads for the template %s: %w", name, err)
		}
	}
	return fleet, nil
}

func (o *observer) describeAll(ctx context.Context, s scene, name string) ([]*staging.Workload, error) {
	compared := o.comparisons[name]
	compared.keepOnly(s.members)
	change := s.record.Templates[name].Change
	order := change.Plan.Order()
	o.members = make(map[string]cachedWorkload, len(s.members))
	all := make([]*staging.Workload, 0, len(s.members))
	for _, member := range s.members {
		known, err := compared.withPods(ctx, member)
		if err != nil {
			return nil, err
		}
		w := describe(member, known)
		w.Position = order.Position(*member.Space, known.identity)
		w.Trial = o.trials[w.ID]
		o.members[w.ID] = member
		all = append(all, w)
	}
	slices.SortFunc(all, func(a, b *staging.Workload) int {
		return cmp.Or(cmp.Compare(a.Position, b.Position), cmp.Compare(a.ID, b.ID))
	})
	for _, flight := range change.InFlight {
		denied, isDenied := o.denials[flight.Workload]
		at := slices.IndexFunc(all, func(w *staging.Workload) bool { return w.ID == flight.Workload })
		if isDenied && at >= 0 && denied.stamp == flight.Stamp {
			all[at].Denied = denied.message
		}
	}
	return all, nil
}

func describe(member cachedWorkload, known *knowledge) *staging.Workload {
	w := &staging.Workload{
		ID: member.ID.String(), Affected: known.affected, Restartable: known.restartable, Changed: member.Changed,
		StatefulSet: member.ID.Kind == drift.KindStatefulSet.Name, Pods: make([]staging.Pod, len(member.Pods)),
	}
	controller := member.Controller
	if controller != nil {
		w.HasTemplate, w.Serves = true, member.ID.Kind != drift.KindCronJob.Name
		w.Generation, w.Stamp, w.Spec = controller.Generation, controller.Stamp, controller.Spec
		w.Settled = controller.Progress.Done()
		w.Restarted, _ = time.Parse(time.RFC3339, w.Stamp) // Any text restarts a workload.
	}
	for i, pod := range member.Pods {
		w.Pods[i] = describePod(pod, known)
	}
	return w
}

func describePod(pod *cachedPod, known *knowledge) staging.Pod {
	lacks := known.pods[pod.UID]
	described := staging.Pod{
		Name: pod.Name, UID: string(pod.UID), Stamp: pod.Stamp, Created: pod.CreationTimestamp.Time,
		LacksStable: lacks.stable, LacksCandidate: lacks.candidate,
		Ready: pod.Ready, Since: pod.Since, Crashed: pod.Crashed,
	}
	for _, trouble := range pod.Troubles {
		described.Trouble = trouble.String()
		if slices.Contains(known.added, trouble.Container) {
			described.AddedTrouble = trouble.String()
		}
	}
	// A proxy is often unready for as long as the application behind it is.
	isOwn := func(container string) bool { return !slices.Contains(known.added, container) }
	if len(pod.Unready) > 0 && !slices.ContainsFunc(pod.Unready, isOwn) {
		described.AddedUnready = pod.Unready[0]
	}
	return described
}
