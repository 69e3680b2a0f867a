package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/staging"
	"github.com/injector/injector/pkg/templates"
)

const (
	censusInterval = 3 * time.Second
	// A workload that lacks pods gets a dry run this often, and a census makes only so many.
	refusalInterval  = time.Minute
	maxRefusalTrials = 20
)

// A census counts the workloads by the state that `injector status` gives them. It runs
// beside the rounds, so that judging a large fleet for a metric never delays a rollback.
type census struct {
	*process
	workloads *inventory
	scene     atomic.Pointer[scene]

	basis  censusBasis
	states map[drift.ID]counted
	// due is when a workload's dry run is to be made again, or zero.
	due time.Time
}

// A censusBasis is what decides which templates each workload gets.
type censusBasis struct {
	version    string
	threshold  staging.Position
	exceptions string
}

type counted struct {
	cached cachedWorkload
	state  drift.State
	// templates are those that it has or should have, and stale those of them that are the cause of its state.
	templates, stale []string
	// identity is how templates know it, and given sums up the settings and the templates that it was judged by.
	identity templates.Workload
	given    string
	// team is the version of its namespace's own templates.
	team string
	// expires is set if the state rests on a dry run.
	expires time.Time
}

// totals are the numbers of workloads in each state.
type totals struct {
	all        map[drift.State]int
	byTemplate map[string]map[drift.State]int
}

// add counts a workload. One that is outdated in logs is still current in proxy.
func (t *totals) add(w counted) {
	t.all[w.state]++
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.templates, w.stale)))) {
		state := w.state
		if (state == drift.Outdated || state == drift.Missing) && len(w.stale) > 0 && !slices.Contains(w.stale, name) {
			state = drift.Current
		}
		if t.byTemplate[name] == nil {
			t.byTemplate[name] = map[drift.State]int{}
		}
		t.byTemplate[name][state]++
	}
}

func newCensus(p *process, workloads *inventory) *census {
	return &census{process: p, workloads: workloads}
}

// follow has later counts use a round's templates.
func (c *census) follow(s scene) {
	s.workloads = nil
	c.scene.Store(&s)
}

func (c *census) run(ctx context.Context) {
	defer c.metrics.setWorkloads(nil)
	ticker := time.NewTicker(censusInterval)
	defer ticker.Stop()
	var seen uint64
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		s := c.scene.Load()
		if s == nil {
			continue
		}
		basis := censusBasisOf(s)
		version := c.workloads.Version() + s.teams.all() // Both only grow.
		if basis == c.basis && version == seen && (c.due.IsZero() || time.Now().Before(c.due)) {
			continue
		}
		err := c.count(ctx, s)
		if err == nil {
			seen, c.basis = version, basis
		} else if ctx.Err() == nil {
			c.log.Warn("cannot count the workloads", "error", err)
		}
	}
}

func censusBasisOf(s *scene) censusBasis {
	basis := censusBasis{version: s.version}
	if active := s.record.Active(); active != nil {
		basis.threshold, basis.exceptions = active.Run.Threshold(), fmt.Sprint(active.Run.Exceptions())
	}
	return basis
}

// summaries has a text for each set of templates, which is equal for sets that give the same pods. So an
// edit that is staged has the census judge only the workloads that get the candidate.
type summaries map[*templates.Set]string

func (known summaries) of(s *scene, w counted) string {
	set := s.served.SetFor(*w.cached.namespace, w.identity)
	if known[set] == "" {
		parts := []string{s.settingsVersion}
		for _, t := range set.All() {
			parts = append(parts, fmt.Sprint(t.Name, t.Revision(), t.Options, t.LoadError()))
		}
		known[set] = strings.Join(parts, "\n")
	}
	return known[set]
}

func (c *census) count(ctx context.Context, s *scene) error {
	states := map[drift.ID]counted{}
	totals := &totals{all: map[drift.State]int{}, byTemplate: map[string]map[drift.State]int{}}
	trials, given := maxRefusalTrials, summaries{}
	c.due = time.Time{}
	for _, cached := range c.workloads.Workloads() {
		if cached.isOver() {
			continue
		}
		known := c.states[cached.id]
		hasExpired := !known.expires.IsZero() && time.Now().After(known.expires)
		team := s.teams.in(cached.id.Namespace)
		if known.cached != cached || known.team != team || known.given != given.of(s, known) || (hasExpired && trials > 0) {
			err := guard(func() (err error) {
				known, err = c.judge(ctx, s, cached, &trials)
				return err
			})
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err != nil {
				c.log.Warn("cannot judge a workload", "workload", cached.id, "error", err)
				known = counted{cached: cached}
			}
		}
		known.team, known.given = team, given.of(s, known)
		if !known.expires.IsZero() && (c.due.IsZero() || known.expires.Before(c.due)) {
			c.due = known.expires
		}
		states[cached.id] = known
		totals.add(known)
	}
	c.states = states
	c.metrics.setWorkloads(totals)
	return nil
}

func (c *census) judge(ctx context.Context, s *scene, cached cachedWorkload, trials *int) (counted, error) {
	w, err := cached.unpack()
	if err != nil {
		return counted{}, err
	}
	judge, err := drift.NewJudge(ctx, s.chain, w)
	if err != nil {
		return counted{}, err
	}
	// The judge must count the pods only to tell whether some are lacking. Otherwise one of each likeness will do.
	pods, progress := cached.livePods(), drift.Progress{}
	if cached.owner != nil {
		progress = cached.owner.progress
	}
	mayLackPods := len(pods) < progress.Wanted || progress.Refusal != ""
	judged := map[likeness]bool{}
	for _, pod := range pods {
		if judged[pod.likeness] && !mayLackPods {
			continue
		}
		judged[pod.likeness] = true
		object, err := pod.object()
		if err == nil {
			_, err = judge.Add(ctx, object)
		}
		if err != nil {
			return counted{}, err
		}
	}
	known := counted{cached: cached, identity: identityIn(w, s.chain)}
	// Only a Deployment says in its status that its pods are refused.
	if mayLackPods && judge.LacksPods() && cached.id.Kind != drift.KindDeployment.Name {
		known.expires = c.noteRefusal(ctx, s, w, judge, trials)
	}
	report := judge.Report()
	known.state, known.templates, known.stale = report.State, report.Templates, report.StaleTemplates
	return known, ctx.Err()
}

// noteRefusal tells a judge if its workload's next pod is refused, and returns when to ask again.
func (c *census) noteRefusal(ctx context.Context, s *scene, w drift.Workload, judge *drift.Judge, trials *int) time.Time {
	if *trials == 0 {
		return time.Now()
	}
	*trials--
	ctx, stop := context.WithTimeout(ctx, roundTimeout)
	defer stop()
	trial, err := c.client.Try(ctx, s.chain, w)
	isRefused := trial.Result == drift.TrialRefused || trial.Result == drift.TrialQuotaFull || trial.Result == drift.TrialBlocked
	if err == nil && isRefused {
		judge.Refused(drift.FailedCreation{At: time.Now(), Message: trial.Message})
	}
	return time.Now().Add(refusalInterval)
}
