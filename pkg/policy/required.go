// A pod must be created with all that its required templates add, and an update must not take that away. Only images can change in
// an update, so that is all that is looked at. If the required edits cannot be worked out, neither is allowed.

package policy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/inject"
)

// checkUpdate judges the images that an update changes.
func (p Policy) checkUpdate(ctx context.Context, req inject.Request, old *jsontree.Node, changed []use) []inject.Problem {
	changed = slices.DeleteFunc(slices.Clone(changed), func(u use) bool { return !u.isEditable() })
	if len(changed) == 0 {
		return nil
	}
	// The same update may change the labels that a template reads, so both pods count.
	stored := req
	stored.Object = old
	before, problem := p.Injector.Requirements(ctx, stored)
	if problem != nil {
		return undecided(problem)
	}
	after, problem := p.Injector.Requirements(ctx, req)
	if problem != nil {
		return undecided(problem)
	}
	if denials := swapped(changed, before.Containers(), after.Containers()); len(denials) > 0 {
		return denials
	}
	return repurposed(ctx, changed, after)
}

func undecided(cause *inject.Problem) []inject.Problem {
	problem := *cause
	problem.Message = "no image of the pod can change while its required edits cannot be worked out: " + problem.Message
	return []inject.Problem{problem}
}

// swapped refuses a required container any new image but the same one from another registry.
func swapped(changed []use, ownersBefore, ownersAfter map[string]string) []inject.Problem {
	var denials []inject.Problem
	for _, u := range changed {
		owner := cmp.Or(ownersBefore[u.name], ownersAfter[u.name])
		if owner != "" && !podspec.SameImage(u.was, u.image) {
			denials = append(denials, inject.Problem{
				Template: owner, Reason: inject.ReasonRequired,
				Message: fmt.Sprintf("it is required, so the image of %s cannot change; replace the pod", u.user),
			})
		}
	}
	return denials
}

// repurposed refuses another program to a container that lacks the required edits. An optional
// sidecar gets none, so its author could otherwise run the application in it and escape them.
func repurposed(ctx context.Context, changed []use, required inject.Requirements) []inject.Problem {
	var names []string
	for _, u := range changed {
		if !podspec.SameRepository(u.was, u.image) {
			names = append(names, u.name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	denials := required.UnmetAsApps(ctx, names)
	for at := range denials {
		denials[at].Message = "a container can get an image of another repository only if it has the required edits, so replace the pod: " + denials[at].Message
	}
	return denials
}
