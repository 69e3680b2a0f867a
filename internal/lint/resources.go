// Requests and limits: a container needs some, and an edit's must do what they seem to.

package lint

import (
	"github.com/injector/injector/internal/jsontree"
)

func noResources(s *sample, warn warnAt) {
	for path, c := range s.containers() {
		if c.Get("resources", "requests") == nil && c.Get("resources", "limits") == nil {
			warn(path, "%s has no resources: a ResourceQuota refuses the pod, and an autoscaler cannot measure it", s.label(c))
		}
	}
}

// limitAsRequest is about a default of the API server: a limit of 2Gi that is meant as a ceiling reserves 2Gi.
func limitAsRequest(s *sample, warn warnAt) {
	for path, edit := range s.edits() {
		for _, limit := range edit.Get("resources", "limits").Items() {
			name := limit.Key()
			canDiffer := name == "cpu" || name == "memory" || name == "ephemeral-storage" // Any other request must equal its limit.
			if canDiffer && len(s.resourcesBeside(edit, "requests", name)) == 0 {
				warn(under(path, "resources", "limits", name), "in a container that requests no %s, this limit becomes the request too; add a request", name)
			}
		}
	}
}

// resourcesBeside returns the requests or limits of a resource in an edit, and in the edits that may choose the same container.
func (s *sample) resourcesBeside(edit *jsontree.Node, kind, name string) []*jsontree.Node {
	var amounts []*jsontree.Node
	for _, other := range s.edits() {
		amount := other.Get("resources", kind, name)
		if amount != nil && (other == edit || mayMeet(edit.Get("names").Texts(), other.Get("names").Texts())) {
			amounts = append(amounts, amount)
		}
	}
	return amounts
}
