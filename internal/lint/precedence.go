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

// droppedAffinity leaves the user's own pods to the webhook's warning, which knows their affinity.
func droppedAffinity(s *sample, warn warnAt) {
	if !s.Body.Get("spec", "affinity").IsEmpty() && len(s.template.Combine) == 0 && !s.overrides("spec", "affinity") && s.pod == nil {
		warn([]string{"spec", "affinity"}, "a pod with an affinity of its own, as every DaemonSet's has, does not get this one; write combine: [spec.affinity] for both to hold")
	}
}

func lateAutomount(s *sample, warn warnAt) {
	if s.Body.Get("spec", "automountServiceAccountToken").Text() == "false" {
		warn([]string{"spec", "automountServiceAccountToken"}, "the API server mounts the token before injection, so the pod keeps it; switch this off in the service account or the workload")
	}
}

func replacedLabel(s *sample, warn warnAt) {
	for _, label := range s.Body.Get("metadata", "labels").Items() {
		if s.overrides("metadata.labels", label.Key()) && s.pod == nil {
			warn([]string{"metadata", "labels", label.Key()}, "if a workload selects its pods by this label, replacing it makes the workload create pods without end; override only labels that no selector uses")
		}
	}
}

func priorityClass(s *sample, warn warnAt) {
	if s.Body.Get("spec", "priorityClassName") != nil && !s.overrides("spec", "priorityClassName") {
		warn([]string{"spec", "priorityClassName"}, "in a cluster with a default priority class every pod has one already, which stays; list spec.priorityClassName under override")
	}
}
