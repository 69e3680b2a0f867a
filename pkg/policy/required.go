// A pod must be created with all that its required templates add, and an update must not take that away. Of what
// templates add, an update can change only images, which this file judges, and metadata, which required_metadata.go does.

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
	var others []use
	ownersBefore, ownersAfter := before.Containers(), after.Containers()
	for _, u := range changed {
		owner := cmp.Or(ownersBefore[u.name], ownersAfter[u.name])
		if owner == "" {
			others = append(others, u)
		} else if why := p.refusesRequiredImage(ctx, u, before.Image(u.name)); why != "" {
			denials = append(denials, inject.Problem{
				Template: owner, Reason: inject.ReasonRequired, Message: fmt.Sprintf("it is required, so the image of %s %s", u.user, why),
			})
		}
	}
	if len(denials) > 0 {
		return denials
	}
	return repurposed(ctx, others, after)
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
	isListed := p.Images.lists(u.image)
	// A required imageRewrite gives a container another name than its template has, so the old name counts too.
	keepsName := sameName(u.image, u.was)
	isTemplates := templateImage != "" && versionOf(u.image) == versionOf(templateImage)
	switch {
	case isTemplates && (sameName(u.image, templateImage) || keepsName):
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

// sameName reports whether two images differ at most in their tag and digest.
func sameName(a, b string) bool {
	first, err := podspec.Repository(a)
	second, _ := podspec.Repository(b)
	return err == nil && first == second
}

// versionOf returns an image's tag and digest, such as ":1.2" or "@sha256:...".
func versionOf(image string) string {
	last := image[strings.LastIndex(image, "/")+1:]
	if at := strings.IndexAny(last, ":@"); at >= 0 {
		return last[at:]
	}
	return ":latest"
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
