// A template that extends a variable, or wraps an entrypoint, needs to know the image. Whether
// that can be known is up to the installation, so only a server can warn of all that goes wrong without it.

package lint

import (
	"context"

	"github.com/injector/injector/internal/merge"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/templates"
)

// ForServer examines the templates that are applied to a server, on made-up pods. If ctx ends, it returns what it has found until then.
func ForServer(ctx context.Context, set *templates.Set, readsImages bool) []Finding {
	l := newLinter(rules())
	l.images = podspec.UnreadImages()
	if !readsImages {
		l.images = podspec.ImagesFunc(func(string) podspec.ImageConfig {
			return podspec.ImageConfig{State: podspec.ImageUnlisted, Why: "imageConfig.registries lists no registry"}
		})
	}
	for _, s := range l.checkSet(ctx, set, nil) {
		l.checkMerge(ctx, s)
	}
	return l.sorted()
}

// guessesOf returns a problem for each variable that a merge has set in the place of an image's.
func guessesOf(m *merge.Merge) []merge.Problem {
	var guesses []merge.Problem
	for _, report := range m.Reports {
		for _, entry := range report.Entries {
			if entry.Guess != "" {
				guesses = append(guesses, merge.Problem{Rule: merge.RuleHiddenVariable, Message: entry.Item() + " hides the image's value, if it has one: " + entry.Guess})
			}
		}
	}
	return guesses
}
