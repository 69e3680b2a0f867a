// A team's templates take a pass of their own before the platform's, and keep their own status annotation:
//
//	the author's pod -> the team's templates -> the platform's templates
//	                    PREFIX/team-status      PREFIX/status
//
// The platform's pass knows nothing of the first. So what a team adds counts as the pod's own: the platform's
// templates can read it and edit it, and a required one holds it to the same rules as the author's containers.

package inject

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

// TeamStatusKey returns the key of the annotation that lists a team's templates, given that of the platform's.
func TeamStatusKey(statusKey string) string { return path.Dir(statusKey) + "/team-status" }

// A pass is one of the two runs over a pod whose namespace has templates. The zero value is the only run over any other object.
type pass struct {
	isTeams bool
	// others are the templates of the other pass. The pod's annotations may name them.
	others *templates.Set
	// spared names the containers that the platform has added already.
	spared map[string]bool
}

// leaves reports whether a name is that of one of the other pass's templates.
func (p pass) leaves(template string) bool { return p.others.Get(template) != nil }

// sparing returns the containers that optional templates leave alone, given those that the pod names.
func (p pass) sparing(named map[string]bool) map[string]bool {
	if len(p.spared) == 0 {
		return named
	}
	all := maps.Clone(p.spared)
	maps.Copy(all, named)
	return all
}

// injectWithTeam is Inject for a request that has a team's templates.
func (i Injector) injectWithTeam(ctx context.Context, req Request) Result {
	pod := req.Object
	req.Object = pod.Copy() // A denial in the second pass must take back the first one too.
	team, clashes := i.without(req.Team)
	first := team.injectFirst(ctx, req, i)
	if first.Denial != nil {
		return first
	}
	result := i.injectPass(ctx, req, pass{others: team.Templates})
	if result.Denial != nil {
		return result
	}
	*pod = *req.Object
	result.Decisions = append(first.Decisions, result.Decisions...)
	result.Patch = joinPatches(first.Patch, result.Patch)
	// Both passes read the same annotations, and so may find the same mistake.
	own := slices.DeleteFunc(first.Warnings, func(w Problem) bool { return slices.Contains(result.Warnings, w) })
	result.Warnings = slices.Concat(clashes, own, result.Warnings)
	return result
}

// without returns an injector of a team's templates but those that have the name of one of ours, and a warning for each of those.
func (i Injector) without(team *templates.Set) (Injector, []Problem) {
	var clashes []Problem
	own := slices.DeleteFunc(team.All(), func(t *templates.Template) bool {
		if i.Templates.Get(t.Name) == nil {
			return false
		}
		clashes = append(clashes, Problem{Reason: ReasonConflict, Message: t.File + " is ignored, since the platform has a template of that name; rename it"})
		return true
	})
	if len(clashes) > 0 {
		team = templates.NewSet(own...)
	}
	i.Templates = team
	return i, clashes
}

// injectFirst is the team's pass.
//
// The API server may call again with a pod that has been through both passes, and the team's templates must not
// edit what the platform's have added. So they are tried on a copy without that. Usually they give what the pod
// has already, and the pass is over. Otherwise, as for a manifest that was injected offline or for an update,
// they are applied to the pod, but not to the platform's containers.
func (i Injector) injectFirst(ctx context.Context, req Request, platform Injector) Result {
	first := pass{isTeams: true, others: platform.Templates}
	if req.Object.Get("metadata", "annotations", platform.StatusKey()) == nil {
		return i.injectPass(ctx, req, first)
	}
	trial := req
	trial.Object = req.Object.Copy()
	undo(trial.Object, platform.StatusKey())
	first.spared = containerNames(req.Object)
	own := containerNames(trial.Object)
	maps.DeleteFunc(first.spared, func(name string, _ bool) bool { return own[name] })

	if req.Operation == "CREATE" {
		key := TeamStatusKey(platform.StatusKey())
		before := recordedIn(trial.Object, key)
		tried := i.injectPass(ctx, trial, pass{isTeams: true, others: platform.Templates})
		isSame := slices.EqualFunc(before, recordedIn(trial.Object, key), func(a, b Recorded) bool { return a.Name == b.Name && a.Hash == b.Hash })
		if isSame && (tried.Denial == nil || len(before) > 0) {
			return Result{Decisions: tried.Decisions}
		}
	}
	return i.injectPass(ctx, req, first)
}

func containerNames(pod *jsontree.Node) map[string]bool {
	names := map[string]bool{}
	for _, container := range slices.Concat(pod.Get("spec", "initContainers").Items(), pod.Get("spec", "containers").Items()) {
		names[container.Get("name").Str()] = true
	}
	return names
}

// joinPatches returns one JSON patch that applies two in turn: [a] and [b] give [a,b].
func joinPatches(first, second []byte) []byte {
	if len(first) == 0 || len(second) == 0 {
		return append(first, second...)
	}
	return slices.Concat(first[:len(first)-1], []byte(","), second[1:])
}
