// Requests and limits: a container needs some, and an edit's must do what they seem to.

package lint

import (
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

func noResources(s *sample, warn warnAt) {
	for path, c := range s.containers() {
		if c.Get("resources", "requests") == nil && c.Get("resources", "limits") == nil {
			warn(path, "%s has no resources: a ResourceQuota refuses the pod, and an autoscaler cannot measure it", s.label(c))
		}
	}
}

// millibytes finds a size such as memory: 512m. The API server takes that for half a byte, and the container then never starts.
func millibytes(s *sample, warn warnAt) {
	for path, c := range s.containersAndEdits() {
		for _, kind := range []string{"requests", "limits"} {
			for _, name := range []string{"memory", "ephemeral-storage"} {
				if amount := c.Get("resources", kind, name).Str(); isMistypedSize(amount) {
					warn(under(path, "resources", kind, name), "%s: %s counts thousandths of a byte; did you mean %sMi?", name, amount, strings.TrimSuffix(amount, "m"))
				}
			}
		}
	}
}

// isMistypedSize spares a large amount: the API server itself writes 1.1Gi as 1181116006400m, and a template may copy that.
func isMistypedSize(amount string) bool {
	size, err := podspec.ParseQuantity(amount)
	return err == nil && strings.HasSuffix(amount, "m") && size.Sign() > 0 && size.CmpInt64(1<<20) < 0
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
