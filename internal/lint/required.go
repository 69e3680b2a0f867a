// A required template is meant to hold against a pod's author and against other templates.

package lint

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/policy"
)

func requiredNames(s *sample, warn warnAt) {
	if !s.template.Required {
		return
	}
	const cause = "a pod's author names the containers, and so can escape this required edit; leave out %s"
	for at, edit := range s.edits() {
		if !choosesAll(edit) {
			warn(under(at, "names"), cause, "names")
		}
		if edit.Get("exclude").Len() > 0 {
			warn(under(at, "exclude"), cause, "exclude")
		}
	}
}

// unmirroredImage finds a rewrite that would cover a required container, if that were open to optional templates.
func unmirroredImage(s *sample, all []*sample, warn warnAt) {
	if s.template.Required {
		return
	}
	for at, edit := range s.edits() {
		if !slices.Contains(edit.Get("include").Texts(), "injected") {
			continue
		}
		for at, rewrite := range itemsAt(edit, at, "imageRewrite") {
			if other, image := requiredImageUnder(rewrite, s, all); other != nil {
				warn(at, "the image %q of the required template %q stays, since only a required template mirrors it; make this one required, or name the mirror there", image, other.template.Name)
			}
		}
	}
}

func requiredImageUnder(rewrite *jsontree.Node, s *sample, all []*sample) (owner *sample, image string) {
	from, err := policy.ParseAllowList([]string{rewrite.Get("from").Str()})
	if err != nil {
		return nil, ""
	}
	to, err := policy.ParseAllowList([]string{rewrite.Get("to").Str()})
	if err != nil {
		return nil, ""
	}
	for _, other := range all {
		if !other.template.Required || !other.template.Overlaps(s.template) {
			continue
		}
		for _, c := range other.containers() {
			if image := c.Get("image").Str(); from.Allows(image) && !to.Allows(image) {
				return other, image
			}
		}
	}
	return nil, ""
}
