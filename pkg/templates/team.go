// A team's templates are those of one namespace. They have the platform's format, but a team may
// not ask for everything, and its templates get tighter limits, since the server holds those of every team.

package templates

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/injector/injector/internal/render"
	"github.com/injector/injector/internal/render/funcs"
)

// The limits on all the files of one namespace.
const (
	MaxTeamTemplates = 10
	MaxTeamSize      = 64 << 10
)

// LoadTeam is Load for the files of one namespace, in order to serve them. So that a pod can wait for it, it tries
// no made-up pods. Each template with a fault gets a stand-in, so the set can always be served: unless the
// template is plainly optional, that fails every pod of the namespace that does not opt out.
func LoadTeam(files []File) (*Set, error) { return loadTeam(files, teamRules{}) }

// CheckTeam is LoadTeam with the made-up pods, for files that are being applied. If ctx ends, that is a fault.
func CheckTeam(ctx context.Context, files []File) (*Set, error) {
	return loadTeam(files, teamRules{trial: func(t *Template) []*Error { return t.Trial().LoadErrors(ctx) }})
}

func loadTeam(files []File, author teamRules) (*Set, error) {
	files = slices.Clone(files)
	for at := range files {
		files[at].limits = fileLimits{aliases: MaxTeamSize / 2, patterns: funcs.MaxPatternSize}
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(group(files))), isShared)
	var set *Set
	err := checkTeamLimits(files, len(names))
	if err == nil {
		set, err = set.reload(files, author)
	}
	faults, _ := errors.AsType[Errors](err)
	if len(faults) == 0 {
		return set, err
	}
	all := set.All()
	for _, name := range names[:min(len(names), MaxTeamTemplates)] {
		if set.Get(name) != nil {
			continue
		}
		// A template without a fault of its own is held back by the first, which is a shared file's or a limit's.
		own := max(0, slices.IndexFunc(faults, func(fault *Error) bool { return fault.Template == name }))
		everyPod := match{kinds: []string{"Pod"}, operations: []string{"CREATE"}, pods: true, hostNetwork: true}
		all = append(all, &Template{Name: name, File: faults[own].File, match: everyPod, loadError: standInError(name, faults[own])})
	}
	return NewSet(all...), faults
}

func checkTeamLimits(files []File, templates int) error {
	switch {
	case templates > MaxTeamTemplates:
		return Errors{{Cause: fmt.Sprintf("the namespace has more than the limit of %d templates", MaxTeamTemplates)}}
	case SizeOf(files) > MaxTeamSize:
		return Errors{{Cause: fmt.Sprintf("the namespace's template files are larger than the limit of %d KiB", MaxTeamSize>>10)}}
	}
	return nil
}

// RefuseNames returns an error for the first of a team's templates that has the name of one in the platform's set, or nil.
func (s *Set) RefuseNames(team []*Template) error {
	for _, t := range team {
		if s.Get(t.Name) != nil {
			return &Error{File: t.File, Cause: "the platform has a template of this name; rename the file"}
		}
	}
	return nil
}

// These are estimates of memory, in bytes: of a template's fixed parts, and of an entry in its map of values.
const (
	weightPerTemplate = 4 << 10
	weightPerValue    = 96
)

// Weight estimates the most bytes of memory that a set from LoadTeam will hold, with all that it keeps from its renders.
func (s *Set) Weight() int {
	own, shared := weightPerTemplate, 0
	for _, t := range s.All() {
		own += weightPerTemplate + t.weight
		shared = max(shared, t.sharedWeight)
	}
	return own + shared
}

// SizeOf returns the bytes of text in some files.
func SizeOf(files []File) int {
	size := 0
	for _, f := range files {
		size += len(f.Text)
	}
	return size
}

type teamRules struct {
	// trial is nil if templates are not tried.
	trial func(t *Template) []*Error
}

func (teamRules) checkHeader(r *headerReader, t *Template) {
	if t.Required {
		r.errorf([]string{"required"}, "a team's template cannot be required; ask the platform to add it")
	}
	if t.Rollout != nil {
		r.errorf([]string{"rollout"}, "a team's template cannot be staged; after an edit, run injector rollout")
	}
	if t.match.others {
		r.errorf([]string{"match", "kinds"}, "a team's template is only for pods")
	}
}

// limits keeps the memory that a template holds in proportion to its file.
func (teamRules) limits(f File) render.Limits {
	return render.Limits{Text: 2 * MaxTeamSize, Kept: 32*len(f.Text) + 16<<10, Work: 4 << 20}
}

func (r teamRules) try(t *Template) []*Error {
	if r.trial == nil {
		return nil
	}
	return r.trial(t)
}
