// A list merges by key, so of two items with one key a pod gets only the first.

package lint

import (
	"github.com/injector/injector/internal/core/fields"
	"github.com/injector/injector/internal/jsontree"
)

func repeatedKeys(s *sample, warn warnAt) {
	repeatsIn(s, fields.Pod(), s.Body, nil, warn)
	for at, edit := range s.edits() {
		repeatsIn(s, fields.Container(), edit, at, warn)
	}
}

// repeatsIn looks at each keyed list of n, which is at path.
func repeatsIn(s *sample, table *fields.Table, n *jsontree.Node, path []string, warn warnAt) {
	for _, row := range table.Rows {
		if row.Key == nil || row.Strategy == fields.HostAliases {
			continue
		}
		firsts := map[string]*jsontree.Node{}
		for at, item := range itemsAt(n, path, row.Path...) {
			key := row.Key(item)
			switch first := firsts[key]; {
			case first == nil:
				firsts[key] = item
			case fields.ModeOf(item) == fields.ModeKeep && !row.Equal(key, first, item) && !s.IsMadeUp(key):
				warn(at, "%s is in the list twice, and a pod gets only the first; keep one", row.ItemName(key))
			}
		}
	}
}
