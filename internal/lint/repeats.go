// A list merges by key, so of two items with one key a pod gets only the first.

package lint

import (
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

func repeatedKeys(s *sample, warn warnAt) {
	repeatsIn(s, podspec.PodFields(), s.Body, nil, warn)
	for at, edit := range s.edits() {
		repeatsIn(s, podspec.ContainerFields(), edit, at, warn)
	}
}

// repeatsIn looks at each keyed list of n, which is at path.
func repeatsIn(s *sample, table *podspec.Table, n *jsontree.Node, path []string, warn warnAt) {
	for _, row := range table.Rows {
		if row.Key == nil || row.Strategy == podspec.HostAliases {
			continue
		}
		firsts := map[string]*jsontree.Node{}
		for at, item := range itemsAt(n, path, row.Path...) {
			key := row.Key(item)
			switch first := firsts[key]; {
			case first == nil:
				firsts[key] = item
			case podspec.ModeOf(item) == podspec.ModeKeep && !row.Equal(key, first, item) && !s.IsMadeUp(key):
				warn(at, "%s is in the list twice, and a pod gets only the first; keep one", row.ItemName(key))
			}
		}
	}
}
