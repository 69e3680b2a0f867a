package controller

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// A comparison holds workloads against the two revisions of one change, with the judge of `injector status`.
type comparison struct {
	log               *slog.Logger
	templates         []string
	stable, candidate drift.Chain
	// teamVersion changes with a namespace's own templates, which run before either revision.
	teamVersion func(namespace string) string
	known       map[drift.ID]*knowledge
}

// knowledge is what a comparison has found out about a workload.
type knowledge struct {
	basis    basis
	identity templates.Workload
	// These are as in staging.Workload.
	affected, restartable, held bool
	affectedBy                  []string
	refusal                     string
	// isDeniedAnyway means that the stable revision denies its next pod.
	isDeniedAnyway bool
	pods           map[likeness]podVerdict
}

// A podVerdict is how some like pods stand to the two revisions.
type podVerdict struct {
	unlikeStable   []string
	lacksCandidate bool
	added          additions
}

// A basis is all that knowledge rests on, apart from the platform's templates.
type basis struct {
	namespace  *templates.Namespace
	uid        types.UID
	spec, hold string
	team       string
}

func (c *comparison) basisOf(w cachedWorkload) basis {
	team := c.teamVersion(w.id.Namespace)
	if w.owner == nil {
		return basis{namespace: w.namespace, uid: w.pods[len(w.pods)-1].UID, team: team}
	}
	hold := w.owner.Annotations[c.stable.Policy.Injector.Prefix+"/"+drift.HoldName]
	return basis{namespace: w.namespace, uid: w.owner.UID, spec: w.spec(), hold: hold, team: team}
}

func newComparison(s scene, names []string, log *slog.Logger) *comparison {
	stable, candidate := s.served.Revisions(names)
	return &comparison{
		log: log, templates: names, stable: s.chain.With(stable), candidate: s.chain.With(candidate),
		teamVersion: s.teams.in, known: map[drift.ID]*knowledge{},
	}
}

func (c *comparison) keepOnly(workloads []cachedWorkload) {
	present := make(map[drift.ID]bool, len(workloads))
	for _, w := range workloads {
		present[w.id] = true
	}
	maps.DeleteFunc(c.known, func(id drift.ID, _ *knowledge) bool { return !present[id] })
}

func (c *comparison) isOutdated(ctx context.Context, w cachedWorkload) bool {
	known := c.of(ctx, w)
	return slices.ContainsFunc(w.livePods(), func(pod *cachedPod) bool { return known.pods[pod.likeness].lacksCandidate })
}

// of returns what is known of a workload and its pods. One that cannot be judged counts as not affected.
func (c *comparison) of(ctx context.Context, w cachedWorkload) *knowledge {
	now := c.basisOf(w)
	before := c.known[w.id]
	if before == nil || before.basis != now {
		before = &knowledge{}
	}
	isUnjudged := func(pod *cachedPod) bool {
		_, isJudged := before.pods[pod.likeness]
		return !isJudged
	}
	if before.basis == now && !slices.ContainsFunc(w.pods, isUnjudged) {
		return before
	}
	var known *knowledge
	err := guard(func() (err error) {
		known, err = c.judge(ctx, w, before.pods)
		return err
	})
	if err != nil {
		c.log.Warn("cannot judge a workload", "workload", w.id, "error", err)
		known = &knowledge{pods: map[likeness]podVerdict{}}
		for _, pod := range w.pods {
			known.pods[pod.likeness] = podVerdict{}
		}
	}
	known.basis = now
	c.known[w.id] = known
	return known
}

// judge compares a workload's next pod, and those of its pods that have no verdict yet.
func (c *comparison) judge(ctx context.Context, cached cachedWorkload, verdicts map[likeness]podVerdict) (*knowledge, error) {
	w, err := cached.unpack()
	if err != nil {
		return nil, err
	}
	stableNext, err := drift.NextOf(ctx, c.stable, w)
	if err != nil {
		return nil, err
	}
	candidateNext, err := drift.NextOf(ctx, c.candidate, w)
	if err != nil {
		return nil, err
	}
	known := c.compareNext(w, stableNext, candidateNext)
	stable, candidate := drift.JudgeOf(c.stable, w, stableNext), drift.JudgeOf(c.candidate, w, candidateNext)
	if known.affected && len(c.templates) > 1 {
		known.affectedBy, err = c.outdatedIn(ctx, stable, c.stable, candidateNext.Pod)
		if err != nil {
			return nil, err
		}
	}
	for _, pod := range cached.pods {
		if _, isDone := known.pods[pod.likeness]; isDone {
			continue
		}
		verdict, isJudged := verdicts[pod.likeness]
		if !isJudged {
			verdict, err = c.judgePod(ctx, pod, stable, candidate)
			if err != nil {
				return nil, err
			}
		}
		known.pods[pod.likeness] = verdict
	}
	return known, nil
}

func (c *comparison) compareNext(w drift.Workload, stable, candidate drift.Next) *knowledge {
	injector := c.stable.Policy.Injector
	known := &knowledge{
		identity: identityIn(w, c.stable),
		affected: stable.Differs(candidate, injector.StatusKey()), held: w.Held(injector.Prefix) != "",
		isDeniedAnyway: stable.Failure != "", pods: map[likeness]podVerdict{},
	}
	if known.affected {
		known.affectedBy = c.templates
	}
	// Any other denial may come of settings that the same upgrade is about to change, so a dry run has the say.
	if candidate.Denial != nil && candidate.Denial.Reason == inject.ReasonUnknownTemplate && !known.isDeniedAnyway {
		known.refusal = "it still asks for a template that is removed: " + candidate.Failure
	}
	// A pod that the candidate denies is no obstacle here: the workload must
	// count in a step's share, so that its dry run finds the candidate out.
	isOffline := len(injector.Status(candidate.Own)) > 0
	wouldLoseAnother := slices.ContainsFunc(candidate.FailedTemplates(), func(name string) bool { return !slices.Contains(c.templates, name) })
	known.restartable = !known.held && !isOffline && !wouldLoseAnother
	return known
}

func (c *comparison) judgePod(ctx context.Context, pod *cachedPod, stable, candidate *drift.Judge) (podVerdict, error) {
	object, err := pod.object()
	if err != nil {
		return podVerdict{}, err
	}
	unlikeStable, err := c.outdatedIn(ctx, stable, c.stable, object)
	if err != nil {
		return podVerdict{}, err
	}
	unlikeCandidate, err := c.outdatedIn(ctx, candidate, c.candidate, object)
	return podVerdict{unlikeStable, len(unlikeCandidate) > 0, c.additionsTo(object)}, err
}

// outdatedIn names the change's templates in which a pod is outdated under a chain.
func (c *comparison) outdatedIn(ctx context.Context, judge *drift.Judge, chain drift.Chain, pod *jsontree.Node) ([]string, error) {
	report, err := judge.Add(ctx, pod)
	injector := chain.Policy.Injector
	var names []string
	for _, name := range c.templates {
		// A pod that asks for a template which the chain lacks would be denied, and the judge then names none.
		isGone := injector.Templates.Get(name) == nil && slices.ContainsFunc(injector.Status(pod), func(r inject.Recorded) bool { return r.Name == name })
		if isGone || slices.Contains(report.Templates, name) {
			names = append(names, name)
		}
	}
	return names, err
}

// additionsTo reads from a pod's status annotation what the change's templates have added to it.
func (c *comparison) additionsTo(pod *jsontree.Node) additions {
	var added additions
	status, _ := annotation.Read(pod, c.stable.Policy.Injector.StatusKey())
	for _, entry := range status.All() {
		for _, item := range entry.Own.Items {
			switch {
			case !item.IsAdded() || !slices.Contains(c.templates, entry.Name):
			case item.Field.Name == "spec.containers" || item.Field.Name == "spec.initContainers":
				added.containers = append(added.containers, strings.Clone(item.Key))
			case item.Field.Name == "spec.volumes":
				added.volumes = append(added.volumes, strings.Clone(item.Key))
			}
		}
	}
	return added
}

// identityIn returns the name by which the webhook knows a workload, and so places it.
func identityIn(w drift.Workload, chain drift.Chain) templates.Workload {
	req := w.NextPod(chain.Policy.Injector)
	identity := req.FindWorkload()
	return templates.Workload{Kind: strings.Clone(identity.Kind), Name: strings.Clone(identity.Name)}
}
