// A container that a template adds should be the same in every pod.

package lint

import (
	"strings"

	"github.com/injector/injector/internal/podspec"
)

func unpinnedImage(s *sample, warn warnAt) {
	for at, c := range s.containersAndEdits() {
		image := c.Get("image").Str()
		if image != "" && !strings.Contains(image, "@") && podspec.PullPolicy(image) == "Always" && !s.IsMadeUp(image) {
			warn(under(at, "image"), "the image %q has no version, so pods of one workload may run different ones", image)
		}
	}
}
