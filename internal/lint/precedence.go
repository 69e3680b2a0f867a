// The pod's own value stays unless override names it, and by the time of injection the API server
// and the pod's controller have given it values that its author never wrote.

package lint

import (
	"github.com/injector/injector/internal/podspec"
)

func defaultedFields(s *sample, warn warnAt) {
	// In a required template, a field at the API server's default counts as unset.
	effective := s.template.Required
	for _, value := range s.Body.Get("spec").Items() {
		name := value.Key()
		if !podspec.IsDefaulted("spec."+name) || effective || s.overrides("spec", name) {
			continue
		}
		if value.Text() != podspec.PodFields().Named("spec").DefaultOf(nil, name).Text() {
			warn([]string{"spec", name}, "the API server fills in %s before injection, so this has no effect; list spec.%s under override", name, name)
		}
	}
	for at, edit := range s.edits() {
		for _, value := range edit.Items() {
			field := "appContainers." + value.Key()
			switch {
			case s.overridesInApps(value.Key()):
			case value.Key() == "image":
				warn(under(at, "image"), "every container has an image of its own, which stays; list %s under override, or use imageRewrite", field)
			case podspec.IsDefaulted(field) && !effective:
				warn(under(at, value.Key()), "the API server fills in %s before injection, so this has no effect; list %s under override", value.Key(), field)
			}
		}
	}
}
