// A pod must be created with all that its required templates add, and an update must not take that away. Of what
// templates add, an update can change only images and debug containers, which this file judges, and metadata, which required_metadata.go does.

package policy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/inject"
)

// checkImages judges the images that an update changes. If the required edits cannot be worked out, none may change.
func (p Policy) checkImages(ctx context.Context, req inject.Request, old *jsontree.Node, changed []use) []inject.Problem {
	changed = slices.DeleteFunc(slices.Clone(changed), func(u use) bool { return !u.isEditable() })
	if len(changed) == 0 {
		return nil
	}
	// The same update may change the labels that a template reads, so both pods count.
	before, problem := p.Injector.Requirements(ctx, withObject(req, old))
	if problem != nil {
		return undecided(problem)
	}
	after, problem := p.Injector.Requirements(ctx, req)
	if problem != nil {
		return undecided(problem)
	}
	var denials []inject.Problem
	var others []string
	names := map[string]bool{}
	ownersBefore, ownersAfter := before.Containers(), after.Containers()
	for _, u := range changed {
		names[u.name] = true
		owner := cmp.Or(ownersBefore[u.name], ownersAfter[u.name])
		if owner == "" {
			if !p.keepsProgram(u, before.Image(u.name)) {
				others = append(others, u.name)
			}
		} else if why := p.refusesRequiredImage(ctx, u, before.Image(u.name)); why != "" {
			denials = append(denials, inject.Problem{
				Template: owner, Reason: inject.ReasonRequired, Message: fmt.Sprintf("it is required, so the image of %s %s", u.user, why),
			})
		}
	}
	if len(denials) == 0 {
		denials = repurposed(ctx, others, after)
	}
	if len(denials) > 0 {
		return denials
	}
	// The webhook that rewrites a new image fails open, so it may not have seen this one.
	return after.UnmetByImages(ctx, names)
}

func withObject(req inject.Request, object *jsontree.Node) inject.Request {
	req.Object = object
	return req
}

func undecided(cause *inject.Problem) []inject.Problem {
	problem := *cause
	problem.Message = "no image of the pod can change while its required edits cannot be worked out: " + problem.Message
	return []inject.Problem{problem}
}

// refusesRequiredImage returns why a required container may not get its new image, or "". Suppose that
// it runs a.com/audit:1, and that its template now has a.com/audit:2. It may then get:
//
//	a.com/audit:2                 from anybody
//	b.com/audit:1, b.com/audit:2  from anybody, if there is an allow-list and it has b.com
//	a.com/audit:0                 from whoever may write the templates, who can so take a patch back
func (p Policy) refusesRequiredImage(ctx context.Context, u use, templateImage string) string {
	isListed := p.Images.IsMirror(u.image)
	// A required imageRewrite gives a container another name than its template has, so the old name counts too.
	keepsName := podspec.SameName(u.image, u.was)
	isTemplates := templateImage != "" && versionOf(u.image) == versionOf(templateImage)
	switch {
	case isTemplates && (podspec.SameName(u.image, templateImage) || keepsName):
		return ""
	case isListed && (podspec.SameImage(u.image, u.was) || podspec.SameImage(u.image, templateImage)):
		return ""
	case !keepsName && (!isListed || !podspec.SameRepository(u.image, u.was)):
		return "cannot change to another registry or repository than the template's; replace the pod"
	case p.MayWriteTemplates == nil:
		return "cannot change to another tag than the template's; replace the pod"
	}
	switch allowed, err := p.MayWriteTemplates(ctx); {
	case err != nil:
		return "cannot change to another tag than the template's, since it is not known whether you may write the templates: " + err.Error()
	case !allowed:
		return "cannot change to another tag than the template's, unless you may write the templates; replace the pod"
	}
	return ""
}

// versionOf returns an image's tag and digest, such as ":1.2" or "@sha256:...".
func versionOf(image string) string {
	last := image[strings.LastIndex(image, "/")+1:]
	if at := strings.IndexAny(last, ":@"); at >= 0 {
		return last[at:]
	}
	return ":latest"
}

// keepsProgram reports whether a new image is a version of the old one. From another registry it is only if that is a listed mirror, or the template's.
func (p Policy) keepsProgram(u use, templateImage string) bool {
	isKnownSource := podspec.SameName(u.image, u.was) || podspec.SameName(u.image, templateImage) || p.Images.IsMirror(u.image)
	return isKnownSource && podspec.SameRepository(u.was, u.image)
}

// repurposed refuses another program to the named containers if they lack the required edits. An
// optional sidecar gets none, so its author could otherwise run the application in it and escape them.
func repurposed(ctx context.Context, names []string, required inject.Requirements) []inject.Problem {
	if len(names) == 0 {
		return nil
	}
	denials := required.UnmetAsApps(ctx, names)
	for at := range denials {
		denials[at].Message = "a container can get an image of another repository or registry only if it has the required edits, so replace the pod: " + denials[at].Message
	}
	return denials
}

// checkDebug judges the debug containers that an update adds. The webhook that edits them fails open, so it may not have seen them.
func (p Policy) checkDebug(ctx context.Context, req inject.Request, changed []use) []inject.Problem {
	names := map[string]bool{}
	for _, u := range changed {
		if u.what == debugContainer {
			names[u.name] = true
		}
	}
	if len(names) == 0 {
		return nil
	}
	required, problem := p.Injector.Requirements(ctx, req)
	if problem != nil {
		return []inject.Problem{*problem}
	}
	return required.UnmetByDebug(ctx, names)
}
