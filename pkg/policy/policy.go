// Package policy judges a pod as it is about to be stored, after every mutating
// webhook: its images must be on the allow-list, and it must have what the
// required templates add.
package policy

import (
	"context"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
)

// ReasonImage is the reason of a problem with the allow-list.
const ReasonImage inject.Reason = "image"

// Policy is what an installation enforces. It is safe for concurrent use.
type Policy struct {
	Injector inject.Injector
	Images   AllowList
	// WarnOnly admits an image that is not allowed, with a warning.
	WarnOnly bool
	// MayWriteTemplates, if set, says whether the author of an update may write the templates,
	// and so may give a required container any tag. It is called only for such an update.
	MayWriteTemplates func(ctx context.Context) (bool, error)
}

// Verdict admits an object if it has no denials.
type Verdict struct {
	Denials, Warnings []inject.Problem
}

// Validate judges a request. old is the stored object of an update.
func (p Policy) Validate(ctx context.Context, req inject.Request, old *jsontree.Node) Verdict {
	var v Verdict
	isWrite := req.Operation == "CREATE" || req.Operation == "UPDATE"
	if !req.IsPod() || !isWrite || slices.Contains(p.Injector.ExcludeNamespaces, req.Namespace.Name) {
		return v
	}
	if !hasContainers(req.Object) {
		v.Denials = []inject.Problem{{Reason: inject.ReasonMalformed, Message: "the object does not decode: spec.containers must be a list"}}
		return v
	}
	// An old pod must be able to lose its finalizers, whatever it runs.
	changed := imagesOf(req.Object)
	if req.Operation == "UPDATE" {
		changed = changedSince(changed, imagesOf(old))
	}
	switch problem := p.Images.check(changed); {
	case problem == nil:
	case p.WarnOnly:
		v.Warnings = append(v.Warnings, *problem)
	default:
		v.Denials = append(v.Denials, *problem)
	}
	p.Injector.IsMirror = p.Images.IsMirror
	if req.Operation == "CREATE" {
		v.Denials = append(v.Denials, p.Injector.Unmet(ctx, req)...)
	} else {
		v.Denials = append(v.Denials, p.checkImages(ctx, req, old, changed)...)
		v.Denials = append(v.Denials, p.checkDebug(ctx, req, changed)...)
		v.Denials = append(v.Denials, p.checkMetadata(ctx, req, old)...)
	}
	return v
}

func hasContainers(pod *jsontree.Node) bool {
	return pod.Get("spec", "containers").Kind() == jsontree.KindArray
}
