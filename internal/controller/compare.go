package controller

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

// A comparison holds workloads against the two revisions of one template, with the judge of `injector status`.
type comparison struct {
	template                   string
	stable, candidate, without drift.Chain
	known                      map[drift.ID]*knowledge
}

// knowledge is what a comparison has found out about a workload.
type knowledge struct {
	basis                 basis
	identity              templates.Workload
	affected, restartable bool
	// added names the containers that the candidate adds.
	added []string
	pods  map[types.UID]lacks
}

// lacks says of each revision whether a pod is outdated in the template under it.
type lacks struct{ stable, candidate bool }

// A basis is all that knowledge rests on, apart from the templates.
type basis struct {
	space      *templates.Namespace
	uid        types.UID
	generation int64
	hold       string
}

func basisOf(member cachedWorkload, prefix string) basis {
	if member.Controller == nil {
		return basis{space: member.Space, uid: member.Pods[0].UID}
	}
	controller := member.Controller
	return basis{member.Space, controller.UID, controller.Generation, controller.Annotations[prefix+"/"+drift.HoldName]}
}

func newComparison(s scene, template string) *comparison {
	others := slices.DeleteFunc(s.served.Stable.All(), func(t *templates.Template) bool { return t.Name == template })
	return &comparison{
		template: template, known: map[drift.ID]*knowledge{},
		stable: s.chain.With(s.served.Stable), candidate: s.chain.With(s.served.With(template)), without: s.chain.With(templates.NewSet(others...)),
	}
}

func (c *comparison) keepOnly(members []cachedWorkload) {
	present := make(map[drift.ID]bool, len(members))
	for _, member := range members {
		present[member.ID] = true
	}
	maps.DeleteFunc(c.known, func(id drift.ID, _ *knowledge) bool { return !present[id] })
}

func (c *comparison) anyAffected(ctx context.Context, members []cachedWorkload) (bool, error) {
	c.keepOnly(members)
	for _, member := range members {
		known, err := c.of(ctx, member)
		if err != nil || known.affected {
			return err == nil, err
		}
	}
	return false, nil
}

func (c *comparison) anyOutdated(ctx context.Context, members []cachedWorkload) (bool, error) {
	for _, member := range members {
		known, err := c.withPods(ctx, member)
		if err != nil {
			return false, err
		}
		for _, pod := range known.pods {
			if pod.candidate {
				return true, nil
			}
		}
	}
	return false, nil
}

// of compares a workload's next pod.
func (c *comparison) of(ctx context.Context, member cachedWorkload) (*knowledge, error) {
	injector := c.stable.Policy.Injector
	now := basisOf(member, injector.Prefix)
	known := c.known[member.ID]
	if known != nil && known.basis == now {
		return known, nil
	}
	w, err := member.Workload()
	if err != nil {
		return nil, err
	}
	next, err := drift.NextOf(ctx, c.candidate, w)
	if err != nil {
		return nil, err
	}
	req := w.NextPod(injector)
	identity := req.Input(nil).Workload
	known = &knowledge{basis: now, identity: templates.Workload{Kind: strings.Clone(identity.Kind), Name: strings.Clone(identity.Name)}}

	// A pod that the candidate has denied is no obstacle here: the workload must
	// count in a step's share, so that its dry run finds the candidate out.
	isOffline := len(injector.Status(next.Own)) > 0
	wouldLoseAnother := slices.ContainsFunc(next.FailedTemplates(), func(name string) bool { return name != c.template })
	known.restartable = w.Obstacle() == "" && w.Held(injector.Prefix) == "" && !isOffline && !wouldLoseAnother

	known.affected, err = drift.Affected(ctx, w, c.stable, c.candidate)
	if err != nil {
		return nil, err
	}
	known.added, err = c.addedTo(ctx, w, next.Pod)
	if err == nil {
		c.known[member.ID] = known
	}
	return known, err
}

// addedTo names the containers that a workload's next pod has only through the template.
func (c *comparison) addedTo(ctx context.Context, w drift.Workload, next *jsontree.Node) ([]string, error) {
	bare, err := c.without.Admit(ctx, w.NextPod(c.without.Policy.Injector))
	others := containerNames(bare.Pod)
	return slices.DeleteFunc(containerNames(next), func(name string) bool { return slices.Contains(others, name) }), err
}

func containerNames(pod *jsontree.Node) []string {
	var names []string
	for _, container := range drift.Containers(pod) {
		names = append(names, strings.Clone(container.Get("name").Str()))
	}
	return names
}

// withPods is of, with a verdict on each of the workload's pods.
func (c *comparison) withPods(ctx context.Context, member cachedWorkload) (*knowledge, error) {
	known, err := c.of(ctx, member)
	if err != nil {
		return nil, err
	}
	verdicts := make(map[types.UID]lacks, len(member.Pods))
	var unjudged []*cachedPod
	for _, pod := range member.Pods {
		verdict, isJudged := known.pods[pod.UID]
		if !isJudged {
			unjudged = append(unjudged, pod)
		}
		verdicts[pod.UID] = verdict
	}
	if len(unjudged) > 0 {
		err = c.judge(ctx, member, unjudged, verdicts)
	}
	if err == nil {
		known.pods = verdicts
	}
	return known, err
}

func (c *comparison) judge(ctx context.Context, member cachedWorkload, pods []*cachedPod, verdicts map[types.UID]lacks) error {
	w, err := member.Workload()
	if err != nil {
		return err
	}
	stable, err := drift.NewJudge(ctx, c.stable, w)
	if err != nil {
		return err
	}
	candidate, err := drift.NewJudge(ctx, c.candidate, w)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		object, err := pod.Object()
		if err != nil {
			return err
		}
		underStable, err := stable.Add(ctx, object)
		if err != nil {
			return err
		}
		underCandidate, err := candidate.Add(ctx, object)
		if err != nil {
			return err
		}
		verdicts[pod.UID] = lacks{slices.Contains(underStable.Templates, c.template), slices.Contains(underCandidate.Templates, c.template)}
	}
	return nil
}
